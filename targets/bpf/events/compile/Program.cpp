// From a pinned kernel to a function that libbpf takes for a program.
//
//   define void @k(ptr %context, ptr %captures, ptr %result)
//
// becomes, with every call inlined and a constant for the captures,
//
//   define i32 @k(ptr %context) section "xdp"

#include "passes/CallGraph.h"
#include "passes/Diagnostic.h"
#include "passes/Pinned.h"
#include "passes/Replace.h"
#include "passes/ViewPipeline.h"
#include "passes/Vocabulary.h"
#include "targets/bpf/events/compile/Steps.h"

#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace het::bpf::events {
namespace {

/// Linux verifies at most a million instructions.
constexpr size_t MaxInstructions = 200000;

Error inlineAll(Function &F, Lowering &Job) {
  // Simplification makes some indirect calls direct.
  for (unsigned Round = 0; Round < 4; ++Round) {
    size_t Before = F.getInstructionCount();
    if (CallBase *Left = inlineCalls(
            F, [](const Function &) { return true; }, MaxInstructions))
      return errorAt(
          *Left,
          "an event program cannot be recursive, or have more than " +
              Twine(MaxInstructions) + " instructions",
          "use a loop with a bound, or tail calls");
    if (Round && F.getInstructionCount() == Before)
      break;
    Job.Pipeline.simplify(&F, OptimizationLevel::O2);
  }
  return Error::success();
}

/// Takes the place of \p Kernel's parameters and result.
void changeSignature(Function &Kernel, Program &P, uint64_t CaptureBytes) {
  Module &View = *Kernel.getParent();
  IRBuilder<> B(View.getContext());
  P.Code =
      Function::Create(FunctionType::get(B.getInt32Ty(), B.getPtrTy(), false),
                       GlobalValue::ExternalLinkage, "", View);
  P.Code->takeName(&Kernel);
  P.Code->setDSOLocal(true);
  P.Code->setDoesNotThrow();
  P.Code->addFnAttr(Kernel.getFnAttribute(KernelNameAttr));
  P.Code->addFnAttr("no-jump-tables", "true");
  P.Code->addFnAttr("no-builtins");
  P.Code->copyMetadata(&Kernel, 0);
  P.Code->splice(P.Code->end(), &Kernel);

  std::string Name = (P.Code->getName() + "_captures").str();
  P.Captures = &addVariable(
      View, Constant::getNullValue(ArrayType::get(B.getInt8Ty(), CaptureBytes)),
      Name, ".rodata." + Name);
  P.Captures->setExternallyInitialized(true);
  B.SetInsertPointPastAllocas(P.Code);
  Value *Result = B.CreateAlloca(B.getInt32Ty());
  Kernel.getArg(0)->replaceAllUsesWith(P.Code->getArg(0));
  Kernel.getArg(1)->replaceAllUsesWith(P.Captures);
  Kernel.getArg(2)->replaceAllUsesWith(Result);
  Kernel.eraseFromParent();
  for (BasicBlock &Block : *P.Code)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator())) {
      B.SetInsertPoint(Return);
      B.CreateRet(B.CreateLoad(B.getInt32Ty(), Result));
      Return->eraseFromParent();
    }
}

void lowerOpaqueValues(Function &F) {
  for (CallInst *Call : callsOfWord(F, "opaque")) {
    CallInst *Barrier = IRBuilder<>(Call).CreateCall(
        InlineAsm::get(Call->getFunctionType(), "", "=r,0", false),
        Call->getArgOperand(0));
    Barrier->setDoesNotAccessMemory();
    Barrier->setDoesNotThrow();
    Barrier->addFnAttr(Attribute::WillReturn);
    replace(*Call, Barrier);
  }
}

} // namespace

SmallVector<CallInst *> callsOfWord(Function &F, StringRef Name) {
  const Function *Word =
      F.getParent()->getFunction(("__het_bpf_event_" + Name).str());
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Word && Call && Call->getCalledFunction() == Word)
      Calls.push_back(Call);
  return Calls;
}

GlobalVariable &addVariable(Module &View, Constant *Value, const Twine &Name,
                            StringRef Section) {
  auto &Variable = *new GlobalVariable(
      View, Value->getType(), Section.starts_with(".rodata"),
      GlobalValue::ExternalLinkage, Value, Name);
  Variable.setSection(Section);
  Variable.setAlignment(Align(8));
  Variable.setDSOLocal(true);
  return Variable;
}

void returnFailures(Program &P) {
  for (Instruction &I : make_early_inc_range(instructions(*P.Code))) {
    if (isa<UnreachableInst>(I))
      IRBuilder<>(&I).CreateRet(P.Failure);
    if (isa<UnreachableInst>(I) || wordOf(I) == Word::FailAt)
      I.eraseFromParent();
  }
}

Expected<Program> makeProgram(Function &Kernel, Lowering &Job) {
  if (Error E = inlineAll(Kernel, Job))
    return E;
  SmallVector<CallInst *> Marks = callsOfWord(Kernel, "describe");
  StringRef Section, License;
  if (pinnedTargetOf(Kernel).empty() || Kernel.arg_size() != 3 ||
      Marks.size() != 1 || Marks[0]->arg_size() != 4 ||
      !getConstantStringInfo(Marks[0]->getArgOperand(0), Section) ||
      !getConstantStringInfo(Marks[0]->getArgOperand(1), License) ||
      !all_of(drop_begin(Marks[0]->args(), 2), IsaPred<ConstantInt>))
    return errorAt(
        Kernel, "'" + sourceNameOf(Kernel) + "' is not an event program",
        "make one with <het/bpf.hpp>, and use --offload-arch=bpf for "
        "kernels that are launched");

  Program P;
  P.License = License;
  P.Failure = cast<ConstantInt>(Marks[0]->getArgOperand(3));
  P.Plan.CaptureBytes =
      cast<ConstantInt>(Marks[0]->getArgOperand(2))->getZExtValue();
  changeSignature(Kernel, P, P.Plan.CaptureBytes);
  P.Code->setSection(Section);
  Marks[0]->eraseFromParent();
  lowerOpaqueValues(*P.Code);
  return P;
}

} // namespace het::bpf::events
