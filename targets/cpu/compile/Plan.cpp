#include "targets/cpu/compile/Plan.h"
#include "passes/CallGraph.h"
#include "passes/Regions.h"
#include "passes/Remarks.h"
#include "passes/SharedAtomics.h"
#include "passes/ThreadState.h"
#include "passes/Versions.h"
#include "passes/Vocabulary.h"
#include "targets/cpu/compile/EqualArms.h"
#include "targets/cpu/compile/GlobalIndex.h"
#include "targets/cpu/compile/simd/Lanes.h"
#include "targets/cpu/compile/simd/Prepare.h"
#include "targets/cpu/compile/simd/Vectorize.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace het::cpu {
namespace {

constexpr Remarks Say("het-vectorize");
constexpr size_t MaxInlinedInstructions = 10000;
constexpr size_t MaxVectorizedInstructions = 30000;
/// Each lane has a copy of them, on the stack.
constexpr uint64_t MaxLocalBytes = 16 << 10;
constexpr StringLiteral RegionPasses =
    "sroa<modify-cfg>,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(licm)";

bool isForWarp(const Instruction &I) {
  return wordOf(I) && isWarpWord(*wordOf(I));
}

bool asksForRow(const Instruction &I) {
  return wordOf(I) == Word::ThreadIndex && !match(I.getOperand(0), m_Zero());
}

bool touchesSharedMemory(const Instruction &I) {
  bool Found = wordOf(I) == Word::DynamicShared;
  forEachGlobalIn(I, [&](GlobalValue &G) { Found |= isShared(G); });
  return Found;
}

/// A call that stays is made lane by lane.
bool isWorthInlining(const Function &F) {
  if (F.hasFnAttribute(Attribute::NoInline))
    return false;
  if (F.doesNotRecurse())
    return true;
  SmallVector<GlobalValue *> Named;
  for (const Instruction &I : instructions(F))
    forEachGlobalIn(I, [&](GlobalValue &G) { Named.push_back(&G); });
  return !is_contained(reachableFrom(Named), &F);
}

void applyBlockSizes(Function &F, const std::array<unsigned, 3> &Block) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    std::optional<Word> W = wordOf(I);
    uint64_t Dimension = 0;
    if ((W != Word::BlockSize && W != Word::ThreadIndex) ||
        !match(I.getOperand(0), m_ConstantInt(Dimension)))
      continue;
    unsigned Size = Block[std::min<uint64_t>(Dimension, 2)];
    if (W == Word::BlockSize ? Size == 0 : Size != 1)
      continue;
    I.replaceAllUsesWith(
        ConstantInt::get(I.getType(), W == Word::BlockSize ? Size : 0));
    I.eraseFromParent();
  }
}

/// Tells the analysis what Plan::NeedsWholeWarps makes sure of.
void roundBlockWidth(Function &F) {
  for (Instruction &I : instructions(F))
    if (wordOf(I) == Word::BlockSize && match(I.getOperand(0), m_Zero())) {
      Value *Round = IRBuilder<>(I.getNextNode()).CreateAnd(&I, -WarpSize);
      I.replaceUsesWithIf(Round, [&](Use &U) { return U.getUser() != Round; });
    }
}

/// Lanes may wait for each other in two arms of a branch, which a gang runs one
/// after the other.
bool waitsInSeparateArms(Function &Kernel) {
  SmallVector<BasicBlock *> Blocks;
  for (Instruction &I : instructions(Kernel))
    if (wordOf(I) == Word::WarpSync && !match(I.getOperand(0), m_Zero()))
      Blocks.push_back(I.getParent());
  DominatorTree Dominators(Kernel);
  for (auto [Index, A] : enumerate(Blocks))
    for (BasicBlock *B : ArrayRef(Blocks).take_front(Index))
      if (!isPotentiallyReachable(A, B, nullptr, &Dominators) &&
          !isPotentiallyReachable(B, A, nullptr, &Dominators))
        return true;
  return false;
}

/// A warp must be part of one row, or some whole rows.
bool holdsWholeWarps(const std::array<unsigned, 3> &Block) {
  auto [X, Y, Z] = Block;
  return X % WarpSize == 0 || Y * Z == 1 ||
         (X > 1 && WarpSize % X == 0 && X * Y % WarpSize == 0);
}

StringRef obstacleIn(Function &Kernel) {
  uint64_t Locals = 0;
  for (Instruction &I : instructions(Kernel)) {
    if (auto *Local = dyn_cast<AllocaInst>(&I))
      Locals += Local->isStaticAlloca()
                    ? *Local->getAllocationSize(I.getDataLayout())
                    : MaxLocalBytes + 1;
    if (isa<IndirectBrInst, CallBrInst>(I))
      return "it has a computed goto";
  }
  if (Locals > MaxLocalBytes)
    return "its local variables are too large for each lane to have a copy";
  return Kernel.getInstructionCount() > MaxVectorizedInstructions
             ? "it is too large"
             : "";
}

