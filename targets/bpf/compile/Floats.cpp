// Does floating point with the integer functions of soft-float/SoftFloat.cpp.
//
//   %z = fadd float %x, %y      %z = call i64 @__het_soft_add_float(%x, %y)
//
// with casts around it. Vectors have been taken apart.

#include "passes/DeviceFunctions.h"
#include "targets/bpf/compile/ObjectFile.h"
#include "targets/bpf/compile/Steps.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace het::bpf {
namespace {

constexpr StringLiteral Prefix = "__het_soft_";

class Softener {
public:
  explicit Softener(Instruction &I) : I(I), B(&I) {}

  /// What replaces the instruction, or null if it can stay.
  Value *soften() {
    Value *X = I.getOperand(0);
    Value *Y = I.getNumOperands() > 1 ? I.getOperand(1) : nullptr;
    switch (I.getOpcode()) {
    case Instruction::FNeg:
      return negate(X);
    case Instruction::FAdd:
      return compute("add", {X, Y});
    case Instruction::FSub:
      return compute("add", {X, negate(Y)});
    case Instruction::FMul:
      return compute("multiply", {X, Y});
    case Instruction::FDiv:
      return compute("divide", {X, Y});
    case Instruction::FCmp:
      return compare(cast<FCmpInst>(I).getPredicate(), X, Y);
    case Instruction::FPExt:
    case Instruction::FPTrunc:
      return convert(X);
    case Instruction::SIToFP:
    case Instruction::UIToFP:
      return fromInteger(X, isa<SIToFPInst>(I));
    case Instruction::FPToSI:
    case Instruction::FPToUI:
      return toInteger(X, isa<FPToSIInst>(I));
    default:
      auto *Call = dyn_cast<IntrinsicInst>(&I);
      return Call ? softenIntrinsic(Call->getIntrinsicID(), X, Y) : nullptr;
    }
  }

private:
  Value *softenIntrinsic(Intrinsic::ID Id, Value *X, Value *Y) {
    switch (Id) {
    case Intrinsic::fabs:
      return withSign(X, B.getInt64(0));
    case Intrinsic::copysign:
      return withSign(X, wordOf(Y));
    case Intrinsic::sqrt:
      return compute("root", X);
    case Intrinsic::fma:
    case Intrinsic::fmuladd:
      return compute("fma", {X, Y, I.getOperand(2)});
    case Intrinsic::canonicalize:
      return compute("scale", {X, B.getInt64(0)});
    case Intrinsic::arithmetic_fence:
      return X;
    case Intrinsic::ldexp:
      return compute("scale", {X, Y});
    case Intrinsic::frexp:
      return split(X);
    case Intrinsic::powi:
      return power(X, cast<ConstantInt>(Y)->getSExtValue());
    case Intrinsic::trunc:
      return toWhole(X, RoundingMode::TowardZero);
    case Intrinsic::floor:
      return toWhole(X, RoundingMode::TowardNegative);
    case Intrinsic::ceil:
      return toWhole(X, RoundingMode::TowardPositive);
    case Intrinsic::round:
      return toWhole(X, RoundingMode::NearestTiesToAway);
    case Intrinsic::rint:
    case Intrinsic::nearbyint:
    case Intrinsic::roundeven:
      return toWhole(X, RoundingMode::NearestTiesToEven);
    case Intrinsic::is_fpclass:
      return hasAny(call("classify", X->getType(), X),
                    cast<ConstantInt>(Y)->getZExtValue());
    case Intrinsic::fptosi_sat:
    case Intrinsic::fptoui_sat:
      return toInteger(X, Id == Intrinsic::fptosi_sat);
    case Intrinsic::minnum:
    case Intrinsic::minimum:
    case Intrinsic::minimumnum:
      return extreme(X, Y, /*Least=*/true,
                     /*KeepsNan=*/Id == Intrinsic::minimum);
    case Intrinsic::maxnum:
    case Intrinsic::maximum:
    case Intrinsic::maximumnum:
      return extreme(X, Y, /*Least=*/false,
                     /*KeepsNan=*/Id == Intrinsic::maximum);
    case Intrinsic::vector_reduce_fmin:
    case Intrinsic::vector_reduce_fminimum:
      return extremeElement(X, /*Least=*/true,
                            /*KeepsNan=*/Id ==
                                Intrinsic::vector_reduce_fminimum);
    case Intrinsic::vector_reduce_fmax:
    case Intrinsic::vector_reduce_fmaximum:
      return extremeElement(X, /*Least=*/false,
                            /*KeepsNan=*/Id ==
                                Intrinsic::vector_reduce_fmaximum);
    default:
      return nullptr;
    }
  }

