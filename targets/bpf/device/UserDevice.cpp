// The device bpf:user, which runs kernels in the user-space executor.

#include "runtime/Pages.h"
#include "runtime/Resources.h"
#include "targets/bpf/bytecode/Host.h"
#include "targets/bpf/device/ExecutorDevice.h"

namespace het::runtime::bpf {
namespace {

class PlainHeap final : public Heap {
public:
  PlainHeap() {
    // The process may have a limit on its addresses.
    for (size_t Bytes = std::bit_ceil(totalHostBytes()); !Range; Bytes /= 2) {
      try {
        Range.emplace(Bytes, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
        occupy({Range->data(), Bytes - MiB});
      } catch (const std::system_error &) {
        if (Bytes <= 64 * MiB)
          throw;
      }
    }
  }

private:
  void grow(size_t NewSize) override {
    if (NewSize - Size > availableHostBytes())
      throw std::system_error(ENOMEM, std::generic_category());
    if (mprotect(Range->data(), NewSize + abi::bpf::CheckedBytes,
                 PROT_READ | PROT_WRITE))
      throw std::system_error(errno, std::generic_category());
    if (NewSize > 4 * MiB)
      madvise(Range->data(), NewSize, MADV_HUGEPAGE);
    Size = NewSize;
  }
  void discard(std::span<std::byte> Pages) override {
    madvise(Pages.data(), Pages.size(), MADV_DONTNEED);
  }

  std::optional<Mapping> Range;
};

class UserDevice final : public ExecutorDevice {
public:
  explicit UserDevice(const bytecode::Profile &Device) : Device(Device) {}

  std::string description() const override {
    return "the user-space executor as '" + Device.Name + "', " +
           describeSize(Memory);
  }
  const bytecode::Profile &profile() const override { return Device; }
  Heap &heap() override { return Memory; }

private:
  const bytecode::Profile &Device;
  PlainHeap Memory;
};

} // namespace

bool impersonates() {
  const char *Name = secure_getenv("HET_BPF_PROFILE");
  return Name && *Name;
}

std::unique_ptr<Device> openUserDevice() {
  const bytecode::ProfileOrError &Own = bytecode::impersonatedProfile();
  if (!Own)
    throw Error(HET_ERROR_NO_DEVICE, Own.error());
  return std::make_unique<UserDevice>(*Own);
}

} // namespace het::runtime::bpf
