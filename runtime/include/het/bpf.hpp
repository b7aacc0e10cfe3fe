// BPF event programs in the host's source file, from C++17. See
// docs/bpf-events.md.
//
//   het::bpf::array<long> sizes(2048);
//   het::bpf::xdp count([=](het::bpf::xdp_packet &packet) {
//     sizes.add(packet.size(), 1);
//     return het::bpf::xdp::pass;
//   });
//   het::bpf::attachment running = count.attach("veth0");
#ifndef HET_BPF_HPP
#define HET_BPF_HPP

#include <het/bpf/file.hpp>
#include <het/bpf/helpers.hpp>
#include <het/bpf/maps.hpp>
#include <het/bpf/network.hpp>
#include <het/bpf/tracing.hpp>

#endif
