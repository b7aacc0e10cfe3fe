// Files, zoned files, key-value stores and tiers, and how requests end.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: %build/bin/hetcc -O1 --offload-arch=cpu %s -o %t && %t
#include "Inputs/storage.h"

#include <filesystem>
#include <sys/resource.h>

constexpr auto create = storage::access::create;

static void files() {
  CHECK(status_of([] { return storage::open("absent"); }) ==
        HET_ERROR_NOT_FOUND);
  CHECK(fails_with("Is a directory", [] { return storage::open("."); }));
  storage::descriptor file = storage::open("file", create), copy = file;
  std::string text(20 << 20, 'x');
  for (size_t i = 0; i < text.size(); i += 997)
    text[i] = char(i);
  std::vector<storage::pending<void>> writes;
  for (size_t at = 0; at < 10 << 20; at += 1 << 16)
    writes.push_back(file.write(at, &text[at], 1 << 16));
  writes.push_back(file.write(10 << 20, &text[10 << 20], 10 << 20));
  // A read comes after the writes that were started before it.
  CHECK(read_all(file, 0, text.size() + 5) == text);
  CHECK(file.describe().bytes == text.size());

  char last = 0;
  auto reading = file.read(text.size() - 1, &last, 1);
  file.close();
  CHECK(reading.ready() && last == 'x');
  CHECK(fails_with("closed", [&] { return copy.flush(); }));
  CHECK(fails_with("reading only",
                   [] { return storage::open("file").write(0, "x", 1); }));
  CHECK(fails_with("cannot put a value",
                   [] { storage::open("file", create).put("a", "b").wait(); }));
}

// Requests on a pipe wait for each other, so the second is still queued.
static void cancellation() {
  int ends[2];
  CHECK(!pipe(ends));
  storage::descriptor slow =
      storage::open("/dev/fd/" + std::to_string(ends[0]));
  char bytes[3] = {};
  auto first = slow.read(0, bytes, 1), second = slow.read(1, bytes + 1, 1),
       third = slow.read(1, bytes + 2, 1);
  second.cancel();
  CHECK(status_of([&] { second.wait(); }) == HET_ERROR_CANCELLED);
  CHECK(!first.ready() && write(ends[1], "ab", 2) == 2);
  CHECK(third.get() == 1 && bytes[0] == 'a' && bytes[1] == 0 &&
        bytes[2] == 'b');

  auto stuck = slow.read(2, bytes, 1);
  usleep(10000);
  slow.cancel_and_close();
  CHECK(status_of([&] { stuck.wait(); }) == HET_ERROR_CANCELLED);

  storage::descriptor endless = storage::open("/dev/zero");
  auto scanning = storage::scan(endless, storage::records{4096},
                                [](het::span<const char>, uint64_t) {});
  CHECK(eventually([&] { return scanning.progress().first > 4 << 20; }));
  endless.cancel_and_close();
  CHECK(status_of([&] { scanning.wait(); }) == HET_ERROR_CANCELLED);
  CHECK(fails_with("longer than 64 MiB", [] {
    storage::scan(storage::open("/dev/zero"), storage::lines{},
                  [](het::span<const char>, uint64_t) {})
        .wait();
  }));
}

static void key_value() {
  storage::descriptor store = storage::open("kv:store", create);
  store.put("b", "5;6,5\n"), store.put("a", "");
  storage::descriptor snapshot = storage::open(store, "b");
  store.put("b", "new").wait();
  CHECK(storage::read_csv(snapshot).get()(0, 1) == 6.5);
  CHECK(storage::open("kv:store").get("b").get() == "new" &&
        store.get("a").get().empty());
  CHECK(store.keys().get() == std::vector<std::string>{"a", "b"});
  CHECK(store.erase("a").get() && !store.erase("a").get());
  CHECK(status_of([&] { store.get("a").wait(); }) == HET_ERROR_NOT_FOUND);
  CHECK(fails_with("from 1 to 511 bytes", [&] { store.put("", "x").wait(); }));
}

// More stores than the addresses would hold, and a reader that dies.
static void key_value_resources() {
  for (int i = 0; i < 300; ++i) {
    storage::open("kv:brief" + std::to_string(i), create);
    std::filesystem::remove_all("brief" + std::to_string(i));
  }
  storage::descriptor store = storage::open("kv:steady", create);
  std::string value(64 << 10, 'v');
  store.put("k", value).wait();
  CHECK(succeeds(spawn([] {
    storage::descriptor held = storage::open(storage::open("kv:steady"), "k");
    _exit(0);
  })));
  for (int i = 0; i < 50; ++i)
    store.put("k", value).wait();
  CHECK(std::filesystem::file_size("steady/data.mdb") < 1 << 20);
}

