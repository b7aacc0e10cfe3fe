// Where a block runs on one core and its threads take turns, atomics on its
// shared memory need no locks.
//
//   atomicrmw add @shared, 1          %old = load @shared
//                                     store (%old + 1), @shared
#pragma once

#include "llvm/IR/Function.h"

namespace het {

/// Gives those atomics, and no others, the scope of a single thread.
void markSharedAtomics(llvm::Function &F);

/// Turns the marked atomics into loads and stores. Threads must by now be fixed
/// to switch only where the code says so.
void unlockSharedAtomics(llvm::Function &F);

} // namespace het
