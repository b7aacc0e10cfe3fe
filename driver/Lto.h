// With full LTO, an object with device code also carries its module as it was
// before any optimisation. A link with -flto compiles those modules as one, in
// place of their objects. Any other link ignores them.
#pragma once

#include "driver/Workspace.h"

namespace het {

/// Whether a job with these arguments for cc1 may leave its module to a link,
/// whose own flags would not repeat any instrumentation.
bool mayDeferToLink(llvm::ArrayRef<const char *> Arguments);

/// The bitcode of \p M with its kernels placed, or "" if they have errors.
std::string placedCopyOf(const llvm::Module &M,
                         llvm::ArrayRef<std::string> Targets,
                         const CodeOptions &Options);
void carryForLink(llvm::Module &Object, llvm::StringRef Bitcode);

/// Clang's arguments with the carried modules for their objects, or none if
/// there is nothing to merge.
llvm::Expected<std::vector<std::string>>
withCarriedModules(const Workspace &Work);

} // namespace het
