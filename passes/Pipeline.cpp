#include "passes/Pipeline.h"
#include "passes/Form.h"
#include "passes/Steps.h"
#include "passes/Versions.h"
#include "passes/View.h"
#include "passes/boundary/Origins.h"
#include "passes/boundary/Specialize.h"
#include "passes/catalog/Lower.h"

#include "llvm/IR/PassInstrumentation.h"

using namespace llvm;

namespace het {
namespace {

enum Step : uint8_t {
  CheckSeal,
  Unseal,
  Catalog,
  Raise,
  Place,
  Verify,
  Simplify,
  Inline,
  Expose,
  Gather,
  DropCopies,
  DropWaits,
  Fuse,
  Prune,
  Specialize,
  Constants,
  Shapes,
  NoAlias,
  DeadArguments,
  Origins,
  Resimplify,
  ShareFiles,
  Seal,
  // These are not passes of their own.
  Park,
  Split,
  Nested,
  Driver,
};

constexpr StringLiteral StepNames[] = {
    "het-check-seal",
    "het-unseal",
    "het-catalog",
    "het-raise",
    "het-place",
    "het-verify",
    "het-simplify",
    "het-inline",
    "het-expose",
    "het-gather",
    "het-drop-copies",
    "het-drop-waits",
    "het-fuse",
    "het-prune",
    "het-specialize",
    "het-constants",
    "het-shapes",
    "het-noalias",
    "het-dead-arguments",
    "het-origins",
    "het-resimplify",
    "het-share-files",
    "het-seal",
    // These are not passes of their own.
    "het-park",
    "het-split",
    "het-on",
    "het-driver",
};

template <Step Which> struct StepPass : PassInfoMixin<StepPass<Which>> {
  StepPass(StepBody Body, SharedCompilation State)
      : Body(std::move(Body)), State(std::move(State)) {}

  static StringRef name() { return StepNames[Which]; }
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    // The driver stops at once in a file without kernels, which may read files.
    if (State->Stopped && Which != ShareFiles)
      return PreservedAnalyses::all();
    // Functions are about to move between modules.
    Analyses.invalidate(M, PreservedAnalyses::none());
    if (Error E = Body(M, *State)) {
      State->Stopped = true;
      State->Report(M, std::move(E));
      State->Parked.clear();
      clearModule(M);
    }
    return PreservedAnalyses::none();
  }

