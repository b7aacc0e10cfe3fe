// Works on integers of more than 64 bits by halves, where the back end would
// need a library or a branch. A half may need the same again.
//
//   add i128 %a, %b       sums of halves, and a carry
//   shl i128 %a, %n       shifts of halves, and a choice by %n
//   udiv i128 %a, %b      a loop that shifts and subtracts

#include "targets/bpf/compile/Steps.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/IntegerDivision.h"

using namespace llvm;

namespace het::bpf {
namespace {

class Halver {
public:
  Halver(IRBuilderBase &B, Type *Whole)
      : B(B), Whole(Whole), Bits(bit_ceil(Whole->getIntegerBitWidth()) / 2),
        Half(B.getIntNTy(Bits)) {}

  Value *compare(ICmpInst &Compare) {
    Halves X = split(Compare.getOperand(0), Compare.isSigned());
    Halves Y = split(Compare.getOperand(1), Compare.isSigned());
    Value *ByLow = B.CreateICmp(Compare.getUnsignedPredicate(), X.Low, Y.Low);
    Value *ByHigh = B.CreateICmp(Compare.getPredicate(), X.High, Y.High);
    return B.CreateSelect(B.CreateICmpEQ(X.High, Y.High), ByLow, ByHigh);
  }

  Value *arithmetic(BinaryOperator &I) {
    Halves X = split(I.getOperand(0), false), Y = split(I.getOperand(1), false);
    auto Operation = I.getOpcode();
    if (Operation == Instruction::Mul) {
      auto [Low, High] = fullProduct(X.Low, Y.Low);
      if (!fitsHalf(I.getOperand(1)))
        High = B.CreateAdd(High, B.CreateMul(X.Low, Y.High));
      if (!fitsHalf(I.getOperand(0)))
        High = B.CreateAdd(High, B.CreateMul(Y.Low, X.High));
      return join(Low, High);
    }
    Value *Low = B.CreateBinOp(Operation, X.Low, Y.Low);
    Value *Carry = Operation == Instruction::Add
                       ? B.CreateICmpULT(Low, X.Low)
                       : B.CreateICmpULT(X.Low, Y.Low);
    Value *High = B.CreateBinOp(Operation, X.High, Y.High);
    return join(Low, B.CreateBinOp(Operation, High, B.CreateZExt(Carry, Half)));
  }

  Value *shift(BinaryOperator &I) {
    auto Operation = I.getOpcode();
    bool Left = Operation == Instruction::Shl;
    bool Signed = Operation == Instruction::AShr;
    // Bits move from Source into Sink.
    auto [Source, Sink] = split(I.getOperand(0), Signed);
    if (!Left)
      std::swap(Source, Sink);
    Value *Count = B.CreateTrunc(I.getOperand(1), Half);
    Value *By = B.CreateAnd(Count, Bits - 1);
    auto Back = Left ? Instruction::LShr : Instruction::Shl;
    Value *Crossing = B.CreateBinOp(
        Back, B.CreateBinOp(Back, Source, ConstantInt::get(Half, 1)),
        B.CreateXor(By, Bits - 1));
    Value *Filled = B.CreateOr(
        Left ? B.CreateShl(Sink, By) : B.CreateLShr(Sink, By), Crossing);
    Value *Moved = B.CreateBinOp(Operation, Source, By);
    Value *Empty =
        Signed ? B.CreateAShr(Source, Bits - 1) : Constant::getNullValue(Half);
    Value *IsFar =
        B.CreateTrunc(B.CreateLShr(Count, Log2_32(Bits)), B.getInt1Ty());
    Source = B.CreateSelect(IsFar, Empty, Moved);
    Sink = B.CreateSelect(IsFar, Moved, Filled);
    return Left ? join(Source, Sink) : join(Sink, Source);
  }

private:
  struct Halves {
    Value *Low, *High;
  };

  Halves split(Value *V, bool Signed) {
    Value *High = Signed ? B.CreateAShr(V, Bits) : B.CreateLShr(V, Bits);
    return {B.CreateTrunc(V, Half), B.CreateTrunc(High, Half)};
  }

  Value *join(Value *Low, Value *High) {
    High = B.CreateShl(B.CreateZExt(High, Whole), Bits);
    return B.CreateOr(High, B.CreateZExt(Low, Whole));
  }

  bool fitsHalf(const Value *V) const {
    return computeKnownBits(V, B.GetInsertBlock()->getDataLayout())
               .countMaxActiveBits() <= Bits;
  }

  /// Four products of factors that fit a quarter, so twice the width takes only
  /// four times the code.
  Halves fullProduct(Value *X, Value *Y) {
    auto Low = [&](Value *V) {
      return B.CreateAnd(V, APInt::getLowBitsSet(Bits, Bits / 2));
    };
    auto High = [&](Value *V) { return B.CreateLShr(V, Bits / 2); };
    Value *XLow = Low(X), *XHigh = High(X), *YLow = Low(Y), *YHigh = High(Y);
    Value *Bottom = B.CreateMul(XLow, YLow), *Carry = High(Bottom);
    Value *First = B.CreateAdd(B.CreateMul(XHigh, YLow), Carry);
    Value *Cross = B.CreateMul(XLow, YHigh);
    Value *Second = B.CreateAdd(Cross, Low(First));
    Value *Top = B.CreateMul(XHigh, YHigh);
    Top = B.CreateAdd(Top, High(First));
    Top = B.CreateAdd(Top, High(Second));
    if (Bits == 64)
      return {B.CreateMul(X, Y), Top};
    Value *Shifted = B.CreateShl(Second, Bits / 2);
    return {B.CreateOr(Shifted, Low(Bottom)), Top};
  }

  IRBuilderBase &B;
  Type *Whole;
  unsigned Bits;
  Type *Half;
};

bool isWide(const Value *V) {
  return V->getType()->isIntegerTy() && V->getType()->getIntegerBitWidth() > 64;
}

} // namespace

Value *expandByHalves(IRBuilderBase &B, Instruction &I) {
  if (!isWide(I.getOperand(0)) || I.isBitwiseLogicOp() ||
      (I.isShift() && isa<Constant>(I.getOperand(1))))
    return nullptr;
  Halver Halves(B, I.getOperand(0)->getType());
  if (auto *Compare = dyn_cast<ICmpInst>(&I))
    return Halves.compare(*Compare);
  auto &Operation = cast<BinaryOperator>(I);
  return I.isShift() ? Halves.shift(Operation) : Halves.arithmetic(Operation);
}

void expandWideDivisions(Function &F) {
  for (BinaryOperator *I : allOf<BinaryOperator>(F)) {
    if (!I->isIntDivRem() || !isWide(I))
      continue;
    if (is_contained({Instruction::UDiv, Instruction::SDiv}, I->getOpcode()))
      expandDivision(I);
    else
      expandRemainder(I);
  }
}

} // namespace het::bpf
