// What a kernel does to memory, on any of its targets.
#pragma once

#include "passes/Launch.h"
#include "passes/sequence/AccessProgram.h"

#include <map>

namespace het {

struct KernelAccesses {
  explicit KernelAccesses(llvm::ArrayRef<llvm::Use> Copies);

  KernelInputs Inputs;
  std::vector<AccessProgram> Programs;
  /// Whether Programs has every write that outlives the launch.
  bool KnowsWrites = true;
  /// Whether it has every read too, other than of variables.
  bool KnowsReads = true;
  /// Why its items cannot run between another kernel's, as in "it can fail".
  llvm::StringRef Obstacle;
  /// Whether the threads of a block meet or share memory.
  bool Cooperates = false;
  bool Loops = false;
  bool MayPrint = false;
  /// Instructions, on the target that has most.
  unsigned Size = 0;

  /// The numbers of the inputs through which it writes.
  llvm::SmallVector<int32_t> writtenInputs() const;
  /// Whether any of Programs depends on that input.
  bool needsInput(int32_t Index) const;
};

/// Analyses each kernel once.
class KernelAccessCache {
public:
  const KernelAccesses &of(const Launch &Each);

private:
  std::map<const llvm::Value *, KernelAccesses> Known;
};

} // namespace het
