// BPF has no select and no comparison that gives a value, so the back end makes
// a branch of each. Every such branch doubles the paths that Linux's verifier
// may walk, and is badly predicted too. This step computes them instead.
//
//   %c = icmp ult i32 %a, %b          %c = (zext %a - zext %b) >> 63
//   %r = select %c, %x, %y            %r = %y ^ ((%x ^ %y) & -%c)
//
// Afterwards a comparison's only user is the branch right after it.

#include "passes/Likelihood.h"
#include "targets/bpf/compile/Steps.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace het::bpf {

static Value *asInteger(IRBuilder<> &B, Value *V) {
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  return B.CreateBitOrPointerCast(
      V, B.getIntNTy(DL.getTypeSizeInBits(V->getType())));
}

static Value *topBit(IRBuilder<> &B, Value *V) {
  return B.CreateTrunc(B.CreateLShr(V, V->getType()->getIntegerBitWidth() - 1),
                       B.getInt1Ty(), "", /*IsNUW=*/true);
}

static bool isNarrow(const Value *V) {
  return V->getType()->getIntegerBitWidth() < 64;
}

static Value *isEqual(IRBuilder<> &B, Value *X, Value *Y) {
  Value *Differing = B.CreateXor(X, Y);
  if (isNarrow(X))
    Differing = B.CreateZExt(Differing, B.getInt64Ty());
  Value *Below =
      B.CreateSub(Differing, ConstantInt::get(Differing->getType(), 1));
  return topBit(B, isNarrow(X) ? Below
                               : B.CreateAnd(Below, B.CreateNot(Differing)));
}

static Value *isLess(IRBuilder<> &B, Value *X, Value *Y, bool Signed) {
  if (isNarrow(X)) {
    Value *Wide = B.CreateIntCast(X, B.getInt64Ty(), Signed);
    return topBit(
        B, B.CreateSub(Wide, B.CreateIntCast(Y, B.getInt64Ty(), Signed)));
  }
  // The difference decides if the top bits agree, and otherwise one of them.
  Value *Difference = B.CreateSub(X, Y);
  Value *Disagree = B.CreateXor(X, Y);
  Value *Flip = B.CreateAnd(Disagree, B.CreateXor(Difference, Signed ? X : Y));
  return topBit(B, B.CreateXor(Difference, Flip));
}

static Value *compute(ICmpInst &Compare) {
  IRBuilder<> B(&Compare);
  Value *X = asInteger(B, Compare.getOperand(0));
  Value *Y = asInteger(B, Compare.getOperand(1));
  CmpInst::Predicate Predicate = Compare.getPredicate();
  bool Invert =
      Predicate == CmpInst::ICMP_NE || CmpInst::isNonStrictPredicate(Predicate);
  if (Invert)
    Predicate = CmpInst::getInversePredicate(Predicate);
  if (ICmpInst::isGT(Predicate))
    std::swap(X, Y);
  Value *Result = Compare.isEquality() ? isEqual(B, X, Y)
                                       : isLess(B, X, Y, Compare.isSigned());
  return Invert ? B.CreateNot(Result) : Result;
}

/// \p Bits if \p Condition holds, and otherwise zero.
static Value *keepIf(IRBuilder<> &B, Value *Condition, Value *Bits) {
  if (Bits->getType() == Condition->getType())
    return B.CreateAnd(Bits, Condition);
  // The empty assembly keeps the back end from seeing a select again.
  auto Hide = [&](Value *Word) {
    auto *Signature =
        FunctionType::get(Word->getType(), Word->getType(), false);
    CallInst *Hidden =
        B.CreateCall(InlineAsm::get(Signature, "", "=r,0", false), Word);
    Hidden->setDoesNotAccessMemory();
    return B.CreateSExtOrTrunc(Hidden, Bits->getType());
  };
  Value *One = B.CreateZExt(Condition, B.getInt64Ty());
  // Some verifiers follow two paths from a mask that meets a constant.
  if (isa<Constant>(Bits) && Bits->getType()->getIntegerBitWidth() <= 64)
    return B.CreateMul(Hide(One), Bits);
  return B.CreateAnd(Bits, Hide(B.CreateNeg(One)));
}

