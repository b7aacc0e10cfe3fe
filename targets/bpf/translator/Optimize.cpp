// A short pipeline for code that a compiler has been over once. None of its
// passes makes a call to a library, or changes a function's parameters.

#include "targets/bpf/translator/Steps.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace het::bpf::translator {
namespace {

/// Past this, only passes whose time is linear run.
constexpr size_t MaxOptimizedSize = 100'000;

/// Lets the vectoriser have the accesses that move through memory with an
/// innermost loop. Any other may be polling, or be there only to fault.
struct ReleaseStreams : PassInfoMixin<ReleaseStreams> {
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    for (Loop *L : Analyses.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
      if (!L->isInnermost())
        continue;
      for (BasicBlock *Block : L->blocks())
        for (Instruction &I : *Block) {
          Value *Pointer = getLoadStorePointerOperand(&I);
          if (!Pointer || I.isAtomic() || L->isLoopInvariant(Pointer))
            continue;
          if (auto *Store = dyn_cast<StoreInst>(&I))
            Store->setVolatile(false);
          else if (!I.use_empty())
            cast<LoadInst>(I).setVolatile(false);
        }
    }
    return PreservedAnalyses::none();
  }
};

} // namespace

void optimize(Module &M, TargetMachine &Machine) {
  LoopAnalysisManager OfLoops;
  FunctionAnalysisManager OfFunctions;
  CGSCCAnalysisManager OfCycles;
  ModuleAnalysisManager OfModule;
  PassBuilder Builder(&Machine);
  Builder.registerLoopAnalyses(OfLoops);
  Builder.registerFunctionAnalyses(OfFunctions);
  Builder.registerCGSCCAnalyses(OfCycles);
  Builder.registerModuleAnalyses(OfModule);
  Builder.crossRegisterProxies(OfLoops, OfFunctions, OfCycles, OfModule);
  auto Run = [&](StringRef Pipeline) {
    ModulePassManager Passes;
    cantFail(Builder.parsePassPipeline(Passes, Pipeline));
    Passes.run(M, OfModule);
  };

  Run("function(sroa,early-cse,simplifycfg,adce),always-inline");
  if (M.getInstructionCount() > MaxOptimizedSize)
    return;
  Run("cgscc(inline,function(instcombine<no-verify-fixpoint>,simplifycfg)),"
      "globaldce,"
      "function(sroa,early-cse<memssa>,aggressive-instcombine,correlated-"
      "propagation,"
      "simplifycfg<hoist-common-insts;sink-common-insts>,reassociate,"
      "instcombine<no-verify-fixpoint>,loop-mssa(licm,loop-rotate,licm))");
  createModuleToFunctionPassAdaptor(ReleaseStreams()).run(M, OfModule);
  Run("function(simplifycfg,instcombine<no-verify-fixpoint>,loop(indvars),gvn,"
      "adce,"
      "instcombine<no-verify-fixpoint>,simplifycfg,loop-vectorize,"
      "instcombine<no-verify-fixpoint>,simplifycfg,vector-combine,loop-mssa("
      "licm))");
}

} // namespace het::bpf::translator
