// RUN: not %het++ -std=c++20 -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %het++ -std=c++20 -DENTRY -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=ENTRY
// RUN: not %het++ -fsyntax-only %s 2>&1 | grep "needs -std=c++20"

#include <het/catalog.hpp>

static void scale(het::span<float>, float) {}
HET_CATALOG("scale", scale);

#ifdef ENTRY
// ENTRY: errors.cpp:[[@LINE+1]]:{{.*}}unknown kind of device 'cdua'; did you mean 'cuda'?
HET_CATALOG("scale", scale, .on("cdua"));
#endif

void use(het::device &Dev, het::span<float> X, het::span<const float> Fixed) {
  // CHECK: errors.cpp:[[@LINE+2]]:{{.*}}error: no kernel for scale(out Column<float>, double)
  // CHECK: passed over scale(out Column<float>, float): casting argument 2 from double to float could lose data
  het::call<"scale">(Dev, X, 0.1);
  // CHECK: it writes argument 1, which is const
  het::call<"scale">(Dev, Fixed, 2.F);
  // CHECK: it takes 2 arguments, not 1
  het::call<"scale">(Dev, X);
  // CHECK: errors.cpp:[[@LINE+1]]:{{.*}}did you mean 'sum'?
  het::call<"summ">(Dev, X);
  // CHECK: none is called 'scael'; did you mean 'scale'?
  het::call<"scale", void, "scael">(Dev, X, 2.F);
  // CHECK: it does not return int32_t
  het::call<"scale", int>(Dev, X, 2.F);
}