/// The optimiser has made such masks of some selects.
static void replaceConstantMask(BinaryOperator &I) {
  bool IsAnd = I.getOpcode() == Instruction::And;
  auto *Bits = dyn_cast<ConstantInt>(I.getOperand(1));
  Value *Mask = I.getOperand(0);
  if (!Bits || !(IsAnd || I.getOpcode() == Instruction::Or) ||
      !I.getType()->isIntegerTy() || Bits->getBitWidth() == 1 ||
      Bits->getBitWidth() > 64 ||
      ComputeNumSignBits(Mask, I.getDataLayout()) != Bits->getBitWidth())
    return;
  IRBuilder<> B(&I);
  Value *Kept = keepIf(B, topBit(B, Mask), IsAnd ? Bits : B.CreateNot(Bits));
  replace(I, IsAnd ? Kept : B.CreateOr(Kept, Bits));
}

/// How far \p Moved lies from \p Start, if it is made by adding to that.
static Value *distanceOf(IRBuilder<> &B, Value *Moved, Value *Start) {
  if (B.GetInsertBlock()->getDataLayout().getTypeSizeInBits(Start->getType()) >
      64)
    return nullptr;
  SmallVector<GEPOperator *> Steps;
  for (; Moved != Start; Moved = Steps.back()->getPointerOperand()) {
    Value *Added = nullptr;
    using namespace PatternMatch;
    if (Steps.empty() &&
        match(Moved, m_c_Add(m_Specific(Start), m_Value(Added))))
      return Added;
    if (Steps.size() == 2 || !Steps.emplace_back(dyn_cast<GEPOperator>(Moved)))
      return nullptr;
  }
  Value *Sum = nullptr;
  for (GEPOperator *Step : Steps) {
    Value *Part = emitGEPOffset(&B, B.GetInsertBlock()->getDataLayout(), Step,
                                /*NoAssumptions=*/true);
    Sum = Sum ? B.CreateAdd(Part, Sum) : Part;
  }
  return Sum;
}

static Value *compute(SelectInst &Select) {
  IRBuilder<> B(&Select);
  // Unlike a select, arithmetic lets the unchosen operand's poison through.
  auto Operand = [&](Value *V) {
    return asInteger(B, isa<ConstantInt>(V) ? V : B.CreateFreeze(V));
  };
  Value *Start = Select.getFalseValue();
  if (Value *Distance = distanceOf(B, Select.getTrueValue(), Start)) {
    Value *Step = keepIf(B, Select.getCondition(), Operand(Distance));
    return Start->getType()->isPointerTy() ? B.CreatePtrAdd(Start, Step)
                                           : B.CreateAdd(Start, Step);
  }
  Value *X = Operand(Select.getTrueValue());
  Value *Y = Operand(Select.getFalseValue());
  Value *Result =
      B.CreateXor(Y, keepIf(B, Select.getCondition(), B.CreateXor(X, Y)));
  return B.CreateBitOrPointerCast(Result, Select.getType());
}

static bool isScalar(const Type *T) {
  return T->isIntOrPtrTy() || T->isFloatingPointTy();
}

void removeHiddenBranches(Function &F) {
  for (SwitchInst *Choice : allOf<SwitchInst>(F))
    expectDefault(*Choice);
  for (BinaryOperator *I : allOf<BinaryOperator>(F))
    replaceConstantMask(*I);
  SmallVector<ICmpInst *> Compares = allOf<ICmpInst>(F);
  for (BranchInst *Branch : allOf<BranchInst>(F)) {
    if (!Branch->isConditional() || !isa<ICmpInst>(Branch->getCondition()))
      continue;
    Instruction *Own = cast<ICmpInst>(Branch->getCondition())->clone();
    Own->insertBefore(Branch->getIterator());
    Branch->setCondition(Own);
  }
  for (ICmpInst *Compare : Compares) {
    if (Compare->use_empty())
      Compare->eraseFromParent();
    else if (isScalar(Compare->getType()))
      replace(*Compare, compute(*Compare));
  }
  for (SelectInst *Select : allOf<SelectInst>(F))
    if (isScalar(Select->getType()))
      replace(*Select, compute(*Select));
}

} // namespace het::bpf
