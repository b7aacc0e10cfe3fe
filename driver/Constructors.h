// Static constructors run in the order of the link's inputs, but a merged
// module has only the place of its first. So the others leave a stub in theirs.
#pragma once

#include "llvm/IR/Module.h"

namespace het {

/// Gathers \p M's ordered constructors into the function \p Name, and returns a
/// module that runs it as its own. Null if there are none.
std::unique_ptr<llvm::Module> takeConstructors(llvm::Module &M,
                                               const std::string &Name);

} // namespace het
