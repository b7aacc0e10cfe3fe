// The targets bpf and bpfeb, and the order in which a kernel is lowered.
// docs/bpf.md explains why Linux accepts the result.

#include "passes/Diagnostic.h"
#include "passes/InlineMath.h"
#include "passes/KernelCode.h"
#include "passes/LibraryMath.h"
#include "passes/NoteThreads.h"
#include "passes/Schedule.h"
#include "passes/SharedAtomics.h"
#include "passes/Warps.h"
#include "passes/WideConversions.h"
#include "targets/bpf/compile/ConstantPool.h"
#include "targets/bpf/compile/ObjectFile.h"
#include "targets/bpf/compile/Program.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/compile/Variables.h"
#include "targets/bpf/events/compile/EventTarget.h"
#include "targets/bpf/fit/Fit.h"
#include "targets/bpf/fit/FittedTarget.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace het {
namespace bpf {
namespace {

Error linkMath(Lowering &Job, const Target &For) {
  defineAddressedMath(Job, For);
  // First the CPU's functions, so that the results are the same.
  if (Error E = linkInlineMath(Job))
    return E;
  return callMathLibrary(Job);
}

struct Draft {
  abi::bpf::KernelPlan Plan;
  /// A copy of the worker for the flat variant, or null.
  Function *Flat = nullptr;
};

/// Leaves a worker for each kernel in Job.Kernels.
std::vector<Draft> createWorkers(Lowering &Job, ObjectFile &Object) {
  std::vector<Draft> Drafts;
  Scheduler Schedules(Job.View, YieldFunction);
  for (Function *Kernel : Job.Kernels) {
    abi::bpf::KernelPlan &Plan = Drafts.emplace_back().Plan;
    Plan.Entry = Object.keep(Kernel->getName());
    if (kindOf(*Kernel) == abi::KernelKind::Grid) {
      Plan.How = Schedules.prepare(*Kernel);
      if (Plan.How == Schedule::Loops)
        loopOverThreads(*Kernel);
    }
  }
  for (auto [Kernel, Own] : zip(Job.Kernels, Drafts))
    Kernel = &wrapInItemLoop(*Kernel, Own.Plan.How);
  for (Function *F : kernelCode(Job)) {
    expandWarpOperations(*F, /*ForRegions=*/false);
    markSharedAtomics(*F);
    unlockSharedAtomics(*F);
  }
  for (Function *Worker : Job.Kernels)
    simplify(*Worker, Job);
  expandWideConversions(Job);
  // The executor's vectoriser wants loops as they are.
  for (auto [Worker, Own] : zip(Job.Kernels, Drafts))
    if (ValueToValueMapTy Map; Worker->getInstructionCount() <= MaxFlatSize)
      scalarize(*(Own.Flat = CloneFunction(Worker, Map)), Job);
  for (Function *F : kernelCode(Job)) {
    unrollInnerLoops(*F, Job);
    scalarize(*F, Job);
  }
  return Drafts;
}

/// No optimiser runs from here on, since it would undo these steps.
Error lowerWorker(Function &Worker, bool IsFlat, abi::bpf::KernelPlan &Plan,
                  Lowering &Job, ConstantPool &Constants, ObjectFile &Object) {
  mergeSubroutines(Worker, Job);
  lowerWords(Worker);
  expandCopies(Worker);
  legalizeAtomics(Worker);
  if (!atomicsFit(Worker, Object.Device)) {
    unlockAtomics(Worker);
    Plan.OneThread = true;
  }
  if (Error E = fitAtomics(Worker, Object.Device, bytecode::LoopKind::Any))
    return E;
  softenFloats(Worker);
  if (Error E = rejectRemainingCalls(Worker))
    return E;
  eraseFloatTypes(Worker);
  legalizeArithmetic(Worker);
  // The steps above make selects, and atomics make a local.
  if (!IsFlat)
    removeHiddenBranches(Worker);
  Plan.UsesStack |= any_of(allOf<AllocaInst>(Worker), [](AllocaInst *Each) {
    return fieldOffsetOf(*Each) == offsetof(abi::bpf::Context, StackEnd);
  });
  Plan.LocalBytes = std::max(Plan.LocalBytes, moveLocalsToHeap(Worker));
  Plan.SharedBytes =
      std::max(Plan.SharedBytes, moveGlobalsToHeap(Worker, Constants));
  ignoreAlignment(Worker);
  if (!IsFlat)
    accessByOffset(Worker);
  returnOutcomes(Worker, Object);
  return Error::success();
}

Error lowerKernel(Function &Worker, Draft Own, Lowering &Job,
                  ConstantPool &Constants, ObjectFile &Object) {
  abi::bpf::KernelPlan &Plan = Own.Plan;
  if (Error E =
          lowerWorker(Worker, !Object.LikeLinux, Plan, Job, Constants, Object))
    return E;
  if (Own.Flat) {
    if (Error E = lowerWorker(*Own.Flat, true, Plan, Job, Constants, Object))
      return E;
    if (auto Flat =
            buildFlatProgram(*Own.Flat, Plan.Entry, Object, Job.Machine))
      Plan.Variants.push_back(*Flat);
    Own.Flat->eraseFromParent();
  }
  if (Object.LikeLinux || Plan.Variants.empty()) {
    auto Others = buildPrograms(Worker, Plan.Entry, Object, Job.Machine);
    if (!Others)
      return Others.takeError();
    append_range(Plan.Variants, *Others);
  }
  Worker.eraseFromParent();
  Object.addKernel(std::move(Plan));
  return Error::success();
}

class BpfTarget final : public FittedTarget {
public:
  using FittedTarget::FittedTarget;

