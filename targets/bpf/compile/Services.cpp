// Lowers the words that a worker still has: to fields of its context, or to a
// service, for which it suspends itself.
//
//   %p = call @__het_allocate(%n)     store Allocate, %context.Service
//                                     store %n, %context.Operands[0]
//                                     store 0, %context.Fuel
//                                     br %resume
//                                   resume:
//                                     %p = load %context.Operands[0]

#include "passes/Vocabulary.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/compile/Variables.h"

#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace het::bpf {
namespace {

using abi::bpf::Context;
using abi::bpf::Service;

class WordLowering {
public:
  explicit WordLowering(CallInst &Call) : Call(Call), B(&Call) {}

  void lower(Word W) {
    switch (W) {
    case Word::ThreadIndex:
      return readExtent(offsetof(Context, Thread));
    case Word::BlockIndex:
      return readExtent(offsetof(Context, Block));
    case Word::BlockSize:
      return readExtent(offsetof(Context, Size.Block));
    case Word::GridSize:
      return readExtent(offsetof(Context, Size.Grid));
    case Word::NoteThread:
      write(offsetof(Context, Block), SmallVector<Value *>(Call.args()));
      return replace(Call, nullptr);
    case Word::Barrier:
      return ask(Service::Barrier);
    case Word::WarpSync:
      return ask(Service::WarpSync);
    case Word::AwaitFlip:
      return ask(Service::AwaitFlip);
    case Word::Print:
      return ask(Service::Print);
    case Word::Allocate:
      return ask(Service::Allocate);
    case Word::Free:
      return ask(Service::Free);
    default:
      return;
    }
  }

  void ask(Service Which) {
    write(offsetof(Context, Wanted), B.getInt64(static_cast<uint64_t>(Which)));
    write(offsetof(Context, Operands), SmallVector<Value *>(Call.args()));
    write(offsetof(Context, Fuel), B.getInt64(0));
    BasicBlock *Before = Call.getParent();
    Before->splitBasicBlock(&Call);
    markAsLeaving(*Before->getTerminator());
    B.SetInsertPoint(&Call);
    Type *Wanted = Call.getType();
    Value *Result =
        Wanted->isVoidTy() ? nullptr : read(offsetof(Context, Operands));
    if (Result)
      Result = Wanted->isPointerTy() ? B.CreateIntToPtr(Result, Wanted)
                                     : B.CreateTrunc(Result, Wanted);
    replace(Call, Result);
  }

  void yieldSometimes() {
    Value *Polls = B.CreateAdd(read(offsetof(Context, Polls)), B.getInt64(1));
    write(offsetof(Context, Polls), Polls);
    Instruction *Then = SplitBlockAndInsertIfThen(
        B.CreateIsNull(B.CreateAnd(Polls, abi::bpf::PollsPerYield - 1)), &Call,
        false);
    Call.moveBefore(Then->getIterator());
    B.SetInsertPoint(&Call);
    ask(Service::Yield);
  }

  void readClock() {
    replace(Call, B.CreateCall(
                      Call.getFunctionType(),
                      B.CreateIntToPtr(B.getInt64(abi::bpf::NanosecondsHelper),
                                       B.getPtrTy())));
  }

private:
  AllocaInst *field(size_t Offset) {
    return fieldVariable(*Call.getFunction(), Offset, B.getInt64Ty());
  }
  Value *read(size_t Offset) { return loadVariable(B, field(Offset)); }

  void readExtent(size_t Offset) {
    replaceByDimension(Call,
                       {read(Offset), read(Offset + 8), read(Offset + 16)});
  }

  void write(size_t Offset, ArrayRef<Value *> Words) {
    for (auto [Index, Each] : enumerate(Words))
      B.CreateStore(Each->getType()->isPointerTy()
                        ? B.CreatePtrToInt(Each, B.getInt64Ty())
                        : B.CreateZExt(Each, B.getInt64Ty()),
                    field(Offset + 8 * Index));
  }

  CallInst &Call;
  IRBuilder<> B;
};

/// As in asm volatile("" ::: "memory"), which has done its work by now.
bool isOptimizerBarrier(const CallInst &Call) {
  const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand());
  return Assembly && Assembly->getAsmString().empty() && Call.use_empty();
}

} // namespace

void lowerWords(Function &Worker) {
  for (CallInst *Call : allOf<CallInst>(Worker)) {
    if (std::optional<Word> W = wordOf(*Call))
      WordLowering(*Call).lower(*W);
    else if (Call->getCalledOperand()->getName() == YieldFunction)
      WordLowering(*Call).yieldSometimes();
    else if (is_contained(
                 {Intrinsic::readcyclecounter, Intrinsic::readsteadycounter},
                 Call->getIntrinsicID()))
      WordLowering(*Call).readClock();
    else if (isOptimizerBarrier(*Call))
      Call->eraseFromParent();
  }
}

} // namespace het::bpf
