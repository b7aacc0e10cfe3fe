"""Damages an XDP object at random, from a fixed seed. `het bpf-run` must then give a
result or an error, and never crash or hang."""

import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

het, original = sys.argv[1], Path(sys.argv[2]).read_bytes()
mutant = Path("mutant.o")
source = random.Random(1)
statuses = Counter()
for number in range(200):
    data = bytearray(original)
    for _ in range(source.randint(1, 8)):
        data[source.randrange(len(data))] = source.choice(
            [0, 1, 255, source.randrange(256)]
        )
    mutant.write_bytes(data)
    command = [het, "bpf-run", mutant, "--timeout=0.05", "--packet=" + "00" * 20]
    done = subprocess.run(command, capture_output=True, timeout=60, check=False)
    if done.returncode and (done.returncode != 1 or b"error:" not in done.stderr):
        sys.exit(f"mutant {number} ends with {done.returncode}: {done.stderr!r}")
    statuses[done.returncode] += 1
print(f"{statuses[0]} ran, {statuses[1]} were refused or stopped")
