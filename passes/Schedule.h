// How a kernel's threads take turns on one core.
#pragma once

#include "runtime/Schedule.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Module.h"

namespace het {

using abi::Schedule;

class Scheduler {
public:
  /// \p Yield names the `void ()` that lets other threads run.
  Scheduler(llvm::Module &View, llvm::StringRef Yield);

  /// Chooses for a grid kernel. For Loops, it has then inlined all that needs
  /// to know the thread. For Fibers, spin-waits let other threads run.
  /// With \p KeepsFrames, only a kernel that relies on warps is cut at
  /// barriers.
  Schedule prepare(llvm::Function &Kernel, bool KeepsFrames = false);

  /// Whether a loop in \p Kernel's call graph may be waiting for another
  /// thread.
  bool mayWait(llvm::Function &Kernel) const;

private:
  using FunctionSet = llvm::DenseSet<const llvm::Function *>;

  bool maySpin(llvm::Function &F) const;

  /// Functions that use, or call one that uses, the thread or its block.
  FunctionSet NeedThread;
  /// Likewise, those that look at what another thread may change.
  FunctionSet Polling;
  FunctionSet Yielding;
  llvm::StringRef YieldName;
};

/// An upper bound on the instructions that \p Kernel runs, or 0.
uint32_t boundCost(const llvm::Function &Kernel);

} // namespace het
