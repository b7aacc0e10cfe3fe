// LLVM's own passes, on one function at a time, so that the foreign programs in
// the view stay as they are.

#include "passes/ViewPipeline.h"
#include "targets/bpf/compile/Steps.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicsBPF.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

namespace het::bpf {
namespace {

struct OnOneFunction : PassInfoMixin<OnOneFunction> {
  Function &F;
  FunctionPassManager Passes;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    Passes.run(
        F,
        Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager());
    return PreservedAnalyses::none();
  }
};

/// Unrolls small inner loops, so that several iterations share one range check
/// and one unit of fuel.
struct UnrollInnerLoops : PassInfoMixin<UnrollInnerLoops> {
  static constexpr unsigned UnrolledSize = 240, UnrolledBranches = 24;
  static constexpr unsigned MostIfCounted = 32, MostOtherwise = 4,
                            MostInRest = 4;

  /// Whether the number of iterations can be had beforehand, with no division.
  static bool isCounted(const Loop &L, ScalarEvolution &Evolution) {
    return Evolution.hasLoopInvariantBackedgeTakenCount(&L) &&
           !SCEVExprContains(
               Evolution.getBackedgeTakenCount(&L), [](const SCEV *S) {
                 const auto *Quotient = dyn_cast<SCEVUDivExpr>(S);
                 return Quotient && !isa<SCEVConstant>(Quotient->getRHS());
               });
  }

  static unsigned countFor(const Loop &L, bool IsCounted) {
    unsigned Size = 0, Branches = 0;
    for (BasicBlock *Block : L.blocks()) {
      Size += Block->size();
      Branches += Block->getTerminator()->getNumSuccessors() - 1;
      // A call takes longer than the rest of the loop.
      if (any_of(*Block, [](Instruction &I) {
            return (I.getType()->isFPOrFPVectorTy() &&
                    isa<BinaryOperator, CallBase>(I)) ||
                   (isa<CallBase>(I) && !isa<IntrinsicInst>(I));
          }))
        return 1;
    }
    return bit_floor(
        std::min({UnrolledSize / Size,
                  UnrolledBranches / std::max(Branches - IsCounted, 1U),
                  IsCounted ? MostIfCounted : MostOtherwise}));
  }

  /// Gives an access whose stride is not a constant an offset of its own to
  /// step, since each copy of the loop's body would multiply anew.
  static void stepOffsets(Loop &L, ScalarEvolution &Evolution) {
    SCEVExpander Expander(Evolution, "stride");
    Expander.disableCanonicalMode();
    SmallVector<Use *> Addresses;
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block)
        if (Use *Address = addressOf(I))
          Addresses.push_back(Address);
    for (Use *Address : Addresses) {
      const auto *Walk = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(*Address));
      if (!Walk || Walk->getLoop() != &L || !Walk->isAffine() ||
          isa<SCEVConstant>(Walk->getStepRecurrence(Evolution)) ||
          !Expander.isSafeToExpand(Walk))
        continue;
      auto *Access = cast<Instruction>(Address->getUser());
      Value *Start = Expander.expandCodeFor(
          Walk->getStart(), nullptr, L.getLoopPreheader()->getTerminator());
      *Address = IRBuilder<>(Access).CreatePtrAdd(
          Start,
          Expander.expandCodeFor(Evolution.getMinusSCEV(Walk, Walk->getStart()),
                                 nullptr, Access));
    }
  }

  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
    auto &Loops = Analyses.getResult<LoopAnalysis>(F);
    SmallVector<Loop *> Inner = Loops.getLoopsInPreorder();
    erase_if(Inner, [](Loop *L) { return !L->isInnermost(); });
    auto Unroll = [&](Loop *L, unsigned Most) {
      UnrollLoopOptions How{};
      How.Runtime = isCounted(*L, Evolution);
      How.Count = std::min(Most, countFor(*L, How.Runtime));
      // With a multiple of the count, no iterations are left over.
      if (How.Count &&
          Evolution.getSmallConstantTripMultiple(L) % How.Count == 0)
        How.Runtime = false;
      How.Force = How.AllowExpensiveTripCount = true;
      Loop *Rest = nullptr;
      if (How.Count > 1)
        UnrollLoop(L, How, &Loops, &Evolution,
                   &Analyses.getResult<DominatorTreeAnalysis>(F),
                   &Analyses.getResult<AssumptionAnalysis>(F),
                   &Analyses.getResult<TargetIRAnalysis>(F), nullptr,
                   /*PreserveLCSSA=*/true, &Rest);
      return How.Count >= 4 * MostInRest ? Rest : nullptr;
    };
    for (Loop *L : Inner) {
      if (L->isLoopSimplifyForm() && isCounted(*L, Evolution))
        stepOffsets(*L, Evolution);
      // A short loop spends all its time in the iterations that are left over.
      if (Loop *Rest = Unroll(L, MostIfCounted))
        Unroll(Rest, MostInRest);
    }
    return PreservedAnalyses::none();
  }
};

