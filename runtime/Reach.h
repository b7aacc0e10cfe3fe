// The memory that a launch may touch, for a device that needs it copied.
#pragma once

#include "runtime/Footprint.h"
#include "runtime/Launch.h"

#include <map>

namespace het::runtime {

/// Addresses, as extents that are in order and apart.
class ExtentSet {
public:
  void add(abi::Extent More);
  ExtentSet without(const ExtentSet &Other) const;
  ExtentSet within(const ExtentSet &Other) const {
    return without(without(Other));
  }

  uint64_t bytes() const;
  auto begin() const { return Parts.begin(); }
  auto end() const { return Parts.end(); }

private:
  std::vector<abi::Extent> Parts;
};

/// From the start of each allocation to its end.
using AllocationMap = std::map<uint64_t, uint64_t>;

class Reach {
public:
  /// It is all of \p Allocations where the compiler has not said.
  Reach(const Launch &Work, const AllocationMap &Allocations);

  /// What the items, or blocks, from \p First up to \p End may read or write.
  ExtentSet touched(uint64_t First, uint64_t End) const {
    return collect(First, End, false);
  }
  ExtentSet written(uint64_t First, uint64_t End) const {
    return collect(First, End, true);
  }

private:
  bool describe(const Launch &Work, const AllocationMap &Allocations);
  ExtentSet collect(uint64_t First, uint64_t End, bool OnlyWrites) const;

  std::vector<std::pair<abi::Footprint, abi::Extent>> Accesses;
  ExtentSet Anywhere;
};

} // namespace het::runtime
