// Mistakes fail the launch and say why, and the device goes on working.
//
// REQUIRES: bpf-kernel
// RUN: %het++ -O2 -std=c++20 --offload-arch=bpf %s -o %t && %t
// RUN: env HET_BPF_PROFILE=linux %t

#include "Inputs/check.h"

#include <array>
#include <cassert>

int main() {
  het::device Dev("bpf");
  int *Data = Dev.alloc<int>(64), Host = 0;
  int **Slot = Dev.alloc<int *>(1);
  auto Store = [&](int *Target, long Index) {
    Dev.launch(1, [=](size_t) { Target[Index] = 1; }).wait();
  };
  auto StoreThroughSlot = [&] {
    Dev.launch(1, [=](size_t) { **Slot = 1; }).wait();
  };

  requireError("was passed a foreign pointer", [&] { Store(&Host, 0); });
  requireError("failures.cpp:17: an access outside",
               [&] { Store(nullptr, 0); });
  for (long Index : {-1L << 20, 1L << 26, 1L << 27, 1L << 30, 1L << 40})
    requireError("outside the BPF heap", [&] { Store(Data, Index); });
  requireError("failures.cpp:20: an access outside", StoreThroughSlot);
  *Slot = &Host;
  requireError("outside the BPF heap", StoreThroughSlot);
  requireError("outside the BPF heap", [&] {
    auto Address = reinterpret_cast<uintptr_t>(&Host);
    Dev.launch(9, [=](size_t) { *Data = *reinterpret_cast<int *>(Address); })
        .wait();
  });
  requireError("misaligned atomic", [&] {
    auto *Odd = reinterpret_cast<int *>(reinterpret_cast<char *>(Data) + 1);
    Dev.launch(1, [=](size_t) { het::atomic_add(Odd, 1); }).wait();
  });
  requireError("misaligned atomic", [&] {
    auto *Odd = reinterpret_cast<u16 *>(reinterpret_cast<char *>(Data) + 3);
    Dev.launch(1, [=](size_t) { het::atomic_add(Odd, u16(1)); }).wait();
  });
  requireError("a trap", [&] {
    Dev.launch(99,
               [=](size_t I) {
                 if (I == 70)
                   __builtin_trap();
               })
        .wait();
  });
  requireError("failures.cpp:", [&] {
    Dev.launch(99, [=](size_t I) { assert(I != 70); }).wait();
  });
  requireError("failed", [&] {
    std::array<int, 4> Small{};
    Dev.launch(5, [=](size_t I) { Data[8] = Small.at(I); }).wait();
  });
  REQUIRE(Host == 0 && Data[0] == 0);

  int *End = Data + 64, *None = nullptr;
  Dev.launch(1, [=](size_t) { End[-1] = None ? 1 : 2; }).wait();
  REQUIRE(Data[63] == 2);
}
