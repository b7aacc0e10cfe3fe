#!/usr/bin/env python3
"""Times CSV to a matrix beside polars, and scans. See docs/storage.md.

Needs polars and numpy. It writes its files into a folder that it is given.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.setdefault("POLARS_MAX_THREADS", str(len(os.sched_getaffinity(0))))

import numpy  # type: ignore[import]
import polars  # type: ignore[import]

HERE = Path(__file__).resolve().parent
ROUNDS = 5
RANDOM = numpy.random.default_rng(1)


def reals(rows: int, columns: int) -> Any:
    return RANDOM.uniform(-1000, 1000, (rows, columns))


# For each file: its type, how to make it, and its digits after the point.
FILES: dict[str, tuple[str, Callable[[], Any], int | None]] = {
    "usual": ("f32", lambda: reals(1_200_000, 16), 5),
    "narrow": ("f32", lambda: reals(10_000_000, 2), 3),
    "wide": ("f32", lambda: reals(10_000, 2_000), 4),
    "integer": ("si64", lambda: RANDOM.integers(0, 10**6, (2_500_000, 12)), None),
    "long-decimal": ("f64", lambda: reals(1_000_000, 10), 17),
}
TYPES = {"f32": polars.Float32, "f64": polars.Float64, "si64": polars.Int64}


def time_polars(path: Path, kind: str) -> tuple[float, float]:
    with path.open() as text:
        columns = text.readline().count(",") + 1
    schema = {f"c{index}": TYPES[kind] for index in range(columns)}
    start = time.perf_counter()
    matrix = polars.read_csv(path, has_header=False, schema=schema).to_numpy(order="c")
    return time.perf_counter() - start, float(matrix[-1, -1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bin", type=Path, default=HERE.parent / "build/bin")
    options = parser.parse_args()
    program = options.folder / "storage"
    flags = ["-O2", "--offload-arch=cpu,bpf", HERE / "storage.cpp", "-o", program]
    subprocess.run([options.bin / "hetcc", *flags], check=True)

    def run(*words: Any, device: str = "cpu") -> str:
        environment = {**os.environ, "HET_DEVICE": device}
        return subprocess.check_output([program, *words], env=environment, text=True)

    print("| File | hetcc, MB/s | polars, MB/s | Ratio | Memory beyond the matrix |")
    print("|---|---|---|---|---|")
    for name, (kind, make, digits) in FILES.items():
        path = options.folder / f"{name}.csv"
        if not path.exists():
            frame = polars.from_numpy(make())
            frame.write_csv(path, include_header=False, float_precision=digits)
        ours, theirs = [], []
        for _ in range(ROUNDS):
            seconds, last, extra = map(float, run(kind, path).split())
            ours.append(seconds)
            seconds, expected = time_polars(path, kind)
            theirs.append(seconds)
            assert last == expected, f"{name}: {last} is not {expected}"
        size = path.stat().st_size / 1e6
        rates = f"{size / min(ours):.0f} | {size / min(theirs):.0f}"
        print(f"| {name} | {rates} | {min(theirs) / min(ours):.2f} | {extra:.0f} MB |")

    print(run("scan", options.folder / "usual.csv"), end="")
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        command = [options.bin / "hetd", "--socket", socket, "--root", options.folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as service:
            assert service.stdout and service.stdout.readline()
            try:
                print(run("filter", "usual.csv", device=f"unix:{socket}"), end="")
            finally:
                service.terminate()


if __name__ == "__main__":
    main()
