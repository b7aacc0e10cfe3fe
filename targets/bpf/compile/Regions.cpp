// Inside a loop, Linux's verifier merges two paths only if what it knows about
// every register agrees, so its work can double with each branch. Hence only
// nests with few branches stay loops. All other code goes into regions without
// cycles, whose blocks pass values through memory, of which the verifier knows
// nothing.
//
// In a loop that stays, the verifier must not learn a counter's value either,
// or it would walk every iteration:
//
//   %i = phi [0, %before],            before: store (xor 0, %zero), %v
//            [%next, %latch]          latch:  store (xor %next, %zero), %v

#include "targets/bpf/compile/Regions.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/compile/Variables.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace het::bpf {
namespace {

constexpr size_t MaxLoopBranches = 40;

size_t branchesIn(const Loop &L) {
  size_t Count = 0;
  for (const BasicBlock *Block : L.blocks())
    Count += Block->getTerminator()->getNumSuccessors() - 1;
  return Count;
}

size_t sizeOf(const Loop &L) {
  size_t Size = 0;
  for (const BasicBlock *Block : L.blocks())
    Size += Block->size();
  return Size;
}

/// Maps each block of a nest that stays a loop to the nest.
using KeptLoops = DenseMap<const BasicBlock *, const Loop *>;

void chooseLoops(ArrayRef<Loop *> Loops, size_t MaxSize, KeptLoops &Kept) {
  for (const Loop *L : Loops) {
    if (branchesIn(*L) > MaxLoopBranches || sizeOf(*L) > MaxSize ||
        any_of(L->blocks(), [](BasicBlock *Block) { return isLeft(*Block); })) {
      chooseLoops(L->getSubLoops(), MaxSize, Kept);
      continue;
    }
    for (const BasicBlock *Block : L->blocks())
      Kept[Block] = L;
  }
}

/// Whether \p Phi affects a branch or an address in \p Nest. The verifier does
/// not tell paths apart by any other value.
bool steers(PHINode &Phi, const Loop &Nest) {
  SmallSetVector<Instruction *, 16> Affected;
  Affected.insert(&Phi);
  for (size_t Next = 0; Next < Affected.size(); ++Next)
    for (Use &U : Affected[Next]->uses()) {
      auto *User = cast<Instruction>(U.getUser());
      if (!Nest.contains(User))
        continue;
      if (User->isTerminator() || addressOf(*User) == &U)
        return true;
      Affected.insert(User);
    }
  return false;
}

void hideValue(StoreInst &Store) {
  IRBuilder<> B(&Store);
  Value *Known = Store.getValueOperand();
  Value *Zero = Store.getFunction()->getArg(ZeroParameter);
  Type *T = Known->getType();
  if (T->isPointerTy())
    Store.setOperand(0, B.CreatePtrAdd(Known, Zero));
  else if (T->isIntegerTy())
    Store.setOperand(0, B.CreateXor(Known, B.CreateSExtOrTrunc(Zero, T)));
}

void demotePhis(Function &Worker, const LoopInfo &Loops,
                const KeptLoops &Kept) {
  SmallPtrSet<PHINode *, 16> Hidden;
  for (PHINode *Phi : allOf<PHINode>(Worker))
    if (Kept.contains(Phi->getParent()) &&
        Loops.isLoopHeader(Phi->getParent()) &&
        Loops.getLoopFor(Phi->getParent())->isInnermost() &&
        steers(*Phi, *Kept.at(Phi->getParent())))
      Hidden.insert(Phi);
  for (PHINode *Phi : allOf<PHINode>(Worker)) {
    AllocaInst *Variable = DemotePHIToStack(Phi);
    if (!Variable || !Hidden.contains(Phi))
      continue;
    for (User *U : Variable->users())
      if (auto *Store = dyn_cast<StoreInst>(U))
        hideValue(*Store);
  }
}

void demoteValues(Function &Worker) {
  for (Instruction *I : allOf(Worker))
    if (!isa<AllocaInst>(I) && I->isUsedOutsideOfBlock(I->getParent()))
      DemoteRegToStack(*I);
}

void splitLongBlocks(Function &Worker, size_t MaxSize, const KeptLoops &Kept) {
  // The rest of a block comes next in the list. It is never only the branch,
  // which must stay with its comparison.
  for (BasicBlock &Block : Worker) {
    auto Start = Block.getFirstNonPHIOrDbgOrAlloca();
    if (!Kept.contains(&Block) &&
        hasNItemsOrMore(make_range(Start, Block.end()), MaxSize + 2))
      Block.splitBasicBlock(std::next(Start, MaxSize));
  }
}

std::vector<Region> groupBlocks(Function &Worker, size_t MaxSize,
                                const LoopInfo &Loops, const KeptLoops &Kept) {
  std::vector<Region> Regions(1);
  DenseMap<const Loop *, size_t> RegionOfLoop;
  size_t Open = 0, OpenSize = 0;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Worker)) {
    if (const Loop *L = Kept.lookup(Block)) {
      auto [Entry, IsNew] = RegionOfLoop.try_emplace(L, Regions.size());
      if (IsNew)
        Regions.emplace_back().IsLoop = true;
      Regions[Entry->second].Blocks.push_back(Block);
      if (Loops.getLoopFor(Block)->isInnermost())
        Regions[Entry->second].Innermost.push_back(Block);
    } else if (Block->isEntryBlock() || !isa<ReturnInst>(Block->front())) {
      if (OpenSize && OpenSize + Block->size() > MaxSize) {
        Open = Regions.size();
        OpenSize = 0;
        Regions.emplace_back();
      }
      Regions[Open].Blocks.push_back(Block);
      OpenSize += Block->size();
    }
  }
  return Regions;
}

} // namespace

std::vector<Region> formRegions(Function &Worker, RegionLimits Limits) {
  // Or a phi's store would run on the other edges of its block too.
  if (Limits.KeepLoops)
    SplitAllCriticalEdges(
        Worker, CriticalEdgeSplittingOptions().setMergeIdenticalEdges());
  LoopInfo Loops{DominatorTree(Worker)};
  KeptLoops Kept;
  if (Limits.KeepLoops)
    chooseLoops(Loops.getTopLevelLoops(), Limits.Instructions, Kept);
  demotePhis(Worker, Loops, Kept);
  splitLongBlocks(Worker, Limits.Instructions, Kept);
  std::vector<Region> Regions =
      groupBlocks(Worker, Limits.Instructions, Loops, Kept);
  demoteValues(Worker);
  return Regions;
}

Region formFlatRegion(Function &Worker) {
  // So each parameter is read from the context once.
  IRBuilder<> B(&Worker.getEntryBlock().front());
  for (Argument &Each : Worker.args()) {
    if (Each.use_empty())
      continue;
    Value *Copy = B.CreateFreeze(&Each);
    Each.replaceUsesWithIf(Copy, [&](Use &U) { return U.getUser() != Copy; });
  }
  demotePhis(Worker, LoopInfo(), KeptLoops());
  demoteValues(Worker);
  Region Whole;
  Whole.IsLoop = Whole.IsFlat = true;
  append_range(Whole.Blocks, ReversePostOrderTraversal<Function *>(&Worker));
  Whole.Innermost = Whole.Blocks;
  return Whole;
}

} // namespace het::bpf
