// hetd in each memory mode, against the same executor in process. See
// docs/service.md for the method.
//
//   service [ROWS]     with HET_DEVICE=unix:PATH
//
// Prints a line of "name device seconds" for each measurement.
#include <het/het.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

namespace {

constexpr size_t rows_per_item = 4096, rounds = 11;

template <class Body> double seconds(Body body) {
  auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
      .count();
}

double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// Each workload returns a checksum, which must be the same on every device.
using workload = std::function<long()>;

// TPC-H's lineitem, with money in cents and dates in days.
struct lineitem {
  size_t rows;
  int *shipdate, *quantity, *price, *discount, *tax, *orderkey;
  unsigned char *group;

  lineitem(const het::device &dev, size_t rows) : rows(rows) {
    std::tie(shipdate, quantity, price, discount, tax, orderkey, group) =
        dev.alloc_many<int, int, int, int, int, int, unsigned char>(
            rows, rows, rows, rows, rows, rows, rows);
    std::minstd_rand random(rows);
    for (size_t i = 0; i < rows; ++i) {
      shipdate[i] = int(random() % 2526);
      quantity[i] = int(1 + random() % 50);
      price[i] = quantity[i] * int(90000 + random() % 110000);
      discount[i] = int(random() % 11);
      tax[i] = int(random() % 9);
      orderkey[i] = int(1 + random() % (rows / 4));
      group[i] = random() % 4;
    }
  }
};

workload q6(const het::device &dev, lineitem t) {
  long *total = dev.alloc<long>(1);
  return [=] {
    *total = 0;
    dev.launch(t.rows / rows_per_item,
               [=](size_t item) {
                 long sum = 0;
                 for (size_t row = 0; row < rows_per_item; ++row) {
                   size_t i = item * rows_per_item + row;
                   bool wanted = (t.shipdate[i] >= 730) &
                                 (t.shipdate[i] < 1095) & (t.discount[i] >= 5) &
                                 (t.discount[i] <= 7) & (t.quantity[i] < 24);
                   sum += wanted * long(t.price[i] * t.discount[i]);
                 }
                 het::atomic_add(total, sum);
               })
        .wait();
    return *total;
  };
}

workload q1(const het::device &dev, lineitem t) {
  constexpr size_t groups = 4, sums = 6;
  long *totals = dev.alloc<long>(groups * sums);
  return [=] {
    std::fill_n(totals, groups * sums, 0);
    dev.launch(t.rows / rows_per_item,
               [=](size_t item) {
                 long own[groups * sums] = {};
                 for (size_t row = 0; row < rows_per_item; ++row) {
                   size_t i = item * rows_per_item + row;
                   if (t.shipdate[i] > 2436)
                     continue;
                   long *sum = &own[t.group[i] % groups * sums];
                   long discounted = long(t.price[i]) * (100 - t.discount[i]);
                   sum[0] += t.quantity[i];
                   sum[1] += t.price[i];
                   sum[2] += discounted;
                   sum[3] += discounted * (100 + t.tax[i]) >> 8;
                   sum[4] += t.discount[i];
                   sum[5] += 1;
                 }
                 for (size_t each = 0; each < groups * sums; ++each)
                   het::atomic_add(&totals[each], own[each]);
               })
        .wait();
    return std::accumulate(totals, totals + groups * sums, 0L);
  };
}

// Every fourth order is in a table with open addressing.
workload probe(const het::device &dev, lineitem t) {
  struct slot {
    int key, value;
  };
  size_t slots = 2;
  while (slots < t.rows / 8)
    slots *= 2;
  auto home = [=](int key) {
    return (key * 0x9e3779b97f4a7c15 >> 32) & (slots - 1);
  };
  slot *table = dev.alloc<slot>(slots);
  long *total = dev.alloc<long>(1);
  for (int key = 1; size_t(key) <= t.rows / 4; key += 4) {
    size_t at = home(key);
    while (table[at].key)
      at = (at + 1) & (slots - 1);
    table[at] = {key, key % 5};
  }
  return [=] {
    *total = 0;
    dev.launch(t.rows / rows_per_item,
               [=](size_t item) {
                 long sum = 0;
                 for (size_t row = 0; row < rows_per_item; ++row) {
                   size_t i = item * rows_per_item + row,
                          at = home(t.orderkey[i]);
                   while (table[at].key && table[at].key != t.orderkey[i])
                     at = (at + 1) & (slots - 1);
                   sum += long(table[at].value) * t.price[i];
                 }
                 het::atomic_add(total, sum);
               })
        .wait();
    return *total;
  };
}

// Walks of 4096 steps along one list, which is in random order.
workload chase(const het::device &dev, size_t count) {
  struct node {
    const node *next;
    long value;
  };
  node *nodes = dev.alloc<node>(count);
  long *total = dev.alloc<long>(1);
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::minstd_rand(count));
  for (size_t i = 0; i < count; ++i)
    nodes[order[i]] = {&nodes[order[(i + 1) % count]], long(i)};
  return [=] {
    *total = 0;
    dev.launch(count / 4 / rows_per_item,
               [=](size_t item) {
                 long sum = 0;
                 const node *at = &nodes[item];
                 for (size_t step = 0; step < rows_per_item;
                      ++step, at = at->next)
                   sum += at->value;
                 het::atomic_add(total, sum);
               })
        .wait();
    return *total;
  };
}

