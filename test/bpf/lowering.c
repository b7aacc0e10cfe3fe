// The shape of a lowered kernel, which stock llc compiles.
//
// RUN: %hetcc -O2 --offload-arch=bpf -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='het-split<bpf>' -S %t.ll -o %t.bpf.ll
// RUN: FileCheck %s < %t.bpf.ll --implicit-check-not=sdiv
// RUN: llc %t.bpf.ll -o - | FileCheck %s --check-prefix=ASM

#include <het/het.h>

// The flat variant has no checks and no fuel.
// CHECK-LABEL: define {{.*}} @het_divide_flat_r0(
// CHECK-NOT:   callbr
// CHECK:       select
// CHECK-NOT:   callbr
// CHECK-LABEL: define {{.*}} @het_divide_flat({{.*}} section "?syscall"

// The loop keeps its counter in a register, and both fields share one check.
// CHECK-LABEL: define {{.*}} @het_divide_r1(
// CHECK:       may_goto
// CHECK:       phi i64
// CHECK:       callbr ptr asm sideeffect "if $0 > $2 goto
// CHECK-NOT:   callbr
// CHECK:       udiv i32
// CHECK-NOT:   select
// CHECK-LABEL: define {{.*}} @het_divide({{.*}} section "syscall"

// In the fallback, only the dispatcher loops.
// CHECK-LABEL: define {{.*}} @het_divide_plain_r0(
// CHECK-NOT:   may_goto
// CHECK-LABEL: define {{.*}} @het_divide_plain({{.*}} section "syscall"
// CHECK:       call i64 @het_divide_plain_r0(
// ASM:         may_goto

struct pair {
  int a, b;
};

static void divide(size_t i, struct pair *p) {
  int quotient = p[i].a / p[i].b;
  p[i].a = quotient < 7 ? 7 : quotient;
}

het_status run(het_device *dev, struct pair *p) {
  return het_launch(dev, 100, NULL, divide, p);
}
