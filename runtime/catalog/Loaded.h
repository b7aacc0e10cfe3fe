// The catalogs of a running program: its own, its libraries' and those that it
// has loaded. Functions throw Error.
#pragma once

#include "runtime/catalog/Costs.h"

#include <atomic>

namespace het::catalog {

/// The catalogs at one moment.
struct Snapshot {
  std::vector<std::shared_ptr<const Catalog>> Files;
  std::vector<const Entry *> All;
};

/// Goes up whenever a snapshot, or the costs, would differ.
inline std::atomic<uint64_t> Generation = 1;

/// These only note the address, since they run at every program's start.
void addUnit(const Unit &Own);
void removeUnit(const Unit &Own);

/// Adds all of the file's entries, or none.
void load(const std::string &Path, int Priority);
std::shared_ptr<const Snapshot> snapshot();

std::shared_ptr<const Costs> currentCosts();
void forgetCosts();

/// The entries of a record in this process, with their code.
template <class Record> Record readUnit(const Unit &Own) {
  Record Read =
      abi::decode<Record>({Own.Record, abi::headerOf(Own.Record).Size}).value();
  for (size_t Index = 0; Index < Read.Entries.size(); ++Index)
    Read.Entries[Index].Code = Own.Thunks[Index];
  return Read;
}

} // namespace het::catalog
