#include "passes/Portable.h"
#include "passes/DeviceFunctions.h"
#include "passes/Diagnostic.h"
#include "passes/Form.h"
#include "passes/Replace.h"
#include "passes/Sanitizers.h"
#include "passes/Vocabulary.h"

#include "llvm/IR/AttributeMask.h"

using namespace llvm;

namespace het {
namespace {

/// The intrinsic that does the math function \p Name, or none.
Intrinsic::ID intrinsicFor(StringRef Name) {
  if (!is_contained(mathFunctions(), Name))
    Name.consume_back("f");
  return StringSwitch<Intrinsic::ID>(Name)
      .Case("fmin", Intrinsic::minnum)
      .Case("fmax", Intrinsic::maxnum)
      .Case("scalbn", Intrinsic::ldexp)
      .Cases({"frexp", "modf", "sincos"}, Intrinsic::not_intrinsic)
      .Default(Intrinsic::lookupIntrinsicID(("llvm." + Name).str()));
}

void rewriteMath(CallInst &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  if (isa<FPMathOperator>(Call))
    B.setFastMathFlags(Call.getFastMathFlags());
  SmallVector<Value *> Operands(Call.args());
  SmallVector<Type *> Overloads;
  if (Intrinsic::ID Id = intrinsicFor(Name);
      Id &&
      Intrinsic::getIntrinsicSignature(Id, Call.getFunctionType(), Overloads))
    return replace(Call, B.CreateIntrinsic(Id, Overloads, Operands));
  if (Name.starts_with("fmod") && Operands.size() == 2)
    return replace(Call, B.CreateFRem(Operands[0], Operands[1]));
  Call.setMemoryEffects(
      any_of(Operands, [](Value *V) { return V->getType()->isPointerTy(); })
          ? MemoryEffects::argMemOnly()
          : MemoryEffects::none());
  Call.addFnAttr(Attribute::WillReturn);
}

/// The real function that does \p Name on a complex number's parts, or none.
StringRef realFunctionFor(StringRef Name) {
  return StringSwitch<StringRef>(Name)
      .Case("cabs", "hypot")
      .Case("cabsf", "hypotf")
      .Case("carg", "atan2")
      .Case("cargf", "atan2f")
      .Default("");
}

/// The parts arrive as two scalars, or as one vector.
void rewriteComplex(CallInst &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  Type *T = Call.getType();
  SmallVector<Value *> Parts(Call.args());
  if (Parts.size() == 1 && isa<FixedVectorType>(Parts[0]->getType()))
    Parts = {B.CreateExtractElement(Parts[0], uint64_t{0}),
             B.CreateExtractElement(Parts[0], 1)};
  if (Parts.size() != 2 || Parts[0]->getType() != T || Parts[1]->getType() != T)
    return;
  CallInst *Real =
      B.CreateCall(Call.getModule()->getOrInsertFunction(Name, T, T, T),
                   {Parts[1], Parts[0]});
  replace(Call, Real);
  rewriteMath(*Real, Name);
}

/// With -fno-builtin or _FORTIFY_SOURCE, these are calls.
void rewriteMemory(CallInst &Call, StringRef Name) {
  if (Name.consume_front("__") && !Name.consume_back("_chk"))
    return;
  if (!is_contained({"memcpy", "memmove", "memset"}, Name) ||
      Call.arg_size() < 3 || !Call.getType()->isPointerTy())
    return;
  IRBuilder<> B(&Call);
  Value *To = Call.getArgOperand(0), *From = Call.getArgOperand(1),
        *Size = Call.getArgOperand(2);
  if (Name == "memset")
    B.CreateMemSet(To, B.CreateTrunc(From, B.getInt8Ty()), Size, {});
  else
    B.CreateMemMove(To, {}, From, {}, Size);
  replace(Call, To);
}

/// Left open, it would be fused or not as the processor and constants have it.
void settleMultiplyAdd(CallInst &Call, bool Fuse) {
  IRBuilder<> B(&Call);
  B.setFastMathFlags(Call.getFastMathFlags());
  if (Fuse)
    return replace(Call, B.CreateIntrinsic(Call.getType(), Intrinsic::fma,
                                           SmallVector<Value *>(Call.args())));
  replace(Call, B.CreateFAdd(
                    B.CreateFMul(Call.getArgOperand(0), Call.getArgOperand(1)),
                    Call.getArgOperand(2)));
}

/// Kernels round to nearest and raise no exceptions, whatever the host's flags.
void dropConstraints(ConstrainedFPIntrinsic &Call) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Operands(Call.args());
  Operands.truncate(Call.getNonMetadataArgCount());
  auto Operation = [&](unsigned Opcode) {
    return Instruction::isCast(Opcode)
               ? B.CreateCast(static_cast<Instruction::CastOps>(Opcode),
                              Operands[0], Call.getType())
               : B.CreateNAryOp(Opcode, Operands);
  };
  if (auto *Compare = dyn_cast<ConstrainedFPCmpIntrinsic>(&Call))
    return replace(
        Call, B.CreateFCmp(Compare->getPredicate(), Operands[0], Operands[1]));
  switch (Call.getIntrinsicID()) {
#define CMP_INSTRUCTION(Name, Count, Rounds, Id, Node)
#define INSTRUCTION(Name, Count, Rounds, Id)                                   \
  case Intrinsic::Id:                                                          \
    return replace(Call, Operation(Instruction::Name));
#define FUNCTION(Name, Count, Rounds, Id)                                      \
  case Intrinsic::Id:                                                          \
    return replace(                                                            \
        Call, B.CreateIntrinsic(Call.getType(), Intrinsic::Name, Operands));
#include "llvm/IR/ConstrainedOps.def"
  default:
    return;
  }
}

std::string messageFor(CallInst &Call, std::string Message) {
  StringRef Text, File;
  if (Call.getCalledFunction()->getName() == "__assert_fail" &&
      Call.arg_size() >= 3 &&
      getConstantStringInfo(Call.getArgOperand(0), Text) &&
      getConstantStringInfo(Call.getArgOperand(1), File))
    if (auto *Line = dyn_cast<ConstantInt>(Call.getArgOperand(2)))
      return ("assertion `" + Text + "` failed at " + File + ":" +
              Twine(Line->getZExtValue()))
          .str();
  if (std::string Line = sourceLineOf(Call); !Line.empty())
    Message += " at " + Line;
  return Message;
}

/// What a handler of -fsanitize=undefined reports, or "".
std::string undefinedBehaviourOf(StringRef Handler) {
  // That one only asks the sanitizer's runtime.
  if (!Handler.consume_front("__ubsan_handle_") ||
      Handler.starts_with("dynamic_type"))
    return "";
  for (StringRef Suffix : {"_abort", "_minimal", "_v1"})
    Handler.consume_back(Suffix);
  return "undefined behaviour (" +
         (Handler == "type_mismatch" ? "a null or misaligned pointer"
                                     : join(split(Handler, '_'), " ")) +
         ")";
}

void rewriteCall(CallInst &Call, const Target &For,
                 const CodeOptions &Options) {
  const Function &Callee = *Call.getCalledFunction();
  StringRef Name = Callee.getName();
  std::string Message = failureFor(Callee);
  if (Message.empty() && For.linksIntoHost())
    Message = undefinedBehaviourOf(Name);
  if (!Message.empty()) {
    IRBuilder<> B(&Call);
    emitFailure(B, messageFor(Call, Message));
    changeToUnreachable(&Call);
  } else if (Name.starts_with("llvm.instrprof.") ||
             Name == "__asan_handle_no_return" ||
             Name.starts_with("__ubsan_handle_")) {
    Call.eraseFromParent();
  } else if (Name.starts_with("__cyg_profile_func_") && Call.arg_size() == 2) {
    Value *Caller = Call.getArgOperand(1);
    Call.eraseFromParent();
    RecursivelyDeleteTriviallyDeadInstructions(Caller);
  } else if (Callee.getIntrinsicID() == Intrinsic::get_rounding) {
    replace(Call, ConstantInt::get(
                      Call.getType(),
                      static_cast<uint64_t>(RoundingMode::NearestTiesToEven)));
  } else if (Callee.getIntrinsicID() == Intrinsic::fmuladd) {
    settleMultiplyAdd(Call, Options.Contract);
  } else if (Callee.isDeclarationForLinker() && isMathFunction(Name)) {
    rewriteMath(Call, Name);
  } else if (Callee.isDeclaration() && !realFunctionFor(Name).empty()) {
    rewriteComplex(Call, realFunctionFor(Name));
  } else if (Callee.isDeclarationForLinker()) {
    rewriteMemory(Call, Name);
  }
}

/// For a std::atomic of two shorts, clang promises only a short's alignment,
/// and a back end would call libatomic, which no device has.
template <class Access> void alignNaturally(Access &Atomic, Type *Accessed) {
  uint64_t Size = Atomic.getDataLayout().getTypeStoreSize(Accessed);
  if (isPowerOf2_64(Size) && Size <= sizeof(uint64_t))
    Atomic.setAlignment(std::max(Atomic.getAlign(), Align(Size)));
}

void alignAtomics(Function &Copy) {
  for (Instruction &I : instructions(Copy)) {
    if (!I.isAtomic())
      continue;
    if (auto *Load = dyn_cast<LoadInst>(&I))
      alignNaturally(*Load, Load->getType());
    else if (auto *Store = dyn_cast<StoreInst>(&I))
      alignNaturally(*Store, Store->getValueOperand()->getType());
    else if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
      alignNaturally(*Update, Update->getType());
    else if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
      alignNaturally(*Swap, Swap->getCompareOperand()->getType());
  }
}

/// LLVM would work out expf(1) with the C library, or turn pow(10, x) into
/// exp10(x), so a result's last bit would depend on what had been optimised.
void keepInexactMath(Function &Copy) {
  for (Instruction &I : instructions(Copy)) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (Call && !inexactMathOf(*Call).empty() &&
        !(isa<FPMathOperator>(Call) && Call->hasApproxFunc()))
      Call->addFnAttr(Attribute::NoBuiltin);
  }
}

