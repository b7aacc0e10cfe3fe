// The standard library's headers, calls of every shape, and vector types.
//
// REQUIRES: bpf-kernel
// RUN: %het++ -O2 -std=c++20 --offload-arch=bpf %s -o %t && %t
// RUN: env HET_BPF_PROFILE=linux %t
// RUN: %het++ -O0 -g -std=c++20 --offload-arch=bpf %s -o %t && %t

#include "Inputs/check.h"

#include <bitset>
#include <charconv>
#include <optional>
#include <string_view>
#include <variant>

struct Large {
  u64 Words[20];
};

[[gnu::noinline]] static Large make(const u64 *From, int A, int B, int C, int D,
                                    int E, int F) {
  Large Result;
  for (u64 &Word : Result.Words)
    Word = *From++ + A + B + C + D + E + F;
  return Result;
}

[[gnu::noinline]] static u64 change(Large Copy, size_t I) {
  ++Copy.Words[I % 20];
  return Copy.Words[I % 7];
}

[[gnu::noinline]] static u64 apply(u64 (*Function)(u64), u64 X) {
  return Function(X);
}

int main() {
  compare("structs by value", [](size_t I, const u64 *In) {
    return change(make(In + I, 1, 2, 3, 4, 5, I), I);
  });
  compare("function pointers with known targets", [](size_t I, const u64 *) {
    return apply([](u64 X) { return X * 2; }, I) +
           apply([](u64 X) { return X * X; }, I);
  });
  compare("bitset", [](size_t I, const u64 *In) {
    std::bitset<300> Bits;
    for (size_t K = 0; K < 40; ++K)
      Bits.set(In[I + K] % 300);
    return (Bits << I % 70).count();
  });
  compare("variant and optional", [](size_t I, const u64 *In) {
    std::variant<int, u64> Either;
    std::optional<u64> Maybe;
    if (I % 3)
      Either = In[I];
    if (I & 4)
      Maybe = I;
    return std::visit([](auto X) { return X + sizeof X; }, Either) +
           Maybe.value_or(9);
  });
  compare("text", [](size_t I, const u64 *In) {
    char Digits[32];
    char *End = std::to_chars(Digits, Digits + 32, long(In[I])).ptr;
    long Value = 0;
    std::from_chars(Digits, End, Value);
    std::string_view Text(Digits, End);
    return Value + Text.find("12") + Text.rfind('7') + (Text < "5");
  });
  compare("vectors", [](size_t I, const u64 *In) {
    using Vector = int __attribute__((vector_size(16)));
    Vector A, B;
    std::memcpy(&A, In + I, sizeof A);
    std::memcpy(&B, In + I + 2, sizeof B);
    A = __builtin_shufflevector(A > B ? A : B, A >> 3, 1, 5, 2, 7);
    A[I % 4] = 5;
    return __builtin_reduce_xor(A);
  });
  compare("a masked load", [](size_t I, const u64 *In) {
    using Vector = int __attribute__((ext_vector_type(8)));
    using Mask = bool __attribute__((ext_vector_type(8)));
    return __builtin_masked_load(__builtin_bit_cast(Mask, u8(In[I])),
                                 reinterpret_cast<const int *>(In + I),
                                 Vector(3))[I % 8];
  });
  compare("extremes of a vector", [](size_t I, const u64 *In) {
    using Vector = float __attribute__((vector_size(16)));
    Vector A = {float(In[I] % 99), -float(In[I + 1] % 99), 7, float(I)};
    A[In[I + 2] % 4] = I % 2 ? __builtin_nanf("") : -50;
    auto Code = [](float X) { return __builtin_isnan(X) ? 0 : u64(X + 100); };
    return Code(__builtin_reduce_min(A)) | Code(__builtin_reduce_max(A)) << 16 |
           Code(__builtin_reduce_minimum(A)) << 32 |
           Code(__builtin_reduce_maximum(A)) << 48;
  });
  compare("rounding mode and a barrier to the optimiser",
          [](size_t I, const u64 *In) {
            asm volatile("" ::: "memory");
            return In[I] + __builtin_flt_rounds();
          });
}
