// What device code reaches.
#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Module.h"

namespace het {

using GlobalSet = llvm::SetVector<llvm::GlobalValue *>;

/// Calls \p Visit for each global that \p U names, also inside constants.
void forEachGlobalIn(const llvm::User &U,
                     llvm::function_ref<void(llvm::GlobalValue &)> Visit);

/// \p Roots and every global that their bodies and initialisers name, in the
/// order found. A global for which \p Enter is false is listed but not entered.
GlobalSet reachableFrom(
    llvm::ArrayRef<llvm::GlobalValue *> Roots,
    llvm::function_ref<bool(const llvm::GlobalValue &)> Enter = nullptr);

/// The functions with an instruction that is \p Wanted, and all their callers.
llvm::DenseSet<const llvm::Function *>
functionsReaching(llvm::Module &View,
                  llvm::function_ref<bool(const llvm::Instruction &)> Wanted);

/// Inlines into \p F, again and again, the calls to definitions that \p Wanted
/// picks. Returns the first such call that had to stay, because it is recursive
/// or \p F has grown past \p MaxInstructions; null if none did.
llvm::CallBase *
inlineCalls(llvm::Function &F,
            llvm::function_ref<bool(const llvm::Function &)> Wanted,
            size_t MaxInstructions);

/// Erases the discardable globals that nothing live refers to.
void eraseUnusedGlobals(llvm::Module &M);

} // namespace het
