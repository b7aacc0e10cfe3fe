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

/// Leaves a worker for each kernel in Job.Kernels, and returns their plans.
std::vector<abi::bpf::KernelPlan> createWorkers(Lowering &Job,
                                                ObjectFile &Object) {
  std::vector<abi::bpf::KernelPlan> Plans;
  Scheduler Schedules(Job.View, YieldFunction);
  for (Function *Kernel : Job.Kernels) {
    abi::bpf::KernelPlan &Plan = Plans.emplace_back();
    Plan.Entry = Object.keep(Kernel->getName());
    if (kindOf(*Kernel) == abi::KernelKind::Grid) {
      Plan.How = Schedules.prepare(*Kernel);
      if (Plan.How == Schedule::Loops)
        loopOverThreads(*Kernel);
    }
  }
  for (auto [Kernel, Plan] : zip(Job.Kernels, Plans))
    Kernel = &wrapInItemLoop(*Kernel, Plan.How);
  for (Function *F : kernelCode(Job)) {
    expandWarpOperations(*F, /*ForRegions=*/false);
    markSharedAtomics(*F);
    unlockSharedAtomics(*F);
  }
  for (Function *Worker : Job.Kernels)
    simplify(*Worker, Job);
  expandWideConversions(Job);
  for (Function *F : kernelCode(Job))
    unrollAndScalarize(*F, Job);
  return Plans;
}

/// No optimiser runs from here on, since it would undo these steps.
Error lowerWorker(Function &Worker, abi::bpf::KernelPlan Plan, Lowering &Job,
                  ConstantPool &Constants, ObjectFile &Object) {
  mergeSubroutines(Worker, Job);
  lowerWords(Worker);
  expandCopies(Worker);
  legalizeAtomics(Worker);
  if (Error E =
          fitAtomics(Worker, profileOf(Job.Options), bytecode::LoopKind::Any))
    return E;
  softenFloats(Worker);
  if (Error E = rejectRemainingCalls(Worker))
    return E;
  eraseFloatTypes(Worker);
  legalizeArithmetic(Worker);
  // The steps above make selects, and atomics make a local.
  removeHiddenBranches(Worker);
  Plan.UsesStack = any_of(allOf<AllocaInst>(Worker), [](AllocaInst *Each) {
    return fieldOffsetOf(*Each) == offsetof(abi::bpf::Context, StackEnd);
  });
  Plan.LocalBytes = moveLocalsToHeap(Worker);
  Plan.SharedBytes = moveGlobalsToHeap(Worker, Constants);
  accessByOffset(Worker);
  returnOutcomes(Worker, Object);

  if (Error E = buildPrograms(Worker, Plan.Entry, Object, Job.Machine)
                    .moveInto(Plan.Variants))
    return E;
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
    std::vector<abi::bpf::KernelPlan> Plans = createWorkers(Job, Object);
    ConstantPool Constants(Job.View.getDataLayout());
    for (GlobalVariable *Variable : std::exchange(Job.Variables, {})) {
      Object.addVariable(Constants.offsetOf(*Variable));
      Variable->setLinkage(GlobalValue::InternalLinkage);
    }
    ErrorList Errors;
    for (auto [Worker, Plan] : zip(std::exchange(Job.Kernels, {}), Plans))
      Errors.add(lowerWorker(*Worker, Plan, Job, Constants, Object));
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