void adjustAttributes(Function &Copy, const Target &For,
                      const CodeOptions &Options) {
  if (!For.linksIntoHost())
    dropHostAttributes(Copy);
  for (StringRef Kind :
       {StringRef(ExportAttr), StringRef("instrument-function-entry"),
        StringRef("instrument-function-exit")})
    Copy.removeFnAttr(Kind);
  if (For.levelFor(Options.Level) != OptimizationLevel::O0)
    allowOptimization(Copy);
  Copy.setDoesNotThrow();
  // Keeps barriers from being duplicated. LLVM infers where it is not needed.
  Copy.setConvergent();
  Copy.setPersonalityFn(nullptr);
  Copy.setSection("");
  Copy.setMetadata(LLVMContext::MD_func_sanitize, nullptr);
}

} // namespace

std::string failureFor(const Function &Callee) {
  StringRef Name = Callee.getName();
  if (Name.contains("__throw_") || Name.contains("__glibcxx_assert_fail") ||
      Name.contains("__libcpp_verbose_abort")) {
    std::string Source = sourceNameOf(Callee);
    if (!StringRef(Source).starts_with("std::"))
      return "";
    StringRef Thrown = StringRef(Source).split("__throw_").second;
    Thrown = Thrown.take_while([](char C) { return isAlnum(C) || C == '_'; });
    Thrown.consume_back("_fmt");
    return Thrown.empty() ? "an assertion of the standard library failed"
                          : ("the standard library threw std::" + Thrown).str();
  }
  if (Name.starts_with("__ubsan_handle_") && Callee.doesNotReturn())
    return "undefined behaviour";
  return StringSwitch<const char *>(Name)
      .Case("__assert_fail", "an assertion failed")
      .Case("abort", "abort was called")
      .Case("_ZSt9terminatev", "std::terminate was called")
      .Cases({"llvm.trap", "llvm.debugtrap", "llvm.ubsantrap"}, "a trap")
      .Cases({"__cxa_pure_virtual", "__cxa_deleted_virtual"},
             "a pure virtual function was called")
      .Default("");
}

