#include "targets/bpf/service/Client.h"
#include "runtime/Pages.h"

#include <fcntl.h>
#include <format>

namespace het::runtime::service {
namespace {

/// Sealed, since a file that shrank would be a SIGBUS for the service.
Descriptor createFile() {
  Descriptor File(memfd_create("hetd-client", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!File || ftruncate(File.get(), FileBytes) ||
      fcntl(File.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
    throw std::system_error(errno, std::generic_category(),
                            "making its sparse memory file");
  return File;
}

/// Beyond the limit, there is room for gaps and for what launches need.
uint64_t rangeFor(const Settings &Given) {
  uint64_t Usable = std::min(
      totalHostBytes(), Given.MemoryLimit ? 2 * Given.MemoryLimit : UINT64_MAX);
  return (sizeof(Portal) + Usable + (256 << 20)) & -HugePageBytes;
}

/// These addresses are free in nearly every process, and the sanitizers allow
/// them. If they are taken here, Linux chooses others.
uintptr_t hintFor(uint32_t Pasid, uint64_t Bytes) {
  constexpr uint64_t First = 0x5700'0000'0000, Room = 0x0300'0000'0000;
  uint64_t Stride = Bytes + 2 * HugePageBytes;
  return First + Pasid % std::max<uint64_t>(1, Room / Stride) * Stride;
}

} // namespace

Client::Client(const Settings &Given, WorkQueue &Queue, uint32_t Pasid)
    : Given(Given), Queue(Queue), Pasid(Pasid), File(createFile()),
      Bytes(rangeFor(Given)),
      Shared(Mapping::Aligned{HugePageBytes, hintFor(Pasid, Bytes)}, Bytes,
             PROT_READ | PROT_WRITE, MAP_SHARED, File.get()) {
  madvise(Shared.data(), Bytes, MADV_DONTDUMP);
}

void Client::charge(uint64_t Size) {
  static const uint64_t Machine = totalHostBytes();
  uint64_t Limit = Given.MemoryLimit ? Given.MemoryLimit : Machine;
  uint64_t Before = Charged;
  do {
    if (Size <= Limit - Before)
      continue;
    if (!Given.MemoryLimit || Size > Machine)
      throw Error(
          HET_ERROR_OUT_OF_MEMORY,
          std::format("cannot allocate {} bytes: the machine has {} MiB", Size,
                      Machine >> 20));
    throw Error(HET_ERROR_QUOTA,
                std::format("cannot allocate {} bytes: hetd's quota for a "
                            "process is {} bytes, and this one has {}",
                            Size, Limit, Before));
  } while (!Charged.compare_exchange_weak(Before, Before + Size));
}

} // namespace het::runtime::service
