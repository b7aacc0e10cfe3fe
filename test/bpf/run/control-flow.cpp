// Shapes of code that are hard on Linux's verifier or on BPF's small stack.
//
// REQUIRES: bpf-kernel
// Checking the IR of kernels this large after each pass would take a minute.
// RUN: %build/bin/het++ -O2 -std=c++20 --offload-arch=bpf %s -o %t && %t
// RUN: env HET_BPF_PROFILE=linux %t

#include "Inputs/check.h"

#include <utility>

template <size_t Count, class Body> static void repeat(Body Each) {
  [&]<size_t... K>(std::index_sequence<K...>) {
    (Each(std::integral_constant<size_t, K>()), ...);
  }(std::make_index_sequence<Count>());
}

template <int Depth> static void nest(const u64 *In, u64 &Hash) {
  if constexpr (Depth == 0)
    Hash = Hash * 31 + *In;
  else
    for (u64 K = 0; K < 1 + In[Depth] % 3; ++K)
      nest<Depth - 1>(In + K, Hash);
}

template <size_t Count> static void liveValues() {
  compare("live values", [](size_t I, const u64 *In) {
    u64 Values[Count], Hash = 0;
    repeat<Count>([&](auto K) { Values[K] = In[I + K]; });
    for (size_t Round = 0; Round < I % 7; ++Round)
      repeat<Count>([&](auto K) {
        Values[K] += Values[(K * 7 + 1) % Count] >> 3 ^ Round;
      });
    repeat<Count>([&](auto K) { Hash = Hash * 31 + Values[K]; });
    return Hash;
  });
}

template <size_t Count> static void branches() {
  compare("independent branches", [](size_t I, const u64 *In) {
    u64 Limits[Count], Hash = 0;
    repeat<Count>([&](auto K) { Limits[K] = In[I + K] % 16; });
    for (size_t Round = 0; Round < I % 9; ++Round) {
      u64 Taken = 0;
      repeat<Count>([&](auto K) {
        if (Limits[K] > K % 11 + Round) {
          Taken |= u64(1) << K;
          Limits[K] = In[(Taken + Hash) % 1021] % 16;
        }
      });
      Hash += In[Taken % InputWords];
    }
    return Hash;
  });
}

int main() {
  liveValues<12>();
  liveValues<40>();
  liveValues<120>();
  branches<4>();
  branches<8>();
  branches<60>();
  compare("deep nest", [](size_t I, const u64 *In) {
    u64 Hash = 0;
    nest<9>(In + I, Hash);
    return Hash;
  });
  compare("many loops", [](size_t I, const u64 *In) {
    u64 Hash = I;
    repeat<40>([&](auto K) {
      for (u64 Left = In[I + K]; Left; Left >>= 9)
        Hash = Hash * 33 + Left;
    });
    return Hash;
  });
  compare("a loop with two entries", [](size_t I, const u64 *In) {
    u64 Hash = I, K = 0;
    if (In[I] & 1)
      goto Second;
  First:
    Hash = Hash * 3 + In[K++];
  Second:
    Hash ^= In[Hash % InputWords];
    if (K < I)
      goto First;
    return Hash;
  });
}