/// Longer rows help unless threads also work down the columns of a tile.
bool gainsFromLongRows(const Candidate &Region) {
  if (none_of(instructions(Region.Region), asksForRow))
    return true;
  Shapes Values(*Region.Order, SampleGang);
  return Region.Innermost.empty() &&
         all_of(instructions(Region.Region), [&](Instruction &I) {
           if (!isa<LoadInst, StoreInst>(I))
             return true;
           Shape Address = Values.of(getLoadStorePointerOperand(&I));
           return Address.hasBase() &&
                  std::abs(Address.Stride) <= LaneBuilder::MaxRecordBytes;
         });
}

/// Where remarks go: the first access that the user wrote, if there is one.
Instruction &firstAccessIn(Function &Code) {
  for (Instruction &I : instructions(Code))
    if (I.mayReadOrWriteMemory() && I.getDebugLoc() &&
        I.getDebugLoc().getLine() && none_of(I.operand_values(), [](Value *V) {
          return isThreadArray(getUnderlyingObject(V));
        }))
      return I;
  return Code.front().front();
}

void explainMiss(Function &Code, const Twine &Why) {
  Say.missed(firstAccessIn(Code), "not vectorised: " + Why);
}

void explainGang(Function &Code, const Gang &Threads) {
  Say.done(firstAccessIn(Code),
           formatv("vectorised: {0} x {1} threads at a time, in vectors of {2}",
                   Threads.width(), Threads.Rows, Threads.Lanes));
}

Plan::Step stepFor(const Candidate &Region, const Gang &Threads,
                   const Supply &Offer, const VectorUnit &Unit) {
  // A loop would be there twice, and mask registers make it fast enough once.
  bool HasLoops = !Region.Innermost.empty();
  if (Offer.NeedsWarp || Offer.Frugal || (HasLoops && Unit.HasPredicates))
    return {&vectorize(Region, Threads, Unit), Threads};
  FastPath Fast = vectorizeFastPath(Region, Threads, Unit);
  if (!Fast.MayGiveUp) {
    if (!Threads.HasTail)
      return {&Fast.Code, Threads};
    // For the end of a row alone, cheap masks are not worth more code.
    if (Unit.HasPredicates) {
      Fast.Code.eraseFromParent();
      return {&vectorize(Region, Threads, Unit), Threads};
    }
  }
  // One vector at a time is less code, but a loop would wait for each result.
  Gang Edge = Threads;
  if (!HasLoops)
    Edge = {Threads.Lanes, 1, 1, std::min(Threads.Alignment, Threads.Lanes),
            Offer.Multiple % Threads.Lanes != 0};
  return {&Fast.Code, Threads, &vectorize(Region, Edge, Unit), Edge};
}

} // namespace

bool Plan::hasScalarSteps() const {
  return any_of(make_second_range(Steps),
                [](const Step &Each) { return !Each.Threads; });
}

unsigned Plan::widestGang() const {
  unsigned Widest = 1;
  for (const Step &Each : make_second_range(Steps))
    Widest = std::max(Widest, Each.Threads.value_or(Gang()).width());
  return Widest;
}

struct Planner::Region {
  Function &Code;
  /// Null if there is an obstacle.
  std::unique_ptr<Candidate> Lanes;
  StringRef Obstacle;
  Supply Threads;
  bool JoinsBlocks = false, NeedsSmallGrid = false;
};

Planner::Planner(Function &Kernel, ViewPipeline *Pipeline, bool MayWait)
    : Kernel(Kernel), Pipeline(Pipeline),
      Block(knownBlockOf(Kernel).value_or(std::array<unsigned, 3>{})),
      UsesWarps(any_of(instructions(Kernel), isForWarp)) {
  if (!Pipeline)
    return;
  size_t Before = Kernel.getInstructionCount();
  inlineCalls(Kernel, isWorthInlining, MaxInlinedInstructions);
  if (Kernel.getInstructionCount() != Before)
    Pipeline->run(Kernel, RegionPasses);
  mergeEqualArms(Kernel);

  if (MayWait)
    Obstacle = "a loop in it may be waiting for another thread";
  else if (UsesWarps && !holdsWholeWarps(Block))
    Obstacle = "its warps start in the middle of a row of the block";
  else if (UsesWarps && waitsInSeparateArms(Kernel))
    Obstacle = "its lanes wait for each other in different arms of a branch";
  else
    Obstacle = obstacleIn(Kernel);
}

Planner::~Planner() = default;