void compare_modes(size_t rows) {
  const std::pair<const char *, het::device> devices[] = {
      {"in-process", het::device("bpf:user")},
      {"dvm", het::device(het::memory::dvm)},
      {"sva", het::device(het::memory::sva)},
      {"dma", het::device(het::memory::dma)},
      {"dma-serial", het::device(het::memory::dma_serial)}};
  auto measure = [&](const char *name, auto make) {
    std::vector<workload> runs;
    for (const auto &device : devices)
      runs.push_back(make(device.second));
    std::vector<std::vector<double>> times(runs.size());
    long expected = runs.front()();
    for (size_t round = 0; round < rounds; ++round)
      for (size_t turn = 0; turn < runs.size(); ++turn) {
        size_t each = round % 2 ? turn : runs.size() - 1 - turn;
        usleep(2000); // Until the last device's threads have stopped spinning.
        times[each].push_back(seconds([&] {
          if (runs[each]() != expected)
            throw std::runtime_error(std::string(name) + " is wrong");
        }));
      }
    for (size_t each = 0; each < runs.size(); ++each)
      std::printf("%s %s %.9f\n", name, devices[each].first,
                  median(times[each]));
  };
  // First, so that the table is not among "every live allocation".
  measure("chase",
          [&](const het::device &dev) { return chase(dev, rows / 4); });
  std::map<het_device *, lineitem> tables;
  auto on = [&](auto query) {
    return [&, query](const het::device &dev) {
      return query(dev, tables.try_emplace(dev.get(), dev, rows).first->second);
    };
  };
  measure("Q1", on(q1));
  measure("Q6", on(q6));
  measure("probe", on(probe));
}

// With both ends on one core, or wherever Linux puts them.
double socket_round_trip(bool one_core) {
  cpu_set_t all, one{};
  sched_getaffinity(0, sizeof all, &all);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, one_core ? &one : &all);
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  char message[64] = {};
  if (!fork()) {
    close(ends[0]);
    while (read(ends[1], message, sizeof message) > 0 &&
           write(ends[1], message, sizeof message) > 0)
      ;
    _exit(0);
  }
  std::vector<double> times;
  times.reserve(rounds);
  for (size_t round = 0; round < rounds; ++round)
    times.push_back(seconds([&] {
                      for (int trip = 0; trip < 2000; ++trip)
                        if (write(ends[0], message, sizeof message) < 0 ||
                            read(ends[0], message, sizeof message) < 0)
                          throw std::runtime_error("the socket failed");
                    }) /
                    2000);
  close(ends[0]), close(ends[1]);
  wait(nullptr);
  sched_setaffinity(0, sizeof all, &all);
  return median(times);
}

void time_descriptors() {
  std::printf("round-trip socket %.9f\n", socket_round_trip(false));
  std::printf("round-trip socket-on-one-core %.9f\n", socket_round_trip(true));
  het::device dev(het::memory::dvm);
  // Through a pointer, so that the compiler neither fuses nor drops them.
  void (*volatile launch)(const het::device &) = [](const het::device &on) {
    on.launch(1, [](size_t) {});
  };
  for (int batch : {1, 20000}) {
    std::vector<double> times;
    times.reserve(4 * rounds);
    for (size_t round = 0; round < 4 * rounds; ++round)
      times.push_back(seconds([&] {
                        for (int count = 1; count <= 20000; ++count)
                          if (launch(dev); count % batch == 0)
                            dev.wait();
                      }) /
                      20000);
    std::printf("%s dvm %.9f\n", batch == 1 ? "round-trip" : "batched",
                median(times));
  }
}

} // namespace

int main(int count, char **words) try {
  time_descriptors();
  if (size_t rows = count > 1 ? std::stoul(words[1]) : 1 << 24)
    compare_modes(rows);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
