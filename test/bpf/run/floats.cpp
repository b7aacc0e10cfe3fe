// Software floating point gives the bits that the host's hardware gives.
//
// REQUIRES: bpf-kernel
// RUN: %het++ -O2 -std=c++23 --offload-arch=bpf %s -o %t && %t 200000
// RUN: env HET_BPF_PROFILE=linux %t 200000

#include "Inputs/check.h"

#include <array>
#include <bit>
#include <cmath>

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, u64,
                                  std::conditional_t<sizeof(T) == 4, u32, u16>>;

/// Which of two NaNs is passed on depends on the order of the operands.
template <class T> static u64 bits(T X) {
  return __builtin_isnan(X) ? 1 : u64(std::bit_cast<BitsOf<T>>(X)) * 2;
}

/// Exponents and fractions near their ends, and operands near each other.
template <class T> static T pick(std::mt19937_64 &Random, T Other) {
  constexpr int Width = 8 * sizeof(T);
  constexpr int Fraction = Width == 64 ? 52 : Width == 32 ? 23 : 10;
  constexpr u64 Top = (u64(1) << (Width - 1 - Fraction)) - 1;
  u64 Near = std::bit_cast<BitsOf<T>>(Other), Spread = Random() % 70;
  u64 Exponents[] = {Random(),
                     Spread % 3,
                     Top - Spread % 3,
                     Top / 2 + Spread - 9,
                     (Near >> Fraction) + Spread % 5 - 2,
                     (Near >> Fraction) - Spread};
  u64 Fractions[] = {Random(),
                     0,
                     Random() << Random() % 56,
                     Random() >> Random() % 64,
                     ~(Random() >> Random() % 64),
                     Near + Random() % 5 - 2};
  return std::bit_cast<T>(BitsOf<T>(
      Random() << (Width - 1) | (Exponents[Random() % 6] & Top) << Fraction |
      (Fractions[Random() % 6] & ((u64(1) << Fraction) - 1))));
}

template <class T> struct Case {
  T X, Y, Z;
  int64_t N;
};

template <class T> static auto arithmetic(const Case<T> &C) {
  auto [X, Y, Z, N] = C;
  bool Fits = X > T(-30000) && X < T(30000);
  return std::array{bits(X + Y),
                    bits(X - Y),
                    bits(X * Y),
                    bits(X / Y),
                    bits(__builtin_elementwise_sqrt(X)),
                    bits(-X),
                    u64((X < Y) + 2 * (X == Y) + 4 * (X >= Y) + 8 * !(X > Y)),
                    bits(float(X)),
                    bits(double(X)),
                    bits(_Float16(X)),
                    bits(T(N)),
                    bits(T(u64(N))),
                    bits(T(int(N))),
                    bits(T(u32(N))),
                    u64(Fits ? short(X) : 0)};
}

template <class T> static auto library(const Case<T> &C) {
  auto [X, Y, Z, N] = C;
  int Exponent = 0;
  T Fraction = std::frexp(X, &Exponent), Size = std::abs(X);
  return std::array{bits(std::fma(X, Y, Z)),
                    bits(std::fma(X, Y, -(X * Y))),
                    bits(std::floor(X)),
                    bits(std::ceil(X)),
                    bits(std::trunc(X)),
                    bits(std::round(X)),
                    bits(std::rint(X)),
                    bits(std::copysign(X, Y)),
                    bits(std::ldexp(X, int(N % 2200))),
                    bits(Fraction),
                    u64(std::isfinite(X) ? Exponent : 0),
                    u64(std::fpclassify(X)),
                    bits(std::fmin(X / 3, Y / 3) + 0),
                    bits(std::fmax(X / 3, Y / 3) + 0),
                    u64(Size < 0x1p63 ? int64_t(X) : 0),
                    u64(Size < 0x1p64 ? u64(Size) : 0),
                    u64(Size < 0x1p126 ? __int128(X) >> 40 : 0),
                    bits(T(__int128(N) * N * -3))};
}

template <class T, auto Compute> static void check(size_t Count) {
  het::device Dev("bpf");
  auto *Cases = Dev.alloc<Case<T>>(Count);
  auto *Results = Dev.alloc<decltype(Compute(*Cases))>(Count);
  std::mt19937_64 Random;
  for (size_t I = 0; I < Count; ++I) {
    T X = pick(Random, T(1)), Y = pick(Random, X);
    Cases[I] = {X, Y, pick(Random, T(X * Y)),
                int64_t(Random()) >> (1 + Random() % 63)};
  }
  Dev.launch(Count, [=](size_t I) { Results[I] = Compute(Cases[I]); }).wait();
  for (size_t I = 0; I < Count; ++I) {
    auto Expected = Compute(Cases[I]);
    size_t At =
        std::ranges::mismatch(Expected, Results[I]).in1 - Expected.begin();
    if (At < Expected.size())
      std::printf("result %zu of %a, %a, %a, %ld is %lx, not %lx\n", At,
                  double(Cases[I].X), double(Cases[I].Y), double(Cases[I].Z),
                  Cases[I].N, Results[I][At], Expected[At]);
    REQUIRE(At == Expected.size());
  }
}

int main(int Words, char **Arguments) {
  size_t Count = Words > 1 ? std::strtoul(Arguments[1], nullptr, 10) : 5000;
  check<_Float16, arithmetic<_Float16>>(Count);
  check<float, arithmetic<float>>(Count);
  check<double, arithmetic<double>>(Count);
  check<float, library<float>>(Count);
  check<double, library<double>>(Count);
}
