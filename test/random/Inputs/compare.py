"""Checks that random programs give the same results at -O0 and at -O3."""

import argparse
import hashlib
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from programs import is_cuda, source

LEVELS = ["baseline", "avx2", "avx512"]
BPF = ["bpf", "bpf:user"]
FAILED = "failed: "
# For each seed and level, a hash, or FAILED and the cause.
Results = dict[int, dict[str, str]]


@dataclass
class Options:
    compiler: str
    first: int
    count: int
    flags: str
    levels: list[str]
    jobs: int
    batch: int
    timeout: float
    cache: Path | None
    failures: Path


def execute(command: list[str], seconds: float, **settings: str) -> tuple[str, str]:
    """Returns a command's output, and why it failed if it did."""
    with subprocess.Popen(
        command,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return process.communicate()[0], "timed out"
    status = process.returncode
    if status == 0:
        return output, ""
    cause = signal.strsignal(-status) if status < 0 else f"status {status}"
    lines = errors.splitlines()
    detail = [line for line in lines if "error" in line.lower()] or lines
    return output, " ".join([f"({cause})", *detail[:1]])


def run(binary: Path, seeds: list[int], level: str, seconds: float) -> dict[int, str]:
    """Runs a file's programs, and starts again after each one that dies."""
    results: dict[int, str] = {}
    while left := [seed for seed in seeds if seed not in results]:
        command = [str(binary), str(left[0])]
        where = {"HET_DEVICE": "cpu", "HET_CPU_LEVEL": level}
        if level in BPF:
            where = {"HET_DEVICE": level}
        output, error = execute(command, seconds, **where)
        printed = dict(line.partition(" ")[::2] for line in output.splitlines())
        results |= {seed: printed[str(seed)] for seed in left if str(seed) in printed}
        missing = [seed for seed in left if seed not in results]
        if missing or error:
            results[missing[0] if missing else left[-1]] = f"{FAILED}program {error}"
    return results


def write_source(folder: Path, seeds: list[int]) -> Path:
    name = str(seeds[0]) if len(seeds) == 1 else f"{seeds[0]}-{seeds[-1]}"
    path = folder / f"seed{name}{'.cu' if is_cuda(seeds[0]) else '.cpp'}"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(source(seeds))
    return path


def evaluate(options: Options, seeds: list[int], optimize: bool) -> Results:
    """Compiles and runs programs, and halves a file that does not compile."""
    # Without -G, CUDA kernels are optimised at every level.
    flags, levels = ["-O0"] + ["-G"] * is_cuda(seeds[0]), LEVELS[:1]
    if optimize:
        flags, levels = ["-O3", *shlex.split(options.flags)], options.levels
    with tempfile.TemporaryDirectory(prefix="het-random-") as folder:
        path, binary = write_source(Path(folder), seeds), Path(folder, "programs")
        targets = ",".join({"bpf" if level in BPF else "cpu" for level in levels})
        command = [options.compiler, "-w", f"--offload-arch={targets}", *flags]
        command += [str(path), "-o", str(binary)]
        _, error = execute(command, options.timeout + 2 * len(seeds), TMPDIR=folder)
        if not error:
            runs = {key: run(binary, seeds, key, options.timeout) for key in levels}
            return {seed: {key: runs[key][seed] for key in levels} for seed in seeds}
    failure = dict.fromkeys(levels, f"{FAILED}compiler {error}")
    if len(seeds) == 1:
        return {seeds[0]: failure}
    half = len(seeds) // 2
    results = evaluate(options, seeds[:half], optimize)
    results |= evaluate(options, seeds[half:], optimize)
    if not any(FAILED + "compiler" in result[levels[0]] for result in results.values()):
        results[seeds[0]] = failure
    return results


def references(options: Options, seeds: list[int]) -> dict[int, str]:
    """The -O0 results. The cache names each by its program's text."""
    paths = {
        seed: options.cache / hashlib.sha256(source([seed]).encode()).hexdigest()[:32]
        for seed in seeds
        if options.cache
    }
    known = {seed: path.read_text() for seed, path in paths.items() if path.exists()}
    if missing := [seed for seed in seeds if not known.get(seed)]:
        for seed, result in evaluate(options, missing, optimize=False).items():
            known[seed] = result[LEVELS[0]]
            if paths and not known[seed].startswith(FAILED):
                paths[seed].write_text(known[seed])
    return known


def difference(expected: str, results: dict[str, str]) -> str:
    if expected.startswith(FAILED):
        return f"-O0 {expected}"
    wrong = [level for level, result in results.items() if result != expected]
    if not wrong:
        return ""
    result = results[wrong[0]]
    detail = result if result.startswith(FAILED) else f"gave {result}, not {expected}"
    return f"-O3 at {', '.join(wrong)} {detail}"


def check(options: Options, seeds: list[int]) -> int:
    """Reports each program of one file that differs, and returns how many do."""
    expected, failures = references(options, seeds), 0
    for seed, results in evaluate(options, seeds, optimize=True).items():
        if not (problem := difference(expected[seed], results)):
            continue
        failures += 1
        place = str(write_source(options.failures, [seed]))
        if len(seeds) > 1 and not expected[seed].startswith(FAILED):
            alone = evaluate(options, [seed], optimize=True)[seed]
            if not difference(expected[seed], alone):
                place += f" agrees alone; see {write_source(options.failures, seeds)}"
        print(f"seed {seed}: {problem}: {place}\n", end="", flush=True)
    return failures


def parse_options() -> Options:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("compiler", help="the path of hetcc")
    add("--first", type=int, default=1, help="the first seed")
    add("--count", type=int, default=100, help="the number of programs")
    add("--flags", default="", help="more flags for -O3, as in --flags=-march=native")
    images = [*LEVELS, *BPF]
    add("--levels", nargs="+", choices=images, default=LEVELS, help="images to run")
    add("--jobs", type=int, default=1, help="files to work on at once")
    add("--batch", type=int, default=40, help="programs in a file")
    add("--timeout", type=float, default=60, help="seconds before a step has hung")
    add("--cache", type=Path, help="a folder that keeps the -O0 results")
    add("--failures", type=Path, default="random-failures", help="where failures go")
    options = Options(**vars(parser.parse_args()))
    if options.first < 0 or min(options.count, options.jobs, options.batch) < 1:
        parser.error("--first must be at least 0; --count, --jobs, --batch at least 1")
    return options


def main() -> int:
    options = parse_options()
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)
    seeds = range(options.first, options.first + options.count)
    batches = []
    for cuda in (True, False):
        alike = [seed for seed in seeds if is_cuda(seed) == cuda]
        starts = range(0, len(alike), options.batch)
        batches += [alike[start : start + options.batch] for start in starts]
    with ThreadPoolExecutor(options.jobs) as pool:
        failures = sum(pool.map(partial(check, options), sorted(batches)))
    print(f"{options.count - failures} agree, {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
