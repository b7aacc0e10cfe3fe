// Recursion, calls through pointers and arrays of variable length.
//
// REQUIRES: bpf-kernel
// RUN: %het++ -O2 -std=c++23 --offload-arch=bpf %s -o %t && %t
// RUN: env HET_BPF_PROFILE=linux %t

#include "Inputs/check.h"

#include <alloca.h>

static u64 fibonacci(u64 N) {
  return N < 2 ? N : fibonacci(N - 1) + fibonacci(N - 2);
}

struct Large {
  u64 Words[9];
};
static u64 odd(Large Value, const u64 *Outer, unsigned Depth);
[[gnu::noinline]] static u64 even(Large Value, const u64 *Outer,
                                  unsigned Depth) {
  u64 Own[2] = {*Outer * 3, Value.Words[Depth % 9]++};
  return Depth ? odd(Value, &Own[Depth % 2], Depth - 1) ^
                     (Own[0] + Value.Words[1])
               : Own[1];
}
[[gnu::noinline]] static u64 odd(Large Value, const u64 *Outer,
                                 unsigned Depth) {
  auto *Array = static_cast<u64 *>(alloca(8 * (Depth + 1)));
  std::fill_n(Array, Depth + 1, *Outer + Depth);
  Value.Words[1] += Depth;
  return even(Value, Array + Depth, Depth) * 5 + Array[Depth / 2];
}

struct Shape {
  virtual u64 area() const = 0;
  u64 twice() const { return 2 * area(); }
  u64 Side = 0;
};
struct Square : Shape {
  u64 area() const override { return Side * Side; }
};
struct Cube : Shape {
  u64 area() const override { return 6 * Side * Side; }
};

static u64 depth(u64 N, const volatile u64 *Seen) {
  volatile u64 Own = *Seen + 1;
  return N ? depth(N - 1, &Own) + (Own & 1) : Own;
}

int main() {
  compare("recursion", [](size_t I, const u64 *) { return fibonacci(I % 16); });
  compare("frames", [](size_t I, const u64 *In) {
    Large Value;
    std::copy_n(In + I, 9, Value.Words);
    return even(Value, In, I % 20);
  });
  compare("sort", [](size_t I, const u64 *In) {
    u64 Copy[100];
    std::copy_n(In + I, 100, Copy);
    std::sort(Copy, Copy + 100);
    return Copy[I % 100];
  });
  compare("table", [](size_t I, const u64 *In) {
    static u64 (*const Table[])(u64) = {[](u64 X) { return X + 1; },
                                        [](u64 X) { return X * X; }, fibonacci};
    return Table[In[I] % 3](In[I + 1] % 9);
  });
  compare("virtual", [](size_t I, const u64 *In) {
    Square Flat;
    Cube Solid;
    Shape *volatile Chosen = In[I] % 2 ? static_cast<Shape *>(&Flat) : &Solid;
    Chosen->Side = In[I + 1];
    u64 (Shape::*volatile Member)() const =
        I % 2 ? &Shape::area : &Shape::twice;
    return (Chosen->*Member)();
  });

  het::device Dev("bpf");
  u64 *Cell = Dev.alloc<u64>(2);
  auto Descend = [&](u64 N) {
    Dev.launch(1, [=](size_t) { Cell[1] = depth(N, Cell); }).wait();
  };
  Descend(10000);
  REQUIRE(Cell[1] == depth(10000, Cell));
  requireError("stack overflow in 'depth", [&] { Descend(u64(1) << 40); });
  Cell[0] = u64(1) << 40;
  requireError("stack overflow", [&] {
    Dev.launch(
           1, [=](size_t) { *static_cast<volatile char *>(alloca(*Cell)) = 1; })
        .wait();
  });
  requireError("not to a device function", [&] {
    Dev.launch(
           1,
           [=](size_t) { Cell[1] = reinterpret_cast<u64 (*)(u64)>(*Cell)(3); })
        .wait();
  });
}
