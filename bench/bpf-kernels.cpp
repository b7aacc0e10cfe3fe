// Plain loops and launches inside Linux and in the user-space executor, beside
// the same code on the host. All run on one thread. Build it with -std=c++20
// -fno-vectorize -fno-slp-vectorize, so that the host's code is scalar.
#include <het/het.hpp>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>

namespace {

using u64 = uint64_t;
using u32 = uint32_t;

struct Data {
  const uint8_t *Text;
  const u32 *Numbers, *Sorted;
  u32 *Work;
  size_t Bytes, Count;
};

constexpr size_t WorkWords = 1 << 20;
constexpr int Rounds = 20;

u64 sum(Data D) {
  u64 Total = 0;
  for (size_t I = 0; I < D.Count; ++I)
    Total += D.Numbers[I];
  return Total;
}

u64 histogram(Data D) {
  for (size_t I = 0; I < D.Bytes; ++I)
    ++D.Work[D.Text[I]];
  return D.Work['7'];
}

u64 csvScan(Data D) {
  u64 Total = 0, Field = 0;
  for (size_t I = 0; I < D.Bytes; ++I) {
    uint8_t C = D.Text[I];
    if (C == ',' || C == '\n') {
      Total += Field;
      Field = 0;
    } else if (C >= '0' && C <= '9') {
      Field = Field * 10 + (C - '0');
    }
  }
  return Total;
}

u64 countLines(Data D) {
  u64 Lines = 0;
  for (size_t I = 0; I < D.Bytes; ++I)
    Lines += D.Text[I] == '\n';
  return Lines;
}

u64 hash(Data D) {
  u64 Hash = 14695981039346656037U;
  for (size_t I = 0; I < D.Bytes; ++I)
    Hash = (Hash ^ D.Text[I]) * 1099511628211U;
  return Hash;
}

u64 largest(Data D) {
  u32 Most = 0;
  for (size_t I = 0; I < D.Count; ++I)
    Most = std::max(Most, D.Numbers[I]);
  return Most;
}

u64 filter(Data D) {
  size_t Kept = 0;
  for (size_t I = 0; I < D.Count; ++I)
    if (D.Numbers[I] % 16 == 3)
      D.Work[Kept++ % WorkWords] = D.Numbers[I];
  return Kept + D.Work[7];
}

u64 prefixSum(Data D) {
  u32 Total = 0;
  for (size_t Start = 0; Start < D.Count; Start += WorkWords)
    for (size_t I = 0; I < WorkWords; ++I)
      D.Work[I] = Total += D.Numbers[Start + I];
  return D.Work[99];
}

u64 matrixProduct(Data D) {
  size_t N = D.Count / 20000;
  for (size_t I = 0; I < N; ++I)
    for (size_t J = 0; J < N; ++J) {
      u32 Total = 0;
      for (size_t K = 0; K < N; ++K)
        Total += D.Numbers[I * N + K] * D.Sorted[K * N + J];
      D.Work[I * N + J] = Total;
    }
  return D.Work[N + 1];
}

u64 binarySearch(Data D) {
  u64 Total = 0;
  for (size_t I = 0; I < D.Count / 32; ++I)
    Total +=
        std::lower_bound(D.Sorted, D.Sorted + D.Count / 64, D.Numbers[I] / 64) -
        D.Sorted;
  return Total;
}

u64 sieve(Data D) {
  u64 Primes = 0;
  for (size_t I = 2; I < WorkWords; ++I)
    if (!D.Work[I]) {
      ++Primes;
      for (size_t J = 2 * I; J < WorkWords; J += I)
        D.Work[J] = 1;
    }
  return Primes;
}

u64 collatz(Data D) {
  u64 Steps = 0;
  for (u64 Start = 1; Start < D.Count / 100; ++Start)
    for (u64 N = Start; N != 1; N = N % 2 ? 3 * N + 1 : N / 2)
      ++Steps;
  return Steps;
}

// These are one item of a launch over Data::Count / 4.

void add(Data D, size_t I) { D.Work[I] = D.Numbers[I] + D.Sorted[I]; }

void brighten(Data D, size_t I) {
  reinterpret_cast<uint8_t *>(D.Work)[I] =
      std::min(D.Text[I] * 5 / 2 + 110, 255);
}

void blur(Data D, size_t I) {
  D.Work[I] = (D.Text[I] + 2 * D.Text[I + 1] + D.Text[I + 2]) / 4;
}

void mix(Data D, size_t I) {
  u32 X = D.Numbers[I];
  X = (X ^ X >> 16) * 0x7feb352d;
  X = (X ^ X >> 15) * 0x846ca68b;
  D.Work[I] = X ^ X >> 16;
}

void gather(Data D, size_t I) { D.Work[I] = D.Sorted[D.Numbers[I] % 65536]; }

void saxpy(Data D, size_t I) {
  D.Work[I] =
      std::bit_cast<u32>(2.5F * float(D.Text[I]) + float(D.Text[I + 1]));
}

template <auto Body> u64 eachItem(Data D) {
  for (size_t I = 0; I < D.Count / 4; ++I)
    Body(D, I);
  return 0;
}

u64 checksum(const Data &D) {
  return std::accumulate(D.Work, D.Work + WorkWords, u64{0});
}

template <class Function> double seconds(const Data &D, Function Run) {
  std::fill_n(D.Work, WorkWords, 0);
  auto Start = std::chrono::steady_clock::now();
  Run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - Start)
      .count();
}

