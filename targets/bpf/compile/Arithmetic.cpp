// Rewrites the integer operations for which the back end would need a newer
// instruction, a library call, a table or a branch.
//
//   sdiv %a, %b           udiv |%a|, |%b|, with the sign put back
//   cttz %a               ctpop (~%a & (%a - 1))
//   smin %a, %b           select (%a < %b), %a, %b

#include "targets/bpf/compile/Steps.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace het::bpf {

/// All ones for a negative \p X, and otherwise zero.
static Value *signOf(IRBuilder<> &B, Value *X) {
  return B.CreateAShr(X, X->getType()->getIntegerBitWidth() - 1);
}

static Value *negateIf(IRBuilder<> &B, Value *Sign, Value *X) {
  return B.CreateSub(B.CreateXor(X, Sign), Sign);
}

static Value *magnitudeOf(IRBuilder<> &B, Value *X) {
  return negateIf(B, signOf(B, X), X);
}

/// Whether \p Wrapped differs from the exact result of \p Call.
static Value *overflows(IRBuilder<> &B, BinaryOpIntrinsic &Call,
                        Value *Wrapped) {
  Value *X = Call.getLHS(), *Y = Call.getRHS();
  if (Call.getBinaryOp() == Instruction::Mul) {
    Type *Wide = cast<IntegerType>(X->getType())->getExtendedType();
    X = B.CreateIntCast(X, Wide, Call.isSigned());
    Y = B.CreateIntCast(Y, Wide, Call.isSigned());
    Value *Exact = B.CreateMul(X, Y);
    return B.CreateICmpNE(Exact,
                          B.CreateIntCast(Wrapped, Wide, Call.isSigned()));
  }
  bool Adds = Call.getBinaryOp() == Instruction::Add;
  if (!Call.isSigned())
    return Adds ? B.CreateICmpULT(Wrapped, X) : B.CreateICmpULT(X, Y);
  Value *Changed = B.CreateXor(X, Wrapped);
  return B.CreateIsNeg(
      B.CreateAnd(Changed, B.CreateXor(Y, Adds ? Wrapped : X)));
}

static Value *expandChecked(IRBuilder<> &B, BinaryOpIntrinsic &Call) {
  Value *X = Call.getLHS();
  Value *Wrapped = B.CreateBinOp(Call.getBinaryOp(), X, Call.getRHS());
  Value *Overflow = overflows(B, Call, Wrapped);
  if (isa<WithOverflowInst>(Call)) {
    Value *Pair = Constant::getNullValue(Call.getType());
    return B.CreateInsertValue(B.CreateInsertValue(Pair, Wrapped, 0), Overflow,
                               1);
  }
  unsigned Bits = X->getType()->getIntegerBitWidth();
  Value *Bound =
      Call.isSigned()
          ? B.CreateXor(signOf(B, X), APInt::getSignedMaxValue(Bits))
          : ConstantInt::getSigned(
                X->getType(), Call.getBinaryOp() == Instruction::Add ? -1 : 0);
  return B.CreateSelect(Overflow, Bound, Wrapped);
}

static Value *countZeros(IRBuilder<> &B, Value *X, bool Leading) {
  Value *Zeros = nullptr;
  if (Leading) {
    for (unsigned By = 1; By < X->getType()->getIntegerBitWidth(); By *= 2)
      X = B.CreateOr(X, B.CreateLShr(X, By));
    Zeros = B.CreateNot(X);
  } else {
    Value *Below = B.CreateSub(X, ConstantInt::get(X->getType(), 1));
    Zeros = B.CreateAnd(B.CreateNot(X), Below);
  }
  return B.CreateUnaryIntrinsic(Intrinsic::ctpop, Zeros);
}

/// The back end knows how, up to 64 bits.
static Value *funnelShift(IRBuilder<> &B, IntrinsicInst &Call) {
  auto *T = cast<IntegerType>(Call.getType());
  unsigned Bits = T->getBitWidth();
  if (Bits <= 64)
    return nullptr;
  auto Operand = [&](unsigned Index) {
    return B.CreateZExt(Call.getArgOperand(Index), T->getExtendedType());
  };
  Value *Both = B.CreateOr(B.CreateShl(Operand(0), Bits), Operand(1));
  Value *By = B.CreateZExt(
      B.CreateURem(B.CreateTrunc(Operand(2), B.getInt64Ty()), B.getInt64(Bits)),
      Both->getType());
  return B.CreateTrunc(Call.getIntrinsicID() == Intrinsic::fshl
                           ? B.CreateLShr(B.CreateShl(Both, By), Bits)
                           : B.CreateLShr(Both, By),
                       T);
}