  StepBody Body;
  SharedCompilation State;
};

/// Adds a step that only a heterogeneous module needs.
template <Step Which>
void add(ModulePassManager &Passes, const SharedCompilation &State,
         StepBody Body) {
  Passes.addPass(StepPass<Which>(
      [Body = std::move(Body)](Module &M, Compilation &C) {
        return isHeterogeneous(M) ? Body(M, C) : Error::success();
      },
      State));
}

/// Runs \p Body on the module unsealed, and seals it again if it was sealed.
Error whileUnsealed(Module &M, function_ref<Error()> Body) {
  if (Error E = joinErrors(checkSeal(M), verifyCrossings(M)))
    return E;
  bool WasSealed = unseal(M);
  if (Error E = Body())
    return E;
  if (WasSealed)
    seal(M);
  return Error::success();
}

/// Adds a step that does nothing below -O2 or after -fno-het-opt.
template <Step Which>
void addOptimization(ModulePassManager &Passes, const SharedCompilation &State,
                     Error (*Body)(Module &, const CodeOptions &)) {
  add<Which>(Passes, State, [Body](Module &M, Compilation &C) -> Error {
    const CodeOptions &Options = C.Options.Code;
    if (!Options.optimizesAcrossBoundary())
      return Error::success();
    return C.Placed ? Body(M, Options)
                    : whileUnsealed(M, [&] { return Body(M, Options); });
  });
}

template <Aspects Wanted>
Error specialize(Module &M, const CodeOptions &Options) {
  specializeKernels(M, Options, Wanted);
  return Error::success();
}

void add(ModulePassManager &Passes, Step Which,
         const SharedCompilation &State) {
  switch (Which) {
  case CheckSeal:
    return add<CheckSeal>(Passes, State,
                          [](Module &M, auto &) { return checkSeal(M); });
  case Unseal:
    return add<Unseal>(Passes, State, [](Module &M, auto &) {
      unseal(M);
      return Error::success();
    });
  case Catalog:
    return add<Catalog>(Passes, State, [](Module &M, Compilation &C) {
      return catalog::lower(M, C.Catalogs.get(), C.Targets, C.Options.Code);
    });
  case Raise:
    return add<Raise>(Passes, State,
                      [](Module &M, auto &) { return raiseLaunches(M); });
  case Place:
    return add<Place>(Passes, State, [](Module &M, Compilation &C) {
      C.Placed = true;
      // What a kernel has been told would not hold if its launches changed.
      C.Options.Code.AcrossBoundary &= none_of(M, [](const Function &F) {
        return F.hasFnAttribute(SpecializedAttr);
      });
      return placeKernels(M, C.Targets, C.Options.Code);
    });
  case Verify:
    return add<Verify>(Passes, State,
                       [](Module &M, auto &) { return verifyCrossings(M); });
  case Simplify:
    return add<Simplify>(Passes, State, [](Module &M, Compilation &C) {
      return whileUnsealed(M,
                           [&] { return simplifyDevices(M, C.Options.Code); });
    });
  case Inline:
    return addOptimization<Inline>(Passes, State, inlineHelpers);
  case Expose:
    return addOptimization<Expose>(Passes, State, exposeLaunches);
  case Gather:
    return addOptimization<Gather>(Passes, State, gatherLaunches);
  case DropCopies:
    return addOptimization<DropCopies>(Passes, State, dropCopies);
  case DropWaits:
    return addOptimization<DropWaits>(Passes, State, dropWaits);
  case Fuse:
    return addOptimization<Fuse>(Passes, State, fuseLaunches);
  case Prune:
    return addOptimization<Prune>(Passes, State, pruneKernels);
  case Specialize:
    return addOptimization<Specialize>(Passes, State,
                                       specialize<Aspects{true, true, true}>);
  case Constants:
    return addOptimization<Constants>(Passes, State,
                                      specialize<Aspects{.Constants = true}>);
  case Shapes:
    return addOptimization<Shapes>(Passes, State,
                                   specialize<Aspects{.Shapes = true}>);
  case NoAlias:
    return addOptimization<NoAlias>(Passes, State,
                                    specialize<Aspects{.Pointers = true}>);
  case DeadArguments:
    return addOptimization<DeadArguments>(Passes, State, dropDeadArguments);
  case Origins:
    return addOptimization<Origins>(Passes, State, noteOrigins);
  case Resimplify:
    return addOptimization<Resimplify>(Passes, State, resimplifyDevices);
  case ShareFiles:
    return Passes.addPass(StepPass<ShareFiles>(
        [](Module &M, Compilation &C) {
          shareFiles(M, C.Options.Code);
          return Error::success();
        },
        State));
  case Seal:
    return add<Seal>(Passes, State, [](Module &M, auto &) {
      Error Malformed = verifyTargets(M);
      if (!Malformed)
        seal(M);
      return Malformed;
    });
  default:
    llvm_unreachable("not a single pass");
  }
}

/// Brings any module to where it can be split.
void addPlacement(ModulePassManager &Passes, const SharedCompilation &State) {
  for (Step Which : {
           CheckSeal, // Before anything edits a body.
           Unseal,
           Catalog, // Before the kernels that no call chooses are raised.
           Raise,
           Place,  // Before the host's passes, which would bend kernels to it.
           Verify, // Before any view is taken, and before optimisation could
                   // hide a mistake at some -O levels only.
       })
    add(Passes, Which, State);
}

/// Optimises across the boundary. Kernels have been simplified, and the host's
/// own pipeline has not run, so that images can be built while it does.
void addBoundary(ModulePassManager &Passes, const SharedCompilation &State) {
  for (Step Which : {
           Inline, // The others look at one function of each kernel.
           Expose, // The others read launches' operands as values.
           // Passes that change the sequence of launches come next, while each
           // kernel has one version, and those that specialise kernels last.
           Gather,
           DropCopies,
           DropWaits, // Before fusion, which a wait would prevent.
           Fuse,
           Prune, // Before kernels are copied.
           Specialize,
           DeadArguments, // Those that have become constants too.
           Origins,       // Last, since the others would stop at its calls.
       })
    add(Passes, Which, State);
}

/// Starts the images, so that they are built while the host is optimised.
void addSplitStart(ModulePassManager &Passes, const SharedCompilation &State) {
  add<Split>(Passes, State, [](Module &M, Compilation &C) {
    SplitUnit Unit = splitHost(M, C.Options.Code);
    if (!Unit.Views.empty())
      C.Building = std::make_unique<ImageBuild>(std::move(Unit.Views), Unit.Key,
                                                M.getTargetTriple(), C.Options);
    return Error::success();
  });
}

} // namespace

