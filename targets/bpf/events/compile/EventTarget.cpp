// The target bpf_event, and the order in which its programs are lowered.

#include "targets/bpf/events/compile/EventTarget.h"
#include "passes/CallGraph.h"
#include "passes/Diagnostic.h"
#include "passes/Form.h"
#include "passes/Pinned.h"
#include "passes/ViewPipeline.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/events/compile/Steps.h"
#include "targets/bpf/fit/FittedTarget.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace het::bpf::events {
namespace {

Expected<std::vector<Program>> makePrograms(Lowering &Job, StringSaver &Text) {
  std::vector<Program> Programs;
  het::ErrorList Errors;
  for (Function *Kernel : std::exchange(Job.Kernels, {})) {
    Expected<Program> Made = makeProgram(*Kernel, Job);
    if (!Made) {
      Errors.add(Made.takeError());
      continue;
    }
    // Now that the captures are a constant, more handles can be traced.
    Job.Pipeline.simplify(Made->Code, OptimizationLevel::O2);
    discardOnFailure(*Made->Code);
    returnFailures(*Made);
    Errors.add(bindMaps(*Made, Text));
    Programs.push_back(std::move(*Made));
  }
  if (Error E = Errors.take())
    return E;
  return Programs;
}

/// Whether the back end may want a library call or a table for \p I.
bool needsLibrary(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I);
      Call && is_contained({Intrinsic::smul_with_overflow,
                            Intrinsic::umul_with_overflow, Intrinsic::cttz,
                            Intrinsic::ctlz},
                           Call->getIntrinsicID()))
    return true;
  return I.getType()->getScalarSizeInBits() > 64;
}

/// Adds what libbpf and the runtime need besides the programs.
void finishObject(Module &View, MutableArrayRef<Program> Programs,
                  StringRef LibraryDir) {
  for (GlobalVariable &Variable : View.globals())
    if (attributeOf(Variable, BoundAttr).isValid())
      Variable.setLinkage(GlobalValue::InternalLinkage);
  eraseUnusedGlobals(View);

  abi::events::Manifest Manifest{{}, LibraryDir};
  for (Program &P : Programs) {
    P.Captures->removeDeadConstantUsers();
    if (P.Captures->use_empty())
      std::exchange(P.Captures, nullptr)->eraseFromParent();
    else
      P.Plan.Captures = P.Captures->getSection();
    P.Plan.Entry = P.Code->getName();
    Manifest.Programs.push_back(P.Plan);
  }
  describe(View, Programs);
  LLVMContext &Context = View.getContext();
  addVariable(View,
              ConstantDataArray::getString(Context, Programs.front().License),
              "het_license", "license");
  addVariable(
      View, ConstantDataArray::getString(Context, abi::encode(Manifest), false),
      "het_manifest", abi::events::ManifestSection);
}

class EventTarget final : public FittedTarget {
public:
  using FittedTarget::FittedTarget;

  /// Version 4 has signed division, and came with Linux 6.6.
  Expected<std::unique_ptr<TargetMachine>>
  createMachine(const Module &, const CodeOptions &Options) const override {
    return createFittingMachine("v4", "", Options);
  }

  OptimizationLevel levelFor(OptimizationLevel) const override {
    return OptimizationLevel::O2;
  }

  Error lower(Lowering &Job) const override {
    if (Job.Kernels.empty())
      return Target::lower(Job);
    BumpPtrAllocator Allocator;
    StringSaver Text(Allocator);
    Expected<std::vector<Program>> Programs = makePrograms(Job, Text);
    if (!Programs)
      return Programs.takeError();
    Job.Pipeline.optimize(Job.View, OptimizationLevel::O2);
    het::ErrorList Errors;
    for (Program &P : *Programs) {
      returnFailures(P); // The optimiser may have found more dead ends.
      Errors.add(rejectUnsupported(P));
      expandCopies(*P.Code);
      lowerAtomics(*P.Code);
      // The others keep signed division, which the legaliser would expand.
      if (any_of(instructions(*P.Code), needsLibrary))
        legalizeArithmetic(*P.Code);
    }
    if (!Errors.empty())
      return Errors.take();
    finishObject(Job.View, *Programs, Job.Options.LibraryDir);
    return fit(Job);
  }

  Expected<std::vector<Image>> emit(Lowering &Job) const override {
    Expected<std::vector<Image>> Images = FittedTarget::emit(Job);
    if (Images) {
      Images->front().TempSuffix = "events.bpf.o";
      return Images;
    }
    het::ErrorList Errors;
    for (Diagnostic &Each : toDiagnostics(Images.takeError()))
      Errors.add(Each.Cause.Text.contains("stack limit")
                     ? itemiseStacks(Job.View)
                     : make_error<Diagnostic>(std::move(Each)));
    return Errors.take();
  }
};

} // namespace

std::unique_ptr<Target> createTarget(StringRef Name) {
  if (Name != StringRef(abi::events::TargetName))
    return nullptr;
  return std::make_unique<EventTarget>(Name.str(), Triple("bpfel"));
}

} // namespace het::bpf::events
