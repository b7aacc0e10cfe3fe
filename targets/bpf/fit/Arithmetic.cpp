// Division and remainder for a device that lacks them or limits their operands.
// All of it is free of loops, so a verifier walks it once.
//
//   sdiv %a, %b           udiv |%a|, |%b|, with the sign put back
//   urem %a, %b           %a - udiv(%a, %b) * %b
//   udiv %a, 10           the high half of a product
//   udiv %a, %b           call @__het_bpf_udiv(%a, %b), which is long division
//   mul %a, %b            call @__het_bpf_mul(%a, %b), with no multiplier at
//   all
//
// The other multiplications are left to Multiply.cpp.

#include "targets/bpf/compile/Btf.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/fit/Fit.h"

#include "llvm/Support/DivisionByConstantInfo.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

namespace het::bpf {
namespace {

using Operation = Instruction::BinaryOps;
constexpr Operation Mul = Instruction::Mul, UDiv = Instruction::UDiv,
                    URem = Instruction::URem;

std::string sharedName(Operation Which) {
  return std::string("__het_bpf_") + Instruction::getOpcodeName(Which);
}

/// Works on words of 64 bits, of which the operands use the low Bits.
class Calculator {
public:
  Calculator(IRBuilder<> &B, const bytecode::Profile &Device, bool MayCall)
      : B(B), Device(Device), MayCall(MayCall) {}

  bool hasDivider(StringRef Name, unsigned Bits) const {
    return Device.allows(Name.str() + utostr(Bits)) &&
           !Device.ConstantDivisor && Bits <= Device.DivideBits;
  }

  Value *divide(Operation Which, Value *X, Value *Y, unsigned Bits) {
    for (unsigned Width = Bits; Width <= 64; Width *= 2)
      if (hasDivider(Which == UDiv ? "div" : "mod", Width)) {
        Type *T = B.getIntNTy(Width);
        return B.CreateZExt(
            B.CreateBinOp(Which, B.CreateTrunc(X, T), B.CreateTrunc(Y, T)),
            X->getType());
      }
    auto *Known = dyn_cast<ConstantInt>(Y);
    if (Known && Known->getValue().isPowerOf2())
      return Which == UDiv ? B.CreateLShr(X, Known->getValue().logBase2())
                           : B.CreateAnd(X, Known->getValue() - 1);
    if (Which == URem &&
        (Known || hasDivider("div", Bits) || hasDivider("div", 64)))
      return B.CreateSub(X, B.CreateMul(divide(UDiv, X, Y, Bits), Y));
    if (Known)
      return Known->isZero() ? Y : divideByConstant(X, Known->getValue(), Bits);
    return MayCall ? call(Which, X, Y) : divideByBits(Which, X, Y, Bits);
  }

  Value *call(Operation Which, Value *X, Value *Y) {
    Function &Caller = *B.GetInsertBlock()->getParent();
    Type *Word = X->getType();
    CallInst *Call = B.CreateCall(Caller.getParent()->getOrInsertFunction(
                                      sharedName(Which), Word, Word, Word),
                                  {X, Y});
    if (!Call->getDebugLoc() && Caller.getSubprogram())
      Call->setDebugLoc(
          DILocation::get(B.getContext(), 0, 0, Caller.getSubprogram()));
    return Call;
  }

private:
  Value *low(Value *X) { return B.CreateAnd(X, UINT32_MAX); }
  Value *high(Value *X) { return B.CreateLShr(X, 32); }
  Value *signOf(Value *X) { return B.CreateAShr(X, 63); }

  Value *highProduct(Value *X, const APInt &Factor) {
    Value *Y = B.getInt(Factor.zext(64));
    Value *Lowest = high(B.CreateMul(low(X), low(Y)));
    if (Factor.getBitWidth() == 32)
      return Lowest;
    Value *First = B.CreateAdd(B.CreateMul(high(X), low(Y)), Lowest);
    Value *Second = B.CreateAdd(B.CreateMul(low(X), high(Y)), low(First));
    Value *Carries = B.CreateAdd(high(First), high(Second));
    return B.CreateAdd(B.CreateMul(high(X), high(Y)), Carries);
  }

