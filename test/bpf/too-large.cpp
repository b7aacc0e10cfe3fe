// A kernel with more code than a BPF program can hold is refused at its line.
//
// RUN: not %het++ -O2 --offload-arch=bpf -c %s -o %t.o 2>&1 | FileCheck %s

#include <het/het.hpp>

// A product of these becomes thousands of 64-bit operations.
using Huge = unsigned _BitInt(2048);

void launch(het::device &Dev, Huge *P) {
  // CHECK: too-large.cpp:[[@LINE+2]]:{{.*}} error: this kernel does not fit BPF: it has too much code
  // CHECK: split it into several launches
  Dev.launch(1, [=](size_t) { *P = P[0] * P[1] * P[2] * P[3]; });
}
