// het-catalog: publishes a module's catalog entries, and lowers its calls by
// operation.
#pragma once

#include "passes/Target.h"

namespace het::catalog {

class Files;

constexpr llvm::StringLiteral EntryAnnotation = "entry",
                              CallMarker = "__het_call";

/// Whether \p M reads the catalogs of the running program.
bool callsAtRunTime(const llvm::Module &M);

/// \p Given may be null.
llvm::Error lower(llvm::Module &M, const Files *Given,
                  llvm::ArrayRef<std::string> Targets,
                  const CodeOptions &Options);

} // namespace het::catalog
