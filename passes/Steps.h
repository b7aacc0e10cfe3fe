// The steps that Pipeline.cpp puts in order. Each is also a pass of the plugin,
// and is explained at the top of its own file.
#pragma once

#include "passes/Target.h"

namespace het {

/// Whether any of the steps has something to do in \p M.
bool isHeterogeneous(const llvm::Module &M);

/// het-raise.
llvm::Error raiseLaunches(llvm::Module &M);

/// het-place, for the targets that the user has \p Asked for.
llvm::Error placeKernels(llvm::Module &M, llvm::ArrayRef<std::string> Asked,
                         const CodeOptions &Options);

/// Checks !het.targets, and every tag against it.
llvm::Error verifyTargets(const llvm::Module &M);

/// het-verify.
llvm::Error verifyCrossings(llvm::Module &M);

/// het-simplify.
llvm::Error simplifyDevices(llvm::Module &M, const CodeOptions &Options);

/// het-inline and het-expose.
llvm::Error inlineHelpers(llvm::Module &M, const CodeOptions &Options);
llvm::Error exposeLaunches(llvm::Module &M, const CodeOptions &Options);

/// het-gather, het-drop-copies, het-drop-waits and het-fuse.
llvm::Error gatherLaunches(llvm::Module &M, const CodeOptions &Options);
llvm::Error dropCopies(llvm::Module &M, const CodeOptions &Options);
llvm::Error dropWaits(llvm::Module &M, const CodeOptions &Options);
llvm::Error fuseLaunches(llvm::Module &M, const CodeOptions &Options);

/// het-prune.
llvm::Error pruneKernels(llvm::Module &M, const CodeOptions &Options);

/// het-dead-arguments.
llvm::Error dropDeadArguments(llvm::Module &M, const CodeOptions &Options);

/// het-resimplify.
llvm::Error resimplifyDevices(llvm::Module &M, const CodeOptions &Options);

/// het-on<TARGET>(PASSES).
llvm::Error runOnTarget(llvm::Module &M, llvm::StringRef Name,
                        llvm::StringRef Passes, const CodeOptions &Options);

/// het-share-files: one descriptor for a function's reads of a file by name.
void shareFiles(llvm::Module &M, const CodeOptions &Options);

/// het-seal.
void seal(llvm::Module &M);

/// Refuses a module whose sealed code has been changed.
llvm::Error checkSeal(llvm::Module &M);

/// het-unseal. Returns whether anything was sealed.
bool unseal(llvm::Module &M);

/// Whether \p M is for another architecture than \p Host.
bool isForeign(const llvm::Module &M, const llvm::Triple &Host);

} // namespace het
