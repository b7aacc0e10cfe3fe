// The entries of kernels, for each processor level.
#pragma once

#include "passes/Target.h"
#include "targets/cpu/compile/SharedMemory.h"

namespace het::cpu {

class LevelBuilder {
public:
  explicit LevelBuilder(Lowering &Job);

  /// Replaces \p Kernel by its entries. The first takes its name. From -O2
  /// there is one for each level, unless -march has named the processor.
  LoweredKernel build(llvm::Function &Kernel, Schedule How, bool MayWait);

  /// Optimises the view, and then forgets the entries that gained nothing over
  /// the level below, to spare the code generator.
  void optimize(llvm::MutableArrayRef<LoweredKernel> Kernels);

private:
  /// What LLVM's passes are to spend on a function.
  enum class Effort : uint8_t {
    Full,
    Tidy,  ///< No vectorisers.
    Least, ///< For large code that seldom runs.
  };

  void buildLoops(llvm::Function &Kernel, bool MayWait, LoweredKernel &Made);
  llvm::Function &declare(llvm::Function &Kernel, unsigned Level,
                          LoweredKernel &Made);
  unsigned levelsFor(llvm::Function &Kernel) const;
  void copyCallees(const LoweredKernel &Made, unsigned Level);

  Lowering &Job;
  bool Vectorizes;
  /// Whether there is so much code that the baseline's is not worth its time.
  bool IsLarge;
  llvm::DenseSet<const llvm::Function *> WithGangs;
  llvm::DenseMap<const llvm::Function *, Effort> Efforts;
  /// For each level, the copy of each function that is called.
  std::array<llvm::DenseMap<llvm::Function *, llvm::Function *>, LevelCount>
      Copies;
};

} // namespace het::cpu
