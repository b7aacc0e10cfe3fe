// Each standard kernel gives a plain loop's result, and the same bits on the host
// and on every device.
//
// RUN: %het++ -O1 %s -o %t
// RUN: %t cpu && %t bpf:user
// RUN: %if bpf-kernel %{ %t bpf:kernel %}
// RUN: %if gpu %{ %t cuda %}

#include "Inputs/require.h"

#include <algorithm>
#include <numeric>
#include <random>

using het::catalog::call;
using het::catalog::operation;

template <class T>
static void check(het::device &Dev, size_t Size, const std::string &Form) {
  auto Array = [&] { return het::span<T>(Dev.alloc<T>(Size), Size); };
  std::string Hint;
  auto Op = [&](const char *Name) {
    return operation(Name, (Hint = Name + Form).c_str());
  };
  het::span<T> X = Array(), Y = Array(), Out = Array();
  std::mt19937 Random(Size);
  std::generate(X.begin(), X.end(), [&] {
    return T(Random() % 13) - T(std::is_signed_v<T> ? 3 : 0);
  });
  std::generate(Y.begin(), Y.end(), [&] { return T(Random() % 3); });
  std::vector<T> Expected(Size);
  auto Matches = [&](het::span<T> Got) {
    return std::equal(Expected.begin(), Expected.end(), Got.begin());
  };

  REQUIRE(call<T>(Op("sum"), Dev, X) ==
          std::accumulate(X.begin(), X.end(), T()));
  REQUIRE(call<T>(Op("dot"), Dev, X, Y) ==
          std::inner_product(X.begin(), X.end(), Y.begin(), T()));
  REQUIRE(!Size ||
          call<T>(Op("min"), Dev, X) == *std::min_element(X.begin(), X.end()));
  REQUIRE(!Size ||
          call<T>(Op("max"), Dev, X) == *std::max_element(X.begin(), X.end()));

  std::partial_sum(X.begin(), X.end(), Expected.begin());
  call(Op("prefix_sum"), Dev, X, Out);
  REQUIRE(Matches(Out));

  std::transform(X.begin(), X.end(), Y.begin(), Expected.begin(),
                 [](T A, T B) { return 3 * A + B; });
  call(Op("axpy"), Dev, T(3), X, Y);
  REQUIRE(Matches(Y));

  het::span<uint64_t> Bins(Dev.alloc<uint64_t>(3), 3);
  call(Op("histogram"), Dev, X, T(1), T(7), Bins);
  for (int Bin = 0; Bin < 3; ++Bin)
    REQUIRE(long(Bins[Bin]) == std::count_if(X.begin(), X.end(), [&](T V) {
              return V >= T(1 + 2 * Bin) && V < T(3 + 2 * Bin);
            }));

  Expected.erase(std::copy_if(X.begin(), X.end(), Expected.begin(),
                              [](T V) { return V >= 2 && V <= 5; }),
                 Expected.end());
  REQUIRE(call<size_t>(Op("filter"), Dev, X, T(2), T(5), Out) ==
          Expected.size());
  REQUIRE(Matches(Out));

  size_t Rows = Size % 11, Inner = Size % 23,
         Columns = std::min<size_t>(Size / 23, 70);
  if (Rows * Inner > Size)
    return;
  het::matrix<T> A(X.data(), Rows, Inner), B(Y.data(), Inner, Columns),
      C(Out.data(), Rows, Columns);
  Expected.assign(Rows * Columns, 0);
  for (size_t I = 0; I < Expected.size(); ++I)
    for (size_t K = 0; K < Inner; ++K)
      Expected[I] += A(I / Columns, K) * B(K, I % Columns);
  call(Op("matmul"), Dev, A, B, C);
  REQUIRE(Matches(Out));
}

int main(int, char **Words) {
  het::device Dev(Words[1]), Cpu("cpu");
  for (size_t Size : {0, 1, 65, 40007}) {
    check<float>(Dev, Size, "_launch");
    check<int32_t>(Dev, Size, "_launch");
    check<double>(Cpu, Size, "_host");
    check<uint64_t>(Cpu, Size, "_host");
  }

  het::span<float> X(Dev.alloc<float>(50000), 50000);
  std::generate(X.begin(), X.end(),
                [Next = 0.F]() mutable { return 1 / ++Next; });
  for (size_t Size : {50, 50000}) {
    het::span<float> Part(X.data(), Size);
    REQUIRE(call<float>({"sum", "sum_launch"}, Dev, Part) ==
            call<float>({"sum", "sum_host"}, Cpu, Part));
  }
  requireError("differ in size",
               [&] { call("dot", Dev, X, het::span<float>()); });
}
