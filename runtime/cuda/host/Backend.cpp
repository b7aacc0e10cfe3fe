#include "runtime/cuda/host/Backend.h"
#include "runtime/Pages.h"

namespace het::runtime {
namespace cudart {
namespace {

/// Every kind of memory is the device's one kind.
class HostMemory final : public Memory {
public:
  explicit HostMemory(Device &Source) : Source(Source) {}

  void *allocate(MemoryKind, size_t Bytes, unsigned) override {
    try {
      return static_cast<char *>(Source.allocate(Bytes + 2 * margin(Bytes))) +
             margin(Bytes);
    } catch (const Error &) {
      throw Failure{cudaErrorMemoryAllocation};
    }
  }

  void release(MemoryKind, void *Start, size_t Bytes) override {
    Source.release(static_cast<char *>(Start) - margin(Bytes),
                   Bytes + 2 * margin(Bytes));
  }

private:
  /// A GPU maps memory in large pages, so many programs get away with straying
  /// a little, as a stencil does by one row. That must not hit the host's heap.
  static size_t margin(size_t Bytes) {
    if (isSanitized())
      return 0;
    return Bytes < (64 << 10) ? 1 << 10 : 128 << 10;
  }

  Device &Source;
};

} // namespace
} // namespace cudart

cudart::Backend *OrderedDevice::createCudaBackend() {
  auto Work = cudart::createHostStreams(*this);
  auto Texels = cudart::createHostTextures(*Work, *this);
  return new cudart::Backend{cudart::createHostHardware(*this),
                             std::make_unique<cudart::HostMemory>(*this),
                             std::move(Work), std::move(Texels)};
}

} // namespace het::runtime
