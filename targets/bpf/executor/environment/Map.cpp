#include "targets/bpf/executor/environment/Map.h"

#include "runtime/Error.h"
#include "targets/bpf/bytecode/Format.h"
#include "targets/bpf/bytecode/Profile.h"
#include "targets/bpf/executor/environment/MapKinds.h"

#include <bit>
#include <cstring>

namespace het::runtime::bpf::executor {
namespace {

class ArrayMap final : public Map {
public:
  explicit ArrayMap(const MapShape &Shape) : Map(Shape, Shape.Capacity, 0) {}

  std::optional<uint64_t> find(std::string_view Key) override {
    uint32_t Index = indexOf(Key);
    return Index < Shape.Capacity ? std::optional(Index) : std::nullopt;
  }

  int update(std::string_view Key, std::string_view Value, uint64_t Flags,
             std::optional<unsigned> Processor) override {
    std::optional<uint64_t> Slot = find(Key);
    if (Flags > BPF_EXIST)
      return -EINVAL;
    if (!Slot || Flags == BPF_NOEXIST)
      return Slot ? -EEXIST : -E2BIG;
    store(*Slot, Value, Processor);
    return 0;
  }

  std::optional<std::string>
  nextKey(std::optional<std::string_view> Key) override {
    uint32_t Next = Key && find(*Key) ? indexOf(*Key) + 1 : 0;
    return Next < Shape.Capacity ? std::optional(keyOf(Next)) : std::nullopt;
  }
};

} // namespace

std::shared_ptr<Map> Map::create(MapShape Shape) {
  std::string Kind =
      het::bpf::bytecode::linuxProfile().MapKinds.nameOf(Shape.Type);
  auto Require = [&](bool Holds, std::string_view What) {
    if (!Holds)
      throw Error(HET_ERROR_INVALID,
                  formatText("map '{}', of the kind {}, must have {}",
                             Shape.Name, Kind, What));
  };
  auto RequireKeys = [&](uint32_t Least, uint32_t Most) {
    Require(Shape.KeySize >= Least && Shape.KeySize <= Most,
            Least == Most ? formatText("keys of {} bytes", Least)
                          : formatText("keys of {} to {} bytes", Least, Most));
    Require(Shape.ValueSize && Shape.Capacity, "values and a capacity");
  };
  constexpr uint32_t LongestKey = 1 << 16;
  Require(!isPerCpu(Shape.Type) || Shape.ValueSize <= MaxPerCpuBytes,
          "values of at most 32 KiB");

  switch (Shape.Type) {
  case BPF_MAP_TYPE_ARRAY:
  case BPF_MAP_TYPE_PERCPU_ARRAY:
    RequireKeys(4, 4);
    return std::make_shared<ArrayMap>(Shape);
  case BPF_MAP_TYPE_HASH:
  case BPF_MAP_TYPE_PERCPU_HASH:
  case BPF_MAP_TYPE_LRU_HASH:
  case BPF_MAP_TYPE_LRU_PERCPU_HASH:
    RequireKeys(1, LongestKey);
    return createHashMap(Shape);
  case BPF_MAP_TYPE_LPM_TRIE:
    RequireKeys(5, 260);
    return createHashMap(Shape);
  case BPF_MAP_TYPE_DEVMAP:
  case BPF_MAP_TYPE_DEVMAP_HASH:
  case BPF_MAP_TYPE_CPUMAP:
  case BPF_MAP_TYPE_XSKMAP:
    RequireKeys(4, 4);
    Shape.Flags |= BPF_F_RDONLY_PROG;
    return createHashMap(Shape);
  case BPF_MAP_TYPE_PROG_ARRAY:
  case BPF_MAP_TYPE_ARRAY_OF_MAPS:
    RequireKeys(4, 4);
    return std::make_shared<MemberMap>(Shape);
  case BPF_MAP_TYPE_HASH_OF_MAPS:
    RequireKeys(1, LongestKey);
    return std::make_shared<MemberMap>(Shape);
  case BPF_MAP_TYPE_QUEUE:
  case BPF_MAP_TYPE_STACK:
    RequireKeys(0, 0);
    return std::make_shared<QueueMap>(Shape);
  case BPF_MAP_TYPE_RINGBUF:
    Require(Shape.Capacity && Shape.Capacity <= 1U << 31 && !Shape.KeySize &&
                !Shape.ValueSize,
            "a capacity of 1 byte to 2 GiB, and no key or value");
    Shape.Capacity = std::bit_ceil(std::max(Shape.Capacity, 4096U));
    return std::make_shared<RecordMap>(Shape, Shape.Capacity);
  case BPF_MAP_TYPE_PERF_EVENT_ARRAY:
    Shape.Capacity = Shape.Capacity ? Shape.Capacity : processorCount();
    RequireKeys(4, 4);
    return std::make_shared<RecordMap>(Shape, 4 << 20);
  default:
    throw Error(HET_ERROR_INVALID,
                formatText("map '{}' is of the kind {}, which the user-space "
                           "executor lacks",
                           Shape.Name, Kind));
  }
}

Map::Map(MapShape Wanted, uint64_t Slots, uint64_t EntryBytes)
    : Shape(std::move(Wanted)),
      Copies(isPerCpu(Shape.Type) ? processorCount() : 1),
      Cells(Slots * Copies), Stride((uint64_t{Shape.ValueSize} + 7) / 8 * 8),
      Share(Shape.Name, std::max<uint64_t>(Slots, 1),
            (Slots ? Stride * Copies : 0) + EntryBytes) {
  if (Cells)
    Values.emplace(Cells * Stride, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
}

void Map::store(uint64_t Slot, std::string_view Value,
                std::optional<unsigned> Processor) const {
  for (unsigned Each = 0; Each < (Processor ? 1 : Copies); ++Each)
    std::memmove(cell(cellOf(Slot, Processor.value_or(Each))).data(),
                 Value.data(), Shape.ValueSize);
}

std::optional<std::string> Map::lookup(std::string_view Key) {
  return find(Key).transform([&](uint64_t Slot) {
    std::string All;
    for (unsigned Each = 0; Each < Copies; ++Each)
      All += asText(cell(cellOf(Slot, Each)));
    return All;
  });
}

bool isPerCpu(uint32_t Type) {
  return Type == BPF_MAP_TYPE_PERCPU_ARRAY ||
         Type == BPF_MAP_TYPE_PERCPU_HASH ||
         Type == BPF_MAP_TYPE_LRU_PERCPU_HASH;
}

uint32_t indexOf(std::string_view Key) {
  uint32_t Index = 0;
  std::memcpy(&Index, Key.data(), sizeof Index);
  return Index;
}

std::string keyOf(uint32_t Index) {
  return {reinterpret_cast<const char *>(&Index), sizeof Index};
}

} // namespace het::runtime::bpf::executor
