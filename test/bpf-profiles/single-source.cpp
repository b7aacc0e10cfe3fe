// Launched kernels and event programs are fitted too, also at the link.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: echo '{"base": "v1", "add": ["may_goto", "addr_space_cast"], "remove": \
// RUN:   ["mul32", "mul64", "div32", "div64", "mod32", "mod64"]}' > old.json
// RUN: %het++ -O2 --offload-arch=bpf --bpf-profile=old.json -c %s -o main.o
// RUN: echo '#include <het/het.h>' > scale.c
// RUN: echo 'HET_DEVICE_FUNCTION long scale(long x) { return x * x % 1001; }' >> scale.c
// RUN: %hetcc -O2 --offload-arch=bpf -c scale.c
// RUN: %het++ -save-temps main.o scale.o -o main
// RUN: llvm-objdump -d main.bpf.o main.events.bpf.o > code
// RUN: not grep -E '[*/%%]= |if w|if r[0-9] s?<' code
// RUN: %het bpf-check --bpf-profile=old.json main | grep -c "^main(bpf" | grep -x 2
// RUN: llvm-readelf -p .het.needs main.events.bpf.o | grep raw_tracepoint
// RUN: %if bpf-kernel %{ env HET_DEVICE=bpf:kernel ./main %}

// RUN: not %hetcc --offload-arch=bpf --bpf-groups=base32,divmul32 -c scale.c 2>&1 | FileCheck %s
// CHECK: error: the BPF device 'base32,divmul32' lacks the group base64. Pointers

#include <het/bpf.hpp>

extern "C" long scale(long);

static long mix(long x, long y) {
  return x / y + x * y + x % 10 + long(double(x) * 0.37 / double(y));
}

int main() {
  constexpr long count = 100, big = -98765432109;
  het::device device;
  long *out = device.alloc<long>(count + 1);
  device
      .launch(count,
              [=](size_t i) {
                out[i] = mix(big + long(i), scale(long(i)) + 1);
                het::atomic_add(out + count, 3L);
              })
      .wait();
  for (long i = 0; i < count; i++)
    if (out[i] != mix(big + i, i * i % 1001 + 1))
      return 1;

  het::bpf::array<long> result(1);
  het::bpf::raw_tracepoint divide(
      [=](long x, long y) { result.add(0, x / y * (x % y)); });
  divide.run(big, 12345);
  return out[count] != 3 * count ||
         result.get(0) != big / 12345 * (big % 12345);
}
