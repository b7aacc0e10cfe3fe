// Runs each object that is named in Linux, and compares with the host.
#include "arithmetic.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdio.h>

#define TEXT(operation) #operation,
static const char *const texts[] = {OPERATIONS(TEXT)};

/// Each power of two, its neighbours, their negations, and arbitrary values.
static u64 edge(unsigned index) {
  static const int powers[] = {1, 3, 8, 15, 16, 31, 32, 33, 48, 62, 63};
  if (index >= 66)
    return index * 0x9e3779b97f4a7c15 >> index % 8 * 7;
  u64 value = (1ull << powers[index / 6]) + index % 3 - 1;
  return index % 6 < 3 ? value : -value;
}

static int differs(int program, u64 x, u64 y) {
  struct sums host = {x, y, {0}}, device = host;
  LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &device,
              .ctx_size_in = sizeof device);
  if (bpf_prog_test_run_opts(program, &run))
    return puts("the program does not run");
  calculate(&host);
  for (unsigned i = 0; i < sizeof texts / sizeof *texts; i++)
    if (host.results[i] != device.results[i])
      return printf("%s is %#llx, not %#llx, for %#llx and %#llx\n", texts[i],
                    device.results[i], host.results[i], x, y);
  return 0;
}

int main(int, char **paths) {
  while (*++paths) {
    puts(*paths);
    struct bpf_object *object = bpf_object__open(*paths);
    if (!object || bpf_object__load(object))
      return 1;
    int program =
        bpf_program__fd(bpf_object__find_program_by_name(object, "run"));
    for (unsigned i = 0; i <= 90; i++)
      for (unsigned j = 0; j < 90; j++)
        if (differs(program, i < 90 ? edge(i) : 0, edge(j)))
          return 1;
    bpf_object__close(object);
  }
}
