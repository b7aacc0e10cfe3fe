#include "targets/bpf/executor/environment/Event.h"

#include "targets/bpf/bytecode/Format.h"
#include "targets/bpf/executor/environment/Invocation.h"

#include <arpa/inet.h>
#include <cstring>
#include <linux/if_ether.h>
#include <linux/if_packet.h>

namespace het::runtime::bpf::executor {
namespace {

constexpr uint32_t Loopback = 1;
constexpr size_t LargestInput = 64 << 20;

void require(bool Holds, const char *Otherwise) {
  if (!Holds)
    throw Error(HET_ERROR_INVALID, Otherwise);
}

/// As eth_type_trans, in the network's byte order.
uint16_t protocolOf(std::string_view Frame) {
  uint16_t Type = 0;
  std::memcpy(&Type, &Frame[offsetof(ethhdr, h_proto)], sizeof Type);
  if (ntohs(Type) >= ETH_P_802_3_MIN)
    return Type;
  return htons(Frame.substr(ETH_HLEN).starts_with("\xff\xff") ? ETH_P_802_3
                                                              : ETH_P_802_2);
}

/// The loopback interface's own address is all zeros.
uint32_t packetTypeOf(std::string_view Frame) {
  std::string_view Destination = Frame.substr(0, ETH_ALEN);
  if (Destination[0] & 1)
    return Destination.find_first_not_of('\xff') == Destination.npos
               ? PACKET_BROADCAST
               : PACKET_MULTICAST;
  return Destination.find_first_not_of('\0') == Destination.npos
             ? PACKET_HOST
             : PACKET_OTHERHOST;
}

} // namespace

Event::Event(Context Kind, const TestInput &Given)
    : Kind(Kind),
      ContextBytes(std::from_range, std::as_bytes(std::span(Given.Context))) {
  require(std::max(Given.Packet.size(), Given.Context.size()) <= LargestInput,
          "a packet or a context may have at most 64 MiB");
  if (!hasPacket(Kind)) {
    require(Kind == Context::Memory || Given.Packet.empty(),
            "this type of program takes a context, and no packet");
    Data = Packet(Given.Packet, 0, 0);
    return;
  }
  require(Given.Packet.size() >= Packet::EthernetBytes,
          "a packet must have at least an Ethernet header's 14 bytes");
  size_t Size = Kind == Context::Xdp ? sizeof(xdp_md) : sizeof(__sk_buff);
  require(Given.Context.size() <= Size,
          "the context is longer than its xdp_md or __sk_buff");
  ContextBytes.resize(Size);
  if (Kind == Context::Xdp)
    prepareXdp(Given);
  else
    prepareSocketBuffer(Given);
  describePacket();
}

/// Linux puts the packet in a page, and what does not fit there in others.
void Event::prepareXdp(const TestInput &Given) {
  constexpr size_t Page = 4096, Headroom = 216, Linear = 3520;
  size_t Size = Given.Packet.size(), Rest = Size - std::min(Size, Linear);
  Data = Packet(Given.Packet, Headroom, Rest ? -Rest % Page : Linear - Size);
  Data.Fragments = Rest;
  auto &Fields = contextAs<xdp_md>();
  // As an input, `data` says how much of the packet is metadata.
  require(Fields.data % 4 == 0 && Fields.data <= Headroom &&
              Fields.data + Packet::EthernetBytes <= Size,
          "the context's data is no valid length for the packet's metadata");
  Data.moveStart(Fields.data);
  Data.moveMetadata(-int64_t{Fields.data});
  if (!Fields.ingress_ifindex)
    Fields.ingress_ifindex = Loopback;
}

void Event::prepareSocketBuffer(const TestInput &Given) {
  // Linux reallocates such a packet as it grows, up to a limit.
  constexpr size_t Longest = 16064;
  std::string_view Bytes = Given.Packet;
  auto &Fields = contextAs<__sk_buff>();
  Fields.protocol = protocolOf(Bytes);
  Fields.pkt_type = packetTypeOf(Bytes);
  Fields.ifindex = std::max(Fields.ifindex, Loopback);
  if (!Fields.wire_len)
    Fields.wire_len = Bytes.size();
  if (Kind == Context::Socket) {
    LinkHeader = Bytes.substr(0, Packet::EthernetBytes);
    Bytes.remove_prefix(Packet::EthernetBytes);
  } else {
    NetworkOffset = Packet::EthernetBytes;
  }
  Data = Packet(Bytes, 0, Longest - std::min(Longest, Bytes.size()));
}

void Event::describePacket() {
  auto Locate = [&](auto &Fields) {
    Fields.data = PacketAt;
    Fields.data_end = PacketAt + Data.linear().size();
    Fields.data_meta = PacketAt - Data.metadata().size();
  };
  if (Kind == Context::Xdp) {
    Locate(contextAs<xdp_md>());
  } else if (hasPacket(Kind)) {
    Locate(contextAs<__sk_buff>());
    contextAs<__sk_buff>().len = Data.all().size();
  }
}

TestOutput testRun(const Program &Code, const TestInput &Given) {
  using Clock = std::chrono::steady_clock;
  Event Shared(Code.Kind, Given);
  Invocation Running(Code, Shared);
  TestOutput Output;
  uint32_t Repeat = std::max(Given.Repeat, 1U);
  Clock::time_point Start = Clock::now();
  for (uint32_t Done = 0; Done < Repeat; ++Done) {
    Shared.Redirect.clear();
    Shared.TailCalls = 0;
    Shared.Started.reset();
    Output.Result = Running.run();
  }
  Output.Nanoseconds =
      std::chrono::nanoseconds(Clock::now() - Start).count() / Repeat;
  Output.Packet.assign(Shared.LinkHeader.size(), '\0')
      .append(asText(Shared.Data.metadata()))
      .append(asText(Shared.Data.all()));
  Output.Context = asText(Shared.ContextBytes);
  Output.Redirect = std::move(Shared.Redirect);
  return Output;
}

} // namespace het::runtime::bpf::executor
