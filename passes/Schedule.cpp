#include "passes/Schedule.h"
#include "passes/CallGraph.h"
#include "passes/DeviceFunctions.h"
#include "passes/Regions.h"
#include "passes/Vocabulary.h"

#include "llvm/ADT/SCCIterator.h"

using namespace llvm;

namespace het {
namespace {

constexpr size_t MaxInlinedInstructions = 200000;
constexpr uint32_t MathCost = 100;

/// Whether a failed \p Swap is tried again with the value that it found. That
/// makes progress without any other thread.
bool isRetried(const AtomicCmpXchgInst &Swap) {
  SmallSetVector<const Value *, 8> Sources;
  Sources.insert(Swap.getCompareOperand());
  for (size_t Index = 0; Index < Sources.size(); ++Index)
    if (isa<PHINode, CastInst, ExtractValueInst, FreezeInst>(Sources[Index]))
      Sources.insert_range(cast<User>(Sources[Index])->operand_values());
  return Sources.contains(&Swap);
}

/// Whether \p Read can affect control flow, rather than only data that is
/// stored.
bool mayDecide(const Instruction &Read) {
  SmallSetVector<const User *, 16> Affected;
  Affected.insert(&Read);
  for (size_t Index = 0; Index < Affected.size(); ++Index) {
    const auto *I = cast<Instruction>(Affected[Index]);
    const auto *Store = dyn_cast<StoreInst>(I);
    if (I->isTerminator() || (isa<CallBase>(I) && !isa<IntrinsicInst>(I)) ||
        (Store && !Store->isVolatile()))
      return true;
    Affected.insert_range(I->users());
  }
  return false;
}

/// Whether a loop around \p I may be waiting for another thread.
bool polls(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return !Load->isSimple() && mayDecide(*Load) &&
           !isa<AllocaInst>(getUnderlyingObject(Load->getPointerOperand()));
  if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return !isRetried(*Swap);
  const auto *Update = dyn_cast<AtomicRMWInst>(&I);
  if (!Update || Update->use_empty())
    return false;
  // Counting up hands out work or places.
  const auto *Step = dyn_cast<ConstantInt>(Update->getValOperand());
  return Update->getOperation() != AtomicRMWInst::Add ||
         (Step && !Step->getValue().isStrictlyPositive());
}

bool needsThread(const Instruction &I) {
  bool Needs = wordOf(I) && needsGrid(*wordOf(I));
  forEachGlobalIn(I, [&](GlobalValue &G) { Needs |= isShared(G); });
  return Needs;
}

} // namespace

Scheduler::Scheduler(Module &View, StringRef Yield)
    : NeedThread(functionsReaching(View, needsThread)),
      Polling(functionsReaching(View, polls)), YieldName(Yield) {}

bool Scheduler::maySpin(Function &F) const {
  auto Polls = [&](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return polls(I) || (Call && Polling.contains(Call->getCalledFunction()));
  };
  if (Polling.contains(&F) && F.hasAddressTaken())
    return true;
  for (auto Component = scc_begin(&F); !Component.isAtEnd(); ++Component)
    if (Component.hasCycle())
      for (BasicBlock *Block : *Component)
        if (any_of(*Block, Polls))
          return true;
  return false;
}

bool Scheduler::mayWait(Function &Kernel) const {
  return any_of(reachableFrom(&Kernel), [&](GlobalValue *G) {
    return isa<Function>(G) && !G->isDeclaration() &&
           maySpin(*cast<Function>(G));
  });
}

Schedule Scheduler::prepare(Function &Kernel, bool KeepsFrames) {
  SmallVector<Function *> Reached;
  bool HasBarrier = false, Spins = mayWait(Kernel), CanInline = true;
  for (GlobalValue *G : reachableFrom(&Kernel)) {
    auto *F = dyn_cast<Function>(G);
    HasBarrier |= F && wordOf(*F) && synchronizes(*wordOf(*F));
    if (!F || F->isDeclaration())
      continue;
    Reached.push_back(F);
    // Regions keep a warp together more closely than fibers do.
    KeepsFrames =
        KeepsFrames && none_of(instructions(*F), [](Instruction &I) {
          return I.isVolatile() || (wordOf(I) && isWarpWord(*wordOf(I)));
        });
    CanInline &= !NeedThread.contains(F) || !F->hasAddressTaken();
  }
  auto Wanted = [&](const Function &F) { return NeedThread.contains(&F); };
  if (!Spins && CanInline && !(KeepsFrames && HasBarrier) &&
      !inlineCalls(Kernel, Wanted, MaxInlinedInstructions) &&
      canCutIntoRegions(Kernel))
    return Schedule::Loops;
  if (!Spins)
    return HasBarrier ? Schedule::Fibers : Schedule::Threads;

  FunctionCallee Yield = Kernel.getParent()->getOrInsertFunction(
      YieldName, Type::getVoidTy(Kernel.getContext()));
  for (Function *F : Reached)
    if (Yielding.insert(F).second)
      for (Instruction &I : instructions(*F))
        if (polls(I))
          IRBuilder<>(&I).CreateCall(Yield)->setDoesNotThrow();
  return Schedule::Fibers;
}

uint32_t boundCost(const Function &Kernel) {
  for (auto Component = scc_begin(&Kernel); !Component.isAtEnd(); ++Component)
    if (Component.hasCycle())
      return 0;
  uint64_t Cost = 0;
  for (const Instruction &I : instructions(Kernel)) {
    ++Cost;
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || wordOf(I))
      continue;
    const Function *Callee = Call->getCalledFunction();
    if (const auto *Copy = dyn_cast<MemIntrinsic>(Call)) {
      const auto *Length = dyn_cast<ConstantInt>(Copy->getLength());
      if (!Length)
        return 0;
      Cost += Length->getLimitedValue(UINT32_MAX) / 8;
    } else if (Callee &&
               (Callee->isIntrinsic() || isMathFunction(Callee->getName()))) {
      Cost += Call->getType()->isFPOrFPVectorTy() ? MathCost : 0;
    } else {
      return 0;
    }
  }
  return Cost > UINT32_MAX ? 0 : Cost;
}

} // namespace het
