// Atomics of every width, from all threads at once.
//
// REQUIRES: bpf-kernel
// RUN: %het++ -O2 -std=c++20 --offload-arch=cpu,bpf %s -o %t && %t
// RUN: env HET_BPF_PROFILE=linux %t

#include "Inputs/check.h"

#include <atomic>

template <class T> static void check() {
  struct Cells {
    T Sum, Difference, Any, All, Parity, Least, Most, Last, Swapped, ByCas;
    T Lock, Guarded, Tickets;
  };
  constexpr long N = 20001;
  het::device Dev("bpf");
  Cells *C = Dev.alloc<Cells>(1);
  C->All = -1;
  C->Least = 99;
  Dev.launch(
         N,
         [=](size_t I) {
           het::atomic_add(&C->Tickets, het::atomic_add(&C->Sum, 1));
           het::atomic_sub(&C->Difference, 2);
           het::atomic_or(&C->Any, T(1) << I % 20);
           het::atomic_and(&C->All, ~(T(1) << I % 20));
           het::atomic_xor(&C->Parity, 5);
           het::atomic_min(&C->Least, T(I) - 7);
           het::atomic_max(&C->Most, T(I));
           het::atomic_add(&C->Swapped, het::atomic_exchange(&C->Last, T(I)));
           for (T Old = 0, Seen;
                (Seen = het::atomic_cas(&C->ByCas, Old, Old + 3)) != Old;)
             Old = Seen;
           while (het::atomic_load(&C->Lock) || het::atomic_cas(&C->Lock, 0, 1))
             ;
           ++C->Guarded;
           __atomic_thread_fence(__ATOMIC_SEQ_CST);
           het::atomic_store(&C->Lock, 0);
         })
      .wait();
  REQUIRE(C->Sum == N && C->Tickets == N * (N - 1) / 2);
  REQUIRE(C->Difference == T(-2 * N) && C->Parity == 5);
  REQUIRE(C->Any == 0xfffff && C->All == ~T(0xfffff));
  REQUIRE(C->Least == (std::is_signed_v<T> ? T(-7) : 0) && C->Most == N - 1);
  REQUIRE(C->Swapped + C->Last == N * (N - 1) / 2);
  REQUIRE(C->ByCas == 3 * N && C->Guarded == N);
}

/// Neighbours share a word, and must not disturb each other.
static void checkNarrowAndFloat() {
  struct Cells {
    u8 Bytes[4];
    int16_t Most, Swapped;
    float Single;
    double Double;
  };
  constexpr int N = 20000;
  het::device Dev("bpf");
  Cells *C = Dev.alloc<Cells>(1);
  Dev.launch(N,
             [=](size_t I) {
               het::atomic_add(&C->Bytes[I % 4], u8(I % 4));
               het::atomic_max(&C->Most, int16_t(I));
               for (int16_t Old = 0, Seen;
                    (Seen = het::atomic_cas(&C->Swapped, Old,
                                            int16_t(Old - 1))) != Old;)
                 Old = Seen;
               het::atomic_add(&C->Single, 0.5F);
               het::atomic_add(&C->Double, double(I));
             })
      .wait();
  for (int K = 0; K < 4; ++K)
    REQUIRE(C->Bytes[K] == u8(N / 4 * K));
  REQUIRE(C->Most == N - 1 && C->Swapped == -N);
  REQUIRE(C->Single == N * 0.5F && C->Double == N * 0.5 * (N - 1));
}

/// Clang gives these the alignment of a member.
static void checkStructs(const char *Name) {
  struct Pair {
    u16 Up, Down;
  };
  het::device Dev(Name);
  auto *Cell = new (Dev.alloc<u64>(1)) std::atomic<Pair>;
  Dev.launch(1000,
             [=](size_t) {
               Pair Old = Cell->load();
               while (!Cell->compare_exchange_weak(
                   Old, {u16(Old.Up + 1), u16(Old.Down - 2)}))
                 ;
             })
      .wait();
  auto *Result = Dev.alloc<Pair>(1);
  Dev.launch(1, [=](size_t) { *Result = Cell->exchange({}); }).wait();
  REQUIRE(Result->Up == 1000 && Result->Down == u16(-2000));
}

int main() {
  // Bounds are harder to prove for a heap whose size is not a power of two.
  het::device Dev("bpf");
  Dev.alloc<char>(2 << 20);
  check<int32_t>();
  check<u32>();
  check<int64_t>();
  check<u64>();
  checkNarrowAndFloat();
  checkStructs("bpf");
  checkStructs("cpu");
}
