// What each memory mode reaches, moves and counts.
// RUN: %hetcc -O2 --offload-arch=cpu,bpf %s -o %t
// RUN: %with-hetd -- env HET_TRACE=%t.json %t
// RUN: %python -m json.tool %t.json | FileCheck %s
// CHECK-DAG: "name": "to device"
// CHECK-DAG: "name": "from device"
// CHECK-DAG: "translation_misses":
#include "Inputs/service.h"

#include <sys/mman.h>
#include <thread>
#include <vector>

static constexpr size_t n = 3 << 20;

static void any_mode(const het::device &dev) {
  auto [in, out, sum] = dev.alloc_many<int, long, long>(n, n, 1);
  for (size_t i = 0; i < n; ++i)
    in[i] = int(i);
  // Backwards, with a halo, and with a total that every chunk adds to.
  dev.launch(n - 2,
             [in = in, out = out, sum = sum](size_t i) {
               out[n - 2 - i] = in[i] + in[i + 2];
               if (i % 4096 == 0)
                 het::atomic_add(sum, 1L);
             })
      .wait();
  for (size_t i = 0; i < n - 2; ++i)
    CHECK(out[n - 2 - i] == long(2 * i + 2));
  CHECK(out[0] == 0 && out[n - 1] == 0 && *sum == n / 4096);

  auto *nowhere = reinterpret_cast<int *>(0x1230);
  het::error fault =
      error_of([&] { dev.launch(1, [=](size_t) { *nowhere = 1; }).wait(); });
  CHECK(fault.code() == HET_ERROR_FAULT && fault.address() == 0x1230);
  CHECK(dev.counters().faults > 0);

  // Another thread's writes survive beside a kernel's, in the same words.
  char *bytes = dev.alloc<char>(1 << 20);
  std::thread other([=] {
    for (size_t i = 0; i < 1 << 20; i += 2)
      bytes[i] = 1;
  });
  dev.launch(1 << 19, [=](size_t i) { bytes[2 * i + 1] = 2; }).wait();
  other.join();
  for (size_t i = 0; i < 1 << 20; ++i)
    CHECK(bytes[i] == char(1 + i % 2));
  dev.free(in), dev.free(out), dev.free(sum), dev.free(bytes);
}

static void dma(const het::device &dev, bool overlaps) {
  auto [in, out, unused] = dev.alloc_many<int, int, int>(n, n, n);
  het_counters before = dev.counters();
  dev.launch(n / 2, [in = in, out = out](size_t i) { out[i] = in[i] + 1; })
      .wait();
  het_counters after = dev.counters();
  CHECK(after.bytes_to_device - before.bytes_to_device == n * sizeof(int));
  CHECK(after.bytes_from_device - before.bytes_from_device ==
        n / 2 * sizeof(int));
  CHECK((after.descriptors - before.descriptors > 1) == overlaps);

  dev.launch(8, [to = out - 4096](size_t i) { to[4096 + i] = 9; }).wait();
  CHECK(out[7] == 9);
  after = dev.counters();

  // Nothing says where a pointer in memory leads.
  int **table = dev.alloc<int *>(1);
  *table = unused + 5;
  dev.launch(1, [=](size_t) { **table = 7; }).wait();
  CHECK(unused[5] == 7);
  CHECK(dev.counters().bytes_to_device - after.bytes_to_device ==
        3 * n * sizeof(int) + sizeof *table);
  dev.free(in), dev.free(out), dev.free(unused),
      dev.free(static_cast<void *>(table));
}

static void sva(const het::device &dev) {
  std::vector<long> heap(n, 3);
  long on_stack = 0;
  dev.launch(n,
             [data = heap.data(), total = &on_stack](size_t i) {
               data[i] += long(i);
               if (i % 1024 == 0)
                 het::atomic_add(total, 1L);
             })
      .wait();
  CHECK(heap[n - 1] == n + 2 && on_stack == n / 1024);
  het_counters now = dev.counters();
  CHECK(now.translation_misses > 0 && now.faults > 0);
  CHECK(now.faults < n * sizeof(long) / 4096 / 8);

  // Across a page boundary that is a gigabyte's too, and then off the end.
  size_t page = getpagesize(), giga = 1 << 30;
  auto *range = static_cast<char *>(mmap(nullptr, 2 * giga + page, PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char *edge = range + giga - reinterpret_cast<uintptr_t>(range) % giga;
  CHECK(!mprotect(edge - page, 2 * page, PROT_READ | PROT_WRITE));
  auto store = [&](char *to) {
    dev.launch(1, [=](size_t) { memcpy(to, "abcdefg", 8); }).wait();
  };
  store(edge - 3);
  CHECK(!strcmp(edge - 3, "abcdefg"));
  CHECK(error_of([&] { store(edge + page); }).address() ==
        uintptr_t(edge + page));
  CHECK(!mprotect(edge, page, PROT_READ));
  CHECK(fails_with("read-only", [&] { store(edge); }));
}

int main() {
  // The first is with no other thread in the process.
  for (auto mode : {het::memory::dma, het::memory::dma_serial}) {
    het::device dev(mode);
    dma(dev, mode == het::memory::dma);
    any_mode(dev);
  }
  sva(het::device(het::memory::sva));
  any_mode(het::device(het::memory::sva));

  het::device dev;
  any_mode(dev);
  het_counters now = dev.counters();
  CHECK(!now.bytes_to_device && !now.bytes_from_device &&
        !now.translation_misses);
  CHECK(now.idle_nanoseconds > 0 && now.pasid > 0);
  int local = 0;
  CHECK(error_of([&] {
          dev.launch(1, [at = &local](size_t) { *at = 1; }).wait();
        }).code() == HET_ERROR_FAULT);

  CHECK(fails_with("'cpu' lacks the memory mode dma; it has dvm and sva",
                   [] { return het::device("cpu", het::memory::dma); }));
  CHECK(fails_with("lacks the memory mode sva",
                   [] { return het::device("bpf:user", het::memory::sva); }));
}