Plan Planner::cut(bool AtWarps) {
  ValueToValueMapTy Copies;
  Plan Made{.Flow = CloneFunction(&Kernel, Copies), .Block = Block};
  Made.Flow->setLinkage(GlobalValue::InternalLinkage);
  Made.NeedsWholeWarps = !AtWarps && !Block[0];
  for (Function *Each : cutIntoRegions(*Made.Flow, AtWarps)) {
    Made.Steps[Each] = {Each, std::nullopt};
    applyBlockSizes(*Each, Block);
    if (Made.NeedsWholeWarps)
      roundBlockWidth(*Each);
    if (Pipeline)
      Pipeline->run(*Each,
                    AtWarps && UsesWarps ? "sroa<modify-cfg>" : RegionPasses);
    markSharedAtomics(*Each);
  }
  return Made;
}

Plan Planner::withoutGangs() {
  if (!Scalar)
    Scalar = cut(/*AtWarps=*/true);
  return *Scalar;
}

std::unique_ptr<Planner::Region> Planner::examine(Function &Code,
                                                  bool IsAlone) {
  auto Made = std::make_unique<Region>(Code);
  Supply &Threads = Made->Threads;
  Threads.NeedsWarp = any_of(instructions(Code), isForWarp);
  Threads.Frugal = Kernel.hasFnAttribute(FallbackAttr);
  if (!Threads.NeedsWarp && any_of(instructions(Code), [](Instruction &I) {
        return wordOf(I) == Word::Print;
      })) {
    Made->Obstacle = "it prints, and each thread's lines are to stay together";
    return Made;
  }
  auto Prepare = [&](function_ref<void(GlobalIndex &)> Adjust) {
    ValueToValueMapTy Copies;
    Function &Copy = *CloneFunction(&Code, Copies);
    GlobalIndex Sums(Copy, Block[0]);
    Made->NeedsSmallGrid = Sums.markSums();
    Adjust(Sums);
    prepareForLanes(Copy, *Pipeline);
    Made->Lanes = std::make_unique<Candidate>(Copy, *Pipeline);
  };
  bool IsGrid = kindOf(Kernel) == abi::KernelKind::Grid;
  bool MayJoin = IsGrid && IsAlone && !UsesWarps &&
                 none_of(instructions(Code), touchesSharedMemory);
  Prepare([&](GlobalIndex &Sums) { MayJoin &= Sums.isOnlyUse(); });
  Made->JoinsBlocks = MayJoin && gainsFromLongRows(*Made->Lanes);
  if (Made->JoinsBlocks) {
    Prepare([](GlobalIndex &Sums) { Sums.widenRows(); });
    Made->NeedsSmallGrid = true;
  }

  Threads.StartsAtZero = IsGrid;
  Threads.Width = Made->JoinsBlocks ? 0 : Block[0];
  bool HasRows = any_of(instructions(Code), asksForRow);
  // A processor follows one long row better than several at once.
  Threads.Rows = Made->JoinsBlocks && HasRows ? 1 : Block[1];
  Threads.Multiple = Block[0] ? Block[0] : UsesWarps ? WarpSize : 1;
  if (Made->JoinsBlocks)
    Threads.UsualWidth = 128;
  else if (HasRows)
    Threads.UsualWidth = 16;
  return Made;
}

Plan Planner::with(const VectorUnit &Unit, bool Explains) {
  if (!Obstacle.empty()) {
    if (Explains)
      explainMiss(Kernel, Obstacle);
    return withoutGangs();
  }
  if (!Shared) {
    Shared = UsesWarps ? cut(/*AtWarps=*/false) : withoutGangs();
    for (Function *Each : make_first_range(Shared->Steps))
      Candidates.push_back(examine(*Each, Shared->Steps.size() == 1));
  }
  Plan Made = *Shared;
  for (const std::unique_ptr<Region> &Each : Candidates) {
    if (none_of(instructions(Each->Code),
                [](Instruction &I) { return I.mayHaveSideEffects(); }))
      continue;
    std::optional<Gang> Threads =
        Each->Lanes ? chooseGang(*Each->Lanes, Each->Threads, Unit)
                    : std::nullopt;
    Plan::Step &Step = Made.Steps[&Each->Code] = {&Each->Code, Threads};
    if (!Threads) {
      if (Explains)
        explainMiss(Each->Code,
                    Each->Lanes
                        ? "one thread at a time is estimated to be faster"
                        : Each->Obstacle);
      continue;
    }
    if (Explains)
      explainGang(Each->Code, *Threads);
    Step = stepFor(*Each->Lanes, *Threads, Each->Threads, Unit);
    Made.JoinsBlocks |= Each->JoinsBlocks;
    Made.NeedsSmallGrid |= Each->NeedsSmallGrid;
  }
  return Made;
}

} // namespace het::cpu
