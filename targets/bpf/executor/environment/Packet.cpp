#include "targets/bpf/executor/environment/Packet.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace het::runtime::bpf::executor {

Packet::Packet(std::string_view Bytes, size_t Headroom, size_t Tailroom)
    : Start(Headroom + Bytes.size() + Tailroom), Size(Bytes.size()),
      Headroom(Headroom), Tailroom(Tailroom) {
  // The whole frame may come to lie on either side of Start.
  Buffer.resize(2 * Start);
  std::ranges::copy(std::as_bytes(std::span(Bytes)), all().begin());
}

bool Packet::moveStart(int64_t Bytes) {
  if (std::cmp_greater(Bytes, linear().size()) ||
      std::cmp_greater(-Bytes, Headroom - Metadata))
    return false;
  std::byte *Frame = all().data() - Headroom;
  std::memmove(metadata().data() + Bytes, metadata().data(), Metadata);
  std::memmove(Frame - Bytes, Frame, Headroom + Size);
  Headroom += Bytes;
  Size -= Bytes;
  return true;
}

bool Packet::moveEnd(int64_t Bytes) {
  if (std::cmp_greater(Bytes, Tailroom) || std::cmp_greater(-Bytes, Size))
    return false;
  if (Bytes > 0)
    std::memset(all().data() + Size, 0, Bytes);
  if (Fragments)
    Fragments = std::max<int64_t>(Fragments + Bytes, 0);
  Tailroom -= Bytes;
  Size += Bytes;
  return true;
}

bool Packet::moveMetadata(int64_t Bytes) {
  if (std::cmp_greater(Bytes, Metadata) ||
      std::cmp_greater(-Bytes, Headroom - Metadata))
    return false;
  Metadata -= Bytes;
  return true;
}

bool Packet::resizeAt(size_t Offset, int64_t Growth) {
  size_t Removed = std::max<int64_t>(-Growth, 0), Added = Removed + Growth,
         Before = Size;
  if (!at(Offset, Removed) || !moveEnd(Added))
    return false;
  std::byte *Place = all().data() + Offset;
  std::memmove(Place + Added, Place + Removed, Before - Offset - Removed);
  std::memset(Place, 0, Added);
  return moveEnd(-int64_t(Removed));
}

} // namespace het::runtime::bpf::executor
