// The catalog entries in a module's source.
#pragma once

#include "runtime/catalog/Entry.h"

#include "llvm/IR/Module.h"

namespace het::catalog {

/// A constant of one of het/catalog.h's structs.
struct SourceStruct {
  llvm::GlobalVariable *Variable = nullptr;
  uint64_t Start = 0;

  /// These give null, "" or zero for what is not a constant.
  llvm::Constant *at(size_t Offset, llvm::Type *T) const;
  llvm::Constant *pointer(size_t Offset) const;
  llvm::StringRef text(size_t Offset) const;
  uint64_t word(size_t Offset) const;
};

/// Entries whose Code is an llvm::Function.
class ModuleCatalog {
public:
  /// \p Built has the kinds of device that the module's kernels are built for.
  ModuleCatalog(llvm::Module &M, uint8_t Built) : M(M), Built(Built) {}

  /// Reads a het_entry_. The error is its cause alone.
  llvm::Expected<Entry> read(SourceStruct From);
  /// Takes the module's HET_CATALOG lines, and registers them with the runtime.
  llvm::Error publish(llvm::StringRef LibraryDir);

  Catalog Own;

private:
  llvm::Constant &exportThunk(const Entry &Kernel);

  llvm::Module &M;
  const uint8_t Built;
};

inline llvm::Function *thunkOf(const Entry &Kernel) {
  return static_cast<llvm::Function *>(Kernel.Code);
}

/// A catalog::Unit.
llvm::GlobalVariable &createUnit(llvm::GlobalVariable &Record,
                                 llvm::ArrayRef<llvm::Constant *> Thunks);

} // namespace het::catalog
