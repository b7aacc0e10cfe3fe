// One GPU: what it can do, and its context.
#pragma once

#include "targets/cuda/device/Driver.h"

#include <atomic>

namespace het::runtime::cuda {

/// Uses the GPU's primary context, which CUDA's own runtime and libraries
/// share, so pointers can be passed to them.
struct Gpu {
  explicit Gpu(int Ordinal);

  const Driver &Api = Driver::get();
  int Handle = 0;
  ContextHandle Context = nullptr;
  std::string Name;
  size_t MemoryBytes = 0;
  unsigned Capability = 0; ///< 86 for 8.6.
  unsigned Multiprocessors = 0;
  /// The most that a block can have, static and dynamic together.
  unsigned SharedBytes = 0;
  bool Integrated = false;
  /// Whether kernels can use any memory of the process.
  bool PageableMemoryAccess = false;
  /// Whether the host may touch managed memory while some kernel runs.
  bool ConcurrentManagedAccess = false;
  /// Whether kernels may be running where Device::drain does not wait.
  std::atomic<bool> HasOtherStreams = false;
};

/// Makes a GPU's context current on this thread for a while, and then gives the
/// program back the one that it had. If that fails, so does the next call to
/// the driver, which is where it is reported.
class ContextScope {
public:
  explicit ContextScope(const Gpu &Owner)
      : Api(Owner.Api),
        Pushed(Api.ctxPushCurrent(Owner.Context) == Result::Success) {}
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;
  ~ContextScope() {
    ContextHandle Popped = nullptr;
    if (Pushed)
      Api.ctxPopCurrent(&Popped);
  }

private:
  const Driver &Api;
  bool Pushed;
};

} // namespace het::runtime::cuda
