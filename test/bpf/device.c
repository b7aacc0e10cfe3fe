// The device's names, and what it says when it cannot be had.
//
// REQUIRES: bpf-kernel
// RUN: %hetcc --offload-arch=bpf %s -o %t
// RUN: llvm-readelf -d %t | not grep libbpf
// RUN: env HET_DEVICE=bpf %t 2>&1 | FileCheck %s --match-full-lines --implicit-check-not={{.}}
// CHECK: bpf:kernel

// RUN: env HET_DEVICE=bpf:user %t | FileCheck %s --check-prefix=USER
// RUN: env HET_DEVICE=bpf %t drop | FileCheck %s --check-prefix=USER
// RUN: env HET_DEVICE=bpf HET_BPF_PROFILE=v2 %t | FileCheck %s --check-prefix=USER
// USER: bpf:user
// RUN: env HET_DEVICE=bpf HET_BPF_PROFILE=v9 not %t | FileCheck %s --check-prefix=PROFILE
// PROFILE: HET_BPF_PROFILE: {{.*}}v9
// RUN: env HET_DEVICE=bpf:7 not %t | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: no such device; use bpf:kernel

// RUN: env HET_DEVICE=bpf:kernel not %t drop | FileCheck %s --check-prefix=PRIVILEGE
// PRIVILEGE: needs root, or CAP_BPF and CAP_PERFMON

// RUN: mkdir -p %t.lib && touch %t.lib/libbpf.so.1
// RUN: env HET_DEVICE=bpf:kernel LD_LIBRARY_PATH=%t.lib not %t | FileCheck %s --check-prefix=LIBRARY
// LIBRARY: cannot load libbpf

#include <het/het.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct none[2] = {0};
  if (argc > 1)
    syscall(SYS_capset, &header, none);

  het_device *dev;
  het_status status = het_device_open(NULL, &dev);
  puts(status ? het_error_message() : het_device_name(dev));
  return status != HET_OK;
}
