// Scans, and what is pushed down into them, give the same on every device.
// RUN: rm -rf %t.dir && mkdir -p %t.dir/root/sub && cd %t.dir/root
// RUN: %build/bin/hetcc -O2 --offload-arch=cpu,bpf %s -o %t
// RUN: %t && env HET_DEVICE=bpf:user %t
// RUN: %if bpf-kernel %{ env HET_DEVICE=bpf:kernel %t %}
// RUN: %with-hetd -- env HET_MEMORY=dma %t
// RUN: echo 1 >../secret && ln -s ../secret link && ln -s .. up
// RUN: %with-hetd --root . -- sh -c '%t root && HET_MEMORY=sva %t'
#include "Inputs/storage.h"

#include <cmath>

constexpr long rows = 150000;

static void confined() {
  for (const char *name :
       {"../secret", "link", "up/secret", "sub/../../secret", "/etc/passwd"})
    CHECK(
        fails_with("outside hetd's root", [&] { return storage::open(name); }));
  CHECK(fails_with("outside", [] {
    return storage::open("../new", storage::access::create);
  }));
  std::string here = get_current_dir_name();
  CHECK(!chdir("/"));
  storage::open("sub/new", storage::access::create).write(0, "made", 4).wait();
  CHECK(read_all(storage::open(here + "/sub/new"), 0, 9) == "made");
  CHECK(!chdir(here.c_str()));
}

int main(int count, char **) {
  const bool is_rooted = count > 1;
  // One line is longer than a chunk, and the last has no end.
  std::string text = "id,note,value";
  for (long i = 0; i < rows; ++i)
    text += "\n" + std::to_string(i) + ",\"a, " +
            std::string(i == 70000 && !is_rooted ? 3 << 20 : i % 30, 'b') +
            "\"," +
            (i % 50000 == 100 ? "\"1,000.5\""
             : i % 7          ? std::to_string(i % 100) + ".5"
                              : "");
  write_file("data.csv", text);
  het::device dev;
  storage::descriptor file = storage::open(dev, "data.csv");

  long *seen = dev.alloc<long>(3);
  CHECK(storage::scan(file, storage::lines{},
                      [=](het::span<const char> line, uint64_t offset) {
                        het::atomic_add(&seen[0], 1L);
                        het::atomic_add(&seen[1], long(line.size()));
                        if (line[0] == '7' && line[1] == ',')
                          seen[2] = long(offset);
                      })
            .get() == text.size());
  CHECK(seen[0] == rows + 1 && seen[1] == long(text.size()) - rows &&
        seen[2] == long(text.find("\n7,") + 1));
  seen[0] = 0;
  storage::scan(file, storage::records{1000},
                [=](het::span<const char> record, uint64_t offset) {
                  het::atomic_add(seen,
                                  offset % 1000 ? -1 : long(record.size()));
                })
      .wait();
  CHECK(seen[0] == long(text.size()));

  uint64_t before = dev.counters().bytes_from_device;
  auto some = storage::read_csv(file).filter(
      [](auto &row) { return long(row[0]) % 100 == 0; });
  storage::table<double> few = some.select({2, 0});
  CHECK(few.rows() == rows / 100 && few.columns() == 2 &&
        few.name(0) == std::string("value"));
  CHECK(std::isnan(few(0, 0)) && few(1, 0) == 1000.5 && few(2, 0) == 0.5 &&
        few(1499, 1) == 149900);
  uint64_t moved = dev.counters().bytes_from_device - before;
  CHECK(some.reduce(5L, [](auto row) { return long(row[0]); }).get() ==
        5 + 1499L * 1500 / 2 * 100);
  CHECK(fails_with("data.csv: line 2, column 2: 'a,' is not a number",
                   [&] { return some.get(); }));
  if (is_rooted) {
    CHECK(moved > few.size() * sizeof(double) && moved < text.size() / 40);
    confined();
  }
}
