// Checks a counted innermost loop once, before it starts.
//
//   for i in 0..n                     if n is small, and p and p + 4 * n
//     load (p + 4 * i)                    are in the window
//                                       for i in 0..n: load (window + p + 4 *
//                                       i)
//                                     else
//                                       the loop as it was
//
// An index with a small range, such as a byte's, is covered too. Confine.cpp
// checks whatever is left.

#include "targets/bpf/translator/Steps.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

#include <deque>

using namespace llvm;

namespace het::bpf::translator {
namespace {

/// A loop that is checked once is not polled either, so its turns times its
/// cost must be below this, which takes a fraction of a second.
constexpr uint64_t MaxWork = 1 << 28;
/// Steps are below this, so that none times the turns overflows.
constexpr uint64_t MaxStep = 1 << 30;
constexpr size_t MaxLoopSize = 256, MaxLoops = 256;
constexpr unsigned UnrolledSize = 96, MostCopies = 4;

struct Analyses {
  explicit Analyses(Function &F)
      : NoLibrary(F.getParent()->getTargetTriple()), Library(NoLibrary),
        Assumptions(F), Dominators(F), Loops(Dominators),
        Evolution(F, Library, Assumptions, Dominators, Loops) {
    for (Loop *L : SmallVector<Loop *>(ArrayRef(Loops.getTopLevelLoops())))
      simplifyLoop(L, &Dominators, &Loops, &Evolution, &Assumptions, nullptr,
                   false);
    for (Loop *L : Loops)
      formLCSSARecursively(*L, Dominators, &Loops, &Evolution);
  }

  TargetLibraryInfoImpl NoLibrary;
  TargetLibraryInfo Library;
  AssumptionCache Assumptions;
  DominatorTree Dominators;
  LoopInfo Loops;
  ScalarEvolution Evolution;
};

unsigned sizeOf(const Loop &L) {
  unsigned Size = 0;
  for (BasicBlock *Block : L.blocks())
    Size += Block->size();
  return Size;
}

uint64_t costOf(const Loop &L) {
  constexpr uint64_t OfSlow = 16;
  uint64_t Cost = 0;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      Cost +=
          I.isIntDivRem() || I.isAtomic() || I.getOpcode() == Instruction::FDiv
              ? OfSlow
              : 1;
  return Cost;
}

class Guard {
public:
  Guard(Loop &L, ScalarEvolution &Evolution)
      : L(L), Evolution(Evolution), Expander(Evolution, "bound"),
        B(L.getLoopPreheader()->getTerminator()) {}

  /// Adds the test, if the loop is counted.
  bool build() {
    const SCEV *Count = Evolution.getSymbolicMaxBackedgeTakenCount(&L);
    if (isa<SCEVCouldNotCompute>(Count) ||
        Evolution.getTypeSizeInBits(Count->getType()) > 64 ||
        !(Turns = expand(Evolution.getNoopOrZeroExtend(Count, B.getInt64Ty()))))
      return false;
    Holds = B.CreateICmpULT(Turns, B.getInt64(MaxWork / costOf(L)));
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block)
        if (Value *Pointer = getLoadStorePointerOperand(&I);
            Pointer && isProgramPointer(Pointer) && !I.isAtomic() &&
            cover(I, Pointer))
          Covered.push_back(&I);
    return true;
  }

  /// Leaves the loop's own blocks to the case in which the test holds.
  CheckedLoop split(Value *Window) {
    BasicBlock *Test = B.GetInsertBlock(),
               *Entry = Test->splitBasicBlock(Test->getTerminator());
    ValueToValueMapTy Map;
    SmallVector<BasicBlock *> Blocks = {Entry}, Copies, Exits;
    append_range(Blocks, L.blocks());
    L.getUniqueExitBlocks(Exits);
    for (BasicBlock *Block : Blocks)
      Map[Block] = Copies.emplace_back(
          CloneBasicBlock(Block, Map, "", Test->getParent()));
    remapInstructionsInBlocks(Copies, Map);
    for (BasicBlock *Exit : Exits)
      for (PHINode &Phi : Exit->phis())
        for (unsigned Index : seq(Phi.getNumIncomingValues())) {
          Value *Copy = Map.lookup(Phi.getIncomingValue(Index));
          Phi.addIncoming(Copy ? Copy : Phi.getIncomingValue(Index),
                          cast<BasicBlock>(Map[Phi.getIncomingBlock(Index)]));
        }
    Test->getTerminator()->eraseFromParent();
    IRBuilder<>(Test).CreateCondBr(
        Holds, Entry, Copies.front(),
        MDBuilder(B.getContext()).createLikelyBranchWeights());

    for (Instruction *Access : Covered) {
      Use &Pointer = Access->getOperandUse(isa<StoreInst>(Access));
      Pointer = toHost(Pointer, Window, *Entry->getTerminator(), *Access);
      setLoadStoreAlignment(Access, Align(1));
    }
    return {L.getHeader(), Entry->getTerminator(), Turns};
  }

private:
  /// Adds the window to the part of \p Pointer that the loop does not change.
  Value *toHost(Value *Pointer, Value *Window, Instruction &Outside,
                Instruction &Inside) {
    bool IsFixed = L.isLoopInvariant(Pointer);
    IRBuilder<> At(IsFixed ? &Outside : &Inside);
    if (auto *Step = dyn_cast<GetElementPtrInst>(Pointer); Step && !IsFixed)
      return At.CreateGEP(
          Step->getSourceElementType(),
          toHost(Step->getPointerOperand(), Window, Outside, Inside),
          SmallVector<Value *>(Step->indices()));
    return inWindow(At, Window, At.CreatePtrToInt(Pointer, At.getInt64Ty()));
  }

