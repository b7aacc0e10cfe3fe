// RUN: not %het++ -O2 -c -DRULES %s -o %t.o 2>&1 | FileCheck %s --check-prefix=RULES
// RUN: not %het++ -O2 -c -DMAPS %s -o %t.o 2>&1 | FileCheck %s --check-prefix=MAPS
// RUN: not %het++ -O2 -c -DCODE %s -o %t.o 2>&1 | FileCheck %s --check-prefix=CODE
// RUN: not %het++ -fsyntax-only -DTYPES %s 2>&1 | FileCheck %s --check-prefix=TYPES
// RUN: not %het++ -O2 -c -DSTACK %s -o %t.o 2>&1 | FileCheck %s --check-prefix=STACK
// RUN: not %het++ -O0 -g -c -DSTACK %s -o %t.o 2>&1 | FileCheck %s --check-prefix=STACK
// RUN: not %het++ -c -DLAUNCH %s -o %t.o 2>&1 | FileCheck %s --check-prefix=LAUNCH

#include <het/bpf.hpp>

#include <cstdio>

namespace bpf = het::bpf;
using raw = bpf::raw_tracepoint;

int counter;
struct {
  bpf::array<int> map{1};
  int plain = 0;
} mixed;
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

void test(int *pointer, int (*function)(), bpf::array<int> *maps) {
#if defined(RULES)
  // RULES-DAG: .cpp:[[@LINE+1]]:{{.*}} mutable host global 'counter'
  raw a([] { ++counter; });
  // RULES-DAG: .cpp:[[@LINE+1]]:{{.*}} host-only function 'puts'
  raw b([] { std::puts(""); });
#elif defined(MAPS)
  // MAPS-DAG: .cpp:[[@LINE+1]]:{{.*}} which map this is depends on run-time
  raw a([=](int index) { maps[index].add(0, 1); });
  // MAPS-DAG: .cpp:{{.*}} cannot be recursive
  raw b([](int n) { return fibonacci(n); });
#elif defined(CODE)
  // CODE-DAG: .cpp:[[@LINE+1]]:{{.*}} through a captured pointer or reference
  raw a([=] { return *pointer; });
  // CODE-DAG: .cpp:[[@LINE+1]]:{{.*}} cannot compute with floating point
  raw b([](int n) { return int(n * 0.3); });
  // CODE-DAG: .cpp:[[@LINE+1]]:{{.*}} cannot call through a pointer
  raw c([=] { return function(); });
  // CODE-DAG: .cpp:[[@LINE+1]]:{{.*}} anything but the maps in the host global
  raw d([] { return mixed.plain; });
  bpf::array<short> narrow(1);
  bpf::array<long> wide(1);
  // CODE-DAG: .cpp:[[@LINE+1]]:{{.*}} cannot update a value of this size
  raw e([=] { __atomic_fetch_add(narrow.find(0), 1, __ATOMIC_RELAXED); });
  // CODE-DAG: .cpp:[[@LINE+1]]:{{.*}} cannot take an atomic 'max'
  raw f([=] { __atomic_fetch_max(wide.find(0), 1, __ATOMIC_RELAXED); });
  // CODE-DAG: .cpp:[[@LINE+1]]:{{.*}} cannot divide integers of more than 64
  raw g([](long x, long y) { return int((__int128(x) << 70) / y); });
#elif defined(TYPES)
  // TYPES-DAG: error: {{.*}} a traced argument or result is an integer or a
  bpf::uprobe a([](double, int second) { return second; });
  // TYPES-DAG: error: {{.*}} declare a traced reference as a pointer
  bpf::uprobe b([](const int &value) { return value; });
  // TYPES-DAG: error: {{.*}} Linux takes only integers and pointers
  raw c([] { bpf::printk("%f", 0.5); });
#elif defined(STACK)
  // STACK: .cpp:[[@LINE+1]]:{{.*}} needs too much stack: its variables take 700 bytes
  raw a([](const char *from) {
    // STACK: .cpp:{{.*}} 'path' takes 400 bytes
    // STACK: .cpp:{{.*}} 'name' takes 300 bytes
    char name[300], path[400];
    bpf::read_user_string(name, from);
    bpf::read_user_string(path, from);
    return name[3] + path[5];
  });
#elif defined(LAUNCH)
  // LAUNCH: .cpp:[[@LINE+1]]:{{.*}} host-only function
  het::device().launch(1, [](size_t) { bpf::now(); });
#endif
}
