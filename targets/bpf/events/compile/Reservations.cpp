// Linux rejects a program that can end while it holds a ring buffer's record,
// as one would whose assertion fails inside emplace. Each reservation gets a
// variable, which is null unless it is held.
//
//   unreachable            if (%held) ringbuf_discard(%held, 0)
//                          unreachable

#include "targets/bpf/events/compile/Steps.h"

#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace het::bpf::events {

/// Linux's numbers for the helpers.
constexpr uint64_t Reserve = 131, Submit = 132, Discard = 133;

static bool callsHelper(const Value &V, uint64_t Number) {
  using namespace PatternMatch;
  const auto *Call = dyn_cast<CallInst>(&V);
  const auto *Callee =
      Call ? dyn_cast<Operator>(Call->getCalledOperand()) : nullptr;
  return Callee && !Call->arg_empty() &&
         Callee->getOpcode() == Instruction::IntToPtr &&
         match(Callee->getOperand(0), m_SpecificInt(Number));
}

void discardOnFailure(Function &F) {
  SmallVector<Instruction *> Ends;
  MapVector<Value *, SmallVector<Instruction *>> Releases;
  for (Instruction &I : instructions(F))
    if (isa<UnreachableInst>(I))
      Ends.push_back(&I);
    else if (callsHelper(I, Submit) || callsHelper(I, Discard))
      Releases[I.getOperand(0)].push_back(&I);
  // If a record cannot be followed, Linux is left to judge.
  if (Ends.empty() || !all_of(Releases.keys(), [](const Value *Record) {
        return Record->getType()->isPointerTy() &&
               callsHelper(*Record, Reserve);
      }))
    return;

  IRBuilder<> B(F.getContext());
  Constant *Null = Constant::getNullValue(B.getPtrTy());
  FunctionCallee Helper(
      FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getInt64Ty()}, false),
      ConstantExpr::getIntToPtr(B.getInt64(Discard), B.getPtrTy()));
  for (const auto &[Record, Calls] : Releases) {
    B.SetInsertPointPastAllocas(&F);
    Value *Variable = B.CreateAlloca(B.getPtrTy());
    B.CreateStore(Null, Variable);
    IRBuilder<>(cast<Instruction>(Record)->getNextNode())
        .CreateStore(Record, Variable);
    for (Instruction *Call : Calls)
      IRBuilder<>(Call).CreateStore(Null, Variable);
    for (Instruction *End : Ends) {
      B.SetInsertPoint(End);
      Value *Held = B.CreateLoad(B.getPtrTy(), Variable);
      B.SetInsertPoint(
          SplitBlockAndInsertIfThen(B.CreateIsNotNull(Held), End, false));
      B.CreateCall(Helper, {Held, B.getInt64(0)});
    }
  }
}

} // namespace het::bpf::events
