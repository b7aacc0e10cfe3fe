// Splitting the module into the host's part and the views.
#pragma once

#include "passes/Images.h"

namespace het {

struct SplitUnit {
  std::string Key; ///< A hash of the device code.
  /// What to build images from now. Empty if the link must do that.
  std::vector<ViewCode> Views;
};

/// Leaves \p M an ordinary host module, which lacks only its list of images.
SplitUnit splitHost(llvm::Module &M, const CodeOptions &Options);

/// Passes \p Unit to the runtime's functions as the object is loaded and
/// unloaded.
void registerAtLoad(llvm::GlobalVariable &Unit, llvm::StringRef Add,
                    llvm::StringRef Remove);

/// het-split<TARGET>: replaces \p M by that target's lowered view.
llvm::Error splitTarget(llvm::Module &M, llvm::StringRef Name,
                        const CodeOptions &Options);

} // namespace het
