// A device with one queue, whose memory the host reads and writes directly.
// CUDA's runtime API works on any such device.
#pragma once

#include "runtime/Device.h"

#include <chrono>
#include <functional>

namespace het::runtime {

class OrderedDevice : public Device {
public:
  void drain() override { waitFor(ticket()); }
  cudart::Backend *createCudaBackend() override;

  /// Orders the runtime's own work like a launch of \p Units items. A \p Short
  /// one may run at once, and so must not use the device.
  virtual void post(uint64_t Units, bool Short,
                    std::function<void(uint64_t Begin, uint64_t End)> Body) = 0;

  using Time = std::atomic<std::chrono::steady_clock::time_point>;
  /// Notes when everything that has been submitted so far has finished.
  virtual void stamp(const std::shared_ptr<Time> &Noted) {
    post(1, /*Short=*/true, [Noted](uint64_t, uint64_t) {
      *Noted = std::chrono::steady_clock::now();
    });
  }
  /// Frees what kernels have allocated, unless cudart::Heap holds that.
  virtual void freeKernelHeap() {}

  /// Stands for everything that has been submitted so far.
  virtual uint64_t ticket() const = 0;
  virtual bool reached(uint64_t Ticket) = 0;
  virtual void waitFor(uint64_t Ticket) = 0;

  /// Whether kernels can follow a pointer that is not from this device.
  virtual bool reachesHostMemory() const { return true; }

  /// How many threads work on a launch.
  virtual unsigned threadCount() const = 0;
};

} // namespace het::runtime
