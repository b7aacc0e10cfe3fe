// A short pipeline for code that a compiler has been over once. None of its
// passes makes a call to a library, or changes a function's parameters.

#include "passes/Likelihood.h"
#include "targets/bpf/translator/Steps.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace het::bpf::translator {
namespace {

/// The code generator's time grows with the square of a function's size.
constexpr size_t MaxInlinedSize = 200;
/// Past these, only passes whose time is linear run.
constexpr size_t MaxOptimizedSize = 100'000, MaxOptimizedFunction = 4000;

/// Lets the vectoriser have the accesses that an innermost loop moves by a
/// fixed step. Any other may be polling, and would be done lane by lane.
struct ReleaseStreams : PassInfoMixin<ReleaseStreams> {
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
    auto &Loops = Analyses.getResult<LoopAnalysis>(F);
    for (Instruction &I : instructions(F)) {
      Value *Pointer = getLoadStorePointerOperand(&I);
      Loop *L = Loops.getLoopFor(I.getParent());
      if (!Pointer || !L || !L->isInnermost() || I.isAtomic())
        continue;
      // The vectoriser tests at run time that a 32-bit index does not wrap.
      const SCEVAddRecExpr *Walk =
          PredicatedScalarEvolution(Evolution, *L).getAsAddRec(Pointer);
      if (!Walk || Walk->getLoop() != L ||
          !isa<SCEVConstant>(Walk->getStepRecurrence(Evolution)))
        continue;
      if (auto *Store = dyn_cast<StoreInst>(&I))
        Store->setVolatile(false);
      else if (!I.use_empty()) // It may be there only to fault.
        cast<LoadInst>(I).setVolatile(false);
    }
    return PreservedAnalyses::none();
  }
};

void guessBranches(Function &F) {
  for (Instruction &I : instructions(F)) {
    if (auto *Choice = dyn_cast<SwitchInst>(&I))
      expectDefault(*Choice);
    // Or x86's back end would make branches of those that wait for a load.
    if (isa<SelectInst>(I))
      I.setMetadata(LLVMContext::MD_unpredictable,
                    MDNode::get(F.getContext(), {}));
  }
}

/// SROA cuts the fill that clears a frame into plain ones, which become calls.
void keepFillsInline(Function &F) {
  for (Instruction &I : instructions(F))
    if (auto *Fill = dyn_cast<MemSetInst>(&I))
      Fill->setCalledFunction(Intrinsic::getOrInsertDeclaration(
          F.getParent(), Intrinsic::memset_inline,
          {Fill->getRawDest()->getType(), Fill->getLength()->getType()}));
}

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
  auto NoLibrary = scope_exit([&] { for_each(M, keepFillsInline); });
  for (Function &F : M)
    if (F.getInstructionCount() > MaxInlinedSize)
      F.addFnAttr(Attribute::NoInline);
  if (M.getInstructionCount() > MaxOptimizedSize || any_of(M, [](Function &F) {
        return F.getInstructionCount() > MaxOptimizedFunction;
      }))
    return;
  Run("cgscc(inline,function(instcombine<no-verify-fixpoint>,simplifycfg)),"
      "globaldce,function(sroa,early-cse<memssa>,aggressive-instcombine,"
      "correlated-propagation,simplifycfg<hoist-common-insts;sink-common-insts>"
      ","
      "reassociate,instcombine<no-verify-fixpoint>,"
      "loop-mssa(licm,loop-rotate,licm),simplifycfg,"
      "instcombine<no-verify-fixpoint>,loop(indvars),gvn,"
      "instcombine<no-verify-fixpoint>,adce,simplifycfg,loop-simplify)");
  // This comes late, so that no read is dropped for having lost its users.
  createModuleToFunctionPassAdaptor(ReleaseStreams()).run(M, OfModule);
  Run("function(loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg,"
      "vector-combine,loop-mssa(licm))");
  for_each(M, guessBranches);
}

} // namespace het::bpf::translator
