// Code that uses a program's abi::bpf::Context, which is the only parameter of
// every function that we emit.
#pragma once

#include "targets/bpf/Abi.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

namespace het::bpf {

using abi::bpf::Context;

/// Linux wants the offset in the instruction, so no two accesses may share
/// their address. Being volatile, they are neither merged nor moved.
inline llvm::Value *contextAddress(llvm::IRBuilderBase &B, uint64_t Offset) {
  return B.CreatePtrAdd(B.GetInsertBlock()->getParent()->getArg(0),
                        B.getInt64(Offset));
}

inline llvm::Value *loadContext(llvm::IRBuilderBase &B, uint64_t Offset,
                                llvm::Type *T) {
  return B.CreateAlignedLoad(T, contextAddress(B, Offset), llvm::Align(8),
                             /*isVolatile=*/true);
}

inline void storeContext(llvm::IRBuilderBase &B, uint64_t Offset,
                         llvm::Value *V) {
  B.CreateAlignedStore(V, contextAddress(B, Offset), llvm::Align(8),
                       /*isVolatile=*/true);
}

/// Goes on in a new block, or to \p Suspend once the slice's fuel is spent.
inline void spendFuel(llvm::IRBuilderBase &B, llvm::BasicBlock *Suspend) {
  using namespace llvm;
  Value *Fuel = B.CreateSub(
      loadContext(B, offsetof(Context, Fuel), B.getInt64Ty()), B.getInt64(1));
  storeContext(B, offsetof(Context, Fuel), Fuel);
  auto *Left = BasicBlock::Create(B.getContext(), "", Suspend->getParent());
  B.CreateCondBr(B.CreateICmpSGT(Fuel, B.getInt64(0)), Left, Suspend);
  B.SetInsertPoint(Left);
}

/// Ends \p B's block with a back edge to \p Again, while fuel lasts. The
/// may_goto is never taken, but it is what makes Linux accept a loop.
inline void loopWhileFuelLasts(llvm::IRBuilderBase &B, llvm::BasicBlock *Again,
                               llvm::BasicBlock *Suspend) {
  using namespace llvm;
  spendFuel(B, Suspend);
  auto *Type = FunctionType::get(B.getVoidTy(), false);
  B.CreateCallBr(Type, InlineAsm::get(Type, "may_goto ${0:l}", "!i", true),
                 Again, {Suspend});
}

} // namespace het::bpf
