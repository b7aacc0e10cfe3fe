// Guesses about branches that LLVM does not make.
#pragma once

#include "llvm/IR/Instructions.h"
#include "llvm/IR/ProfDataUtils.h"

namespace het {

/// A value seldom equals one of a few constants, so the other path should be
/// the one with no jump.
inline void expectDefault(llvm::SwitchInst &Choice) {
  if (hasBranchWeightMD(Choice) || Choice.getNumCases() > 4)
    return;
  llvm::SmallVector<uint32_t> Weights(Choice.getNumSuccessors(), 1);
  Weights.front() = 2 * Choice.getNumCases();
  setBranchWeights(Choice, Weights, /*IsExpected=*/false);
}

} // namespace het
