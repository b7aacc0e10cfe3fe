// Everyday algorithms pass Linux's verifier and agree with the host.
//
// REQUIRES: bpf-kernel
// RUN: %het++ -O2 -std=c++20 --offload-arch=bpf %s -o %t && %t
// RUN: env HET_BPF_PROFILE=linux %t

#include "Inputs/check.h"

#include <array>
#include <numeric>

static void searchAndSort() {
  compare("binary search", [](size_t I, const u64 *In) {
    std::array<u32, 100> Sorted;
    for (u32 K = 0, Sum = 0; K < Sorted.size(); ++K)
      Sorted[K] = Sum += In[K] % 9;
    return std::lower_bound(Sorted.begin(), Sorted.end(), I) - Sorted.begin();
  });
  compare("insertion sort", [](size_t I, const u64 *In) {
    int Values[24];
    std::copy_n(In + I, 24, Values);
    for (int K = 1; K < 24; ++K)
      for (int J = K; J && Values[J - 1] > Values[J]; --J)
        std::swap(Values[J - 1], Values[J]);
    return Values[I % 24];
  });
  compare("bubble sort, unrolled", [](size_t I, const u64 *In) {
    std::array<u32, 8> Values;
    std::copy_n(In + I, 8, Values.begin());
    for (int K = 0; K < 8; ++K)
      for (int J = 0; J < 7 - K; ++J)
        if (Values[J] > Values[J + 1])
          std::swap(Values[J], Values[J + 1]);
    return In[Values[3] % InputWords] + Values[0] - Values[7];
  });
  compare("heap sort", [](size_t I, const u64 *In) {
    std::array<u64, 50> Values;
    std::copy_n(In + I, Values.size(), Values.begin());
    std::make_heap(Values.begin(), Values.end());
    std::sort_heap(Values.begin(), Values.end());
    std::rotate(Values.begin(), Values.begin() + I % 50, Values.end());
    return Values[7];
  });
  compare("hash table", [](size_t I, const u64 *In) {
    struct {
      u16 Key, Count;
    } Table[128] = {};
    u64 Probes = 0;
    for (size_t K = 0; K < 100; ++K) {
      u16 Key = In[I + K] % 200 + 1;
      u32 Slot = Key * 2654435761u >> 25;
      for (; Table[Slot].Key && Table[Slot].Key != Key; ++Probes)
        Slot = (Slot + 1) % 128;
      Table[Slot].Key = Key;
      Probes += ++Table[Slot].Count << 10;
    }
    return Probes;
  });
}

static constexpr auto CrcTable = [] {
  std::array<u32, 256> Table{};
  for (u32 Byte = 0; Byte < 256; ++Byte) {
    Table[Byte] = Byte;
    for (int Bit = 0; Bit < 8; ++Bit)
      Table[Byte] = Table[Byte] >> 1 ^ (Table[Byte] & 1 ? 0xedb88320 : 0);
  }
  return Table;
}();

static void numbers() {
  compare("crc", [](size_t I, const u64 *In) {
    u32 Crc = ~0u;
    for (size_t K = 0; K < I; ++K)
      Crc = CrcTable[u8(Crc ^ reinterpret_cast<const u8 *>(In)[K])] ^ Crc >> 8;
    return Crc;
  });
  compare("gcd, collatz and powers", [](size_t I, const u64 *In) {
    u64 Result = std::gcd(In[I], In[I + 1]);
    for (u64 N = I + 1; N != 1; ++Result)
      N = N % 2 ? 3 * N + 1 : N / 2;
    for (u64 Base = I, Power = In[I]; Power; Power /= 2) {
      if (Power % 2)
        Result = Result * Base % 1000000007;
      Base = Base * Base % 1000000007;
    }
    return Result;
  });
  compare("matrix product", [](size_t I, const u64 *In) {
    size_t N = I % 12;
    u64 C[12][12], Sum = 0;
    for (size_t Row = 0; Row < N; ++Row)
      for (size_t Column = 0; Column < N; ++Column) {
        C[Row][Column] = 0;
        for (size_t K = 0; K < N; ++K)
          C[Row][Column] += In[Row * N + K] * In[200 + K * N + Column];
      }
    for (size_t K = 0; K < N; ++K)
      Sum += C[K][N - 1 - K];
    return Sum;
  });
  compare("edit distance", [](size_t I, const u64 *In) {
    int Row[33];
    std::iota(Row, Row + 33, 0);
    size_t N = I % 33;
    for (size_t A = 1; A <= 20; ++A)
      for (size_t B = 1, Corner = Row[0]++; B <= N; ++B)
        Corner = std::exchange(
            Row[B], std::min({Row[B] + 1, Row[B - 1] + 1,
                              int(Corner) + (In[I + A] % 4 != In[B] % 4)}));
    return Row[N];
  });
}

static void parsers() {
  compare("comma-separated numbers", [](size_t I, const u64 *In) {
    long Sum = 0, Field = 0, Rows = 0;
    bool Negative = false, Quoted = false;
    for (size_t K = 0; K < 300; ++K) {
      char C = "0123456789,,\n-\" "[In[I + K] % 16];
      if (C == '"') {
        Quoted = !Quoted;
      } else if (Quoted) {
        continue;
      } else if (C >= '0' && C <= '9') {
        Field = Field % 100000 * 10 + (C - '0');
      } else if (C == '-') {
        Negative = true;
      } else if (C == ',' || C == '\n') {
        Sum += Negative ? -Field : Field;
        Rows += C == '\n';
        Field = Negative = false;
      }
    }
    return Sum * 1000 + Rows;
  });
  compare("interpreter", [](size_t I, const u64 *In) {
    u64 Stack[16] = {1, 2}, *Top = Stack + 1;
    for (size_t Pc = I, Steps = 0; Steps < 200; ++Steps) {
      u64 Code = In[Pc++ % InputWords];
      switch (Code % 11) {
      case 0:
      case 1:
        if (Top < Stack + 15)
          *++Top = Code;
        break;
      case 2:
        if (Top > Stack)
          --Top, *Top += Top[1];
        break;
      case 3:
        *Top *= 3;
        [[fallthrough]];
      case 4:
        *Top ^= Stack[0];
        break;
      case 5:
        if (*Top & 1)
          Pc += Code >> 60;
        continue;
      case 6:
        std::reverse(Stack, Top + 1);
        break;
      case 7:
        while (*Top > 1000)
          *Top /= 7;
        break;
      case 9:
        if (*Top % 64 == 0)
          return Steps;
        break;
      }
    }
    return *Top;
  });
}

int main() {
  searchAndSort();
  numbers();
  parsers();
}
