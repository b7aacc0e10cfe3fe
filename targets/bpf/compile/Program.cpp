// A program is a dispatcher and the regions that it calls:
//
//   do
//     context.State = (the region that owns context.State)(context)
//   while (context.State >= 0 && --context.Fuel > 0)
//   return SliceEnded
//
// A kernel has a program that keeps its simple loops, and one that keeps none.
// The verifier's work on the second is linear in its size, so the device can
// fall back on it. A third, the flat one, is for the user-space executor, which
// checks accesses and interrupts loops by itself.

#include "targets/bpf/compile/Program.h"
#include "passes/Diagnostic.h"
#include "passes/Vocabulary.h"
#include "targets/bpf/compile/Context.h"
#include "targets/bpf/compile/Outline.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/fit/Fit.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace het::bpf {
namespace {

/// Linux's limit on the functions of a program, less the dispatcher.
constexpr size_t MaxFunctions = 255 - SharedFunctionCount;
/// A chain of calls has at most 512 bytes of stack. The dispatcher and may_goto
/// take some, and so does soft floating point.
constexpr unsigned MaxStackBytes = 512, DispatcherStackBytes = 80,
                   SoftFloatStackBytes = 160;
/// Tried in order. A smaller region has fewer values to keep on its 512 bytes
/// of stack.
constexpr size_t RegionSizes[] = {800, 200, 48};

/// Linux walks every turn of a counted loop, and each region in it.
constexpr size_t CountedCalls = 2048;

/// How a dispatcher gets from one region to the next.
enum class Repeat { Freely, WithMayGoto, Counted, Never };

Repeat repeatFor(const bytecode::Profile &Device, bool IsFlat) {
  if (Device.Loops == bytecode::LoopKind::None)
    return Repeat::Never;
  if (IsFlat)
    return Repeat::Freely;
  return Device.allows("may_goto") ? Repeat::WithMayGoto : Repeat::Counted;
}

void buildDispatcher(Function &F, const Outlined &Code, Repeat How) {
  auto NewBlock = [&](const Twine &Name) {
    return BasicBlock::Create(F.getContext(), Name, &F);
  };
  IRBuilder<> B(NewBlock("entry"));
  BasicBlock *Choose = NewBlock("choose"), *Ran = NewBlock("ran"),
             *Again = NewBlock("again"), *End = NewBlock("end");
  B.CreateBr(Choose);

  B.SetInsertPoint(Ran);
  PHINode *Next = B.CreatePHI(B.getInt64Ty(), Code.Functions.size());
  storeContext(B, offsetof(Context, State), Next);
  B.CreateCondBr(B.CreateIsNeg(Next), End, Again);
  B.SetInsertPoint(Again);
  if (How == Repeat::WithMayGoto) {
    loopWhileFuelLasts(B, Choose, End);
  } else if (How == Repeat::Never) {
    B.CreateBr(End);
  } else {
    spendFuel(B, End);
    Value *GoesOn = B.getTrue();
    if (How == Repeat::Counted) {
      PHINode *Turn = PHINode::Create(B.getInt64Ty(), 2, "turn", Choose);
      Value *After = B.CreateAdd(Turn, B.getInt64(1));
      Turn->addIncoming(B.getInt64(0), &F.getEntryBlock());
      Turn->addIncoming(After, B.GetInsertBlock());
      GoesOn =
          B.CreateICmpULT(After, B.getInt64(CountedCalls / Code.Owners.size()));
    }
    B.CreateCondBr(GoesOn, Choose, End);
  }
  B.SetInsertPoint(End);
  B.CreateRet(B.getInt32(abi::bpf::SliceEnded));

  DenseMap<Function *, BasicBlock *> Calls;
  for (Function *Region : Code.Functions) {
    B.SetInsertPoint(Calls[Region] = NewBlock("call"));
    Next->addIncoming(B.CreateCall(Region, F.getArg(0)), Calls[Region]);
    B.CreateBr(Ran);
  }
  B.SetInsertPoint(Choose);
  SwitchInst *Choice =
      B.CreateSwitch(loadContext(B, offsetof(Context, State), B.getInt64Ty()),
                     Calls[Code.Owners.front()]);
  for (auto [State, Owner] : enumerate(Code.Owners))
    if (Owner != Code.Owners.front())
      Choice->addCase(B.getInt64(State), Calls[Owner]);
}

/// Only the back end knows how much stack a function takes.
Error tryCodeGenerator(ArrayRef<Function *> Functions,
                       const bytecode::Profile &Device, bool SharesStack,
                       TargetMachine &Machine) {
  ValueToValueMapTy Map;
  std::unique_ptr<Module> Trial = CloneModule(
      *Functions.front()->getParent(), Map,
      [&](const GlobalValue *G) { return is_contained(Functions, G); });
  StripDebugInfo(*Trial);
  Trial->setModuleInlineAsm("");
  fitArithmetic(*Trial, Device, Machine.getTargetCPU());
  for (Function &F : *Trial) {
    bool Calls = any_of(allOf<CallInst>(F), [](CallInst *Call) {
      return Call->getCalledFunction() &&
             isSoftFloat(*Call->getCalledFunction());
    });
    unsigned Taken =
        SharesStack ? DispatcherStackBytes + (Calls ? SoftFloatStackBytes : 0)
                    : 0;
    F.addFnAttr(
        "warn-stack-size",
        utostr(std::clamp(Device.StackBytes, Taken, MaxStackBytes) - Taken));
  }
  return generateCode(*Trial, Machine, CodeGenFileType::Null, /*Strict=*/true)
      .takeError();
}

/// A problem that smaller regions would only make worse.
struct TooLarge : ErrorInfo<TooLarge, StringError> {
  explicit TooLarge(const Twine &Cause)
      : ErrorInfo(Cause, inconvertibleErrorCode()) {}
  static inline char ID;
};

Error tooMuchCode() { return make_error<TooLarge>("it has too much code"); }

struct Built {
  abi::bpf::Variant Variant;
  bool HasLoops;
};

/// Erases \p Worker.
Expected<Built> buildFrom(Function &Worker, ArrayRef<Region> Regions,
                          StringRef Name, ObjectFile &Object,
                          TargetMachine &Machine) {
  bool IsFlat = Regions.front().IsFlat || !Object.LikeLinux;
  Outlined Code = outline(Worker, Regions, Name, Object);
  for (Function *F : Code.Functions) {
    defineUndefinedValues(*F);
    if (!IsFlat) {
      checkRanges(*F, Object);
      layOutBlocks(*F);
    }
    Object.describe(*F, /*NamesAccesses=*/IsFlat);
  }

  // Only the executor runs a flat variant, and there each call has a whole
  // stack.
  bool SharesStack = !Regions.front().IsFlat || !Object.LikeLinux ||
                     Object.Device.StackBytes < MaxStackBytes;
  Error Problem = Code.ContextBytes > abi::bpf::MaxContextBytes
                      ? make_error<TooLarge>("it has too many variables")
                      : tryCodeGenerator(Code.Functions, Object.Device,
                                         SharesStack, Machine);
  if (Problem) {
    for (Function *F : Code.Functions)
      F->eraseFromParent();
    return Problem;
  }
  Function &Dispatcher = Object.createProgram(Name, IsFlat);
  buildDispatcher(Dispatcher, Code, repeatFor(Object.Device, IsFlat));
  Object.describe(Dispatcher);
  return Built{{Dispatcher.getName(), uint32_t(Code.ContextBytes), IsFlat},
               any_of(Regions, [](const Region &R) { return R.IsLoop; })};
}

Expected<Built> buildWithin(RegionLimits Limits, Function &Worker,
                            StringRef Name, ObjectFile &Object,
                            TargetMachine &Machine) {
  // Far past the limit, even a copy takes long.
  if (Worker.getInstructionCount() > 2 * MaxFunctions * Limits.Instructions)
    return tooMuchCode();
  ValueToValueMapTy Map;
  Function &Copy = *CloneFunction(&Worker, Map);
  std::vector<Region> Regions = formRegions(Copy, Limits);
  if (Regions.size() + count_if(*Worker.getParent(), isSoftFloat) >
      MaxFunctions) {
    Copy.eraseFromParent();
    return tooMuchCode();
  }
  return buildFrom(Copy, Regions, Name, Object, Machine);
}

Expected<Built> build(bool KeepLoops, Function &Worker, StringRef Name,
                      ObjectFile &Object, TargetMachine &Machine) {
  std::string FirstProblem;
  for (size_t Size : RegionSizes) {
    auto Result = buildWithin({Size, KeepLoops}, Worker, Name, Object, Machine);
    if (Result)
      return Result;
    bool IsHopeless = Result.errorIsA<TooLarge>();
    std::string Problem = toString(Result.takeError());
    if (FirstProblem.empty())
      FirstProblem = Problem;
    if (IsHopeless)
      break;
  }
  return errorAt(Worker, "this kernel does not fit BPF: " + FirstProblem,
                 "split it into several launches, or leave bpf out of "
                 "--offload-arch");
}

} // namespace

