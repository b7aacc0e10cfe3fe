"""Builds test programs, and runs them on bpf:kernel in one boot of QEMU."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BOOT_SECONDS = 900
PRELUDE = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
export HET_DEVICE=bpf:kernel LD_LIBRARY_PATH=/lib EXPECT_ARENA=1
mount -t tracefs tracefs /sys/kernel/tracing
[ -f /veth.ko ] && insmod /veth.ko
echo
echo "LINUX $(uname -r)"
"""
# QEMU 7.2 faults on the lanes that a masked access leaves out.
ON_CPU = "HET_DEVICE=cpu HET_CPU_LEVEL=baseline"
SAMPLE = "the quick  brown\tfox\n\njumps over it\n" * 20000


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def sources_in(folder: Path) -> list[Path]:
    found = sorted([*folder.glob("*.cpp"), *folder.glob("*.c")])
    if not found:
        sys.exit(f"no programs in {folder}")
    excluded = re.compile(r"UNSUPPORTED-DEVICE:.*\bbpf\b")
    return [source for source in found if not excluded.search(source.read_text())]


def name_of(source: Path) -> str:
    return f"{source.parent.name}-{source.name}"


def build(hetcc: Path, source: Path, root: Path, targets: str) -> Path:
    program = root / name_of(source)
    language = ["-std=c++23"] if source.suffix == ".cpp" else []
    compiler = hetcc.with_name("het++") if language else hetcc
    flags = ["-O2", "-w", "-march=x86-64", f"--offload-arch={targets}", *language]
    output_of(compiler, *flags, source, "-o", program)
    return program


def copy_libraries(programs: list[Path], root: Path) -> None:
    cache = output_of("/sbin/ldconfig", "-p")
    opened = re.findall(r"(?:libbpf\.so\.1|lib(?:uring|zbd)\.so\.2) .* => (\S+)", cache)
    needed = output_of("ldd", *opened, *programs)
    for library in {*opened, *re.findall(r"=> (/\S+)", needed)}:
        shutil.copy(library, root / "lib")
    for loader in set(re.findall(r"^\t(/\S+)", needed, re.MULTILINE)):
        place = root / loader.lstrip("/")
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(loader, place)


def pack(root: Path, checks: dict[str, str], archive: Path) -> None:
    """Makes an initramfs whose init reports on each shell command of `checks`."""
    shutil.copy(shutil.which("busybox") or "busybox", root / "bin")
    script = PRELUDE
    for name, command in checks.items():
        script += f"if {command}; then echo PASS {name}; else echo FAIL {name}; fi\n"
    (root / "init").write_text(script + "poweroff -f\n")
    (root / "init").chmod(0o755)
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    with archive.open("wb") as out:
        cpio = ["cpio", "--create", "--format=newc", "--quiet"]
        subprocess.run(cpio, input=names.encode(), stdout=out, cwd=root, check=True)


def boot(kernel: Path, archive: Path, threads: str, zoned: bool) -> str:
    """Returns what the guest printed, also if it had to be stopped."""
    qemu = shlex.split(
        f"qemu-system-x86_64 -accel tcg,thread={threads}"
        " -cpu max -smp 2 -m 2G -nic none -no-reboot"
        " -display none -monitor none -serial stdio"
        " -append 'console=ttyS0 quiet panic=-1 mitigations=off'"
    )
    if zoned:
        drive = archive.with_name("zoned")
        with drive.open("wb") as image:
            image.truncate(64 << 20)
        zones = "zoned=true,zoned.zone_size=8M,zoned.zone_capacity=5M"
        qemu += ["-drive", f"file={drive},format=raw,if=none,id=zoned"]
        qemu += [
            "-device",
            "nvme,serial=het",
            "-device",
            f"nvme-ns,drive=zoned,{zones}",
        ]
    try:
        console = subprocess.run(
            [*qemu, "-kernel", kernel, "-initrd", archive],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=BOOT_SECONDS,
            check=True,
        ).stdout
    except subprocess.TimeoutExpired as stopped:
        console = (stopped.stdout or b"") + b"\nThe guest took too long.\n"
    return console.decode(errors="replace").replace("\r", "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hetcc", type=Path, required=True)
    parser.add_argument("--kernel", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="a folder to replace")
    parser.add_argument("--wordcount", type=Path, help="that example's source")
    parser.add_argument(
        "--run", action="append", default=[], help="a source, then its arguments"
    )
    parser.add_argument("--threads", choices=["multi", "single"], default="multi")
    parser.add_argument(
        "--same-as-cpu", type=Path, action="append", default=[], help="a program"
    )
    parser.add_argument("--zoned", action="store_true", help="add an NVMe drive")
    parser.add_argument("folders", type=Path, nargs="*", help="programs that exit 0")
    options = parser.parse_args()

    root = options.work / "root"
    shutil.rmtree(root, ignore_errors=True)
    for folder in ("bin", "dev", "lib", "proc", "sys", "tmp"):
        (root / folder).mkdir(parents=True)

    sources = [source for folder in options.folders for source in sources_in(folder)]
    checks = {name_of(source): f"/{name_of(source)}" for source in sources}
    for source, *arguments in map(shlex.split, options.run):
        sources.append(Path(source))
        name = name_of(sources[-1])
        checks[name] = shlex.join([f"/{name}", *arguments])
    for source in options.same_as_cpu:
        sources.append(source)
        name = name_of(source)
        checks[name] = f"{ON_CPU} /{name} >/cpu && /{name} >/bpf && cmp /cpu /bpf"
    if options.wordcount:
        sources.append(options.wordcount)
        (root / "sample").write_text(SAMPLE)
        counts = f"^ *{SAMPLE.count(chr(10))} +{len(SAMPLE.split())}( |$)"
        name = name_of(options.wordcount)
        checks[name] = f"/{name} /sample >/counts && grep -E '{counts}' /counts"

    def build_one(source: Path) -> Path:
        uses_cpu = source in options.same_as_cpu or '"cpu"' in source.read_text()
        return build(options.hetcc, source, root, "cpu,bpf" if uses_cpu else "bpf")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        programs = list(pool.map(build_one, sources))
    copy_libraries(programs, root)
    for module in options.kernel.parent.glob("*.ko"):
        shutil.copy(module, root)
    pack(root, checks, options.work / "initramfs")
    console = boot(
        options.kernel, options.work / "initramfs", options.threads, options.zoned
    )

    print(console)
    failed = [name for name in checks if f"PASS {name}\n" not in console]
    print(f"{len(checks) - len(failed)} passed, {len(failed)} failed", *failed)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
