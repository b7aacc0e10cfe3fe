// Runs that outlast Linux's loop budget are suspended and resumed.
//
// REQUIRES: bpf-kernel
// RUN: %het++ -O2 -std=c++20 --offload-arch=bpf %s -o %t && %t
// RUN: env HET_BPF_PROFILE=linux %t

#include "Inputs/check.h"

// More than the 2^23 iterations that Linux 6.12 grants a run.
constexpr u64 Long = 9000000;

static u64 wander(u64 Steps) {
  u64 State = 1, Sum = 0;
  for (u64 Outer = 0; Outer < 3; ++Outer)
    for (u64 K = 0; K < Steps / 3 && State; ++K) {
      State = State * 6364136223846793005 + 1442695040888963407;
      Sum += State >> 40 ^ Outer;
    }
  return Sum;
}

int main() {
  het::device Dev("bpf");
  u64 *Out = Dev.alloc<u64>(2);
  Dev.launch(2, [=](size_t I) { Out[I] = wander(Long + I * 3); }).wait();
  REQUIRE(Out[0] == wander(Long) && Out[1] == wander(Long + 3));

  u8 *Bytes = Dev.alloc<u8>(Long);
  Dev.launch(Long, [=](size_t I) { ++Bytes[I]; }).wait();
  REQUIRE(std::count(Bytes, Bytes + Long, 1) == Long);

  // A failure on one thread stops the others.
  requireError("'main::lambda@long-runs.cpp:35' failed: a trap", [&] {
    Dev.launch(2,
               [=](size_t I) {
                 Out[I] = wander(I ? ~u64(0) : Long);
                 if (Out[I])
                   __builtin_trap();
               })
        .wait();
  });
}
