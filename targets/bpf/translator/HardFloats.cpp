// Puts the processor's own operations in the place of hetcc's software floating
// point (soft-float/SoftFloat.cpp), which gives the same bits.

#include "targets/bpf/translator/Steps.h"

#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace het::bpf::translator {
namespace {

class Builder : public IRBuilder<> {
public:
  Builder(Function &F, Type *Real, TargetMachine &Machine)
      : IRBuilder(BasicBlock::Create(F.getContext(), "", &F)), F(F), Real(Real),
        Lowering(*Machine.getSubtargetImpl(F)->getTargetLowering()) {}

  /// Null if there is no such operation.
  Value *compute(StringRef Operation) {
    Value *X = real(0, Real), *Y = real(1, Real);
    if (Operation == "add")
      return CreateFAdd(X, Y);
    if (Operation == "multiply")
      return CreateFMul(X, Y);
    if (Operation == "divide")
      return CreateFDiv(X, Y);
    if (Operation == "root" && has(ISD::FSQRT))
      return CreateUnaryIntrinsic(Intrinsic::sqrt, X);
    if (Operation == "fma" && has(ISD::FMA))
      return CreateFMA(X, Y, real(2, Real));
    if (Operation == "compare")
      return compare(X, Y);
    if (Operation == "whole" && has(ISD::FFLOOR) && has(ISD::FROUND))
      return toWhole(X);
    if (Operation == "from_double")
      return CreateFPCast(real(0, getDoubleTy()), Real);
    if (Operation == "to_double")
      return CreateFPCast(X, getDoubleTy());
    if (Operation == "to_integer")
      return CreateIntrinsic(getInt64Ty(), Intrinsic::fptoui_sat,
                             CreateUnaryIntrinsic(Intrinsic::fabs, X));
    if (Operation != "from_integer")
      return nullptr;
    Value *Size = CreateUIToFP(word(0), Real);
    return CreateSelect(CreateIsNull(word(1)), Size,
                        CreateFSub(ConstantFP::getZero(Real), Size));
  }

  Value *asWord(Value *V) {
    return CreateZExt(
        CreateBitCast(V, getIntNTy(V->getType()->getScalarSizeInBits())),
        getInt64Ty());
  }

private:
  Value *word(unsigned Index) { return F.getArg(2 + Index); }
  Value *real(unsigned Index, Type *T) {
    return CreateBitCast(
        CreateTrunc(word(Index), getIntNTy(T->getScalarSizeInBits())), T);
  }
  bool has(unsigned Operation) const {
    return Lowering.isOperationLegalOrCustom(Operation, EVT::getEVT(Real));
  }

  Value *compare(Value *X, Value *Y) {
    Value *Result = getInt64(0);
    for (auto Order : {CmpInst::FCMP_OEQ, CmpInst::FCMP_OGT, CmpInst::FCMP_OLT,
                       CmpInst::FCMP_UNO})
      Result = CreateOr(Result, CreateSelect(CreateFCmp(Order, X, Y),
                                             getInt64(Order), getInt64(0)));
    return Result;
  }

  Value *toWhole(Value *X) {
    Value *Result = CreateUnaryIntrinsic(Intrinsic::trunc, X);
    for (auto [How, Id] :
         {std::pair{RoundingMode::TowardNegative, Intrinsic::floor},
          {RoundingMode::TowardPositive, Intrinsic::ceil},
          {RoundingMode::NearestTiesToAway, Intrinsic::round},
          {RoundingMode::NearestTiesToEven, Intrinsic::roundeven}})
      Result =
          CreateSelect(CreateICmpEQ(word(1), getInt64(std::to_underlying(How))),
                       CreateUnaryIntrinsic(Id, X), Result);
    return Result;
  }

  Function &F;
  Type *Real;
  const TargetLowering &Lowering;
};

} // namespace

void defineInHardware(Function &F, StringRef Name, TargetMachine &Machine) {
  auto [Operation, Format] = Name.rsplit('_');
  if (!Operation.consume_front("__het_soft_") ||
      (Format != "float" && Format != "double"))
    return;
  Builder B(F,
            Format == "float" ? Type::getFloatTy(F.getContext())
                              : Type::getDoubleTy(F.getContext()),
            Machine);
  Value *Result = B.compute(Operation);
  if (!Result) {
    B.GetInsertBlock()->eraseFromParent();
    return;
  }
  B.CreateRet(B.asWord(Result));
  F.addFnAttr(Attribute::AlwaysInline);
}

} // namespace het::bpf::translator