  Value *divideByConstant(Value *X, const APInt &Divisor, unsigned Bits) {
    auto How = UnsignedDivisionByConstantInfo::get(Divisor.trunc(Bits));
    Value *Quotient = highProduct(B.CreateLShr(X, How.PreShift), How.Magic);
    if (How.IsAdd)
      Quotient =
          B.CreateAdd(B.CreateLShr(B.CreateSub(X, Quotient), 1), Quotient);
    return B.CreateLShr(Quotient, How.PostShift);
  }

  /// As in BPF, x / 0 is 0 and x % 0 is x.
  Value *divideByBits(Operation Which, Value *X, Value *Y, unsigned Bits) {
    // Until the last of 64 steps the remainder is below 2^63, so with the
    // divisor cut down to that, the sign of their difference compares them.
    Value *Capped = B.CreateAnd(Y, B.CreateNot(B.CreateLShr(signOf(Y), 1)));
    Value *Rest = B.getInt64(0);
    // The quotient's bits, inverted, move in as the dividend's move out.
    X = B.CreateShl(X, 64 - Bits);
    for (unsigned Step = 1; Step <= Bits; ++Step) {
      Value *Divisor = Bits == 64 && Step < 64 ? Capped : Y;
      Value *Top = B.CreateLShr(X, 63);
      Rest = B.CreateOr(B.CreateShl(Rest, 1), Top);
      Value *Difference = B.CreateSub(Rest, Divisor), *Borrow = Difference;
      if (Step == 64) {
        Value *Unlike = B.CreateXor(Rest, Y);
        Borrow =
            B.CreateXor(Borrow, B.CreateAnd(B.CreateXor(Borrow, Y), Unlike));
      }
      Value *TooSmall = signOf(Borrow);
      Rest = B.CreateAdd(Difference, B.CreateAnd(Divisor, TooSmall));
      X = B.CreateSub(B.CreateShl(X, 1), TooSmall);
    }
    if (Which == URem)
      return Rest;
    Value *Quotient = B.CreateXor(X, APInt::getLowBitsSet(64, Bits));
    return B.CreateAnd(Quotient, signOf(B.CreateOr(Y, B.CreateNeg(Y))));
  }

