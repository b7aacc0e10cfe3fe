// Programs over a context of 64 KiB, for timing any runtime on the same
// bytecode:
//
//   hetcc -O2 -mcpu=v3 -c bpf-bytecode.bpf.c
//   het bpf-run bpf-bytecode.bpf.o --program=sum --context=@FILE --repeat=2000

typedef unsigned char u8;
typedef unsigned u32;
typedef unsigned long u64;

enum { Bytes = 1 << 16, Words = Bytes / 4 };
#define PROGRAM __attribute__((section("syscall"))) u32

PROGRAM sum(const u32 *Data) {
  u32 Total = 0;
  for (u64 I = 0; I < Words; ++I)
    Total += Data[I];
  return Total;
}

PROGRAM lines(const u8 *Data) {
  u32 Count = 0;
  for (u64 I = 0; I < Bytes; ++I)
    Count += Data[I] == '\n';
  return Count;
}

PROGRAM hash(const u8 *Data) {
  u32 Hash = 2166136261;
  for (u64 I = 0; I < Bytes; ++I)
    Hash = (Hash ^ Data[I]) * 16777619;
  return Hash;
}

PROGRAM histogram(const u8 *Data) {
  u32 Counts[64] = {};
  for (u64 I = 0; I < Bytes; ++I)
    ++Counts[Data[I] % 64];
  return Counts[Data[0] % 64];
}

PROGRAM checksum(const unsigned short *Data) {
  u64 Total = 0;
  for (u64 I = 0; I < Bytes / 2; ++I)
    Total += __builtin_bswap16(Data[I]);
  while (Total >> 16)
    Total = (Total & 0xffff) + (Total >> 16);
  return Total;
}

PROGRAM chase(const u32 *Data) {
  u32 At = 0;
  for (u32 I = 0; I < Words; ++I)
    At = (Data[At] + I) % Words;
  return At;
}

PROGRAM collatz(const u8 *Data) {
  u32 Steps = 0;
  for (u64 Start = 1; Start < 1000; ++Start)
    for (u64 N = Start + Data[Start]; N != 1; N = N % 2 ? 3 * N + 1 : N / 2)
      ++Steps;
  return Steps;
}

PROGRAM divide(const u32 *Data) {
  u32 Total = 0;
  for (u64 I = 0; I < Words; ++I)
    Total += Data[I] / 1000 % 7;
  return Total;
}
