// The steps from bytecode to machine code. Translate.cpp has their order.
//
// The program's addresses are pointers of their own address space, whose value
// is the offset from the window's start. They are optimised like any others,
// and only then checked. So that nothing else can go wrong, the lifted code has
// no undefined behaviour, and all its other pointers are ours.
#pragma once

#include "targets/bpf/translator/Flow.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace het::bpf::translator {

using abi::executor::Call;
using abi::executor::State;

constexpr unsigned ProgramSpace = 1;
constexpr llvm::StringLiteral EntryName = "entry";

/// Every function's first parameter is the State.
inline llvm::Value *fieldAt(llvm::IRBuilderBase &B, size_t Offset) {
  return B.CreatePtrAdd(B.GetInsertBlock()->getParent()->getArg(0),
                        B.getInt64(Offset));
}

inline llvm::Value *loadWord(llvm::IRBuilderBase &B, size_t Offset) {
  return B.CreateLoad(B.getInt64Ty(), fieldAt(B, Offset));
}

inline bool isProgramPointer(const llvm::Value *V) {
  return V->getType()->isPtrOrPtrVectorTy() &&
         V->getType()->getPointerAddressSpace() == ProgramSpace;
}

inline llvm::Value *leavesWindow(llvm::IRBuilderBase &B, llvm::Value *Offset,
                                 uint64_t Size) {
  size_t Log = llvm::Log2_64_Ceil(Size);
  if (Log > abi::executor::WidestAccessLog2)
    return B.getTrue();
  return B.CreateICmpUGE(Offset,
                         loadWord(B, offsetof(State, WindowLimits) + 8 * Log));
}

/// \p Window is State::WindowHost, as an integer.
inline llvm::Value *inWindow(llvm::IRBuilderBase &B, llvm::Value *Window,
                             llvm::Value *Offset) {
  return B.CreatePtrAdd(B.CreateIntToPtr(Window, B.getPtrTy()), Offset);
}

/// An instruction's line is its slot plus one, and zero if that is unknown.
inline llvm::Value *slotOf(llvm::IRBuilderBase &B) {
  llvm::DebugLoc At = B.getCurrentDebugLocation();
  return B.getInt64(uint64_t{At ? At.getLine() : 0} - 1);
}

inline llvm::CallInst *serve(llvm::IRBuilderBase &B, llvm::Value *What,
                             llvm::Value *First, llvm::Value *Second,
                             llvm::Value *Slot) {
  llvm::Type *Word = B.getInt64Ty();
  return B.CreateCall(
      llvm::FunctionType::get(
          Word, {B.getPtrTy(), B.getInt32Ty(), Word, Word, Word}, false),
      B.CreateLoad(B.getPtrTy(), fieldAt(B, offsetof(State, Serve))),
      {B.GetInsertBlock()->getParent()->getArg(0), What, First, Second, Slot});
}

inline llvm::CallInst *serve(llvm::IRBuilderBase &B, Call What,
                             llvm::Value *First, llvm::Value *Second) {
  return serve(B, B.getInt32(std::to_underlying(What)), First, Second,
               slotOf(B));
}

// Lift.cpp
void lift(const Flow &Code, const abi::executor::Request &Program,
          llvm::TargetMachine &Machine, llvm::Module &Into);
llvm::Function &createFunction(llvm::Module &M, const llvm::Twine &Name,
                               unsigned Words);

// HardFloats.cpp
/// Gives \p F a body, if the processor has the operation called \p Name.
void defineInHardware(llvm::Function &F, llvm::StringRef Name,
                      llvm::TargetMachine &Machine);

// Optimize.cpp
void optimize(llvm::Module &M, llvm::TargetMachine &Machine);

// Hoist.cpp
struct CheckedLoop {
  llvm::BasicBlock *Header;
  /// The branch to it, and the most times that it goes back.
  llvm::Instruction *Entry;
  llvm::Value *Turns;
};
std::vector<CheckedLoop> hoistChecks(llvm::Function &F, llvm::Value *Window);
void unroll(llvm::Function &F, llvm::ArrayRef<CheckedLoop> Checked);

// Confine.cpp
llvm::Error confine(llvm::Module &M);

} // namespace het::bpf::translator
