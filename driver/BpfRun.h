// het bpf-run: runs bytecode or an object in the user-space executor.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace het {

llvm::Error runBpf(llvm::ArrayRef<const char *> Words);

} // namespace het
