#include "arithmetic.h"

__attribute__((section("syscall"))) int run(struct sums *all) {
  calculate(all);
  return 0;
}
