// Linking modules.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

#include <map>

namespace het {

/// For two modules of one target: links \p Source into \p Into. With \p
/// OnlyNeeded, links just what \p Into refers to, and puts the names of that
/// there.
llvm::Error linkModules(llvm::Module &Into,
                        std::unique_ptr<llvm::Module> Source,
                        llvm::StringSet<> *OnlyNeeded = nullptr);

/// Merges modules into an empty one, in time that is linear in their size.
class Merger {
public:
  /// With \p AreRelocatable, all sources count as CUDA's relocatable code.
  explicit Merger(llvm::Module &Whole, bool AreRelocatable = false)
      : Whole(Whole), AreRelocatable(AreRelocatable) {}

  /// A module whose architecture is not the whole's becomes a target's part.
  llvm::Error add(std::unique_ptr<llvm::Module> Source);
  /// Until this, the whole has only the host's part.
  void finish();

private:
  void keepInstancesApart(llvm::Module &Source) const;
  llvm::Error addForeign(std::unique_ptr<llvm::Module> Source);
  llvm::Error addView(const std::string &Target,
                      std::unique_ptr<llvm::Module> View);
  llvm::Error link(llvm::Module &Into, std::unique_ptr<llvm::Module> Source);

  llvm::Module &Whole;
  bool AreRelocatable;
  llvm::MapVector<std::string, std::unique_ptr<llvm::Module>,
                  std::map<std::string, unsigned>>
      Views;
  /// Making one reads all of its module.
  std::map<llvm::Module *, llvm::Linker> Linkers;
  unsigned Renamed = 0;
};

} // namespace het
