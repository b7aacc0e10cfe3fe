// The steps that turn a kernel into BPF programs. BpfTarget.cpp has their
// order, and each step's file opens with what it does.
#pragma once

#include "passes/Replace.h"
#include "passes/Target.h"
#include "targets/bpf/Abi.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

namespace het::bpf {

class ConstantPool;
class ObjectFile;

/// The parameters of a worker: the function that runs one abi::bpf::Request,
/// and returns the final state. Each is a field of abi::bpf::Context.
enum WorkerParameter : unsigned {
  RequestParameter,
  LocalsParameter,
  ConstantsParameter,
  SharedParameter,
  HeapBaseParameter,
  ZeroParameter,
};

/// Called in a loop that may be waiting for another thread.
constexpr llvm::StringLiteral YieldFunction = "__het_bpf_yield";

// Calls.cpp
void makeCallsDirect(Lowering &Job);
void inlineSmallCalls(Lowering &Job);
llvm::DenseSet<const llvm::Function *> recursiveFunctions(llvm::Module &View);

// Optimize.cpp
void simplify(llvm::Function &F, Lowering &Job);
void unrollInnerLoops(llvm::Function &F, Lowering &Job);
void scalarize(llvm::Function &F, Lowering &Job);

// ItemLoop.cpp
void loopOverThreads(llvm::Function &Kernel);
/// Returns the worker, which takes the place of \p Kernel.
llvm::Function &wrapInItemLoop(llvm::Function &Kernel, abi::Schedule How);

// Subroutines.cpp
void mergeSubroutines(llvm::Function &Worker, Lowering &Job);
/// The definition that \p Call calls, if any.
llvm::Function *subroutineOf(const llvm::CallBase &Call);

// Services.cpp
void lowerWords(llvm::Function &Worker);

// Copies.cpp
void expandCopies(llvm::Function &Worker);

// Atomics.cpp
void legalizeAtomics(llvm::Function &Worker);
/// Puts a loop before \p Atomic that replaces a value of type \p T at its
/// address by \p Change of it. Returns the old value.
llvm::Value *updateInLoop(
    llvm::Instruction &Atomic, llvm::Type *T,
    llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &, llvm::Value *)>
        Change);
/// Makes them plain accesses, for a launch on one thread.
void unlockAtomics(llvm::Function &Worker);

// Floats.cpp
void softenFloats(llvm::Function &Worker);
/// The back end would convert 16-bit floats even to move them.
void eraseFloatTypes(llvm::Function &Worker);
bool isSoftFloat(const llvm::Function &F);
llvm::Error linkSoftFloats(Lowering &Job, ObjectFile &Object);

// Arithmetic.cpp
void legalizeArithmetic(llvm::Function &F);
/// The result of a signed division or remainder, by an unsigned one.
llvm::Value *divideMagnitudes(llvm::IRBuilder<> &B, llvm::Instruction &I);

// WideIntegers.cpp
void expandWideDivisions(llvm::Function &F);
/// For a binary operator or a comparison. Null if it can stay.
llvm::Value *expandByHalves(llvm::IRBuilderBase &B, llvm::Instruction &I);

// Branchless.cpp
void removeHiddenBranches(llvm::Function &F);

// Layout.cpp
void layOutBlocks(llvm::Function &F);

// Unsupported.cpp
llvm::Error rejectUnfitDevice(Lowering &Job);
llvm::Error rejectUnsupported(Lowering &Job);
llvm::Error rejectRemainingCalls(llvm::Function &Worker);

// RangeChecks.cpp
void rememberLines(llvm::Function &F);
/// As in "file.cpp:12", or "".
std::string lineOf(const llvm::Instruction &Access);

// Program.cpp
void returnOutcomes(llvm::Function &Worker, ObjectFile &Object);
void defineUndefinedValues(llvm::Function &F);

// Addresses.cpp
/// Returns the bytes that the locals take.
uint64_t moveLocalsToHeap(llvm::Function &Worker);
/// Returns the bytes that the shared variables take.
uint64_t moveGlobalsToHeap(llvm::Function &Worker, ConstantPool &Pool);
void accessByOffset(llvm::Function &Worker);
void ignoreAlignment(llvm::Function &Worker);
llvm::Type *accessedTypeOf(llvm::Instruction &Access);
/// The operand that holds the address which \p I accesses, or null.
llvm::Use *addressOf(llvm::Instruction &I);

/// A snapshot, for a step that replaces what it visits.
template <class T = llvm::Instruction>
llvm::SmallVector<T *> allOf(llvm::Function &F) {
  llvm::SmallVector<T *> Found;
  for (llvm::Instruction &I : llvm::instructions(F))
    if (auto *Match = llvm::dyn_cast<T>(&I))
      Found.push_back(Match);
  return Found;
}

} // namespace het::bpf
