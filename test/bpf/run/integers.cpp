// Integer operations that BPF lacks, at every width.
//
// REQUIRES: bpf-kernel
// RUN: %het++ -O2 -std=c++20 --offload-arch=bpf %s -o %t && %t
// RUN: env HET_BPF_PROFILE=linux %t
// RUN: %het++ -O0 -g -std=c++20 --offload-arch=bpf %s -o %t && %t

#include "Inputs/check.h"

#include <bit>

template <class T> static u64 operations(T A, T B) {
  u64 Hash = 0;
  auto Add = [&](auto Value) { Hash = Hash * 1000003 + u64(Value); };
  if (B != 0 && B != T(-1)) {
    Add(A / B);
    Add(A % B);
  }
  Add(A / 7), Add(A % 10), Add(A / 4), Add(A >> (B & 7));
  Add(A < B), Add(A <= B), Add(A > B), Add(A >= B), Add(A == B), Add(A != 0);
  Add(std::min(A, B)), Add(std::max(A, B)), Add(std::clamp<T>(A, 3, 90));
  Add(A > B ? 1 : A < B ? -1 : 0);
  T Result;
  Add(__builtin_add_overflow(A, B, &Result)), Add(Result);
  Add(__builtin_sub_overflow(A, B, &Result)), Add(Result);
  Add(__builtin_mul_overflow(A, B, &Result)), Add(Result);
  Add(__builtin_elementwise_add_sat(A, B));
  Add(__builtin_elementwise_sub_sat(A, B));
  auto Bits = std::make_unsigned_t<T>(A);
  Add(std::popcount(Bits)), Add(std::countl_zero(Bits));
  Add(std::countr_zero(Bits)), Add(std::rotl(Bits, B & 63));
  return Hash;
}

template <class T> static void compareAt(const char *Name) {
  compare(Name, [](size_t I, const u64 *In) {
    return operations(T(In[I]), T(In[I + (I % 8 != 0)]));
  });
}

int main() {
  compareAt<int8_t>("int8");
  compareAt<u8>("uint8");
  compareAt<int16_t>("int16");
  compareAt<u16>("uint16");
  compareAt<int32_t>("int32");
  compareAt<u32>("uint32");
  compareAt<int64_t>("int64");
  compareAt<u64>("uint64");
  compare("wide", [](size_t I, const u64 *In) {
    auto Product = (unsigned __int128)In[I] * In[I + 1] + In[I + 2];
    auto Signed = __int128(int64_t(In[I])) * int64_t(In[I + 3]);
    return u64(Product >> 64) ^ u64(Product) ^ u64(Signed >> 70) ^
           (Signed < __int128(Product));
  });
  compare("wide sums", [](size_t I, const u64 *In) {
    unsigned __int128 Sum = 0;
    for (size_t K = 0; K < I; ++K)
      Sum += (unsigned __int128)In[K] * In[K + 1] - In[K + 2];
    return u64(Sum >> 64) + u64(Sum) + (Sum >= In[I]);
  });
  compare("closed form of a loop", [](size_t I, const u64 *In) {
    u64 Sum = 0;
    for (u64 K = 0; K < In[I] % 1000; ++K)
      Sum += K * K * K;
    return Sum;
  });
  compare("bytes and bits", [](size_t I, const u64 *In) {
    return __builtin_bswap64(In[I]) + __builtin_bswap16(In[I]) +
           __builtin_bitreverse32(In[I]) + std::abs(int(In[I]) / 2);
  });
}