  Value *expand(const SCEV *S) {
    Instruction *Place = &*B.GetInsertPoint();
    if (!Expander.isSafeToExpandAt(S, Place))
      return nullptr;
    Value *Made = Expander.expandCodeFor(S, S->getType(), Place);
    return isa<ConstantInt>(Made) ? Made : B.CreateFreeze(Made);
  }

  bool cover(Instruction &Access, Value *Pointer) {
    const SCEV *Offset =
        Evolution.getPtrToIntExpr(Evolution.getSCEV(Pointer), B.getInt64Ty());
    if (isa<SCEVCouldNotCompute>(Offset))
      return false;
    Value *First = nullptr, *Last = nullptr;
    if (const auto *Walk = dyn_cast<SCEVAddRecExpr>(Offset);
        Walk && Walk->getLoop() == &L && Walk->isAffine()) {
      Value *Step = expand(Walk->getStepRecurrence(Evolution));
      if (!Step || !(First = expand(Walk->getStart())))
        return false;
      Holds = B.CreateAnd(
          Holds, B.CreateICmpULT(B.CreateAdd(Step, B.getInt64(MaxStep)),
                                 B.getInt64(2 * MaxStep)));
      Last = B.CreateAdd(First, B.CreateMul(Step, Turns));
    } else {
      SmallVector<const SCEV *> Fixed = {Evolution.getZero(B.getInt64Ty())},
                                Moving = Fixed;
      for (const SCEV *Term :
           isa<SCEVAddExpr>(Offset) ? Offset->operands() : ArrayRef(Offset))
        (Evolution.isLoopInvariant(Term, &L) ? Fixed : Moving).push_back(Term);
      // A wider range would often leave the window where the accesses do not.
      constexpr uint64_t WidestRange = 1 << 20;
      APInt Most = Evolution.getUnsignedRangeMax(Evolution.getAddExpr(Moving));
      if (Most.uge(WidestRange) ||
          !(First = expand(Evolution.getAddExpr(Fixed))))
        return false;
      Last = B.CreateAdd(First, B.getInt(Most));
    }
    uint64_t Size =
        Access.getDataLayout().getTypeStoreSize(getLoadStoreType(&Access));
    for (Value *End : {First, Last})
      Holds = B.CreateAnd(Holds, B.CreateNot(leavesWindow(B, End, Size)));
    return true;
  }

  Loop &L;
  ScalarEvolution &Evolution;
  SCEVExpander Expander;
  IRBuilder<> B;
  Value *Turns = nullptr, *Holds = nullptr;
  SmallVector<Instruction *> Covered;
};

} // namespace

std::vector<CheckedLoop> hoistChecks(Function &F, Value *Window) {
  Analyses Known(F);
  std::deque<Guard> Guards;
  for (Loop *L : Known.Loops.getLoopsInPreorder()) {
    // A helper may shrink the window, and a call take any time.
    auto Calls = [](BasicBlock *Block) {
      return any_of(*Block, [](Instruction &I) {
        return isa<CallInst>(I) && !isa<IntrinsicInst>(I);
      });
    };
    if (L->isInnermost() && L->isLoopSimplifyForm() &&
        sizeOf(*L) <= MaxLoopSize && Guards.size() < MaxLoops &&
        none_of(L->blocks(), Calls) &&
        !Guards.emplace_back(*L, Known.Evolution).build())
      Guards.pop_back();
  }
  std::vector<CheckedLoop> Checked;
  Checked.reserve(Guards.size());
  for (Guard &Each : Guards)
    Checked.push_back(Each.split(Window));
  return Checked;
}

void unroll(Function &F, ArrayRef<CheckedLoop> Checked) {
  Analyses Known(F);
  TargetTransformInfo AnyTarget(F.getDataLayout());
  for (const CheckedLoop &Each : Checked) {
    Loop *L = Known.Loops.getLoopFor(Each.Header);
    UnrollLoopOptions How{};
    How.Count = bit_floor(std::min(UnrolledSize / sizeOf(*L), MostCopies));
    How.Runtime = true;
    // The vectoriser has unrolled its own loops, and left few turns to the
    // others.
    if (How.Count > 1 && !getBooleanLoopAttribute(L, "llvm.loop.isvectorized"))
      UnrollLoop(L, How, &Known.Loops, &Known.Evolution, &Known.Dominators,
                 &Known.Assumptions, &AnyTarget, nullptr, true);
  }
}

} // namespace het::bpf::translator
