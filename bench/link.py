#!/usr/bin/env python3
"""Times the link of programs of 100 and of 1,000 generated files."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

HOST_ONLY = "int step{i}(int x) {{ return x * {i}; }}"
KERNEL = """#include <het/het.h>
{function}
static void kernel(size_t i, int *x) {{ x[i] += {term}; }}
int step{i}(het_device *d, int *x) {{ return het_launch(d, 64, NULL, kernel, x); }}"""
FUNCTION = (
    "int f{before}(int); HET_DEVICE_FUNCTION int f{i}(int x) {{ return x + {i}; }}"
)
RELOCATABLE = """__device__ int f{before}(int);
__device__ int f{i}(int x) {{ return x + {i}; }}
__global__ void kernel{i}(int *x) {{ x[threadIdx.x] += f{before}(threadIdx.x); }}
void step{i}(int *x) {{ kernel{i}<<<1, 64>>>(x); }}"""
OWN = KERNEL.replace("{function}", "").replace("{term}", "i * {i}")
CALLING = KERNEL.replace("{function}", FUNCTION).replace("{term}", "f{before}(i)")
# For each kind: its source, its suffix, and the flags of both steps.
KINDS: dict[str, tuple[str, str, list[str]]] = {
    "no device code": (HOST_ONLY, "c", []),
    "a kernel in each": (OWN, "c", []),
    "each calls another file": (CALLING, "c", []),
    "the same in CUDA, -rdc=true": (RELOCATABLE, "cu", ["-rdc=true"]),
    "a kernel in each, -flto": (OWN, "c", ["-flto"]),
}


def time_links(hetcc: Path, kind: str, counts: list[int]) -> list[float]:
    source, suffix, flags = KINDS[kind]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.c").write_text("int main(void) { return 0; }")
        names = [f"{i}.{suffix}" for i in range(max(counts))]
        for i, name in enumerate(names):
            Path(folder, name).write_text(source.format(i=i, before=i // 2))
        command = [str(hetcc), "-O2", *flags]
        subprocess.run([*command, "-c", "main.c", *names], cwd=folder, check=True)
        times = []
        for count in counts:
            objects = ["main.o", *(f"{i}.o" for i in range(count))]
            start = time.perf_counter()
            subprocess.run([*command, *objects], cwd=folder, check=True)
            times.append(time.perf_counter() - start)
            subprocess.run(["./a.out"], cwd=folder, check=True)
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--counts", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--only", default="", help="a part of a kind's name")
    options = parser.parse_args()
    hetcc = (options.build / "bin/hetcc").resolve()
    for kind in KINDS:
        if options.only in kind:
            times = time_links(hetcc, kind, options.counts)
            print(f"{kind:30}", *(f"{each:8.3f} s" for each in times), flush=True)


if __name__ == "__main__":
    main()
