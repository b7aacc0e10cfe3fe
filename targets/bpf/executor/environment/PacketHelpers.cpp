// The helpers that read, change and redirect a packet.

#include "targets/bpf/executor/environment/Helpers.h"

#include "targets/bpf/bytecode/Format.h"

#include <arpa/inet.h>
#include <cstring>
#include <linux/if_ether.h>
#include <linux/pkt_cls.h>

namespace het::runtime::bpf::executor {
namespace {

/// Linux's own ENOTSUPP, which is not in its headers for user space.
constexpr int NotSupported = 524;
constexpr int64_t Ethernet = Packet::EthernetBytes;

int64_t changed(Invocation &Run, bool Succeeded, int Otherwise = EINVAL) {
  Run.packetChanged();
  return Succeeded ? 0 : -Otherwise;
}

int64_t adjustHead(Invocation &Run, const Registers &R) {
  Packet &Data = Run.packet(R[0]);
  int32_t Bytes = R[1];
  return changed(Run, Bytes <= std::ssize(Data.linear()) - Ethernet &&
                          Data.moveStart(Bytes));
}

int64_t adjustTail(Invocation &Run, const Registers &R) {
  Packet &Data = Run.packet(R[0]);
  int32_t Bytes = R[1];
  return changed(Run, std::ssize(Data.all()) + Bytes >= Ethernet &&
                          Data.moveEnd(Bytes));
}

int64_t adjustMetadata(Invocation &Run, const Registers &R) {
  Packet &Data = Run.packet(R[0]);
  int32_t Bytes = R[1];
  if (!Data.moveMetadata(Bytes))
    return -EINVAL;
  bool IsValid = Bytes % 4 == 0 && Data.metadata().size() <= UINT8_MAX;
  if (!IsValid)
    Data.moveMetadata(-int64_t{Bytes});
  return changed(Run, IsValid, EACCES);
}

int64_t length(Invocation &Run, const Registers &R) {
  return Run.packet(R[0]).all().size();
}

/// Why R[1] and R[3] are not a range of the packet.
int64_t rangeError(Invocation &Run, const Registers &R) {
  return Run.Shared.Kind == Context::Xdp && uint32_t(R[1] | R[3]) <= UINT16_MAX
             ? -EINVAL
             : -EFAULT;
}

int64_t loadBytes(Invocation &Run, const Registers &R) {
  uint32_t Size = R[3];
  const std::byte *From = Run.packet(R[0]).at(uint32_t(R[1]), Size);
  if (From || Run.Shared.Kind != Context::Xdp)
    Run.put(R[2], Size, From ? asText({From, Size}) : "");
  return From ? 0 : rangeError(Run, R);
}

int64_t loadRelative(Invocation &Run, const Registers &R) {
  std::string Frame = Run.Shared.LinkHeader;
  Frame += asText(Run.packet(R[0]).all());
  uint32_t Size = R[3], Header = R[4];
  uint64_t Offset = uint32_t(R[1]);
  if (Header == BPF_HDR_START_NET)
    Offset += Run.Shared.LinkHeader.size() + Run.Shared.NetworkOffset;
  bool Fits = Header <= BPF_HDR_START_NET && Offset + Size <= Frame.size();
  Run.put(R[2], Size, Fits ? std::string_view(Frame).substr(Offset) : "");
  return Fits ? 0 : -EFAULT;
}

int64_t storeBytes(Invocation &Run, const Registers &R) {
  if (Run.Shared.Kind != Context::Xdp &&
      R[4] & ~uint64_t{BPF_F_RECOMPUTE_CSUM | BPF_F_INVALIDATE_HASH})
    return -EINVAL;
  std::string_view Bytes = Run.read(R[2], uint32_t(R[3]));
  std::byte *To = Run.packet(R[0]).at(uint32_t(R[1]), Bytes.size());
  if (To && !Bytes.empty())
    std::memmove(To, Bytes.data(), Bytes.size());
  return To ? 0 : rangeError(Run, R);
}

int64_t pull(Invocation &Run, const Registers &R) {
  return Run.packet(R[0]).at(0, uint32_t(R[1])) ? 0 : -ENOMEM;
}

int64_t changeTail(Invocation &Run, const Registers &R) {
  Packet &Data = Run.packet(R[0]);
  int64_t Size = uint32_t(R[1]);
  return changed(Run, !R[2] && Size >= int64_t(Run.Shared.NetworkOffset) &&
                          Data.moveEnd(Size - std::ssize(Data.all())));
}

int64_t changeHead(Invocation &Run, const Registers &R) {
  if (R[2] || !Run.packet(R[0]).resizeAt(0, uint32_t(R[1])))
    return -EINVAL;
  Run.Shared.NetworkOffset += uint32_t(R[1]);
  return changed(Run, true);
}

/// The flags describe the new headers to offloads, which a test run lacks.
int64_t adjustRoom(Invocation &Run, const Registers &R) {
  constexpr int64_t MaxChange = 0xfff;
  Packet &Data = Run.packet(R[0]);
  int64_t Growth = int32_t(R[1]);
  uint16_t Protocol = ntohs(Run.Shared.contextAs<__sk_buff>().protocol);
  uint32_t Mode = R[2];
  if (std::abs(Growth) > MaxChange)
    return -EFAULT;
  if ((Protocol != ETH_P_IP && Protocol != ETH_P_IPV6) ||
      Mode > BPF_ADJ_ROOM_MAC)
    return -NotSupported;
  size_t Header = Protocol == ETH_P_IP ? 20 : 40,
         Network = Run.Shared.NetworkOffset;
  if (Growth < 0 && !Data.at(Network + Header, -Growth))
    return -NotSupported;
  return changed(
      Run,
      Data.resizeAt(Network + (Mode == BPF_ADJ_ROOM_NET ? Header : 0), Growth),
      NotSupported);
}

/// Sums are in ones' complement, so any byte order will do.
uint16_t fold(uint64_t Sum) {
  while (Sum >> 16)
    Sum = (Sum & UINT16_MAX) + (Sum >> 16);
  return Sum;
}

uint16_t sumOf(std::string_view Bytes, uint64_t Sum) {
  for (size_t Index = 0; Index < Bytes.size(); ++Index)
    Sum += uint8_t(Bytes[Index]) << Index % 2 * 8;
  return fold(Sum);
}

int64_t checksumDifference(Invocation &Run, const Registers &R) {
  std::string_view From = Run.read(R[0], uint32_t(R[1])),
                   To = Run.read(R[2], uint32_t(R[3]));
  uint32_t Seed = R[4];
  if (From.empty())
    return sumOf(To, Seed);
  if (To.empty())
    return fold(~uint32_t{sumOf(From, ~Seed)});
  return fold(sumOf(To, Seed) + uint64_t{~uint32_t{sumOf(From, 0)}});
}

template <uint64_t KnownFlags>
int64_t replaceInChecksum(Invocation &Run, const Registers &R) {
  uint64_t Flags = R[4], Size = Flags & BPF_F_HDR_FIELD_MASK;
  uint16_t Sum = 0;
  std::byte *Field = Run.packet(R[0]).at(uint32_t(R[1]), sizeof Sum);
  if (Flags & ~(KnownFlags | BPF_F_HDR_FIELD_MASK))
    return -EINVAL;
  if (!Field || R[1] % 2)
    return -EFAULT;
  std::memcpy(&Sum, Field, sizeof Sum);
  // In UDP, zero means that there is no checksum.
  bool AvoidsZero = Flags & BPF_F_MARK_MANGLED_0;
  if (AvoidsZero && !Sum && !(Flags & BPF_F_MARK_ENFORCE))
    return 0;
  if (Size ? Size != 2 && Size != 4 : R[2] != 0)
    return -EINVAL;
  uint64_t Mask = Size == 2 ? UINT16_MAX : UINT32_MAX;
  Sum = ~fold(uint16_t(~Sum) + (~R[2] & Mask) + (R[3] & Mask));
  if (AvoidsZero && !Sum)
    Sum = UINT16_MAX;
  std::memcpy(Field, &Sum, sizeof Sum);
  return 0;
}

int64_t redirect(Invocation &Run, const Registers &R) {
  bool IsXdp = Run.Shared.Kind == Context::Xdp;
  if (R[1] > (IsXdp ? 0 : BPF_F_INGRESS))
    return IsXdp ? XDP_ABORTED : TC_ACT_SHOT;
  Run.Shared.Redirect = formatText("interface {}", uint32_t(R[0]));
  return IsXdp ? XDP_REDIRECT : TC_ACT_REDIRECT;
}

/// The low bits of the flags are the verdict if there is no such entry.
int64_t redirectByMap(Invocation &Run, const Registers &R) {
  constexpr uint64_t Verdicts = 3;
  Map &Table = Run.map(R[0]);
  uint32_t Type = Table.Shape.Type;
  bool HasDevices =
      Type == BPF_MAP_TYPE_DEVMAP || Type == BPF_MAP_TYPE_DEVMAP_HASH;
  if (!HasDevices && Type != BPF_MAP_TYPE_CPUMAP && Type != BPF_MAP_TYPE_XSKMAP)
    Run.stop("is given the wrong kind of map");
  if (R[2] &
      ~(Verdicts | (HasDevices ? BPF_F_BROADCAST | BPF_F_EXCLUDE_INGRESS : 0)))
    return XDP_ABORTED;
  if (R[2] & BPF_F_BROADCAST)
    Run.Shared.Redirect = "all of " + Table.Shape.Name;
  else if (Table.find(keyOf(R[1])))
    Run.Shared.Redirect =
        formatText("{}[{}]", Table.Shape.Name, uint32_t(R[1]));
  else
    return R[2] & Verdicts;
  return XDP_REDIRECT;
}

} // namespace

std::span<const Helper> packetHelpers() {
  using enum Callers;
  constexpr uint64_t Ipv6Flag = 1 << 7;
  static constexpr Helper All[] = {
      {"xdp_adjust_head", adjustHead, Xdp},
      {"xdp_adjust_tail", adjustTail, Xdp},
      {"xdp_adjust_meta", adjustMetadata, Xdp},
      {"xdp_get_buff_len", length, Xdp},
      {"xdp_load_bytes", loadBytes, Xdp},
      {"xdp_store_bytes", storeBytes, Xdp},
      {"skb_load_bytes", loadBytes, SocketBuffers},
      {"skb_load_bytes_relative", loadRelative, SocketBuffers},
      {"skb_store_bytes", storeBytes, Tc},
      {"skb_pull_data", pull, Tc},
      {"skb_change_tail", changeTail, Tc},
      {"skb_change_head", changeHead, Tc},
      {"skb_adjust_room", adjustRoom, Tc},
      {"csum_diff", checksumDifference},
      {"l3_csum_replace", replaceInChecksum<0>, Tc},
      {"l4_csum_replace",
       replaceInChecksum<BPF_F_PSEUDO_HDR | BPF_F_MARK_MANGLED_0 |
                         BPF_F_MARK_ENFORCE | Ipv6Flag>,
       Tc},
      {"redirect", redirect, Packets},
      {"redirect_map", redirectByMap, Xdp}};
  return All;
}

} // namespace het::runtime::bpf::executor
