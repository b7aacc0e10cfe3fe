// RUN: %het++ -std=c++23 -O2 %s -o %t
// RUN: env HET_DEVICE=bpf:user %t %if bpf-kernel %{ && env HET_DEVICE=bpf:kernel %t %}
// RUN: %het++ -O0 -fsanitize=address,undefined %s -o %t
// RUN: env HET_DEVICE=bpf:user %t %if bpf-kernel %{ && env HET_DEVICE=bpf:kernel %t %}

#include "../../conformance/Inputs/check.h"
#include <het/bpf.hpp>

#include <cassert>

namespace bpf = het::bpf;

using bytes = std::vector<std::uint8_t>;

// An IPv4 packet with `options` words of options, to UDP port 53.
bytes datagram(int options) {
  bytes all(14 + 20 + 4 * options + 8);
  all[12] = 8;
  all[14] = 0x45 + options;
  all[23] = bpf::udp::protocol;
  all[all.size() - 5] = 53;
  return all;
}

bpf::udp *find_udp(const bpf::packet &packet) {
  auto *ip = packet.at<bpf::ipv4>(sizeof(bpf::ethernet));
  return ip ? packet.at<bpf::udp>(sizeof(bpf::ethernet) + ip->size()) : nullptr;
}

template <class Program> void rewrites() {
  Program rewrite([](typename Program::context &packet) {
    bpf::udp *udp = find_udp(packet);
    if (!udp || udp->destination != 53)
      return Program::drop;
    udp->source = packet.size();
    return Program::pass;
  });
  for (int options : {0, 3, 10}) {
    bytes packet = datagram(options);
    auto result = rewrite.run(packet);
    CHECK(result.verdict == Program::pass);
    packet[packet.size() - 7] = packet.size();
    CHECK(result.packet == packet);
    packet.pop_back();
    CHECK(rewrite.run(packet).verdict == Program::drop);
  }
  CHECK(fails_with("14 bytes", [&] { return rewrite.run(bytes(3)); }));
}

int main() {
  rewrites<bpf::xdp>();
  rewrites<bpf::tc>();

  bpf::array<long> sums(1);
  bpf::xdp strip([=](bpf::xdp_packet &packet) {
    assert(packet.size() > 20);
    if (!packet.move_start(4) || !packet.move_end(-2))
      return bpf::xdp::drop;
    for (std::size_t index = 0; index < 100; ++index)
      if (auto *byte = packet.at<std::uint8_t>(index))
        sums.add(0, *byte);
    return bpf::xdp::transmit;
  });
  CHECK(strip.run(bytes(60, 2)).packet.size() == 54 && sums.get(0) == 108);
  CHECK(strip.run(bytes(16)).verdict == bpf::xdp_verdict::aborted);

  bpf::tc pull([](bpf::tc_packet &packet) {
    return packet.pull(packet.length()) && find_udp(packet) ? bpf::tc::pass
                                                            : bpf::tc::drop;
  });
  CHECK(pull.run(datagram(1)).verdict == bpf::tc::pass);

  bpf::program_array<bpf::xdp> stages(2);
  bpf::xdp first([=](bpf::xdp_packet &packet) {
    stages.jump(packet, 1);
    return bpf::xdp::pass;
  });
  CHECK(first.run(bytes(20)).verdict == bpf::xdp::pass);
  CHECK(stages.set(1, bpf::xdp([] { return bpf::xdp::drop; })));
  CHECK(first.run(bytes(20)).verdict == bpf::xdp::drop);
  CHECK(stages.erase(1) && !stages.set(2, first));
  CHECK(first.run(bytes(20)).verdict == bpf::xdp::pass);
}
