// The annotate("het.NAME") attributes of the public headers.
#pragma once

#include "passes/Diagnostic.h"

namespace het {

struct Annotation {
  llvm::GlobalValue *Subject;
  Location Where;
};

bool hasAnnotations(const llvm::Module &M);
/// Removes those called \p Name from the module's list.
std::vector<Annotation> takeAnnotations(llvm::Module &M, llvm::StringRef Name);

} // namespace het
