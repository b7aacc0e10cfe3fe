// het inspect --dot
#pragma once

#include "llvm/Support/Error.h"

namespace het {

/// Draws the call graph of a module, in bitcode or as text, for Graphviz.
llvm::Error drawCallGraph(llvm::StringRef Path, llvm::raw_ostream &OS);

} // namespace het
