"""Feeds the plugin mutants of modules. Each must be accepted or diagnosed."""

import argparse
import random
import re
import subprocess
import sys
from pathlib import Path

PIPELINES = [
    "het-optimize<O2;cpu;bpf;sm_90>,het-split<host>",
    "het-optimize<O0;cpu>",
    "het-split<cpu>",
    "het-split<bpf>",
    "het-split<sm_90>",
    "het-unseal,het-raise,het-simplify,het-fuse,het-specialize,het-seal",
]
# Each kind of token is replaced by another of its kind, or by one of these.
TOKENS = {
    r'@[\w.$]+|@"[^"]*"': ["null", "poison"],
    r'(?<==)"[^"]*"|(?<=!)"[^"]*"': ['""', '"0"', '"-1"', '"0,0,0"', '"4294967296"'],
    r'"het-[\w-]+"': ["", '"het-shared"', '"het-export"', '"het-pinned"'],
    r"(?<= )#\d+": [""],
    r"!\d+": ["!{}", "null"],
    r"(?<= )-?\d+(?=[,)\n ])": ["0", "-1", "3", "65537", "2147483647"],
    r"\b(?:i\d+|ptr|float|void)\b": ["i1", "i128", "{}", "ptr addrspace(1)"],
    r"\b(?:internal|private|linkonce_odr|dso_local)\b": ["", "weak", "external"],
    r"%[\w.]+": ["null", "poison", "0"],
    r", \w+ (?:noundef )?[%@]?[\w.]+(?=[,) ])": [""],
}


def mutate(text, choose):
    lines = text.splitlines(keepends=True)
    ours = [i for i, line in enumerate(lines) if re.search("het|cuda", line)]
    at = choose.choice(ours if choose.random() < 0.85 else range(len(lines)))
    if choose.random() < 0.1:
        lines[at] *= choose.choice([0, 2])
        return "".join(lines)
    pattern, others = choose.choice(list(TOKENS.items()))
    if not (found := list(re.finditer(pattern, lines[at]))):
        return text
    old = choose.choice(found)
    new = choose.choice(choose.choice([others, re.findall(pattern, text)]))
    lines[at] = lines[at][: old.start()] + new + lines[at][old.end() :]
    return "".join(lines)


def run(text, *flags):
    command = ["opt", "-disable-output", *flags]
    return subprocess.run(
        command, input=text.encode(), capture_output=True, timeout=60, check=False
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin")
    parser.add_argument("modules", nargs="+", type=Path)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    options = parser.parse_args()
    outcomes = {"accepted": 0, "diagnosed": 0, "crashed": 0}
    for seed in range(options.first, options.first + options.count):
        choose = random.Random(seed)
        mutant = choose.choice(options.modules).read_text()
        for _ in range(choose.randint(1, 3)):
            before = mutant
            # What is not valid IR never reaches the plugin.
            while mutant == before or run(mutant).returncode:
                mutant = mutate(before, choose)
        passes = choose.choice(PIPELINES)
        result = run(mutant, "-load-pass-plugin", options.plugin, "-passes", passes)
        said = result.stderr.decode(errors="replace")
        if result.returncode == 0:
            outcomes["accepted"] += 1
        elif result.returncode == 1 and not re.search("LLVM ERROR|internal err", said):
            outcomes["diagnosed"] += 1
        else:
            outcomes["crashed"] += 1
            Path(f"mutant-{seed}.ll").write_text(f"; {passes}\n{mutant}")
            print(f"mutant-{seed}.ll: {said[:200]}", flush=True)
    print(", ".join(f"{count} {name}" for name, count in outcomes.items()))
    return outcomes["crashed"] > 0


if __name__ == "__main__":
    sys.exit(main())
