// -fsanitize=address in kernels.
#pragma once

#include "llvm/IR/Module.h"

namespace het::cpu {

/// Has AddressSanitizer's runtime check what a kernel reaches through pointers.
/// Locals and shared memory are laid out by us, and have no guards around them.
/// Returns whether it was asked for.
bool checkAddresses(llvm::Module &View);

} // namespace het::cpu
