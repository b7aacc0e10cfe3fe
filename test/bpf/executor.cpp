// Launched kernels in the user-space executor: its checks, its cache and the
// profiles that it impersonates.
//
// RUN: rm -rf %t.cache
// RUN: %het++ -O2 --offload-arch=bpf %s -o %t
// DEFINE: %{run} = env HET_DEVICE=bpf:user XDG_CACHE_HOME=%t.cache
// RUN: %{run} %t | FileCheck %s

// The second run translates nothing. Damaged entries are replaced.
// RUN: ls -i %t.cache/hetcc/bpf > %t.first && test -s %t.first
// RUN: %{run} %t | FileCheck %s
// RUN: ls -i %t.cache/hetcc/bpf | diff - %t.first
// RUN: find %t.cache -type f -exec sh -c 'echo >> $0' {} ';'
// RUN: %{run} %t | FileCheck %s
// RUN: ls -i %t.cache/hetcc/bpf | not diff - %t.first

// A folder that others can write is not used.
// RUN: rm %t.cache/hetcc/bpf/* && chmod 777 %t.cache/hetcc/bpf
// RUN: %{run} %t | FileCheck %s
// RUN: ls %t.cache/hetcc/bpf | count 0

// RUN: %{run} HET_BPF_PROFILE=base64,atomic64 not %t | FileCheck %s --check-prefix=LACKS
// LACKS: is refused: {{.*}}divmul64

// With no atomics, one thread runs the launch.
// RUN: %het++ -O2 --offload-arch=bpf --bpf-groups=base64 %s -o %t
// RUN: %{run} HET_BPF_PROFILE=base64 %t | FileCheck %s
// RUN: %if bpf-kernel %{ env HET_DEVICE=bpf:kernel %t | FileCheck %s %}
// RUN: %het++ -O2 --offload-arch=bpf --bpf-profile=windows %s -o %t
// RUN: %{run} HET_BPF_PROFILE=windows %t | FileCheck %s

#include <het/het.hpp>

#include <cstdio>

template <class Body> static void attempt(het::device &Dev, Body Kernel) {
  try {
    Dev.launch(1, Kernel).wait();
    std::puts("no error");
  } catch (const het::error &Cause) {
    std::puts(Cause.what());
  }
}

int main(int Count, char **) try {
  het::device Dev;
  constexpr size_t Size = 200000;
  auto *Numbers = Dev.alloc<unsigned>(Size);
  auto *Total = Dev.alloc<long>(1);
  Dev.launch(Size,
             [=](size_t I) {
               Numbers[I] = I * I / (Count + 6);
               het::atomic_add(Total, Numbers[I] % 1000);
             })
      .wait();
  long Expected = 0;
  for (size_t I = 0; I < Size; ++I)
    Expected += unsigned(I * I / 7) % 1000;
  // CHECK: right
  std::puts(*Total == Expected ? "right" : "wrong");

  // Each of these loops is checked before it starts, and starts in the heap.
  for (long Step : {1L, -1L, 1L << 29})
    attempt(Dev, [=, Turns = 1L << (Count + 23)](size_t) {
      long Sum = 0;
      // CHECK-COUNT-3: executor.cpp:[[@LINE+2]]: an access outside the BPF heap
      for (long I = 0; I < Turns; ++I)
        Sum += Numbers[I * Step];
      *Total = Sum;
    });
  attempt(Dev, [=, Turns = 1L << (Count + 23)](size_t) {
    // CHECK-NEXT: executor.cpp:[[@LINE+3]]: an access outside the BPF heap
    for (long I = 0; I < Turns; ++I)
      if (I % 3)
        *Total += Numbers[I];
  });
} catch (const het::error &Cause) {
  std::puts(Cause.what());
  return 1;
}