/// Whether \p Call only informs the optimiser.
bool isHint(const CallBase &Call) {
  const auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call);
  return Intrinsic && (Intrinsic->isAssumeLikeIntrinsic() ||
                       Intrinsic->getIntrinsicID() == Intrinsic::prefetch ||
                       Intrinsic->getIntrinsicID() == Intrinsic::donothing);
}

void run(Function &F, FunctionPassManager Passes, Lowering &Job) {
  ModulePassManager Outer;
  Outer.addPass(OnOneFunction{{}, F, std::move(Passes)});
  Job.Pipeline.run(Job.View, Outer);
}

/// BPF's pipeline hides values from the optimiser to keep hand-written range
/// checks as Linux wants them. Kernels get their checks later.
void revealValues(Function &F) {
  for (IntrinsicInst *Call : allOf<IntrinsicInst>(F)) {
    if (Call->getIntrinsicID() == Intrinsic::bpf_passthrough) {
      replace(*Call, Call->getArgOperand(1));
    } else if (Call->getIntrinsicID() == Intrinsic::bpf_compare) {
      auto Predicate = static_cast<CmpInst::Predicate>(
          cast<ConstantInt>(Call->getArgOperand(0))->getZExtValue());
      replace(*Call,
              IRBuilder<>(Call).CreateICmp(Predicate, Call->getArgOperand(1),
                                           Call->getArgOperand(2)));
    }
  }
}

} // namespace

void simplify(Function &F, Lowering &Job) {
  revealValues(F);
  // No loop may become a library call, and an access through null must stay
  // for its range check to report.
  F.addFnAttr("no-builtins");
  F.addFnAttr(Attribute::NullPointerIsValid);
  FunctionPassManager Passes;
  PassBuilder &Builder = Job.Pipeline.builder();
  cantFail(Builder.parsePassPipeline(Passes,
                                     "lower-constant-intrinsics,expand-"
                                     "reductions,scalarize-masked-mem-intrin"));
  Passes.addPass(Builder.buildFunctionSimplificationPipeline(
      OptimizationLevel::O2, ThinOrFullLTOPhase::None));
  run(F, std::move(Passes), Job);
}

void unrollInnerLoops(Function &F, Lowering &Job) {
  FunctionPassManager Passes;
  PassBuilder &Builder = Job.Pipeline.builder();
  cantFail(Builder.parsePassPipeline(Passes, "loop-simplify,lcssa"));
  Passes.addPass(UnrollInnerLoops());
  // Unrolling adds a counter that is often the same as the loop's own.
  cantFail(Builder.parsePassPipeline(Passes, "simplifycfg,loop(indvars)"));
  run(F, std::move(Passes), Job);
}

void scalarize(Function &F, Lowering &Job) {
  FunctionPassManager Passes;
  cantFail(Job.Pipeline.builder().parsePassPipeline(
      Passes, "instcombine<no-verify-fixpoint>,simplifycfg,"
              "scalarizer<load-store>,dce"));
  run(F, std::move(Passes), Job);

  for (CallInst *Call : allOf<CallInst>(F))
    if (isHint(*Call))
      replace(*Call, PoisonValue::get(Call->getType()));
  for (Instruction &I : instructions(F))
    I.dropDbgRecords();
}

} // namespace het::bpf
