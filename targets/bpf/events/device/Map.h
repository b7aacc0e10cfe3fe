// A map, as the host sees it.
#pragma once

#include "het/bpf/runtime.h"
#include "targets/bpf/events/device/Program.h"
#include "targets/bpf/executor/environment/Map.h"

#include <chrono>
#include <span>

namespace het::runtime::bpf::events {

/// Throws Error unless the kinds and sizes match. \p What names the map.
void requireShape(const std::string &What, het_bpf_map_shape Found,
                  het_bpf_map_shape Declared);

/// The operations are those of het/bpf/runtime.h.
class Map final : public Resource {
public:
  /// Linux is asked only at the first use, so that a global cannot fail for
  /// lack of privilege before main.
  Map(het_bpf_map_shape Shape, uint64_t Capacity);
  Map(het_bpf_map_shape Shape, const std::string &PinnedAt);
  /// One of Linux's, whose descriptor is copied.
  Map(het_bpf_map_shape Shape, int Existing);
  /// One of the executor's, which \p Owner has made.
  Map(het_bpf_map_shape Shape, std::shared_ptr<executor::Map> Existing,
      Resource &Owner);
  ~Map() override;

  int descriptor() override;
  /// Null unless inUserSpace().
  const std::shared_ptr<executor::Map> &inExecutor();

  size_t copies();
  bool lookup(const void *Key, void *Values);
  bool update(const void *Key, const void *Value, uint64_t Flags);
  bool setProgram(uint32_t Index, Runnable &Code);
  bool erase(const void *Key);
  bool nextKey(const void *Key, void *Next);
  bool pop(std::span<std::byte> Record, int64_t Milliseconds);

private:
  /// The distance between processors' values.
  size_t stride() const { return (size_t{Shape.value_size} + 7) / 8 * 8; }
  bool isPerCpu() const { return executor::isPerCpu(Shape.type); }
  std::string_view keyAt(const void *Key) const {
    return {static_cast<const char *>(Key), Shape.key_size};
  }
  void create();
  void createInLinux();
  bool popFromLinux(std::span<std::byte> Record,
                    std::chrono::milliseconds Patience);

  het_bpf_map_shape Shape;
  uint32_t Capacity = 0;
  std::once_flag Created;
  Descriptor File;
  std::shared_ptr<executor::Map> User;
  Reference Owner;

  std::mutex ReaderMutex;
  ring_buffer *Reader = nullptr;
  std::span<std::byte> Wanted;
};

} // namespace het::runtime::bpf::events
