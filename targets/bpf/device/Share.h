// One host thread's share of a launch.
#pragma once

#include "runtime/Schedule.h"
#include "targets/bpf/Abi.h"
#include "targets/bpf/device/Heap.h"

#include <functional>

namespace het::runtime {
class Launch;
} // namespace het::runtime

namespace het::runtime::bpf {

class BpfDevice;

struct Share {
  const Launch &Work;
  const abi::bpf::KernelPlan &Plan;
  BpfDevice &Owner;
  Heap &Memory;
  const std::byte *Constants;
  uint32_t ContextBytes;
  /// The stack of one of the threads that run at a time, or of a whole block.
  size_t StackBytes;
  /// Runs the kernel's program once.
  std::function<void(abi::bpf::Context &)> RunSlice;

  /// Runs these items or blocks, and serves what they ask for. Throws Error.
  void run(uint64_t Begin, uint64_t End) const;
};

} // namespace het::runtime::bpf
