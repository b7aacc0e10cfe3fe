// The compiler and the runtime make the same choices.
//
// RUN: %het++ -std=c++20 -O2 --offload-arch=cpu,bpf -Rpass=het-catalog %s -o %t 2> %t.remarks
// RUN: FileCheck %s < %t.remarks
// RUN: env HET_TRACE=%t.trace %t
// RUN: FileCheck %s --check-prefix=TRACE < %t.trace
// RUN: %het++ -std=c++20 -O0 -g -Wall -Wextra -Wpedantic -Werror --offload-arch=cpu,bpf %s -o %t && %t
// RUN: %het catalog %t | FileCheck %s --check-prefix=LIST

// TRACE: "name":"size(Column<int32_t>) -> int32_t: small"{{.*}}passed over large
// LIST: needs aligned (Column<int32_t>) -> int32_t cpu 1 {{.*}}aligned to 64
// LIST: place onBpf {{.*}} bpf

#include "Inputs/require.h"

using Ints = het::span<const int>;

template <int Number, class... Types> int say(Types...) { return Number; }
#define ENTRY(Operation, Name, Number, Types, ...)                             \
  static constexpr auto Name = say<Number, HET_UNWRAP_ Types>;                 \
  HET_CATALOG(Operation, Name, __VA_ARGS__)

// NOLINTBEGIN(readability-identifier-naming)
ENTRY("type", ofLong, 1, (long));
ENTRY("type", ofDouble, 2, (double), .priority(5));
ENTRY("type", ofText, 3, (const char *));
ENTRY("rank", low, 1, (int), .cost(1, 0));
ENTRY("rank", high, 2, (int), .priority(1).cost(9, 0));
ENTRY("rank", newer, 3, (int), .priority(1).cost(9, 0).version(2));
ENTRY("size", small, 1, (Ints), .cost(1, 2));
ENTRY("size", large, 2, (Ints), .cost(100, 1));
ENTRY("needs", any, 1, (Ints));
ENTRY("needs", aligned, 2, (Ints), .aligned(64).priority(1));
ENTRY("needs", inOrder, 3, (het::sorted<int>), .priority(2));
ENTRY("place", onCpu, 1, (het::device &, Ints), .on("cpu"));
// NOLINTEND(readability-identifier-naming)

static int onBpf(het::device &Dev, Ints X) {
  int *Copy = Dev.alloc<int>(1);
  Dev.launch(1, [=](size_t) { *Copy = X[0]; }).wait();
  return *Copy;
}
HET_CATALOG("place", onBpf, .on("bpf").bpf_groups("atomic64"));
HET_CATALOG("far", onBpf, .on("bpf"));

static void halve(het::device &Dev, het::span<double> X) {
  Dev.launch(X.size(), [=](size_t I) { X[I] /= 2; });
}
HET_CATALOG("halve", halve);

static void both(het::span<double> X, het::span<double> Y) {
  X[0] = 1e30;
  Y[1] = 2;
}
HET_CATALOG("both", both);

static void refuse(int) { throw std::range_error("refused"); }
HET_CATALOG("refuse", refuse);

#define BOTH(Expected, Operation, ...)                                         \
  REQUIRE((het::call<Operation, int>(__VA_ARGS__)) == (Expected));             \
  REQUIRE(het::catalog::call<int>(Operation, __VA_ARGS__) == (Expected))

int main() {
  het::device Cpu("cpu"), Bpf("bpf:user");
  int *X = Cpu.alloc<int>(1000), *Y = Bpf.alloc<int>(4);
  // CHECK: calls.cpp:[[@LINE+1]]:{{.*}}type(int32_t) -> int32_t on cpu calls ofLong; cast argument 1 from int32_t to int64_t
  BOTH(1, "type", Cpu, 7);
  BOTH(2, "type", Cpu, 7.F);
  BOTH(3, "type", Bpf, "text");
  BOTH(3, "rank", Cpu, 7);
  REQUIRE((het::call<"rank", int, "low">(7)) == 1);
  REQUIRE(het::catalog::call<int>({"rank", "high"}, nullptr, 7) == 2);
  // CHECK: size(Column<int32_t>) -> int32_t on cpu calls small or large, as their costs
  BOTH(1, "size", Cpu, Ints(X, 98));
  BOTH(2, "size", Cpu, Ints(X, 100));
  BOTH(2, "needs", Cpu, Ints(X, 4));
  BOTH(1, "needs", Cpu, Ints(X + 1, 4));
  BOTH(3, "needs", Cpu, het::sorted(Ints(X, 4)));
  *Y = 42;
  BOTH(1, "place", Cpu, Ints(X, 4));
  BOTH(42, "place", Bpf, Ints(Y, 4));
  requireError("it runs only on cpu",
               [&] { het::call<"size">(Bpf, Ints(Y, 4)); });
  requireError("could lose data",
               [&] { het::catalog::call("type", Cpu, ~0UL); });
  requireError("did you mean 'rank'?",
               [&] { het::catalog::call("rnak", Cpu, 1); });

  // With no device, the data goes to the kernel and comes back.
  std::vector<int> Plain = {10, 21, -7};
  REQUIRE((het::call<"far", int>(Plain)) == 10);
  het::call<"halve">(Plain);
  REQUIRE((Plain == std::vector{5, 10, -3}));
  het::catalog::call("halve", Bpf, het::span(Y, 4));
  REQUIRE(*Y == 21);

  static_assert(std::is_same_v<decltype(het::call<"sum">(Plain)), int64_t>);
  REQUIRE(het::call<"sum">(Plain) == 12);
  REQUIRE(het::call<"dot">(Plain, std::vector{0.5, 0.0, 0.0}) == 2.5);
  REQUIRE(het::call<"max">(Bpf, Ints(Y, 4)) == 21);
  het::call<"both">(Plain, Plain);
  REQUIRE((Plain == std::vector{INT32_MAX, 2, -3}));
  REQUIRE(het::catalog::call<int8_t>("min", Cpu, std::vector<int8_t>()) == 127);
  requireError("cannot read", [] { het::catalog::load("absent.json"); });
  try {
    het::call<"refuse">(1);
    return 1;
  } catch (const std::range_error &) {
    return 0;
  }
}
