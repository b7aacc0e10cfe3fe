// An object that <het/bpf.hpp> opens does the same in user space as in Linux.
// RUN: %hetcc -O2 -g -std=gnu23 -c %S/Inputs/helpers.bpf.c -o %t.bpf.o
// RUN: %het++ -std=c++17 -Wall -Werror %s -o %t
// RUN: env HET_DEVICE=bpf:user %t %t.bpf.o > %t.user
// RUN: FileCheck %s < %t.user
// RUN: %if bpf-kernel %{ env HET_DEVICE=bpf:kernel %t %t.bpf.o > %t.linux %}
// RUN: %if bpf-kernel %{ diff %t.linux %t.user %}

#include "../conformance/Inputs/check.h"
#include <het/bpf.hpp>

#include <thread>

namespace bpf = het::bpf;
using bytes = std::vector<std::uint8_t>;

unsigned below(unsigned limit) {
  static std::uint64_t state = 1;
  return ((state = state * 6364136223846793005 + 1) >> 33) % limit;
}

template <class Bytes> void print(const Bytes &all) {
  for (std::uint8_t each : all)
    std::printf("%02x", each);
  std::printf(" ");
}

void maps(const bpf::object_file &file) {
  auto program = file.program<bpf::raw_tracepoint>("maps");
  CHECK(program.run(99) == 7);
  for (int turn = 0; turn < 2000; ++turn) {
    unsigned which = below(19), key = below(5), value = below(9),
             flags = below(4);
    std::printf("map %u(%u, %u, %u): %d\n", which, key, value, flags,
                program.run(which, key, value, flags));
  }
  auto array = file.map<bpf::array<long>>("array");
  CHECK(array.set(2, 55) && program.run(2, 2) == 55);
}

// CHECK: 106 -3 4294967293|   -3|fffffffd|-003|-3 FFFFFFFFFFFFFFFD c% text 10.0.0.200 0a0000c8
void text(const bpf::object_file &file) {
  for (long value : {-3L, 0L, 42L, 1L << 40}) {
    int length = file.program<bpf::raw_tracepoint>("format").run(value);
    std::printf("%d %s\n", length,
                file.get<std::array<char, 128>>("text").data());
  }
}

template <class Program>
void packets(const bpf::object_file &file, const char *name, int calls) {
  auto program = file.program<Program>(name);
  for (int turn = 0; turn < 600; ++turn) {
    bytes packet(40 + below(30));
    for (std::uint8_t &each : packet)
      each = below(3) ? below(256) : 0;
    packet[12] = 8;
    packet[13] = 0;
    auto amount = [] {
      return below(2) ? int(below(3)) : int(below(100)) - 30;
    };
    std::array<int, 4> call{turn % calls, amount(), amount(), int(below(256))};
    file.set("call", call);
    auto result = program.run(packet);
    std::printf("%s %d(%d, %d, %d) of %zu: %d %ld ", name, call[0], call[1],
                call[2], call[3], packet.size(), int(result.verdict),
                file.get<long>("answer"));
    print(file.get<std::array<std::uint8_t, 8>>("copied"));
    print(result.packet);
    std::printf("\n");
  }
}

void threads(const bpf::object_file &file) {
  auto counts = file.program<bpf::xdp>("counts");
  std::thread other([&] { counts.run(bytes(20), 50000); });
  counts.run(bytes(20), 50000);
  other.join();
  auto locked = file.map<bpf::array<std::array<int, 2>>>("locked");
  CHECK(locked.get(0)->back() == 100000);
}

int main(int, char **words) {
  bpf::object_file file(words[1]);
  CHECK(file.get<int>("bias") == 1);
  file.set("bias", 7);
  maps(file);
  text(file);
  packets<bpf::xdp>(file, "on_xdp", 6);
  packets<bpf::tc>(file, "on_tc", 8);
  threads(file);

  CHECK(fails_with("set it before", [&] { file.set("bias", 8); }));
  CHECK(fails_with("is declared with 8", [&] { file.get<long>("bias"); }));
  CHECK(fails_with("but is declared with type 2",
                   [&] { file.map<bpf::array<long>>("hash"); }));
  CHECK(fails_with("in the section 'xdp'",
                   [&] { (void)file.program<bpf::tc>("on_xdp"); }));
  CHECK(fails_with("no map 'hsah'; it has",
                   [&] { file.map<bpf::array<long>>("hsah"); }));
  CHECK(fails_with("cannot open", [] { bpf::object_file("/nonexistent"); }));
}
