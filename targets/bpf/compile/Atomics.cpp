// Leaves only the atomics that BPF has in an arena too: add, exchange and
// compare-exchange, which order everything when they fetch, and the bitwise
// ones where they do not.
//
//   %v = load atomic %p acquire       %v = load volatile %p
//                                     atomicrmw xchg %local, 0 seq_cst
//
//   atomicrmw max %p, %x              a loop around cmpxchg, of the whole word
//                                     if %x is only a part of one

#include "targets/bpf/compile/Steps.h"

#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace het::bpf {

constexpr AtomicOrdering FullOrder = AtomicOrdering::SequentiallyConsistent;

static bool isWord(const Type *T) {
  return T->isPointerTy() || T->isIntegerTy(32) || T->isIntegerTy(64);
}

static bool isNative(const AtomicRMWInst &Update) {
  using Op = AtomicRMWInst;
  if (!isWord(Update.getType()))
    return false;
  if (is_contained({Op::And, Op::Or, Op::Xor}, Update.getOperation()))
    return Update.use_empty() &&
           Update.getOrdering() == AtomicOrdering::Monotonic;
  return is_contained({Op::Add, Op::Sub, Op::Xchg}, Update.getOperation());
}

Value *updateInLoop(Instruction &Atomic, Type *T,
                    function_ref<Value *(IRBuilderBase &, Value *)> Change) {
  IRBuilder<> B(&Atomic);
  unsigned Bits = Atomic.getDataLayout().getTypeSizeInBits(T);
  Type *Part = B.getIntNTy(Bits), *Whole = B.getIntNTy(std::max(Bits, 32U));
  Value *Address = addressOf(Atomic)->get(),
        *Shift = ConstantInt::get(Whole, 0);
  if (Part != Whole) {
    // A misaligned part gives a misaligned word, which its range check reports.
    Value *Byte =
        B.CreateAnd(B.CreatePtrToInt(Address, B.getInt64Ty()), 4 - Bits / 8);
    Shift = B.CreateShl(B.CreateTrunc(Byte, Whole), 3);
    Address = B.CreatePtrAdd(Address, B.CreateNeg(Byte));
  }
  Value *First = B.CreateLoad(Whole, Address, /*isVolatile=*/true);
  BasicBlock *Before = Atomic.getParent();
  BasicBlock *Retry = Before->splitBasicBlock(&Atomic);
  BasicBlock *After = Retry->splitBasicBlock(&Atomic);
  Retry->getTerminator()->eraseFromParent();

  B.SetInsertPoint(Retry);
  PHINode *Expected = B.CreatePHI(Whole, 2);
  Value *OldBits = B.CreateTrunc(B.CreateLShr(Expected, Shift), Part);
  Value *Old = B.CreateBitCast(OldBits, T);
  Value *Flipped = B.CreateXor(OldBits, B.CreateBitCast(Change(B, Old), Part));
  Value *Desired =
      B.CreateXor(Expected, B.CreateShl(B.CreateZExt(Flipped, Whole), Shift));
  Value *Found =
      B.CreateExtractValue(B.CreateAtomicCmpXchg(Address, Expected, Desired, {},
                                                 FullOrder, FullOrder),
                           0);
  B.CreateCondBr(B.CreateICmpEQ(Found, Expected), After, Retry);
  Expected->addIncoming(First, Before);
  Expected->addIncoming(Found, Retry);
  return Old;
}

static void legalizeUpdate(AtomicRMWInst &Update) {
  if (isNative(Update)) {
    if (!Update.use_empty())
      Update.setOrdering(FullOrder);
    return;
  }
  replace(
      Update,
      updateInLoop(Update, Update.getType(), [&](IRBuilderBase &B, Value *Old) {
        return buildAtomicRMWValue(Update.getOperation(), B, Old,
                                   Update.getValOperand());
      }));
}

static void legalizeSwap(AtomicCmpXchgInst &Swap) {
  Value *Wanted = Swap.getCompareOperand();
  if (isWord(Wanted->getType()))
    return;
  Value *Old = updateInLoop(
      Swap, Wanted->getType(), [&](IRBuilderBase &B, Value *Found) {
        return B.CreateSelect(B.CreateICmpEQ(Found, Wanted),
                              Swap.getNewValOperand(), Found);
      });
  IRBuilder<> B(&Swap);
  Value *Pair = B.CreateInsertValue(PoisonValue::get(Swap.getType()), Old, 0);
  replace(Swap, B.CreateInsertValue(Pair, B.CreateICmpEQ(Old, Wanted), 1));
}

void legalizeAtomics(Function &Worker) {
  AllocaInst *FenceWord = nullptr;
  auto FenceBefore = [&](Instruction *I) {
    IRBuilder<> B(I);
    if (!FenceWord)
      FenceWord = IRBuilder<>(&Worker.getEntryBlock().front())
                      .CreateAlloca(B.getInt32Ty());
    B.CreateAtomicRMW(AtomicRMWInst::Xchg, FenceWord, B.getInt32(0), Align(4),
                      FullOrder);
  };

  for (Instruction *I : allOf(Worker)) {
    if (!I->isAtomic())
      continue;
    if (auto *Load = dyn_cast<LoadInst>(I)) {
      if (isAcquireOrStronger(Load->getOrdering()))
        FenceBefore(Load->getNextNode());
      Load->setAtomic(AtomicOrdering::NotAtomic);
      Load->setVolatile(true);
    } else if (auto *Store = dyn_cast<StoreInst>(I)) {
      if (isReleaseOrStronger(Store->getOrdering()))
        FenceBefore(Store);
      if (Store->getOrdering() == FullOrder)
        FenceBefore(Store->getNextNode());
      Store->setAtomic(AtomicOrdering::NotAtomic);
      Store->setVolatile(true);
    } else if (isa<FenceInst>(I)) {
      FenceBefore(I);
      I->eraseFromParent();
    } else if (auto *Update = dyn_cast<AtomicRMWInst>(I)) {
      legalizeUpdate(*Update);
    } else {
      legalizeSwap(*cast<AtomicCmpXchgInst>(I));
    }
  }
}

void unlockAtomics(Function &Worker) {
  for (AtomicRMWInst *Update : allOf<AtomicRMWInst>(Worker))
    lowerAtomicRMWInst(Update);
  for (AtomicCmpXchgInst *Swap : allOf<AtomicCmpXchgInst>(Worker))
    lowerAtomicCmpXchgInst(Swap);
}

} // namespace het::bpf
