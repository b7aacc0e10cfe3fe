// Without privilege, programs run in user space, and cannot be attached.
// RUN: %het++ %s -o %t && %t

#include "../conformance/Inputs/check.h"
#include <het/bpf.hpp>

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace bpf = het::bpf;

int main() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct none[2]{};
  CHECK(syscall(SYS_capset, &header, none) == 0);
  setenv("HET_BPF_TIMEOUT", "0.05", 1);

  bpf::array<int> calls(1);
  bpf::raw_tracepoint spin([=](long nanoseconds) {
    for (auto end = bpf::now() + nanoseconds; bpf::now() < end;)
      ;
    calls.add(0, 1);
    return bpf::process_id();
  });
  CHECK(fails_with("unprivileged.cpp:21", [&] { spin.run(1L << 50); }));
  CHECK(spin.run(0) == getpid() && calls.get(0) == 1);

  bpf::xdp pass([] { return bpf::xdp::pass; });
  CHECK(fails_with("lacks CAP_BPF", [&] { return pass.attach("absent0"); }));
  CHECK(fails_with("lacks CAP_BPF", [&] { return calls.descriptor(); }));
}
