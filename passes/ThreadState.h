// What each thread of a block keeps across barriers.
#pragma once

#include "passes/Divergence.h"

#include "llvm/IR/IRBuilder.h"

namespace het {

/// A value that is live at some barrier. Within a region it is in Slot.
struct KeptValue {
  llvm::AllocaInst *Slot;
  /// Between regions: a shared array with an element for each thread, or null
  /// if all threads hold the same.
  llvm::GlobalVariable *Array;
  llvm::BasicBlock *DefinedIn;
};

/// A kernel rewritten so that no SSA value is live at a barrier.
struct ThreadState {
  /// With \p AtWarps, a warp's waits count as barriers here.
  ThreadState(llvm::Function &Kernel, bool AtWarps);

  /// The thread's number and the places of its variables. Each region begins
  /// with
  /// a copy.
  llvm::BasicBlock *Prologue;
  /// The thread's number in its block, in Prologue. Null with one region.
  llvm::Value *Thread = nullptr;
  /// Where each region begins: after Prologue, where each barrier was, and then
  /// where each of Cuts::WarpSyncs was.
  llvm::SmallVector<llvm::BasicBlock *> Starts;
  unsigned BarrierCount = 0;
  /// For each of Starts.
  std::vector<std::vector<KeptValue>> Live;
  Pace Threads = Pace::Lockstep;
};

/// The blocks at whose start \p I is live.
llvm::SmallPtrSet<llvm::BasicBlock *, 16> blocksWhereLive(llvm::Instruction &I);

/// A new variable that a block's threads share, with no first value.
llvm::GlobalVariable *createSharedVariable(llvm::Module &M, llvm::Type *Held,
                                           llvm::StringRef Name);
/// A new shared array with one \p Element for each thread.
llvm::GlobalVariable *createThreadArray(llvm::Module &M, llvm::Type *Element,
                                        llvm::Align Alignment);
bool isThreadArray(const llvm::Value *V);
/// Whether \p Address provably points into a block's shared memory.
bool isInSharedMemory(const llvm::Value *Address);

} // namespace het