  /// BPF's code generator ignores a function's own processor, so the machine
  /// takes the one that clang was given for foreign code. Kernels need v3.
  Expected<std::unique_ptr<TargetMachine>>
  createMachine(const Module &View, const CodeOptions &Options) const override {
    StringRef Processor, Features;
    for (const Function &F : View) {
      if (F.isDeclaration())
        continue;
      Processor = std::max(Processor,
                           F.getFnAttribute("target-cpu").getValueAsString());
      if (Features.empty())
        Features = F.getFnAttribute("target-features").getValueAsString();
    }
    if (any_of(View, isKernel) && Processor != "v4")
      Processor = "v3";
    return createFittingMachine(Processor, Features, Options);
  }

  OptimizationLevel levelFor(OptimizationLevel) const override {
    return OptimizationLevel::O2;
  }

  Error lower(Lowering &Job) const override {
    if (Error E = rejectUnfitDevice(Job))
      return E;
    if (Error E = linkMath(Job, *this))
      return E;
    noteFailingThreads(Job);
    makeCallsDirect(Job);
    for (Function *F : kernelCode(Job))
      rememberLines(*F);
    inlineSmallCalls(Job);
    if (Error E = rejectUnsupported(Job))
      return E;

    ObjectFile Object(Job);
    std::vector<Draft> Drafts = createWorkers(Job, Object);
    ConstantPool Constants(Job.View.getDataLayout());
    for (GlobalVariable *Variable : std::exchange(Job.Variables, {})) {
      Object.addVariable(Constants.offsetOf(*Variable));
      Variable->setLinkage(GlobalValue::InternalLinkage);
    }
    ErrorList Errors;
    for (auto [Worker, Plan] : zip(std::exchange(Job.Kernels, {}), Drafts))
      Errors.add(lowerKernel(*Worker, Plan, Job, Constants, Object));
    if (!Errors.empty())
      return Errors.take();
    eraseUnusedGlobals(Job.View);
    if (Error E = linkSoftFloats(Job, Object))
      return E;
    Object.finish(Constants);
    return fit(Job);
  }
};

std::unique_ptr<Target> create(StringRef Name, const Triple &) {
  if (Name != "bpf" && Name != "bpfeb")
    return events::createTarget(Name);
  return std::make_unique<BpfTarget>(Name.str(),
                                     Triple(Name == "bpf" ? "bpfel" : Name));
}

std::string claim(const Module &Foreign) {
  const Triple &Own = Foreign.getTargetTriple();
  if (!Own.isBPF())
    return "";
  return Own.isLittleEndian() ? "bpf" : "bpfeb";
}

} // namespace
} // namespace bpf

const TargetFamily bpfTargets = {"bpf", "", "bpf", bpf::create, bpf::claim};

} // namespace het
