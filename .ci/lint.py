"""Usage: lint.py BUILD_DIR CACHE_DIR. Checks the format and lint of all code.

A file that clang-tidy has passed is not checked again until it, a project header
that it includes, or the configuration changes.

Most of its time goes on library headers, so it takes several files of a folder as
one. Where that fails, perhaps only as their private names clash, it takes fewer.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

TIDY = "clang-tidy-22"
GROUP = 6
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)
CUDA_HEADERS = "runtime/include/het/cuda"
MPI_HEADERS = "/usr/lib/x86_64-linux-gnu/openmpi/include"
SEARCH_PATH = [Path(), Path("runtime/include"), Path(CUDA_HEADERS)]
CUDA = "--cuda-host-only -nocudainc -nocudalib -Xclang -target-sdk-version=12.0"
LANGUAGE_FLAGS: dict[str, list[str]] = {
    ".c": [],
    ".cpp": ["-std=c++23", "-fopenmp"],
    ".cu": [*CUDA.split(), "-std=c++23", "-fopenmp", "-include", "cuda_runtime.h"],
}
# Such a test includes NVIDIA's headers, is wrong on purpose, or is a libbpf project.
NOT_PARSED = re.compile(
    r"REQUIRES:.*(ptxas|toolkit)|RUN: not %het|#include.*(\.skel|bpf_helpers)\.h"
)


def tracked(*patterns: str) -> list[str]:
    return subprocess.check_output(["git", "ls-files", *patterns], text=True).split()


@cache
def includes(source: Path) -> list[Path]:
    names = INCLUDE.findall(source.read_text())
    paths = (root / name for name in names for root in [source.parent, *SEARCH_PATH])
    return [Path(os.path.normpath(path)) for path in paths if path.is_file()]


def fingerprint(source: Path, configuration: bytes) -> str:
    files = [source]
    for file in files:
        files += [found for found in includes(file) if found not in files]
    digest = hashlib.sha256(configuration + bytes(source))
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()


def tidy(build: Path, passed: Path) -> bool:
    commands = json.loads((build / "compile_commands.json").read_text())
    # For each file that CMake builds: its target, which decides its flags.
    built = {
        Path(command["file"]): command["output"].split(".dir/")[0]
        for command in commands
    }
    configuration = subprocess.check_output([TIDY, "--version"])
    for file in tracked("*.clang-tidy", __file__):
        configuration += Path(file).read_bytes()
    # clang-tidy does not find the configuration file that names clang's GCC.
    libgcc = subprocess.getoutput("clang++-22 -print-libgcc-file-name")
    library = f"--extra-arg=--gcc-install-dir={Path(libgcc).parent}"
    passed.mkdir(parents=True, exist_ok=True)

    def check(sources: list[Path]) -> bool:
        source, *others = sources
        # Tests, examples and benchmarks are built by hetcc, not by CMake.
        flags = ["--", "-w", "-I.", "-isystem", "runtime/include"]
        flags += ["-isystem", str(build / "include"), "-isystem", MPI_HEADERS]
        flags += ["-I", CUDA_HEADERS, *LANGUAGE_FLAGS[source.suffix]]
        where = ["-p", str(build)] if source.resolve() in built else flags
        joined = [f"--extra-arg=-include{other.resolve()}" for other in others]
        command = [TIDY, "--quiet", library, *joined, str(source), *where]
        if others:
            command.insert(1, "--checks=-bugprone-suspicious-include")
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            for each in sources:
                (passed / fingerprint(each, configuration)).touch()
        elif others:
            half = len(sources) // 2
            return all([check(sources[:half]), check(sources[half:])])
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    alike: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for source in map(Path, tracked("*.c", "*.cpp", "*.cu")):
        mark = passed / fingerprint(source, configuration)
        if not mark.exists() and not NOT_PARSED.search(source.read_text()):
            target = built.get(source.resolve(), str(source))
            alike[source.parent, target].append(source)
    groups = [
        sources[first : first + GROUP]
        for sources in alike.values()
        for first in range(0, len(sources), GROUP)
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check, groups)))


def main(build: str, passed: str) -> int:
    code = tracked("*.c", "*.cpp", "*.cu", "*.h", "*.hpp")
    python = tracked("*.py")
    typed = [file for file in python if not file.startswith("test/")]
    commands = [
        ["clang-format-22", "--dry-run", "--Werror", *code],
        ["ruff", "check", "--no-cache", *python],
        ["ruff", "format", "--no-cache", "--check", *python],
        ["mypy", "--strict", f"--cache-dir={build}/mypy", *typed],
    ]
    clean = [subprocess.call(command) == 0 for command in commands]
    return int(not (tidy(Path(build), Path(passed)) and all(clean)))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
