// Maps in this process's memory. Any thread may use one at any time. A result
// of type int is zero, or minus the error number that Linux gives.
#pragma once

#include "runtime/Resources.h"
#include "targets/bpf/executor/environment/Limits.h"

#include <linux/bpf.h>
#include <memory>
#include <optional>
#include <span>

namespace het::runtime::bpf::executor {

/// In Linux's numbers.
struct MapShape {
  std::string Name;
  uint32_t Type, KeySize, ValueSize, Capacity, Flags;
};

/// A key or a value always has the size that the Shape gives.
class Map {
public:
  /// Throws Error for a kind that is missing, or a shape that Linux refuses.
  static std::shared_ptr<Map> create(MapShape Shape);
  virtual ~Map() = default;

  /// The slot that holds the key's value.
  virtual std::optional<uint64_t> find(std::string_view /*Key*/) { return {}; }
  /// Notes that a program has looked \p Key up.
  virtual void touch(std::string_view /*Key*/) {}
  /// Without a \p Processor, it sets every processor's value.
  virtual int update(std::string_view /*Key*/, std::string_view /*Value*/,
                     uint64_t /*Flags*/,
                     std::optional<unsigned> /*Processor*/) {
    return -EINVAL;
  }
  virtual int erase(std::string_view /*Key*/) { return -EINVAL; }
  /// The first key, if \p Key is absent.
  virtual std::optional<std::string>
  nextKey(std::optional<std::string_view> /*Key*/) {
    return {};
  }

  /// Each processor's value in turn, or the only one.
  std::optional<std::string> lookup(std::string_view Key);

  /// Slots last as long as the map, so a program's pointer never dangles.
  /// Each has Copies cells, and this is the one that \p Processor uses.
  uint64_t cellOf(uint64_t Slot, unsigned Processor) const {
    return Slot * Copies + Processor % Copies;
  }
  std::span<std::byte> cell(uint64_t Index) const {
    return {Values->data() + Index * Stride, Shape.ValueSize};
  }

  const MapShape Shape;
  /// Of each value.
  const unsigned Copies;
  const uint64_t Cells;

protected:
  /// \p EntryBytes is what each entry takes besides its cells.
  Map(MapShape Wanted, uint64_t Slots, uint64_t EntryBytes);

  void store(uint64_t Slot, std::string_view Value,
             std::optional<unsigned> Processor) const;

private:
  const uint64_t Stride;
  MapMemory Share;
  std::optional<Mapping> Values;
};

inline std::string_view asText(std::span<const std::byte> Bytes) {
  return {reinterpret_cast<const char *>(Bytes.data()), Bytes.size()};
}

constexpr uint32_t MaxPerCpuBytes = 32 << 10;
bool isPerCpu(uint32_t Type);

/// A key of four bytes, and back.
uint32_t indexOf(std::string_view Key);
std::string keyOf(uint32_t Index);

} // namespace het::runtime::bpf::executor
