// Cuts a worker into pieces that Linux can verify one at a time.
#pragma once

#include "llvm/IR/Function.h"

namespace het::bpf {

struct Region {
  /// In reverse post-order.
  llvm::SmallVector<llvm::BasicBlock *> Blocks;
  /// Whether it is a loop nest that keeps its back edges. Any other region is
  /// left to take a back edge.
  bool IsLoop = false;
  /// The blocks of its innermost loops, whose variables are in registers.
  llvm::SmallVector<llvm::BasicBlock *> Innermost;
  /// Whether it is the whole of a flat program, whose loops spend no fuel.
  bool IsFlat = false;
};

struct RegionLimits {
  size_t Instructions;
  bool KeepLoops;
};

/// Afterwards every value that outlives its block is a variable, that is, an
/// alloca. The first region starts with the entry block. No region holds the
/// other blocks that only return.
std::vector<Region> formRegions(llvm::Function &Worker, RegionLimits Limits);

/// Likewise, but gives one region with all its variables in registers.
Region formFlatRegion(llvm::Function &Worker);

} // namespace het::bpf