void emitFailure(IRBuilderBase &B, const Twine &Message) {
  GlobalVariable *Text = B.CreateGlobalString(Message.str(), "het.failure");
  Text->setUnnamedAddr(GlobalValue::UnnamedAddr::None);
  Text->addAttribute(FailureMessageAttr);
  B.CreateCall(declareWord(*Text->getParent(), Word::Fail), Text);
}

void allowOptimization(Function &F) {
  if (!F.hasOptNone())
    return;
  F.removeFnAttr(Attribute::OptimizeNone);
  F.removeFnAttr(Attribute::NoInline);
}

void dropHostAttributes(Function &F) {
  AttributeMask Dropped;
  for (Attribute Each : F.getAttributes().getFnAttrs()) {
    if (!Each.isStringAttribute())
      continue;
    StringRef Kind = Each.getKindAsString();
    if (!Kind.starts_with("het-") && !Kind.starts_with("nvvm.") &&
        !Kind.contains("-fp-math"))
      Dropped.addAttribute(Kind);
  }
  for (Attribute::AttrKind Kind :
       {Attribute::StackProtect, Attribute::StackProtectReq,
        Attribute::StackProtectStrong, Attribute::UWTable,
        Attribute::SanitizeHWAddress, Attribute::SanitizeMemory,
        Attribute::SanitizeThread, Attribute::SafeStack,
        Attribute::ShadowCallStack})
    Dropped.addAttribute(Kind);
  F.removeFnAttrs(Dropped);
}