// It is closed after the main thread's own variables are gone.
static void closing_at_exit() {
  storage::create_zoned("late", 2, 1 << 20);
  CHECK(succeeds(spawn([] {
    // This runs after the close, and before a check for leaks, which would miss
    // the parent's threads.
    atexit([] { _exit(0); });
    static const auto log = storage::open("zoned:late", create);
    static const std::string block(4096, 'e');
    CHECK(!het_zone_append(log.get(), 0, block.data(), block.size(), nullptr));
    exit(0); // NOLINT(concurrency-mt-unsafe)
  })));
  CHECK(storage::open("zoned:late").report().get()[0].written == 4096);
}

// A child flushes, fills its disk, and is killed.
static void durability() {
  storage::create_zoned("log", 4, 1 << 20);
  std::string block(4096, 'k'), large(1 << 20, 'l');
  CHECK(!succeeds(spawn([&] {
    storage::descriptor file = storage::open("kept", create),
                        log = storage::open("zoned:log", create),
                        store = storage::open("kv:kept.kv", create);
    file.write(0, "kept", 4), log.append(0, block.data(), block.size()),
        store.put("key", "kept");
    for (const auto &each : {file, log, store})
      each.flush().wait();
    signal(SIGXFSZ, SIG_IGN);
    rlimit limit{256 << 10, 256 << 10};
    CHECK(!setrlimit(RLIMIT_FSIZE, &limit));
    file.write(4, large.data(), large.size());
    CHECK(fails_with(
        "an earlier write failed: cannot write 'kept': File too large",
        [&] { file.flush().wait(); }));
    CHECK(status_of([&] {
            log.append(1, large.data(), large.size()).wait();
          }) == HET_ERROR_IO);
    CHECK(status_of([&] { store.put("key", large).wait(); }) == HET_ERROR_IO);
    write_file("reached", "yes");
    raise(SIGKILL);
  })));
  CHECK(read_all(storage::open("reached"), 0, 9) == "yes");
  CHECK(read_all(storage::open("kept"), 0, 4) == "kept");
  std::vector<het_zone> zones = storage::open("zoned:log").report().get();
  CHECK(zones[0].written == 4096 && zones[1].written == 0);
  CHECK(read_all(storage::open("zoned:log"), 0, 4096) == block);
  CHECK(storage::open("kv:kept.kv").get("key").get() == "kept");

  // Users' files hold these bytes.
  storage::descriptor raw = storage::open("log", create);
  CHECK(read_all(raw, 0, 32) ==
        std::string("HETZONES\1\0\0\0\0\0\0\0\4\0\0\0\0\0\0\0\0\0\20\0\0\0\0\0",
                    32));
  CHECK(read_all(raw, 4096, 2) == std::string("\0\20", 2) &&
        read_all(raw, 8192, 1) == "k");
  raw.write(8, "\2", 1).wait();
  CHECK(fails_with("version 2", [] { return storage::open("zoned:log"); }));
}

static void tiers() {
  het::device dev;
  storage::tiers places;
  write_file("slow.csv", "1\n"), write_file("fast.csv", "2\n");
  places.add("data", dev, "slow.csv", 10);
  places.add("data", dev, "fast.csv", 2);
  places.add("data", dev, "lost.csv", 1);
  auto read = [&] {
    return storage::read_csv<int>(places.open("data")).get()(0, 0);
  };
  CHECK(read() == 2);
  places.pin("data", "slow.csv");
  CHECK(read() == 1);
  CHECK(fails_with("not empty",
                   [&] { places.copy("data", dev, "fast.csv", 0); }));
  storage::create_zoned("tier", 2, 8192);
  places.move("data", "slow.csv", dev, "zoned:tier", 5);
  CHECK(read() == 1 &&
        places.open("data").describe().kind == HET_NAMESPACE_ZONED);
  places.copy("data", dev, "back.csv", 20);
  CHECK(read_all(storage::open("back.csv"), 0, 9) == "1\n");
  places.unpin("data");
  CHECK(read() == 2);
  CHECK(status_of([&] { return places.open("other"); }) == HET_ERROR_NOT_FOUND);
}

int main() {
  files();
  cancellation();
  key_value();
  key_value_resources();
  closing_at_exit();
  storage::create_zoned("zones", 4, 5 << 20);
  check_zones("zoned:zones");
  durability();
  tiers();
}
