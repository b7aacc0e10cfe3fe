// REQUIRES: gdb
// RUN: %hetcc -g %s -o %t
// RUN: gdb -nx -batch -ex 'break debugger.c:%(line+7)' -ex 'break debugger.c:%(line+13) if own == 3' -ex run -ex 'print twice' -ex continue -ex 'print own + value' %t | FileCheck %s
// CHECK: $1 = 42
// CHECK: $2 = 10
#include <het/het.h>

static void kernel(size_t i, int value) {
  int twice = value * 2;
  (void)(i += twice);
}

static void block(het_item item, int value) {
  int own = het_item_local(item, 0);
  het_item_barrier(item);
  (void)(value += own);
}

int main(void) {
  het_device *dev;
  het_device_open(NULL, &dev);
  het_launch(dev, 1, NULL, kernel, 21);
  het_launch_grid(dev, 1, 8, NULL, block, 7);
  het_device_close(dev);
}