static Value *expandIntrinsic(IRBuilder<> &B, IntrinsicInst &Call) {
  if (Call.arg_empty() || !Call.getArgOperand(0)->getType()->isIntegerTy())
    return nullptr;
  if (auto *Checked = dyn_cast<BinaryOpIntrinsic>(&Call))
    return expandChecked(B, *Checked);
  Value *X = Call.getArgOperand(0);
  Value *Y = Call.arg_size() > 1 ? Call.getArgOperand(1) : nullptr;
  if (auto *Choice = dyn_cast<MinMaxIntrinsic>(&Call))
    return B.CreateSelect(B.CreateICmp(Choice->getPredicate(), X, Y), X, Y);
  if (auto *Order = dyn_cast<CmpIntrinsic>(&Call)) {
    Value *Above = B.CreateZExt(B.CreateICmp(Order->getGTPredicate(), X, Y),
                                Call.getType());
    Value *Below = B.CreateICmp(Order->getLTPredicate(), X, Y);
    return B.CreateSub(Above, B.CreateZExt(Below, Call.getType()));
  }
  switch (Call.getIntrinsicID()) {
  case Intrinsic::abs:
    return magnitudeOf(B, X);
  case Intrinsic::fshl:
  case Intrinsic::fshr:
    return funnelShift(B, Call);
  case Intrinsic::ctlz:
  case Intrinsic::cttz:
    return countZeros(B, X, Call.getIntrinsicID() == Intrinsic::ctlz);
  default:
    return nullptr;
  }
}

Value *divideMagnitudes(IRBuilder<> &B, Instruction &I) {
  Value *X = I.getOperand(0), *Y = I.getOperand(1);
  Value *Dividend = magnitudeOf(B, X), *Divisor = magnitudeOf(B, Y);
  bool Quotient = I.getOpcode() == Instruction::SDiv;
  Value *Sign = signOf(B, Quotient ? B.CreateXor(X, Y) : X);
  return negateIf(B, Sign,
                  Quotient ? B.CreateUDiv(Dividend, Divisor)
                           : B.CreateURem(Dividend, Divisor));
}

static Value *expand(Instruction &I) {
  IRBuilder<> B(&I);
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    return expandIntrinsic(B, *Call);
  if (!isa<BinaryOperator, ICmpInst>(I) ||
      !I.getOperand(0)->getType()->isIntegerTy())
    return nullptr;
  if (Value *Result = expandByHalves(B, I))
    return Result;
  if (!is_contained({Instruction::SDiv, Instruction::SRem}, I.getOpcode()))
    return nullptr;
  return divideMagnitudes(B, I);
}

/// The one user of \p Old, besides phis, if that is a minimum or maximum of \p
/// Kind.
static MinMaxIntrinsic *nextRecord(Value *Old, Intrinsic::ID Kind) {
  MinMaxIntrinsic *Next = nullptr;
  for (User *Each : Old->users()) {
    auto *Choice = dyn_cast<MinMaxIntrinsic>(Each);
    if (Choice ? Next || Choice->getIntrinsicID() != Kind : !isa<PHINode>(Each))
      return nullptr;
    Next = Choice ? Choice : Next;
  }
  return Next;
}

/// A running minimum or maximum seldom changes, so a branch beats a chain of
/// arithmetic. Unrolling has put several in a row.
static void branchAtRecords(PHINode &Running) {
  auto *First = Running.hasOneUse()
                    ? dyn_cast<MinMaxIntrinsic>(Running.user_back())
                    : nullptr;
  SmallVector<MinMaxIntrinsic *> Chain;
  for (auto *Each = First; Each;
       Each = nextRecord(Each, First->getIntrinsicID()))
    Chain.push_back(Each);
  if (Chain.empty() || !is_contained(Running.incoming_values(), Chain.back()))
    return;
  Value *Old = &Running;
  for (MinMaxIntrinsic *Choice : Chain) {
    Value *New = Choice->getLHS() == Old ? Choice->getRHS() : Choice->getLHS();
    BasicBlock *Before = Choice->getParent();
    IRBuilder<> B(Choice);
    Instruction *Then = SplitBlockAndInsertIfThen(
        B.CreateICmp(Choice->getPredicate(), New, Old), Choice, false,
        MDBuilder(B.getContext()).createUnlikelyBranchWeights());
    B.SetInsertPoint(Choice);
    PHINode *Record = B.CreatePHI(Old->getType(), 2);
    Record->addIncoming(Old, Before);
    Record->addIncoming(New, Then->getParent());
    replace(*Choice, Record);
    Old = Record;
  }
}

void legalizeArithmetic(Function &F) {
  for (PHINode *Phi : allOf<PHINode>(F))
    branchAtRecords(*Phi);
  expandWideDivisions(F);
  // An expansion may need expanding, as when it works on 128 bits.
  for (bool Changed = true; std::exchange(Changed, false);) {
    for (Instruction *I : allOf(F)) {
      if (Value *Result = expand(*I)) {
        replace(*I, Result);
        Changed = true;
      }
    }
  }
}

} // namespace het::bpf