  Value *wordOf(Value *V) {
    if (V->getType()->isIntegerTy())
      return B.CreateSExt(V, B.getInt64Ty());
    return B.CreateZExt(
        B.CreateBitCast(V, B.getIntNTy(V->getType()->getScalarSizeInBits())),
        B.getInt64Ty());
  }
  Value *asFloat(Value *Word, Type *Real) {
    return B.CreateBitCast(
        B.CreateTrunc(Word, B.getIntNTy(Real->getScalarSizeInBits())), Real);
  }
  static uint64_t signBitOf(const Value *X) {
    return uint64_t{1} << (X->getType()->getScalarSizeInBits() - 1);
  }
  Value *hasAny(Value *Word, uint64_t Bits) {
    return B.CreateIsNotNull(B.CreateAnd(Word, Bits));
  }

  Value *call(StringRef Operation, Type *Real, ArrayRef<Value *> Operands) {
    std::string Name = (Prefix + Operation + "_").str();
    raw_string_ostream(Name) << *Real;
    SmallVector<Value *> Words;
    for (Value *Operand : Operands)
      Words.push_back(wordOf(Operand));
    SmallVector<Type *> Types(Words.size(), B.getInt64Ty());
    return B.CreateCall(
        I.getModule()->getOrInsertFunction(
            Name, FunctionType::get(B.getInt64Ty(), Types, false)),
        Words);
  }
  Value *compute(StringRef Operation, ArrayRef<Value *> Operands) {
    Type *Real = Operands.front()->getType();
    return asFloat(call(Operation, Real, Operands), Real);
  }

  Value *negate(Value *X) {
    return asFloat(B.CreateXor(wordOf(X), signBitOf(X)), X->getType());
  }
  Value *withSign(Value *X, Value *Word) {
    Value *Size = B.CreateAnd(wordOf(X), signBitOf(X) - 1);
    return asFloat(B.CreateOr(Size, B.CreateAnd(Word, signBitOf(X))),
                   X->getType());
  }
  Value *compare(CmpInst::Predicate Predicate, Value *X, Value *Y) {
    return hasAny(call("compare", X->getType(), {X, Y}), Predicate);
  }
  Value *toWhole(Value *X, RoundingMode Mode) {
    return compute("whole", {X, B.getInt64(static_cast<uint64_t>(Mode))});
  }

  /// Through double, which holds each of the others exactly.
  Value *convert(Value *X) {
    Value *Word = X->getType()->isDoubleTy()
                      ? wordOf(X)
                      : call("to_double", X->getType(), X);
    if (!I.getType()->isDoubleTy())
      Word = call("from_double", I.getType(), Word);
    return asFloat(Word, I.getType());
  }

  Value *fromInteger(Value *N, bool Signed) {
    N = B.CreateIntCast(N, B.getInt64Ty(), Signed);
    Value *IsNegative = Signed ? B.CreateLShr(N, 63) : B.getInt64(0);
    if (Signed)
      N = B.CreateBinaryIntrinsic(Intrinsic::abs, N, B.getFalse());
    return asFloat(call("from_integer", I.getType(), {N, IsNegative}),
                   I.getType());
  }

  /// Saturates.
  Value *toInteger(Value *X, bool Signed) {
    unsigned Bits = I.getType()->getIntegerBitWidth();
    Value *IsNegative = B.CreateLShr(wordOf(X), Log2_64(signBitOf(X)));
    Value *Sign = B.CreateNeg(IsNegative);
    Value *Most = Signed ? B.CreateAdd(IsNegative, B.getInt64(maxIntN(Bits)))
                         : B.CreateAnd(B.CreateNot(Sign), maxUIntN(Bits));
    Value *Size = B.CreateBinaryIntrinsic(
        Intrinsic::umin, call("to_integer", X->getType(), X), Most);
    return B.CreateTrunc(B.CreateSub(B.CreateXor(Size, Sign), Sign),
                         I.getType());
  }

  Value *split(Value *X) {
    Value *Exponent = call("exponent", X->getType(), X);
    Value *Pair =
        B.CreateInsertValue(PoisonValue::get(I.getType()),
                            compute("scale", {X, B.CreateNeg(Exponent)}), 0);
    return B.CreateInsertValue(
        Pair, B.CreateTrunc(Exponent, I.getType()->getStructElementType(1)), 1);
  }

  Value *power(Value *X, int64_t Exponent) {
    Value *One = ConstantFP::get(X->getType(), 1), *Result = One;
    for (uint64_t Left = std::abs(Exponent); Left; Left /= 2) {
      if (Left % 2)
        Result = compute("multiply", {Result, X});
      if (Left > 1)
        X = compute("multiply", {X, X});
    }
    return Exponent < 0 ? compute("divide", {One, Result}) : Result;
  }

