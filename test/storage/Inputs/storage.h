#pragma once

#include "../../service/Inputs/service.h"

#include <fstream>
#include <het/storage.hpp>

namespace storage = het::storage;

inline void write_file(const std::string &name, const std::string &text) {
  CHECK(std::ofstream(name, std::ios::binary) << text);
}

template <class Run> het_status status_of(Run run) {
  return error_of(run).code();
}

inline std::string read_all(const storage::descriptor &from, uint64_t offset,
                            size_t bytes) {
  std::string text(bytes, '?');
  text.resize(from.read(offset, text.data(), bytes).get());
  return text;
}

// The rules of a zoned namespace with at least three empty zones.
inline void check_zones(const std::string &name) {
  storage::descriptor drive = storage::open(name, storage::access::write);
  het_namespace facts = drive.describe();
  CHECK(facts.kind == HET_NAMESPACE_ZONED);
  size_t block = facts.block_bytes;
  std::string first(block, 'a'), second(2 * block, 'b');
  auto one = drive.append(1, first.data(), first.size());
  auto two = drive.append(1, second.data(), second.size());
  CHECK(one.get() == facts.zone_bytes && two.get() == facts.zone_bytes + block);
  std::vector<het_zone> zones = drive.report().get();
  CHECK(zones.size() == facts.zones && zones[0].written == 0 &&
        zones[1].written == 3 * block);
  CHECK(read_all(drive, facts.zone_bytes + block - 2, 4) == "aabb");
  CHECK(read_all(drive, facts.zone_bytes + 3 * block - 1, 2) ==
        std::string("b\0", 2));

  CHECK(fails_with("write pointer", [&] {
    drive.write(facts.zone_bytes, first.data(), block).wait();
  }));
  CHECK(fails_with("whole blocks", [&] { drive.append(0, "x", 1).wait(); }));
  CHECK(fails_with("no zone", [&] { drive.reset(facts.zones).wait(); }));
  std::string whole(zones[2].capacity, 'c');
  drive.write(2 * facts.zone_bytes, whole.data(), whole.size()).wait();
  CHECK(fails_with("has room for 0 bytes",
                   [&] { drive.append(2, first.data(), block).wait(); }));
  CHECK(read_all(drive, 2 * facts.zone_bytes + 1, whole.size() - 1) ==
        whole.substr(1));
  drive.reset(1), drive.reset(2);
  CHECK(drive.report().get()[1].written == 0);

  for (std::string text : {"x,y\n1,2\n", "3,4\n"}) {
    text.resize(block);
    drive.append(text[0] == 'x' ? 0 : 2, text.data(), block).wait();
  }
  drive.close();
  storage::table<int> read = storage::read_csv<int>(name);
  CHECK(read.rows() == 2 && read(1, 1) == 4 &&
        read.name(1) == std::string("y"));
}