void dropNoAliasAroundBarriers(Module &M) {
  SetVector<Function *> Synchronizing;
  for (Function &F : M)
    if (wordOf(F) ? synchronizes(*wordOf(F))
                  : F.isDeclaration() && F.hasFnAttribute(PortableAttr))
      Synchronizing.insert(&F);
  for (size_t Index = 0; Index < Synchronizing.size(); ++Index) {
    Function *F = Synchronizing[Index];
    if (!F->hasFnAttribute(PortableAttr) && !wordOf(*F))
      continue;
    for (Argument &Arg : F->args())
      Arg.removeAttr(Attribute::NoAlias);
    for (User *U : F->users())
      if (auto *Call = dyn_cast<CallBase>(U))
        Synchronizing.insert(Call->getFunction());
  }
}

void makePortable(Function &Copy, const Target &For,
                  const CodeOptions &Options) {
  // Nothing unwinds on a device, so handlers and clean-ups become unreachable.
  for (BasicBlock &Block : Copy)
    if (auto *Invoke = dyn_cast<InvokeInst>(Block.getTerminator()))
      changeToCall(Invoke);

  // A kernel that we have made up only calls the user's function.
  auto IsSanitized = [](const Function *F) {
    return F && F->hasFnAttribute(Attribute::SanitizeAddress);
  };
  if (For.linksIntoHost() &&
      (IsSanitized(&Copy) || any_of(instructions(Copy), [&](Instruction &I) {
         return isa<CallInst>(I) &&
                IsSanitized(cast<CallInst>(I).getCalledFunction());
       })))
    Copy.addFnAttr(SanitizedAttr);
  Copy.removeFnAttr(Attribute::SanitizeAddress);
  Copy.removeFnAttr(Attribute::StrictFP);
  for (Instruction &I : make_early_inc_range(instructions(Copy))) {
    if (auto *Constrained = dyn_cast<ConstrainedFPIntrinsic>(&I))
      dropConstraints(*Constrained);
    else if (auto *Call = dyn_cast<CallBase>(&I))
      Call->removeFnAttr(Attribute::StrictFP);
  }

  SmallVector<WeakVH> Calls;
  for (Instruction &I : instructions(Copy))
    if (isa<CallInst>(I))
      Calls.emplace_back(&I);
  for (Value *Each : Calls) {
    auto *Call = cast_or_null<CallInst>(Each);
    // __het_on_TARGET() lets a function leave out what only the host can do.
    if (Call && Call->getCalledOperand()->getName() == "__het_on_" + For.Name &&
        Call->getType()->isIntegerTy())
      replace(*Call, ConstantInt::get(Call->getType(), 1));
    else if (Call && Call->getCalledFunction())
      rewriteCall(*Call, For, Options);
    else if (Call && !Call->isInlineAsm())
      Call->setConvergent();
  }
  alignAtomics(Copy);
  if (For.linksIntoHost())
    keepInexactMath(Copy);
  // Not removeUnreachableBlocks, which would also drop an access through null.
  for (BasicBlock &Block : Copy)
    ConstantFoldTerminator(&Block);
  EliminateUnreachableBlocks(Copy);
  adjustAttributes(Copy, For, Options);
}

} // namespace het
