# ruff: noqa: F821 (lit defines config and lit_config)
import os
import shutil
import subprocess
import sys

import lit.formats

config.name = "het"
config.test_format = lit.formats.ShTest()
config.suffixes = [".c", ".cpp", ".cu", ".ll", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.join(config.source_dir, "test")
config.test_exec_root = os.path.join(config.build_dir, "test")

bin_dir = os.path.join(config.build_dir, "bin")
lib_dir = os.path.join(config.build_dir, "lib")
config.environment["PATH"] = os.pathsep.join(
    [config.llvm_tools_dir, os.environ["PATH"], "/usr/sbin", "/sbin"]
)
# So that a test's result does not depend on whether there is a GPU.
config.environment["HET_DEVICE"] = "cpu"
config.environment["XDG_CACHE_HOME"] = os.path.join(config.test_exec_root, "cache")

# Debian's LLVM has no assertions, so check the IR after every pass. The largest
# tests name the compiler by its path, since that would take them minutes.
verify = "--start-no-unused-arguments -Xclang -llvm-verify-each "
verify += "--end-no-unused-arguments"
config.substitutions += [
    ("%hetcc", f"{bin_dir}/hetcc {verify}"),
    (r"%het\+\+", f"{bin_dir}/het++ {verify}"),
    ("%with-hetd", f"%python -S %source/test/service_harness.py {bin_dir}/hetd"),
    ("%het", f"{bin_dir}/het"),
    ("%opt", f"opt -load-pass-plugin {lib_dir}/HetPasses.so -verify-each"),
    ("%build", config.build_dir),
    ("%source", config.source_dir),
    ("%python", sys.executable),
]

listing = subprocess.run(
    [f"{bin_dir}/het", "devices"], capture_output=True, text=True, check=True
).stdout
config.devices = [
    line.split()[0] for line in listing.splitlines() if "unusable:" not in line
]
if "bpf:kernel" in config.devices:
    config.available_features.add("bpf-kernel")
if os.path.exists("/sys/kernel/btf/vmlinux"):
    config.available_features.add("kernel-btf")
if "cuda:0" in config.devices:
    config.available_features.add("gpu")

if not shutil.which("ptxas") and os.path.exists("/usr/local/cuda/bin/ptxas"):
    config.environment["PATH"] += os.pathsep + "/usr/local/cuda/bin"
if os.path.exists("/usr/local/cuda/include/cccl"):
    config.available_features.add("toolkit")
tools = "bpftool ccache clangd-22 gdb meson mpirun pkg-config ptxas"
for tool in tools.split():
    if shutil.which(tool, path=config.environment["PATH"]):
        config.available_features.add(tool)
config.substitutions.append(("%{path}", config.environment["PATH"]))
config.substitutions.append(("%cuda-include", "/usr/local/cuda/include"))
