// What BPF has no instruction for, or Linux would reject as it is written.
// RUN: %het++ -std=c++23 -O2 %s -o %t
// RUN: env HET_DEVICE=bpf:user %t %if bpf-kernel %{ && env HET_DEVICE=bpf:kernel %t %}

#include "../../conformance/Inputs/check.h"
#include <het/bpf.hpp>

#include <atomic>
#include <bit>
#include <string_view>

namespace bpf = het::bpf;
using raw = bpf::raw_tracepoint;

template <class Body> void check_as_on_host(const Body &body) {
  raw program(body);
  for (long a : {0L, 12L, -7L, 1L << 40})
    for (long b : {3L, -1L, 1L << 62})
      CHECK(program.run(a, b) == body(a, b));
}

void arithmetic() {
  check_as_on_host([](long a, long b) { return int(__int128(a) * b >> 64); });
  check_as_on_host([](long a, long b) {
    long product;
    return int(__builtin_mul_overflow(a, b, &product));
  });
  check_as_on_host([](unsigned long a, unsigned long b) {
    return std::countr_zero(a) * 100 + std::countl_zero(b) + std::popcount(a);
  });
}

void atomics() {
  bpf::array<long> map(1);
  raw program([=](long value) {
    long *found = map.find(0);
    if (!found)
      return -1;
    std::atomic_ref shared(*found);
    shared = value;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    long before = shared.fetch_or(8);
    shared.compare_exchange_strong(value, 0);
    return int(before * 100 + shared.load());
  });
  CHECK(program.run(3) == 311 && program.run(8) == 800);
}

void strings() {
  raw program([](const char *from) {
    char text[8];
    bpf::read_user_string(text, from);
    return std::string_view(text) == "abc" &&
           !std::string_view(bpf::command().data()).ends_with("?");
  });
  CHECK(program.run("abc") == 1 && program.run("abcdefghijk") == 0);
}

void failure_in_emplace() {
  bpf::ring_buffer<std::array<int, 4>> ring(4096);
  raw program([=](unsigned inside, unsigned after) {
    ring.emplace([&](auto &record) { record.at(inside) = 7; });
    return std::array{1, 2}.at(after);
  });
  CHECK(program.run(4, 0) == 0 && !ring.pop());
  CHECK(program.run(2, 1) == 2 && ring.pop()->at(2) == 7);
  CHECK(program.run(3, 2) == 0 && ring.pop()->at(3) == 7);
}

void last_byte() {
  bpf::xdp program([](bpf::xdp_packet &packet) {
    const char *last = packet.at<char>(packet.size() - 1);
    return last && *last == '!' ? bpf::xdp::drop : bpf::xdp::pass;
  });
  std::string bytes(60, 'x');
  CHECK(program.run(bytes).verdict == bpf::xdp::pass);
  CHECK(program.run(bytes + '!').verdict == bpf::xdp::drop);
}

int main() {
  last_byte();
  arithmetic();
  atomics();
  strings();
  failure_in_emplace();
}
