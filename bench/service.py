#!/usr/bin/env python3
"""Runs service.cpp against a hetd of its own, and prints tables of the results."""

import argparse
import os
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from plot import ratio_plot

HERE = Path(__file__).resolve().parent
BASELINE = "dma-serial"


def measure(tools: Path, rows: int) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        program, socket = Path(folder, "service"), Path(folder, "socket")
        flags = ["-O2", "--offload-arch=bpf"]
        source = HERE / "service.cpp"
        subprocess.run([tools / "hetcc", *flags, source, "-o", program], check=True)
        command: list[str | Path] = [tools / "hetd", "--socket", socket]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as service:
            assert service.stdout and service.stdout.readline()
            try:
                lines = subprocess.check_output(
                    [program, str(rows)],
                    env={**os.environ, "HET_DEVICE": f"unix:{socket}"},
                    text=True,
                )
            finally:
                service.terminate()
    seconds: dict[str, dict[str, float]] = defaultdict(dict)
    for name, device, time in map(str.split, lines.splitlines()):
        seconds[name][device] = float(time)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=HERE.parent / "build/bin")
    parser.add_argument("--rows", type=int, default=1 << 24)
    parser.add_argument("--plot", type=Path, help="an SVG file to write")
    options = parser.parse_args()
    seconds = measure(options.bin, options.rows)

    for way, time in seconds.pop("round-trip").items():
        print(f"Round trip, {way}: {time * 1e6:.2f} µs")
    print(f"In batches: {1e-6 / seconds.pop('batched')['dvm']:.2f} million a second\n")
    modes = list(seconds["Q1"])
    print(f"| ms | {' | '.join(modes)} |\n|---{'|---' * len(modes)}|")
    for name, times in seconds.items():
        cells = " | ".join(f"{times[mode] * 1e3:.1f}" for mode in modes)
        print(f"| {name} | {cells} |")
    if options.plot:
        shown = ["sva", "dma", "in-process", "dvm"]
        groups = {
            name: {mode: times[BASELINE] / times[mode] for mode in shown}
            for name, times in seconds.items()
        }
        options.plot.write_text(ratio_plot(f"Speed over {BASELINE}", groups))


if __name__ == "__main__":
    main()
