"""Usage: random_loops.py HET FIRST COUNT. Compares `het bpf-run` with an interpreter.

Each program is counted loops that walk through its memory, or a copy on its stack,
and may end just inside or just outside.
"""

import random
import struct
import subprocess
import sys

MEMORY, FRAME, MASK = 1 << 40, 1 << 50, 2**64 - 1
SIZES = {0x00: 4, 0x08: 2, 0x10: 1, 0x18: 8}
ALU = {
    0x00: lambda x, y, bits: x + y,
    0x10: lambda x, y, bits: x - y,
    0x20: lambda x, y, bits: x * y,
    0x30: lambda x, y, bits: x // y if y else 0,
    0x40: lambda x, y, bits: x | y,
    0x50: lambda x, y, bits: x & y,
    0x60: lambda x, y, bits: x << y % bits,
    0x70: lambda x, y, bits: x >> y % bits,
    0x90: lambda x, y, bits: x % y if y else x,
    0xA0: lambda x, y, bits: x ^ y,
    0xB0: lambda x, y, bits: y,
}


def walk(rng, size):
    """r6 walks, and r7 counts down from a number that the memory holds."""
    on_stack = rng.random() < 0.25
    room = 512 if on_stack else size
    code, width = rng.choice(list(SIZES.items()))
    step = rng.choice([1, 1, 1, -1, 2, -3]) * width
    turns = rng.randint(1, min(200, (room - width) // abs(step)))
    span = (turns - 1) * abs(step) + width
    low = rng.choice([0, room - span] * 8 + [-1, room - span + 1])
    start = (low if step > 0 else low + span - width) - on_stack * 512
    body = [(0x61 | code, 3, 6, 0, 0)]
    if not on_stack and rng.random() < 0.3:  # An index of a small range.
        body += [(0x57, 3, 0, 0, 63), (0x0F, 3, 1, 0, 0), (0x71, 3, 3, size - 64, 0)]
    for _ in range(rng.randint(0, 3)):
        opcode = rng.choice(list(ALU)) | rng.choice([4, 7])
        constant = (opcode, 3, 0, 0, rng.randint(-9, 70))
        body.append(rng.choice([constant, constant, (opcode | 8, 3, 0, 0, 0)]))
    body.append((rng.choice([0x0F, 0xAF, 0x0C]), 0, 3, 0, 0))
    if rng.random() < 0.5:
        body += [(0x25, 3, 0, 1, 99)] * rng.randint(0, 1) + [(0x63 | code, 6, 3, 0, 0)]
    body += [(0x07, 6, 0, 0, step), (0x07, 7, 0, 0, -1)]
    return [
        (0xBF, 6, 10 if on_stack else 1, 0, 0),
        (0x07, 6, 0, 0, start),
        (0xBF, 7, 2, 0, 0),
        (0x07, 7, 0, 0, turns - size),
        *body,
        (0x55, 7, 0, -len(body) - 1, 0),
    ]


def interpret(program, memory):
    """Returns r0, or None for a fault."""
    r = [0, MEMORY, len(memory), *[0] * 7, FRAME + 512]
    regions, at = {MEMORY: bytearray(memory), FRAME: bytearray(512)}, 0
    while program[at][0] != 0x95:
        opcode, to, source, offset, constant = program[at]
        at += 1
        if opcode & 7 in (4, 7):
            bits = 64 if opcode & 7 == 7 else 32
            y = r[source] if opcode & 8 else constant
            r[to] = ALU[opcode & 0xF0](r[to] % 2**bits, y % 2**bits, bits) % 2**bits
        elif opcode & 7 == 5:
            taken = r[to] != constant if opcode == 0x55 else r[to] > constant
            at += offset * taken
        else:
            width, loads = SIZES[opcode & 0x18], opcode & 7 == 1
            address = (r[source if loads else to] + offset) & MASK
            base = FRAME if address > FRAME // 2 else MEMORY
            place = slice(address - base, address - base + width)
            if place.start < 0 or place.stop > len(regions[base]):
                return None
            if loads:
                r[to] = int.from_bytes(regions[base][place], "little")
            else:
                regions[base][place] = r[source].to_bytes(8, "little")[:width]
    return r[0]


def main(het, first, count):
    faults = wrong = 0
    for seed in range(int(first), int(first) + int(count)):
        rng = random.Random(seed)
        memory = rng.randbytes(rng.randint(64, 900))
        program = [step for _ in range(3) for step in walk(rng, len(memory))]
        program.append((0x95, 0, 0, 0, 0))
        code = b"".join(
            struct.pack("<BBhi", opcode, source << 4 | to, offset, constant)
            for opcode, to, source, offset, constant in program
        )
        done = subprocess.run(
            [het, "bpf-run", memory.hex(" ")],
            input=code.hex(" "),
            capture_output=True,
            text=True,
            check=False,
        )
        expected = interpret(program, memory)
        faults += expected is None
        if expected is None:
            named = "is outside" in done.stderr or "bytes of stack" in done.stderr
            agrees = done.returncode == 1 and named
        else:
            agrees = done.returncode == 0 and int(done.stdout, 16) == expected
        if not agrees:
            wrong += 1
            print(f"seed {seed}: expected {expected}: {done.stdout}{done.stderr}")
    print(f"{count} programs, {faults} with a fault, {wrong} wrong")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