Data generate(het::device &Dev) {
  constexpr size_t Bytes = 8 << 20, Count = 4 * WorkWords;
  auto *Text = Dev.alloc<uint8_t>(Bytes);
  u32 *Numbers = Dev.alloc<u32>(Count), *Sorted = Dev.alloc<u32>(Count);
  std::mt19937 Random; // NOLINT(bugprone-random-generator-seed): runs repeat.
  std::generate_n(Numbers, Count, Random);
  std::generate_n(Text, Bytes, [&, Column = 0]() mutable {
    ++Column;
    return Column % 48 == 0  ? '\n'
           : Column % 8 == 0 ? ','
                             : '0' + Random() % 10;
  });
  std::copy_n(Numbers, Count, Sorted);
  std::sort(Sorted, Sorted + Count);
  return {Text, Numbers, Sorted, Dev.alloc<u32>(WorkWords), Bytes, Count};
}

template <auto Kernel>
constexpr bool IsLoop = std::is_invocable_v<decltype(Kernel), Data>;

struct Side {
  explicit Side(const char *Name) : Dev(Name) {}

  template <auto Kernel> double time(u64 Expected) {
    *Result = 0;
    double Taken = seconds(Input, [&, D = Input] {
      if constexpr (IsLoop<Kernel>)
        Dev.launch(1, [D, Result = Result](size_t) { *Result = Kernel(D); })
            .wait();
      else
        Dev.launch(D.Count / 4, [D](size_t I) { Kernel(D, I); }).wait();
    });
    if (*Result + checksum(Input) != Expected) {
      std::printf("%s gives a wrong result\n", Dev.name().c_str());
      std::exit(1); // NOLINT(concurrency-mt-unsafe): no launch is in flight.
    }
    return Taken;
  }

  het::device Dev;
  Data Input = generate(Dev);
  u64 *Result = Dev.alloc<u64>(1);
};

class Table {
public:
  template <auto Kernel> void add(const char *Name) {
    u64 (*volatile OnHost)(Data) = nullptr;
    if constexpr (IsLoop<Kernel>)
      OnHost = Kernel;
    else
      OnHost = eachItem<Kernel>;
    double Host = INFINITY, Linux = INFINITY, User = INFINITY;
    for (int Round = 0; Round < Rounds; ++Round) {
      u64 Expected = 0;
      Host = std::min(Host, seconds(InLinux.Input,
                                    [&] { Expected = OnHost(InLinux.Input); }));
      Expected += checksum(InLinux.Input);
      Linux = std::min(Linux, InLinux.time<Kernel>(Expected));
      User = std::min(User, InProcess.time<Kernel>(Expected));
    }
    std::printf("| %s | %.2f | %.2f | %.2f | %.2f | %.2f |\n", Name, Host * 1e3,
                Linux * 1e3, User * 1e3, Linux / Host, Linux / User);
    OverHost += std::log(Linux / Host);
    OverUser += std::log(Linux / User);
    ++Rows;
  }

  void printMean(const char *Of) const {
    std::printf("| **Geometric mean of %s** | | | | %.2f | %.2f |\n", Of,
                std::exp(OverHost / Rows), std::exp(OverUser / Rows));
  }

private:
  Side InLinux{"bpf:kernel"}, InProcess{"bpf:user"};
  double OverHost = 0, OverUser = 0, Rows = 0;
};

} // namespace

int main() {
  std::puts("| Kernel | Host, ms | Linux, ms | Executor, ms | Linux ÷ host | "
            "Linux ÷ executor |\n|---|---|---|---|---|---|");
  Table Times;
  Times.add<sum>("Sum");
  Times.add<histogram>("Histogram");
  Times.add<csvScan>("CSV scan");
  Times.add<countLines>("Line count");
  Times.add<hash>("FNV hash");
  Times.add<largest>("Maximum");
  Times.add<filter>("Filter");
  Times.add<prefixSum>("Prefix sum");
  Times.add<matrixProduct>("Matrix product");
  Times.add<binarySearch>("Binary search");
  Times.add<sieve>("Sieve");
  Times.add<collatz>("Collatz");
  Times.printMean("the loops");
  Times.add<add>("Add");
  Times.add<brighten>("Brighten");
  Times.add<blur>("Blur");
  Times.add<mix>("Mix");
  Times.add<gather>("Gather");
  Times.printMean("all with integers");
  Times.add<saxpy>("Saxpy");
}
