#include "targets/bpf/device/MapHeap.h"

#include "runtime/Pages.h"
#include "targets/bpf/Abi.h"
#include "targets/bpf/device/Curtain.h"

#include <bit>

namespace het::runtime::bpf {

using abi::bpf::ArenaBytes;
using abi::bpf::CheckedBytes;
using abi::bpf::MaxArrayBytes;

constexpr int Access = PROT_READ | PROT_WRITE;
/// Headers before Linux 6.9 lack the name.
constexpr uint32_t ArenaMap = 33;

static Descriptor createMap(const Libbpf &Api, uint32_t Type, uint32_t KeyBytes,
                            uint32_t ValueBytes, uint32_t Entries) {
  bpf_map_create_opts Options{};
  Options.sz = sizeof Options;
  Options.map_flags = BPF_F_MMAPABLE;
  return Descriptor(Api.bpf_map_create(
      static_cast<bpf_map_type>(Type), std::string(abi::bpf::HeapMap).c_str(),
      KeyBytes, ValueBytes, Entries, &Options));
}

MapHeap::MapHeap(const Libbpf &Api, bool (*WantsArena)(),
                 std::function<void()> Replaced)
    : Api(Api), Replaced(std::move(Replaced)),
      Map(createMap(Api, ArenaMap, 0, 0, ArenaBytes / getpagesize())),
      IsArena(Map && WantsArena()),
      Range(IsArena ? ArenaBytes : MaxArrayBytes, IsArena ? Access : PROT_NONE,
            IsArena ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
            IsArena ? Map.get() : -1) {
  occupy({Range.data(), IsArena ? ArenaBytes - MiB : MaxArrayBytes});
}

/// A kernel's write to a page that the host has never touched would be lost.
void MapHeap::growArena(size_t NewSize) {
  // Linux would answer with a signal.
  if (NewSize - Size > availableHostBytes())
    throw std::system_error(ENOMEM, std::generic_category());
  for (size_t At = Size; At < NewSize + CheckedBytes; At += getpagesize())
    (void)*static_cast<volatile std::byte *>(Range.data() + At);
}

void MapHeap::growArray(size_t NewSize) {
  Descriptor NewMap = createMap(Api, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t),
                                NewSize + CheckedBytes, 1);
  if (!NewMap)
    throw std::system_error(errno, std::generic_category(), "creating its map");
  Mapping New(NewSize, Access, MAP_SHARED, NewMap.get());
  std::optional<Curtain> NoThreadWrites;
  if (Size) {
    Mapping Old(Size, Access, MAP_SHARED, Map.get());
    NoThreadWrites.emplace(Range.data(), Size);
    std::memcpy(New.data(), Old.data(), Size);
  }
  New.moveTo(Range.data());
  Map = std::move(NewMap);
}

void MapHeap::grow(size_t NewSize) {
  std::unique_lock NoKernelRuns(Pins);
  if (IsArena)
    growArena(NewSize);
  else
    growArray(NewSize);
  Size = NewSize;
  Replaced();
}

size_t MapHeap::nextSize(size_t Wanted) const {
  if (IsArena)
    return Wanted;
  return Size || Curtain::isAvailable() ? std::max(Wanted, Size + Size / 2)
                                        : MaxArrayBytes;
}

MapHeap::Pin MapHeap::pin() {
  // Taking the mutex keeps new pins from starving a thread that waits to grow.
  std::lock_guard Held(Mutex);
  return {std::shared_lock(Pins), Map.get(), Size, IsArena};
}

} // namespace het::runtime::bpf
