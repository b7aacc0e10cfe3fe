// The symbols that make a view an object for libbpf, and their BTF.
#pragma once

#include "passes/Target.h"
#include "targets/bpf/Abi.h"
#include "targets/bpf/bytecode/Profile.h"
#include "targets/bpf/compile/Btf.h"
#include "targets/bpf/fit/Chosen.h"

#include "llvm/Support/Allocator.h"

namespace het::bpf {

class ConstantPool;

class ObjectFile {
public:
  explicit ObjectFile(Lowering &Job);

  llvm::GlobalVariable &heapMap() { return *HeapMap; }
  llvm::GlobalVariable &heapLimit() { return *HeapLimit; }

  bool suitsArena() const { return Manifest.SuitsArena; }

  const bytecode::Profile &Device;
  /// Whether it has what kernels need of Linux. If not, they are flat.
  const bool LikeLinux;

  /// An empty `int (context)` that libbpf loads as a syscall program.
  llvm::Function &createProgram(const llvm::Twine &Name, bool IsFlat);
  /// An empty `long (context)` that Linux verifies by itself.
  llvm::Function &createRegion(const llvm::Twine &Name);
  /// Makes \p F a function that Linux verifies by itself.
  static void adopt(llvm::Function &F);
  /// Gives a finished function its BTF, in place of the source's debug
  /// information, of which only the lines are kept. \p NamesAccesses keeps
  /// those of accesses even without -g.
  void describe(llvm::Function &F, bool NamesAccesses = false);

  /// The state that reports \p Cause at \p Line, which may be empty.
  llvm::ConstantInt *failureState(llvm::StringRef Line, llvm::StringRef Cause);

  /// A copy of \p Name that lasts as long as this.
  llvm::StringRef keep(llvm::StringRef Name) { return Name.copy(Names); }
  void addKernel(abi::bpf::KernelPlan Plan);
  void addVariable(uint64_t Offset);
  /// Adds the manifest.
  void finish(const ConstantPool &Constants);

private:
  void createHeapMap();
  llvm::GlobalVariable *createVariable(llvm::Constant *Value,
                                       llvm::StringRef Name,
                                       llvm::StringRef Section);
  llvm::Function &createFunction(const llvm::Twine &Name, unsigned ResultBits);

  Lowering &Job;
  llvm::Module &M;
  Btf Types;
  llvm::GlobalVariable *HeapMap = nullptr, *HeapLimit = nullptr;
  llvm::StringMap<unsigned> Sites;
  llvm::BumpPtrAllocator Names;
  abi::bpf::Manifest Manifest;
};

} // namespace het::bpf
