#include "passes/SharedAtomics.h"
#include "passes/ThreadState.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace het {

void markSharedAtomics(Function &F) {
  for (Instruction &I : instructions(F))
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I) &&
        isInSharedMemory(I.getOperand(0)))
      setAtomicSyncScopeID(&I, SyncScope::SingleThread);
    else if (getAtomicSyncScopeID(&I) == SyncScope::SingleThread)
      setAtomicSyncScopeID(&I, SyncScope::System);
}

void unlockSharedAtomics(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (getAtomicSyncScopeID(&I) != SyncScope::SingleThread)
      continue;
    if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
      lowerAtomicRMWInst(Update);
    else if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
      lowerAtomicCmpXchgInst(Swap);
  }
}

} // namespace het