  Value *extreme(Value *X, Value *Y, bool Least, bool KeepsNan) {
    Value *Order = call("compare", X->getType(), {X, Y});
    Value *A = wordOf(X), *C = wordOf(Y);
    Value *Result = B.CreateSelect(
        hasAny(Order, Least ? CmpInst::FCMP_OLT : CmpInst::FCMP_OGT), A, C);
    // Zeros are equal, and differ in their signs.
    Result =
        B.CreateSelect(hasAny(Order, CmpInst::FCMP_OEQ),
                       Least ? B.CreateOr(A, C) : B.CreateAnd(A, C), Result);
    Value *Decider = KeepsNan ? X : Y;
    Value *IsNan =
        B.CreateICmpUGT(B.CreateAnd(wordOf(Decider), signBitOf(X) - 1),
                        wordOf(ConstantFP::getInfinity(X->getType())));
    return asFloat(B.CreateSelect(IsNan, A, Result), X->getType());
  }

  /// LLVM expands the other reductions, but these only if there are no NaNs.
  Value *extremeElement(Value *Vector, bool Least, bool KeepsNan) {
    unsigned Count = cast<FixedVectorType>(Vector->getType())->getNumElements();
    Value *Result = B.CreateExtractElement(Vector, uint64_t{0});
    for (unsigned Index = 1; Index < Count; ++Index)
      Result = extreme(Result, B.CreateExtractElement(Vector, Index), Least,
                       KeepsNan);
    return Result;
  }

  Instruction &I;
  IRBuilder<> B;
};

/// Puts integers of the same size wherever floats are still moved about.
class FloatEraser final : public ValueMapTypeRemapper,
                          public ValueMaterializer {
public:
  Type *remapType(Type *T) override {
    if (T->isFPOrFPVectorTy())
      return T->getWithNewType(
          Type::getIntNTy(T->getContext(), T->getScalarSizeInBits()));
    if (auto *Array = dyn_cast<ArrayType>(T))
      return ArrayType::get(remapType(Array->getElementType()),
                            Array->getNumElements());
    auto *Record = dyn_cast<StructType>(T);
    if (!Record)
      return T;
    auto Members = map_to_vector(Record->elements(),
                                 [&](Type *Each) { return remapType(Each); });
    return equal(Members, Record->elements())
               ? T
               : StructType::get(T->getContext(), Members, Record->isPacked());
  }

  Value *materialize(Value *V) override {
    Type *Plain = remapType(V->getType());
    if (auto *Array = dyn_cast<ConstantDataArray>(V);
        Array && Plain != V->getType())
      return ConstantDataArray::getRaw(Array->getRawDataValues(),
                                       Array->getNumElements(),
                                       Plain->getArrayElementType());
    if (!isa<ConstantFP, ConstantDataVector>(V))
      return nullptr;
    return ConstantFoldCastOperand(Instruction::BitCast, cast<Constant>(V),
                                   Plain, Layout);
  }

  explicit FloatEraser(const DataLayout &Layout) : Layout(Layout) {}

private:
  const DataLayout &Layout;
};

} // namespace

void eraseFloatTypes(Function &Worker) {
  ValueToValueMapTy Same;
  FloatEraser Eraser(Worker.getDataLayout());
  ValueMapper Mapper(Same, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals,
                     &Eraser, &Eraser);
  for (Instruction &I : instructions(Worker))
    Mapper.remapInstruction(I);
}

void softenFloats(Function &Worker) {
  for (Instruction *I : allOf(Worker)) {
    auto IsFloat = [](const Type *T) { return T->isFloatingPointTy(); };
    if (!I->getNumOperands() ||
        !(IsFloat(I->getType()) || IsFloat(I->getOperand(0)->getType())) ||
        (I->getType()->isIntegerTy() &&
         I->getType()->getIntegerBitWidth() > 64))
      continue;
    if (Value *Result = Softener(*I).soften())
      replace(*I, Result);
  }
}

bool isSoftFloat(const Function &F) { return F.getName().starts_with(Prefix); }

Error linkSoftFloats(Lowering &Job, ObjectFile &Object) {
  if (none_of(Job.View, isSoftFloat))
    return Error::success();
  if (Error E = linkBitcodeLibrary(Job.View,
                                   Job.Options.LibraryDir + "/soft-float.bc"))
    return E;
  for (Function &F : Job.View) {
    if (!isSoftFloat(F))
      continue;
    legalizeArithmetic(F);
    removeHiddenBranches(F);
    defineUndefinedValues(F);
    Object.adopt(F);
    Object.describe(F);
  }
  return Error::success();
}

} // namespace het::bpf