void addPassesBeforeHost(ModulePassManager &Passes, Product Wanted,
                         const SharedCompilation &State) {
  addPlacement(Passes, State);
  add(Passes, Simplify, State);
  addBoundary(Passes, State);
  add(Passes, Verify, State); // Plugins may have run in the nested pipelines.
  if (Wanted == Product::Host)
    return addSplitStart(Passes, State);
  add(Passes, Resimplify, State); // An image's own thread would have done it.
  add<Park>(Passes, State, [](Module &M, Compilation &C) {
    for (const TargetEntry &Entry : targetsOf(M))
      C.Parked.emplace_back(Entry.Name, takeView(M, Entry.Name));
    return Error::success();
  });
}

void addPassesAfterHost(ModulePassManager &Passes, Product Wanted,
                        const SharedCompilation &State) {
  add(Passes, ShareFiles,
      State); // After inlining, which brings reads together.
  if (Wanted == Product::Host)
    return Passes.addPass(StepPass<Split>(
        [](Module &M, Compilation &C) {
          std::unique_ptr<ImageBuild> Images = std::move(C.Building);
          return Images ? Images->embedInto(M).moveInto(C.Built)
                        : Error::success();
        },
        State));
  Passes.addPass(StepPass<Park>(
      [](Module &M, Compilation &C) {
        for (auto &[Target, View] : std::exchange(C.Parked, {}))
          putView(M, Target, std::move(View));
        return Error::success();
      },
      State));
  add(Passes, Seal, State);
}

bool addStep(ModulePassManager &Passes, StringRef Name,
             const SharedCompilation &State) {
  auto Which = static_cast<Step>(find(StepNames, Name) - StepNames);
  if (Which <= Seal)
    add(Passes, Which, State);
  return Which <= Seal;
}

void addSplit(ModulePassManager &Passes, const std::string &Target,
              const SharedCompilation &State) {
  addPlacement(Passes, State);
  if (Target == "host") {
    addSplitStart(Passes, State);
    return addPassesAfterHost(Passes, Product::Host, State);
  }
  Passes.addPass(StepPass<Split>(
      [Target](Module &M, Compilation &C) {
        return splitTarget(M, Target, C.Options.Code);
      },
      State));
}

void addNested(ModulePassManager &Passes, const std::string &Target,
               const std::string &Text, const SharedCompilation &State) {
  auto Run = [Target, Text](Module &M, Compilation &C) -> Error {
    if (Target != "all" && !findTarget(M, Target))
      return createStringError("the module has no target '" + Target + "'");
    return whileUnsealed(M, [&]() -> Error {
      for (const TargetEntry &Entry : targetsOf(M))
        if (Target == "all" || Target == Entry.Name)
          if (Error E = runOnTarget(M, Entry.Name, Text, C.Options.Code))
            return E;
      return Error::success();
    });
  };
  Passes.addPass(StepPass<Nested>(Run, State));
}

void addDriverStep(ModulePassManager &Passes, StepBody Body,
                   const SharedCompilation &State) {
  Passes.addPass(StepPass<Driver>(std::move(Body), State));
}

void registerPassNames(PassInstrumentationCallbacks &Callbacks) {
  for (StringRef Name : StepNames)
    Callbacks.addClassToPassName(Name, Name);
}

} // namespace het