/// Linux refuses to read a register that was never written.
void defineUndefinedValues(Function &F) {
  for (Instruction &I : instructions(F))
    for (Use &Operand : I.operands())
      if (isa<UndefValue>(Operand))
        Operand = Constant::getNullValue(Operand->getType());
}

void returnOutcomes(Function &Worker, ObjectFile &Object) {
  for (BasicBlock &Block : Worker) {
    for (Instruction &I : Block) {
      Value *State = nullptr;
      auto *Call = dyn_cast<CallInst>(&I);
      if (wordOf(I) == Word::FailAt) {
        IRBuilder<> B(&I);
        Value *Site = B.CreateZExt(Call->getArgOperand(0), B.getInt64Ty());
        State = B.CreateSub(B.getInt64(abi::bpf::DoneState), Site);
      } else if (isa<UnreachableInst>(I)) {
        State = Object.failureState(sourceLineOf(I),
                                    "control reached an unreachable point");
      } else if (Call && is_contained({Intrinsic::trap, Intrinsic::debugtrap,
                                       Intrinsic::ubsantrap},
                                      Call->getIntrinsicID())) {
        State = Object.failureState(sourceLineOf(I), "a trap");
      } else {
        continue;
      }
      changeToUnreachable(&I);
      Block.getTerminator()->eraseFromParent();
      ReturnInst::Create(Worker.getContext(), State, &Block);
      break;
    }
  }
  EliminateUnreachableBlocks(Worker);
}

