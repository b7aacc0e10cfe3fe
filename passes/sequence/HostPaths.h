// What the host does between one use of the device and the next.
#pragma once

#include "passes/Launch.h"
#include "passes/Target.h"
#include "passes/boundary/RuntimeCalls.h"

#include "llvm/ADT/MapVector.h"

namespace het {

using InstructionTest = llvm::function_ref<bool(llvm::Instruction &)>;

/// On each path after \p From, the first instruction that \p Passes refuses or
/// that leaves the function, nearest first. A call that passes is taken not to
/// throw.
llvm::SmallVector<llvm::Instruction *> stopsAfter(llvm::Instruction &From,
                                                  InstructionTest Passes);
/// The same from the start of \p F.
llvm::SmallVector<llvm::Instruction *> stopsIn(llvm::Function &F,
                                               InstructionTest Passes);

/// The instructions that cannot tell how far the device has got, nor tell
/// another thread. A call is one if its callee has only such.
class Quiet {
public:
  /// What else they must not do.
  struct Limits {
    bool Loop = false;
    /// Read or write memory that a kernel or a copy could reach, or look at
    /// the last error.
    bool Read = false, Write = false;
  };

  explicit Quiet(Limits Forbidden) : Forbidden(Forbidden) {}

  bool operator()(llvm::Instruction &I);
  /// Whether \p Call may read what it passes by value.
  bool allowsArguments(const llvm::CallBase &Call) const;

private:
  bool allowsCall(llvm::CallBase &Call);
  bool allows(const llvm::Value *Address, bool Writes) const;
  bool closesLoop(const llvm::Instruction &I);

  Limits Forbidden;
  llvm::DenseMap<const llvm::Function *, bool> Callees;
  llvm::DenseMap<const llvm::Function *,
                 llvm::SmallPtrSet<const llvm::BasicBlock *, 4>>
      Latches;
};

bool isDeviceWait(const llvm::Value &V);
/// Whether \p V waits for the device or for a stream.
bool isWait(const llvm::Value &V);
/// Whether \p V copies or fills, with the destination first and the size third.
bool isTransfer(const llvm::Value &V);
/// Whether \p I may run twice in one call of its function.
bool isInCycle(llvm::Instruction &I);
/// The stream of a launch through CUDA's API, or null for any other.
llvm::Value *streamOf(const Launch &Each);

/// Whether the source seems to mean the same value by both, as in two reads of
/// one member. \p Changed are addresses that are written between them. This
/// guides guesses, which must be checked at run time.
bool seemSame(const llvm::Value *A, const llvm::Value *B,
              llvm::ArrayRef<const llvm::Value *> Changed = {});

/// A new local variable of the function that \p B is in.
llvm::AllocaInst *makeLocal(llvm::IRBuilderBase &B, llvm::Type *Contents);

/// The launches of each host function that may run and may be optimised,
/// dominators first.
llvm::MapVector<llvm::Function *, llvm::SmallVector<Launch>>
launchesByFunction(llvm::Module &M, const CodeOptions &Options);

} // namespace het
