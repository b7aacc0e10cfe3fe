// The code of a call by operation whose kernels have been chosen.
#pragma once

#include "passes/catalog/Entries.h"
#include "runtime/catalog/Select.h"

namespace het::catalog {

class Files;

struct CallPlan {
  Query Asked;
  bool NamesDevice;
  /// All that the call could see.
  std::vector<const Entry *> Entries{};
  /// Those that may be chosen on each kind of device.
  std::map<Devices, std::vector<const Entry *>> ByKind{};
};

/// A function that can take the place of \p Call's marker.
llvm::Function &createDispatcher(llvm::CallBase &Call, const CallPlan &Plan,
                                 const Files *Given);

} // namespace het::catalog
