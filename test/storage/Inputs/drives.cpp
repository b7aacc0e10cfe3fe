// Runs in the QEMU guest, on its emulated zoned NVMe drive and on a loop device
// whose file system is nearly full.
#include "storage.h"

int main() {
  check_zones("/dev/nvme0n1");

  CHECK(!system( // NOLINT(bugprone-command-processor,concurrency-mt-unsafe)
      "insmod /loop.ko && mount -t tmpfs -o size=1M none /tmp && "
      "truncate -s 8M /tmp/disk && losetup /dev/loop0 /tmp/disk"));
  storage::descriptor disk =
      storage::open("/dev/loop0", storage::access::write);
  het_namespace facts = disk.describe();
  CHECK(facts.kind == HET_NAMESPACE_BLOCK && facts.block_bytes == 512 &&
        facts.bytes == 8 << 20);
  std::string text = "1,2\n3,4\n", large(4 << 20, 'x');
  text.resize(1024);
  // A copy must not overwrite what lies far into the device.
  disk.write(3 << 20, text.data(), text.size()).wait();
  write_file("/large", large);
  het::device dev;
  storage::tiers places;
  places.add("data", dev, "/large", 1);
  CHECK(fails_with("not empty",
                   [&] { places.copy("data", dev, "/dev/loop0", 0); }));

  disk.write(0, text.data(), text.size());
  disk.flush().wait();
  CHECK(read_all(storage::open("/tmp/disk"), 0, 1024) == text);
  CHECK(fails_with("whole blocks",
                   [&] { disk.write(1, text.data(), 512).wait(); }));
  CHECK(fails_with("No space",
                   [&] { disk.write(facts.bytes, text.data(), 512).wait(); }));

  disk.write(1 << 20, large.data(), large.size());
  CHECK(status_of([&] { disk.flush().wait(); }) == HET_ERROR_IO);
  CHECK(fails_with("No space", [&] {
    storage::open("/tmp/file", storage::access::create)
        .write(0, large.data(), large.size())
        .wait();
  }));
  storage::table<int> kept = storage::read_csv<int>(disk);
  CHECK(kept.rows() == 2 && kept(1, 1) == 4);
}
