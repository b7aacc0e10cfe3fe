#pragma once

#include "llvm/IR/Module.h"

namespace het {

/// Makes a launch fail at a barrier that some of a block's threads go past.
/// \p View must be as the front end left it.
void checkBarriers(llvm::Module &View);

} // namespace het
