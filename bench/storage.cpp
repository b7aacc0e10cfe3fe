// Our side of storage.py.
//
//   storage f32|f64|si64 FILE   the seconds, the last cell, and the MB of
//   memory
//                               beyond the matrix
//   storage scan FILE           a scan beside reading alone
//   storage filter FILE         a filter in hetd beside fetching everything
#include <het/storage.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fcntl.h>
#include <fstream>
#include <sys/mman.h>
#include <unistd.h>

namespace storage = het::storage;

namespace {

template <class Body> double best_seconds(int rounds, Body body) {
  double best = 1e9;
  while (rounds--) {
    auto start = std::chrono::steady_clock::now();
    body();
    best = std::min(best, std::chrono::duration<double>(
                              std::chrono::steady_clock::now() - start)
                              .count());
  }
  return best;
}

double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  double kilobytes = 0;
  for (std::string word; status >> word && word != "VmHWM:";)
    ;
  status >> kilobytes;
  return kilobytes * 1024 / 1e6;
}

template <class T> void read(const char *name) {
  storage::table<T> all;
  double seconds = best_seconds(1, [&] { all = storage::read_csv<T>(name); });
  std::printf("%f %.17g %f\n", seconds, double(all.data()[all.size() - 1]),
              peak_megabytes() - double(all.size() * sizeof(T)) / 1e6);
}

// The kernel adds up every word.
void scan(const char *name) {
  het::device dev;
  storage::descriptor file = storage::open(dev, name);
  double megabytes = double(file.describe().bytes) / 1e6;
  auto *sum = dev.alloc<uint64_t>(1);
  double scanning = best_seconds(15, [&] {
    storage::scan(file, storage::records{64 << 10},
                  [=](het::span<const char> record, uint64_t) {
                    uint64_t own = 0;
                    for (size_t i = 0; i < record.size() / 8; ++i)
                      own +=
                          reinterpret_cast<const uint64_t *>(record.data())[i];
                    het::atomic_add(sum, own);
                  })
        .wait();
  });
  het::span<char> buffer(dev.alloc<char>(1 << 20), 1 << 20);
  int plain = open(name, O_RDONLY);
  double reading = best_seconds(15, [&] {
    for (off_t at = 0; pread(plain, buffer.data(), buffer.size(), at) > 0;)
      at += off_t(buffer.size());
  });
  std::printf("Scan: %.0f MB/s, which is %.0f%% of reading alone\n",
              megabytes / scanning, 100 * reading / scanning);
}

void filter(const char *name) {
  het::device dev, cpu("cpu");
  storage::descriptor file = storage::open(dev, name);
  size_t bytes = file.describe().bytes, pushed_rows = 0;
  auto wanted = [](const auto &row) { return row[3] > 980; };
  double pushed = best_seconds(5, [&] {
    pushed_rows = storage::read_csv<float>(file).filter(wanted).get().rows();
  });
  double moved = double(dev.counters().bytes_from_device) / 5;
  std::printf("Pushed down: %.0f ms, moving %.2f%% of the file\n", pushed * 1e3,
              100 * moved / double(bytes));

  auto keep = [&](const storage::table<float> &all) {
    size_t rows = 0;
    for (size_t row = 0; row < all.rows(); ++row)
      rows += wanted(&all(row, 0));
    if (rows != pushed_rows)
      throw std::runtime_error("the filters differ");
  };
  double matrix =
      best_seconds(5, [&] { keep(storage::read_csv<float>(file)); });
  std::printf("Fetching the matrix, then filtering: %.2f times that\n",
              matrix / pushed);
  int copy = memfd_create("copy", 0);
  double text = best_seconds(5, [&] {
    std::vector<char> part(1 << 20);
    for (size_t at = 0;
         size_t count = file.read(at, part.data(), part.size()).get();
         at += count)
      if (pwrite(copy, part.data(), count, off_t(at)) < 0)
        throw std::runtime_error("cannot keep the text");
    keep(storage::read_csv<float>(
        storage::open(cpu, "/proc/self/fd/" + std::to_string(copy))));
  });
  std::printf("Fetching the text, then parsing on the CPU: %.2f times that\n",
              text / pushed);
}

} // namespace

int main(int count, char **words) try {
  std::string what = count == 3 ? words[1] : "";
  (what == "f32"      ? read<float>
   : what == "f64"    ? read<double>
   : what == "si64"   ? read<int64_t>
   : what == "scan"   ? scan
   : what == "filter" ? filter
                      : throw std::runtime_error("see storage.py"))(words[2]);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
