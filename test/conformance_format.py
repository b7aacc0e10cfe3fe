"""Makes a lit test of each conformance program for each device."""

import os

import lit.formats
import lit.Test
import lit.TestRunner

# For each device: its --offload-arch, and the flags to build with.
DEVICES = {
    "cpu": ("cpu", ["-O0 -g", "-O1", "-O3"]),
    "bpf:kernel": ("bpf", ["-O0", "-O2 -g"]),
    "bpf:user": ("bpf", ["-O2"]),
    "cuda:0": ("", ["-O0 -g", "-O2"]),
}
MODES = ["dvm", "sva", "dma"]
# What can be checked of the GPU where there is none.
BUILD_ONLY = "sm_90-builds"


def commands_for(device):
    build = "%hetcc -Wall -Wextra -Wpedantic -Werror %s -o %t"
    if device == BUILD_ONLY:
        return [f"{build} -O2 -g --offload-arch=sm_90"]
    arch, flag_sets = DEVICES[device]
    commands = []
    for flags in flag_sets:
        commands.append(f"{build} {flags}" + (arch and f" --offload-arch={arch}"))
        commands.append(f"env HET_DEVICE={device} %t")
    if device == "bpf:user":
        # The same program, on the same executor inside hetd.
        commands += [f"%with-hetd -- env HET_MEMORY={mode} %t" for mode in MODES]
        commands.append(f"{build} -O2 --offload-arch=bpf --bpf-groups=base64")
        commands.append("env HET_DEVICE=bpf HET_BPF_PROFILE=base64 %t")
    if device == "cpu":
        commands += [f"env HET_CPU_LEVEL={level} %t" for level in ("baseline", "avx2")]
    return commands


class DeviceTest(lit.Test.Test):
    """Its last path component is the device; the rest names the program."""

    def getSourcePath(self):
        return self.suite.getSourcePath(self.path_in_suite[:-1])


class ConformanceFormat(lit.formats.FileBasedTest):
    def getTestsForPath(self, suite, path, lit_config, config):
        if os.path.splitext(path[-1])[1] in config.suffixes:
            for device in [*DEVICES, BUILD_ONLY]:
                yield DeviceTest(suite, (*path, device.replace(":", "-")), config)

    def execute(self, test, lit_config):
        name = test.path_in_suite[-1]
        device = name if name == BUILD_ONLY else name.replace("-", ":")
        with open(test.getSourcePath(), encoding="utf-8") as source:
            refused = f"UNSUPPORTED-DEVICE: {device.split(':')[0]}" in source.read()
        if refused or device not in [*test.config.devices, BUILD_ONLY]:
            why = "cannot run this yet" if refused else "is not present"
            return lit.Test.Result(lit.Test.UNSUPPORTED, f"{device} {why}")
        return lit.TestRunner.executeShTest(
            test, lit_config, False, preamble_commands=commands_for(device)
        )
