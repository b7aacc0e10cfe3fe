// RUN: %build/bin/het++ -std=c++23 -O2 %s -o %t
// RUN: env HET_DEVICE=bpf:user %t %if bpf-kernel %{ && env HET_DEVICE=bpf:kernel %t %}
// RUN: %build/bin/het++ -std=c++17 -O0 -g -Wall -Werror %s -o %t
// RUN: env HET_DEVICE=bpf:user %t %if bpf-kernel %{ && env HET_DEVICE=bpf:kernel %t %}

#include "../../conformance/Inputs/check.h"
#include <het/bpf.hpp>

#include <thread>

namespace bpf = het::bpf;

struct pair {
  int first, second;
};

static bpf::array<long> global(2);

struct owner {
  int step = 3;
  bpf::hash_map<int, int> member{4};

  bpf::raw_tracepoint program() const {
    return bpf::raw_tracepoint(
        [this, step = step](int key) { member.add(key, step); });
  }
};

template <class Map> void bump(Map copy, int key) { copy.add(key, 1); }

int twice(int value) { return global.add(1, value) ? 2 * value : -1; }

void hashes() {
  bpf::hash_map<pair, long> map(2);
  CHECK(map.set({1, 2}, 10) && !map.insert({1, 2}, 11));
  bpf::raw_tracepoint move([=](int from, int to) {
    std::optional<long> value = map.get({1, from});
    if (!value)
      return 1;
    return map.insert({1, to}, *value + 1) && map.erase({1, from}) ? 0 : 2;
  });
  CHECK(move.run(2, 3) == 0 && move.run(2, 3) == 1);
  CHECK(map.get({1, 3}) == 11 && !map.get({1, 2}) && map.items().size() == 1);
  CHECK(map.set({5, 5}, 0) && !map.set({6, 6}, 0) && move.run(3, 4) == 2);
  CHECK(map.erase({5, 5}) && !map.erase({5, 5}));

  bpf::lru_map<int, int> recent(512);
  bpf::raw_tracepoint note([&](int key) { return recent.set(key, key); });
  for (int key = 0; key < 5000; ++key)
    CHECK(note.run(key) == 1);
  CHECK(recent.get(4999) == 4999 && recent.keys().size() <= 512);
}

void per_cpu() {
  bpf::per_cpu_array<int> array(3);
  bpf::per_cpu_hash_map<int, long> hash(3);
  bpf::raw_tracepoint count([=](int key) {
    bump(array, key);
    bump(hash, key);
  });
  for (int key : {1, 1, 2, 7})
    count.run(key);
  CHECK(array.sum(1) == 2 && array.sum(0) == 0 && array.values(7).empty());
  CHECK(hash.sum(1) == 2 && hash.sum(7) == 1 && hash.items().size() == 3);
  CHECK(array.set(0, 5) && array.sum(0) == 5 * int(array.values(0).size()));
}

void prefixes() {
  bpf::prefix_map<bpf::be32, int> routes(8);
  routes.set({bpf::ipv4_address(10, 0, 0, 0), 8}, 1);
  routes.set({bpf::ipv4_address(10, 1, 0, 0), 16}, 2);
  bpf::raw_tracepoint route([=](std::uint32_t address) {
    return routes.get(bpf::be32(address)).value_or(0);
  });
  CHECK(route.run(0x0a020304) == 1 && route.run(0x0a010304) == 2);
  CHECK(route.run(0x0b010304) == 0);
  CHECK(routes.get(bpf::ipv4_address(10, 1, 2, 3)) == 2);
}

void rings() {
  struct large {
    int number;
    char text[3000];
  };
  bpf::ring_buffer<pair> small(1);
  bpf::ring_buffer<large> big(4096);
  bpf::raw_tracepoint send([=](int number, const char *text) {
    small.push({number, -number});
    return big.emplace([&](large &record) {
      record.number = number;
      bpf::read_user_string(record.text, text);
    });
  });
  CHECK(!small.pop() && !small.pop(std::chrono::milliseconds(1)));
  std::string text = "hello";
  CHECK(send.run(1, text.c_str()) == 1 && send.run(2, text.c_str()) == 0);
  CHECK(small.pop()->second == -1 && small.pop()->second == -2 && !small.pop());
  CHECK(big.pop()->text == text && !big.pop());
}

// A record that is reserved but not yet submitted must not end a wait.
void patience() {
  bpf::ring_buffer<int> ring(4096);
  bpf::raw_tracepoint send([=] {
    ring.emplace([](int &record) {
      for (int turn = 0; turn < 200; ++turn)
        record += int(bpf::now());
    });
  });
  for (int round = 0; round < 200; ++round) {
    std::thread sender([&] { send.run(); });
    bool came = ring.pop(std::chrono::minutes(1)).has_value();
    sender.join();
    CHECK(came);
  }
}

void value_types() {
  bpf::per_cpu_array<bool> flags(1);
  CHECK(flags.set(0, true) && flags.values(0).back());
  bpf::per_cpu_array<std::array<char, 40000>> large(1);
  CHECK(fails_with("at most 32 KiB", [&] { return large.descriptor(); }));
}

[[gnu::noinline]] void tally(const bpf::array<int> &map) { map.add(0, 1); }

// The optimiser must not turn the branches into one call with a choice of maps.
void branches() {
  bpf::array<int> odd(1), even(1);
  bpf::raw_tracepoint sort([=](int number) {
    if (number % 2)
      tally(odd);
    else
      tally(even);
  });
  for (int number : {1, 2, 3})
    sort.run(number);
  CHECK(odd.get(0) == 2 && even.get(0) == 1);
}

void copies() {
  using text = std::array<char, 200>;
  bpf::array<text> texts(2);
  texts.set(0, text{"copy"});
  texts.set(1, text{"some other text"});
  bpf::raw_tracepoint copy([=](std::size_t dots) {
    text *from = texts.find(0), *to = texts.find(1);
    if (from && to && dots < 100) {
      *to = *from;
      memset(to->data() + 4, '.', dots);
    }
  });
  copy.run(3);
  CHECK(texts.get(1) == text{"copy..."});
}

int main() {
  branches();
  copies();
  hashes();
  per_cpu();
  prefixes();
  rings();
  patience();
  value_types();

  CHECK(bpf::raw_tracepoint(bpf::function<twice>).run(21) == 42);
  CHECK(global.get(1) == 21 && !global.get(2) && !global.set(2, 0));
  owner object;
  object.program().run(9);
  CHECK(object.member.get(9) == 3);

  // One kernel, loaded with different captures.
  for (int factor : {-3, 5}) {
    std::array<int, 4> table{factor, 2 * factor, 3 * factor, 4 * factor};
    bpf::raw_tracepoint pick(
        [=](long index, int divisor) { return table.at(index) / divisor; });
    CHECK(pick.run(3, -2) == -2 * factor && pick.run(4, 1) == 0);
  }

  CHECK(fails_with("only an event program", [] { return global.find(0); }));
  CHECK(fails_with("capacity must be", [] { return bpf::array<int>(0); }));
  CHECK(fails_with("through a null pointer", [] {
    bpf::array<int> *volatile absent = nullptr;
    return bpf::raw_tracepoint([map = absent] { map->add(0, 1); });
  }));
}
