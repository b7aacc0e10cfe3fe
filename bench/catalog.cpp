// What a call by operation costs, how long catalogs take to load, and how near
// the choice by cost comes to the best kernel. Calibrate first.
//
//   het++ -std=c++20 -O2 catalog.cpp -o catalog
#include <het/catalog.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>

namespace {

template <class Body> double nanoseconds(size_t Repeats, Body Run) {
  auto Start = std::chrono::steady_clock::now();
  for (size_t Turn = 0; Turn < Repeats; ++Turn)
    Run();
  return std::chrono::duration<double, std::nano>(
             std::chrono::steady_clock::now() - Start)
             .count() /
         double(Repeats);
}

/// The best time of each, taken in turns.
template <class... Bodies> auto race(size_t Repeats, Bodies... All) {
  std::array<double, sizeof...(All)> Best;
  Best.fill(INFINITY);
  for (int Round = 0; Round < 9; ++Round) {
    double *Next = Best.data();
    ((*Next = std::min(*Next, nanoseconds(Repeats, All)), ++Next), ...);
  }
  return Best;
}

void increment(het::device &Dev, het::span<int> X) {
  Dev.launch(X.size(), [=](size_t I) { ++X[I]; }).wait();
}
HET_CATALOG("increment", increment);

[[gnu::noinline]] void touch(int Value) { asm volatile("" ::"r"(Value)); }
HET_CATALOG("touch", touch);

void timeCalls(het::device &Dev) {
  het::span<int> X(Dev.alloc<int>(8), 8);
  std::puts("| ns | Direct | Chosen at compile time | At run time "
            "|\n|---|---|---|---|");
  auto Launch = race(
      100000, [&] { increment(Dev, X); },
      [&] { het::call<"increment">(Dev, X); },
      [&] { het::catalog::call("increment", Dev, X); });
  auto Host = race(
      100000, [] { touch(1); }, [&] { het::call<"touch">(Dev, 1); },
      [&] { het::catalog::call("touch", Dev, 1); });
  for (auto [Name, Times] :
       {std::pair{"A launch and its wait", Launch}, {"A host function", Host}})
    std::printf("| %s | %.1f | %.1f | %.1f |\n", Name, Times[0], Times[1],
                Times[2]);
}

void timeLoads() {
  std::string Path =
      std::filesystem::temp_directory_path() / "het-bench-catalog.json";
  for (int Count : {10000, 100000}) {
    std::ofstream File(Path);
    for (int Index = 0; Index < Count; ++Index)
      File << (Index ? "," : "[") << "\n  {\n    \"opMnemonic\": \"operation"
           << Index / 10 << R"(",
    "kernelFuncName": "strlen",
    "resTypes": ["DenseMatrix<double>"],
    "argTypes": ["DenseMatrix<double>", "int64_t", "bool"],
    "backend": "CPP",
    "libPath": "/lib/x86_64-linux-gnu/libc.so.6"
  })";
    File << "]" << std::flush;
    std::printf("%d entries load in %.1f ms\n", Count,
                race(1, [&] { het::catalog::load(Path); })[0] / 1e6);
  }
  std::filesystem::remove(Path);
}

template <class... Types>
double regret(const std::string &Name, size_t Size, het::device &Dev,
              Types... Values) {
  std::string Host = Name + "_host", Launch = Name + "_launch";
  auto With = [&](const char *Hint) {
    return
        [&, Hint] { het::catalog::call({Name.c_str(), Hint}, Dev, Values...); };
  };
  auto Times =
      race(100000 / (Size + 100) + 1, With(Host.c_str()), With(Launch.c_str()));
  bool TakesHost =
      het::catalog::explain(Name, Dev, Values...).starts_with(Host);
  return Times[!TakesHost] / std::ranges::min(Times);
}

void timeChoices(het::device &Dev) {
  constexpr size_t Most = 100'000'000;
  float *X = Dev.alloc<float>(Most), *Y = Dev.alloc<float>(Most);
  std::generate_n(X, Most,
                  [Next = 0U]() mutable { return float(++Next % 97); });
  std::puts("| Chosen ÷ best | sum | max | dot | axpy | filter | prefix_sum "
            "|\n|---|---|---|---|---|---|---|");
  for (size_t Size = 10; Size <= Most; Size *= 10) {
    het::span<float> In(X, Size), Out(Y, Size);
    std::printf("| %zu ", Size);
    for (double Ratio :
         {regret("sum", Size, Dev, In), regret("max", Size, Dev, In),
          regret("dot", Size, Dev, In, Out),
          regret("axpy", Size, Dev, 2.F, In, Out),
          regret("filter", Size, Dev, In, 10.F, 40.F, Out),
          regret("prefix_sum", Size, Dev, In, Out)})
      std::printf("| %.2f ", Ratio);
    std::puts("|");
  }
}

} // namespace

int main() {
  het::device Dev("cpu");
  timeCalls(Dev);
  timeChoices(Dev);
  timeLoads();
}
