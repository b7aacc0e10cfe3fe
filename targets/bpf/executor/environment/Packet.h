// The packet of a test run, with the room that Linux leaves around it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace het::runtime::bpf::executor {

/// Its first byte never moves, since a Run's window cannot: when the start
/// changes, the bytes move instead.
class Packet {
public:
  static constexpr size_t EthernetBytes = 14;

  Packet() = default;
  /// It may grow by \p Headroom at the start, and by \p Tailroom at the end.
  Packet(std::string_view Bytes, size_t Headroom, size_t Tailroom);

  std::span<std::byte> all() { return {Buffer.data() + Start, Size}; }
  /// What a pointer reaches. The rest are XDP's fragments.
  std::span<std::byte> linear() { return all().first(Size - Fragments); }
  std::span<std::byte> metadata() {
    return {Buffer.data() + Start - Metadata, Metadata};
  }
  /// Null unless all of it is inside.
  std::byte *at(uint64_t Offset, uint64_t Bytes) {
    return Offset <= Size && Bytes <= Size - Offset ? all().data() + Offset
                                                    : nullptr;
  }

  // These move an edge forward, and return false if there is no room.
  bool moveStart(int64_t Bytes);
  bool moveEnd(int64_t Bytes);
  bool moveMetadata(int64_t Bytes);
  /// Inserts zeros at \p Offset, or removes bytes from there.
  bool resizeAt(size_t Offset, int64_t Growth);

  size_t Fragments = 0;

private:
  std::vector<std::byte> Buffer;
  size_t Start = 0, Size = 0, Headroom = 0, Tailroom = 0, Metadata = 0;
};

} // namespace het::runtime::bpf::executor