std::optional<abi::bpf::Variant> buildFlatProgram(Function &Worker,
                                                  StringRef Entry,
                                                  ObjectFile &Object,
                                                  TargetMachine &Machine) {
  if (Worker.getInstructionCount() > MaxFlatSize ||
      repeatFor(Object.Device, true) == Repeat::Never)
    return std::nullopt;
  ValueToValueMapTy Map;
  Function &Copy = *CloneFunction(&Worker, Map);
  std::optional<Built> Made = expectedToOptional(buildFrom(
      Copy, formFlatRegion(Copy), (Entry + "_flat").str(), Object, Machine));
  return Made.transform([](const Built &Each) { return Each.Variant; });
}

Expected<std::vector<abi::bpf::Variant>> buildPrograms(Function &Worker,
                                                       StringRef Entry,
                                                       ObjectFile &Object,
                                                       TargetMachine &Machine) {
  std::vector<abi::bpf::Variant> Variants;
  // Each loop is a region, so where this fails there may be fewer without them.
  if (repeatFor(Object.Device, !Object.LikeLinux) == Repeat::WithMayGoto)
    if (auto Fast =
            expectedToOptional(build(true, Worker, Entry, Object, Machine))) {
      Variants.push_back(Fast->Variant);
      if (!Fast->HasLoops)
        return Variants;
    }
  Expected<Built> Plain =
      build(false, Worker, (Entry + "_plain").str(), Object, Machine);
  if (!Plain)
    return Plain.takeError();
  Variants.push_back(Plain->Variant);
  return Variants;
}

} // namespace het::bpf