  IRBuilder<> &B;
  const bytecode::Profile &Device;
  bool MayCall;
};

unsigned activeBits(const Instruction &I, unsigned Operand) {
  return computeKnownBits(I.getOperand(Operand), I.getDataLayout())
      .countMaxActiveBits();
}

/// Null if \p I can stay.
Value *expand(BinaryOperator &I, const bytecode::Profile &Device,
              bool HasSigned, bool MayCall) {
  IRBuilder<> B(&I);
  Calculator Use(B, Device, MayCall);
  Operation Which = I.getOpcode();
  unsigned Bits = I.getType()->getIntegerBitWidth() <= 32 ? 32 : 64;
  if (Which == Instruction::SDiv || Which == Instruction::SRem)
    return HasSigned && Use.hasDivider(
                            Which == Instruction::SDiv ? "sdiv" : "smod", Bits)
               ? nullptr
               : divideMagnitudes(B, I);

  auto Word = [&](unsigned Operand) {
    return B.CreateZExt(I.getOperand(Operand), B.getInt64Ty());
  };
  if (Which == Mul) {
    // A short product is no longer than a call, and its bounds stay known.
    if (!MayCall || Device.allows("mul32") || Device.allows("mul64") ||
        any_of(I.operands(), IsaPred<Constant>) ||
        std::min(activeBits(I, 0), activeBits(I, 1)) <= 8)
      return nullptr;
  } else if (Use.hasDivider(Which == UDiv ? "div" : "mod", Bits)) {
    return nullptr;
  }
  if (std::max(activeBits(I, 0), activeBits(I, 1)) <= 32)
    Bits = 32;
  Value *X = Word(0), *Y = Word(1);
  return B.CreateTrunc(Which == Mul ? Use.call(Mul, X, Y)
                                    : Use.divide(Which, X, Y, Bits),
                       I.getType());
}

/// Linux forbids calls of global functions while a spin lock is held.
bool takesSpinLock(Function &F) {
  constexpr uint64_t SpinLockHelper = 93;
  return any_of(allOf<CallInst>(F), [](CallInst *Call) {
    auto *Cast = dyn_cast<ConstantExpr>(Call->getCalledOperand());
    auto *Number = Cast ? dyn_cast<ConstantInt>(Cast->getOperand(0)) : nullptr;
    return Number && Number->equalsInt(SpinLockHelper);
  });
}

/// Returns \p Result if \p Rest is zero, and goes on in a new block otherwise.
void returnUnless(IRBuilder<> &B, Value *Rest, function_ref<Value *()> Result) {
  Function *F = B.GetInsertBlock()->getParent();
  auto *Done = BasicBlock::Create(B.getContext(), "short", F),
       *More = BasicBlock::Create(B.getContext(), "long", F);
  B.CreateCondBr(B.CreateIsNull(Rest), Done, More);
  B.SetInsertPoint(Done);
  B.CreateRet(Result());
  B.SetInsertPoint(More);
}

void define(Function &F, Operation Which, const bytecode::Profile &Device) {
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "entry", &F));
  Value *X = F.getArg(0), *Y = F.getArg(1);
  if (Which != Mul) {
    Calculator Use(B, Device, /*MayCall=*/false);
    returnUnless(B, B.CreateLShr(B.CreateOr(X, Y), 32),
                 [&] { return Use.divide(Which, X, Y, 32); });
    B.CreateRet(Use.divide(Which, X, Y, 64));
    return;
  }
  constexpr unsigned DigitBits = 8;
  Value *Sum = B.getInt64(0);
  for (unsigned Done = DigitBits;; Done += DigitBits) {
    Sum =
        B.CreateAdd(B.CreateMul(X, B.CreateAnd(Y, (1 << DigitBits) - 1)), Sum);
    if (Done == 64)
      break;
    X = B.CreateShl(X, DigitBits);
    Y = B.CreateLShr(Y, DigitBits);
    returnUnless(B, Y, [&] { return Sum; });
  }
  B.CreateRet(Sum);
}

} // namespace

void fitArithmetic(Module &M, const bytecode::Profile &Device,
                   StringRef Processor) {
  // A kernel's regions and floating point take three frames already.
  bool MayCall = Device.allowsLocalCalls() && Device.CallDepth > 3 &&
                 none_of(M, takesSpinLock);
  for (Function &F : M) {
    if (F.isDeclaration() || F.getName() == sharedName(Mul))
      continue;
    limitMultiplies(F, Device);
    // Signed division first, since it leaves an unsigned one.
    for (bool Signed : {true, false})
      for (BinaryOperator *I : allOf<BinaryOperator>(F)) {
        bool IsSigned = is_contained({Instruction::SDiv, Instruction::SRem},
                                     I->getOpcode());
        if (IsSigned == Signed && (I->isIntDivRem() || I->getOpcode() == Mul) &&
            I->getType()->isIntegerTy() &&
            I->getType()->getIntegerBitWidth() <= 64)
          if (Value *Result = expand(*I, Device, Processor == "v4", MayCall))
            replace(*I, Result);
      }
  }
}

void defineSharedArithmetic(Module &M, const bytecode::Profile &Device) {
  // Linux verifies a global function once, not at each call, but needs its BTF.
  bool HasBtf = !M.debug_compile_units().empty();
  std::optional<Btf> Types;
  for (Operation Which : {Mul, UDiv, URem}) {
    Function *F = M.getFunction(sharedName(Which));
    if (!F || !F->isDeclaration())
      continue;
    define(*F, Which, Device);
    limitMultiplies(*F, Device);
    F->setLinkage(HasBtf ? GlobalValue::WeakAnyLinkage
                         : GlobalValue::InternalLinkage);
    F->setDSOLocal(true);
    F->addFnAttr(Attribute::NoInline);
    F->addFnAttr(Attribute::NoUnwind);
    if (HasBtf && !Types)
      Types.emplace(M, "<arithmetic>");
    if (HasBtf)
      Types->describeFunction(*F, nullptr);
  }
  if (Types)
    Types->finish();
}

} // namespace het::bpf
