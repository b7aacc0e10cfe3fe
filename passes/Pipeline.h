// The order of the passes, for the driver and the plugin alike.
#pragma once

#include "passes/SplitHost.h"

#include "llvm/IR/PassManager.h"

namespace het {
namespace catalog {
class Files;
} // namespace catalog

/// What the passes of one compilation share.
struct Compilation {
  BuildOptions Options;
  /// As the user named them; none means the default.
  std::vector<std::string> Targets;
  /// From --kernel-catalog, or else null.
  std::shared_ptr<const catalog::Files> Catalogs;
  /// Told of the step that fails.
  std::function<void(llvm::Module &, llvm::Error)> Report;
  /// Makes later steps do nothing. A failure sets it.
  bool Stopped = false;
  /// Whether earlier steps leave the module unsealed and verified.
  bool Placed = false;

  /// The images, once they are embedded.
  std::vector<BuiltTarget> Built;

  // Device code that is out of the module while the host's is optimised.
  std::vector<std::pair<std::string, std::unique_ptr<llvm::Module>>> Parked;
  std::unique_ptr<ImageBuild> Building;
};

using SharedCompilation = std::shared_ptr<Compilation>;
using StepBody = std::function<llvm::Error(llvm::Module &, Compilation &)>;

/// Adds the single pass called \p Name. Returns whether there is one.
bool addStep(llvm::ModulePassManager &Passes, llvm::StringRef Name,
             const SharedCompilation &State);

/// What becomes of the module.
enum class Product : uint8_t {
  Whole, ///< The one module, sealed.
  Host,  ///< An ordinary host module, with the images embedded.
};

/// The passes before and after LLVM's pipeline for the host, which sees no
/// device code. Both leave alone a module that has none.
void addPassesBeforeHost(llvm::ModulePassManager &Passes, Product Wanted,
                         const SharedCompilation &State);
void addPassesAfterHost(llvm::ModulePassManager &Passes, Product Wanted,
                        const SharedCompilation &State);

/// het-split<TARGET>, where the target may be "host".
void addSplit(llvm::ModulePassManager &Passes, const std::string &Target,
              const SharedCompilation &State);

/// het-on<TARGET>(PASSES), where the target may be "all".
void addNested(llvm::ModulePassManager &Passes, const std::string &Target,
               const std::string &Nested, const SharedCompilation &State);

/// Adds a step of the caller's own, which -print-after knows as "het-driver".
void addDriverStep(llvm::ModulePassManager &Passes, StepBody Body,
                   const SharedCompilation &State);

/// Lets -print-after and the like find the passes by name.
void registerPassNames(llvm::PassInstrumentationCallbacks &Callbacks);

} // namespace het
