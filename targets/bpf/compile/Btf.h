// The back end derives BTF from debug information, and cannot cope with that of
// C++. So whatever we emit is described afresh, as C, in a unit of its own.
#pragma once

#include "llvm/IR/DIBuilder.h"

namespace het::bpf {

/// A map's definition: the names of libbpf's fields, and their values.
using MapFields = llvm::SmallVector<std::pair<llvm::StringRef, uint64_t>>;

class Btf {
public:
  Btf(llvm::Module &View, llvm::StringRef UnitName);

  /// For an array of bytes.
  void describeBytes(llvm::GlobalVariable &Variable);
  void describeMap(llvm::GlobalVariable &Map, const MapFields &Fields);
  /// \p F takes a context, or else words. It stands where \p Source does, which
  /// may be null.
  void describeFunction(llvm::Function &F, const llvm::DISubprogram *Source);
  /// Gives \p I, whose function has been described, the line of \p At.
  void place(llvm::Instruction &I, const llvm::DILocation &At);
  /// Likewise for \p Line, as in "file.cpp:12", without quoting the source.
  void place(llvm::Instruction &I, llvm::StringRef Line);
  void finish() { Debug.finalize(); }

private:
  llvm::DIType *bytes(uint64_t Count);
  void describe(llvm::GlobalVariable &Variable, llvm::DIType *Type);

  llvm::DIBuilder Debug;
  llvm::DIFile *File;
  llvm::DICompileUnit *Unit;
};

} // namespace het::bpf
