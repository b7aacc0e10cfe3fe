// The compiler opens a file once for a function's reads, and always closes it.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: %build/bin/hetcc -std=c++20 -O2 --offload-arch=cpu -Rpass=het-share-files %s -o %t 2>&1 | FileCheck %s
// RUN: %t
// CHECK: remark: the file is opened once for all its reads
#include "Inputs/storage.h"

#include <filesystem>
#include <sys/inotify.h>

static long open_files() {
  long count = 0;
  std::error_code gone;
  for (const auto &each : std::filesystem::directory_iterator("/proc/self/fd"))
    count += read_symlink(each, gone).filename().string().starts_with("x.csv");
  return count;
}

[[gnu::noinline]] static int total(int rounds, void (*between)(int)) {
  int sum = 0;
  for (int round = 0; round < rounds; ++round) {
    sum += storage::read_csv<int>("x.csv").get()(0, 0);
    between(round);
  }
  return sum;
}

int main() {
  CHECK(total(0, nullptr) == 0); // There is no such file yet.
  CHECK(status_of([] { return total(1, nullptr); }) == HET_ERROR_NOT_FOUND);
  write_file("x.csv", "1\n");
  int watch = inotify_init1(IN_NONBLOCK);
  inotify_add_watch(watch, "x.csv", IN_OPEN | IN_CLOSE);
  CHECK(total(10, [](int) { CHECK(open_files() == 1); }) == 10 &&
        open_files() == 0);
  inotify_event events[30];
  CHECK(read(watch, events, sizeof events) == 2 * sizeof(inotify_event));

  CHECK(total(3, [](int round) {
          write_file("new.csv", round ? "100\n" : "10\n");
          CHECK(!rename("new.csv", "x.csv"));
        }) == 111);
  CHECK(fails_with("thrown", [] {
    return total(3, [](int) { throw het::error(HET_OK, "thrown"); });
  }));
  CHECK(open_files() == 0);
}
