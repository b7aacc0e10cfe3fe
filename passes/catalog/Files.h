// Catalogs that the compiler or the tool is given: JSON files, and the records
// of objects, libraries and programs.
#pragma once

#include "runtime/catalog/Entry.h"

#include "llvm/Support/Error.h"

namespace het::catalog {

class Files {
public:
  /// Adds "FILE" or "FILE:PRIORITY".
  llvm::Error add(llvm::StringRef Argument);
  /// Refuses an entry that a program could not be linked with.
  llvm::Error checkLibraries() const;

  std::vector<const Entry *> entries() const;
  /// Whether the linker must be told of \p Kernel's library. An object is one
  /// of its inputs anyway.
  bool isShared(const Entry &Kernel) const {
    return !std::ranges::contains(Objects, Kernel.Library);
  }

  std::vector<std::unique_ptr<Catalog>> All;

private:
  llvm::Error addElf(llvm::StringRef Bytes, const std::string &Path,
                     int Priority);

  std::vector<std::string_view> Objects;
};

} // namespace het::catalog
