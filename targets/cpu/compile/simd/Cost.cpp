// Costs are cycles of a recent out-of-order core, for one thread. More vectors
// in flight hide the latency of a loop, and rows share the loads that they have
// in common, until the registers run out.

#include "targets/cpu/compile/simd/Cost.h"
#include "passes/Vocabulary.h"
#include "targets/cpu/compile/simd/Prepare.h"
#include "targets/cpu/compile/simd/Widen.h"

#include <cmath>

using namespace llvm;

namespace het::cpu {
namespace {

constexpr double IntegerCycles = 0.2, VectorCycles = 0.4, LoadCycles = 0.5,
                 StoreCycles = 1, DivisionCycles = 5, CallCycles = 4;
/// For each lane.
constexpr double GatherCycles = 1.2, ScatterCycles = 1.5, LaneLoopCycles = 2;
/// For a new cache line and page, and for a branch that depends on the data.
constexpr double LeapCycles = 10, MispredictionCycles = 3;
/// A core overlaps short chains of dependent instructions with the next ones,
/// and waits for this share of what is longer.
constexpr double OverlappedCycles = 40, StallShare = 0.3;
/// A gang of several parts may take this many instructions, and must gain this
/// much for each doubling.
constexpr unsigned MaxInterleavedSize = 1000;
constexpr double MinGain = 1.08;
constexpr unsigned MaxParts = 16;
/// Each level waits for its slowest lane. Past this, as in a parser, few run.
constexpr unsigned MaxPartingDepth = 2;

bool isFree(const Instruction &I) {
  return isa<PHINode, FreezeInst, BitCastInst, ExtractValueInst,
             InsertValueInst, AllocaInst, ReturnInst>(I) ||
         (wordOf(I) && !I.mayReadOrWriteMemory()) ||
         wordOf(I) == Word::WarpSync;
}

bool divides(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return (I.isIntDivRem() && !isa<Constant>(I.getOperand(1))) ||
         I.getOpcode() == Instruction::FDiv ||
         (Call && Call->getIntrinsicID() == Intrinsic::sqrt);
}

double scalarCycles(const Instruction &I) {
  if (isFree(I))
    return 0;
  if (divides(I))
    return DivisionCycles;
  if (isa<LoadInst, StoreInst>(I))
    return LoadCycles;
  if (getAtomicSyncScopeID(&I) == SyncScope::SingleThread)
    return LoadCycles + StoreCycles;
  if (I.mayReadOrWriteMemory() || (isa<CallInst>(I) && !isa<IntrinsicInst>(I)))
    return CallCycles;
  return I.getType()->isFloatingPointTy() ? VectorCycles : IntegerCycles;
}

/// Sums \p Cycles over the blocks. \p InLoop adjusts an innermost loop's sum.
double total(const Candidate &Region,
             function_ref<double(const Instruction &)> Cycles,
             function_ref<double(const Loop &, double)> InLoop) {
  double Sum = 1;
  MapVector<const Loop *, double> Bodies;
  for (const BasicBlock &Block : Region.Region) {
    if (isDoomed(Block))
      continue;
    double Own =
        StallShare * std::max(0.0, Region.Chains.at(&Block) - OverlappedCycles);
    for (const Instruction &I : Block)
      Own += Cycles(I);
    const Loop *L = Region.Order->Loops.getLoopFor(&Block);
    if (L && L->isInnermost())
      Bodies[L] += Own;
    else
      Sum += Own * Region.Weights.at(&Block);
  }
  for (auto [L, Body] : Bodies)
    Sum += InLoop(*L, Body) * Region.Weights.at(L->getHeader());
  return Sum;
}

class Estimate {
public:
  Estimate(const Candidate &Region, const Gang &Threads, const VectorUnit &Unit)
      : Region(Region), Threads(Threads), Unit(Unit),
        Values(*Region.Order, Threads), Grouped(Region.Runs, Values) {}

  double ofGang() const {
    double Cycles = total(
        Region, [&](const Instruction &I) { return cycles(I); },
        [&](const Loop &L, double Body) {
          Body = std::max(Body + spills(L), Region.Innermost.at(&L).Latency);
          // The slowest lane sets the time.
          return Values.Flow.partsIn(&L)
                     ? (Body + 3) * (1 + 0.08 * Log2_32(Threads.threads()))
                     : Body;
        });
    return Cycles / Threads.threads();
  }

  double ofOneThread() const {
    auto Cycles = [&](const Instruction &I) {
      // The loop over the threads takes these out, or folds them into
      // addresses.
      if (!Region.Order->Loops.getLoopFor(I.getParent()) && !I.isTerminator() &&
          (Values.of(&I).isUniform() ||
           isa<GetElementPtrInst, ZExtInst, SExtInst>(I)))
        return 0.0;
      const auto *Test = I.isTerminator() && Values.Flow.partsAt(I.getParent())
                             ? dyn_cast<Instruction>(I.getOperand(0))
                             : nullptr;
      bool IsErratic =
          Test && any_of(Test->operand_values(), [&](const Value *V) {
            return !Values.of(V).hasBase();
          });
      return shareOf(I.getParent()) *
             (scalarCycles(I) + (IsErratic ? MispredictionCycles : 0) +
              (Region.Leaping.contains(&I) ? LeapCycles / 2 : 0));
    };
    return total(Region, Cycles, [&](const Loop &L, double Body) {
      const Candidate::Inner &Facts = Region.Innermost.at(&L);
      if (Facts.OwnLanes > 0)
        return 2 * Body / (Facts.OwnLanes * Unit.Bits / 128);
      return std::max(Body, Facts.Latency);
    });
  }

  /// How deep the loops are nested that lanes leave at different times.
  unsigned partingDepth() const {
    unsigned Deepest = 0;
    for (const Loop *L : Region.Order->Loops.getLoopsInPreorder()) {
      unsigned Depth = 0;
      for (; L; L = L->getParentLoop())
        Depth += Values.Flow.partsIn(L);
      Deepest = std::max(Deepest, Depth);
    }
    return Deepest;
  }

  unsigned size() const {
    unsigned Count = 0;
    for (const Instruction &I : instructions(Region.Region))
      Count +=
          isFree(I) ? 0 : Values.of(&I).copiesIn(Threads) * (isSlow(I) ? 8 : 1);
    return Count;
  }

private:
  /// A guess at the part of the threads that run \p Block.
  double shareOf(const BasicBlock *Block) const {
    double Share = 1;
    for (; !Block->isEntryBlock(); Block = Region.Order->parentOf(Block))
      if (Values.Flow.hasOwnMask(Block))
        Share *= 0.7;
    return std::max(Share, 0.3);
  }

  double registersFor(Type *T) const {
    uint64_t Bits =
        T->isSized() ? Region.Region.getDataLayout().getTypeSizeInBits(T) : 0;
    return static_cast<double>(
        std::max<uint64_t>(1, Bits * Threads.Lanes / Unit.Bits));
  }

  bool isSlow(const Instruction &I) const {
    if (Values.of(&I).isScalar() || I.isTerminator())
      return false;
    if (!isa<LoadInst, StoreInst>(I))
      return needsLaneLoop(Values, I);
    Shape Address = Values.of(getLoadStorePointerOperand(&I));
    return Address.Kind != Shape::Exact ||
           std::abs(Address.Stride) > accessSize(I);
  }

  double accessCycles(const Instruction &I) const {
    bool IsLoad = isa<LoadInst>(I);
    double Registers = registersFor(getLoadStoreType(&I));
    if (const Record *Whole = Grouped.of(I))
      return 2 * Registers +
             (Whole->IsDense
                  ? 0
                  : (shareOf(I.getParent()) < 1 ? 2.0 : 1.0) * Threads.Lanes /
                        static_cast<double>(Whole->Members.size()));
    Shape Address = Values.of(getLoadStorePointerOperand(&I));
    if (Address.hasBase() &&
        (Address.Stride == 0 || std::abs(Address.Stride) == accessSize(I)))
      return (IsLoad ? LoadCycles : StoreCycles) * Registers +
             (Address.Kind == Shape::Guessed ? VectorCycles : 0);
    return Threads.Lanes * (IsLoad ? GatherCycles : ScatterCycles);
  }

  double cyclesOfPart(const Instruction &I) const {
    Shape S = Values.of(&I);
    if (isFree(I))
      return isa<PHINode>(I) && Values.Flow.meetsAt(I.getParent())
                 ? VectorCycles
                 : 0;
    if (wordOf(I) && isWarpWord(*wordOf(I)))
      return 2 * VectorCycles;
    if (S.Kind == Shape::Exact || (S.hasBase() && Values.hasComputedBase(I)))
      return scalarCycles(I);
    if (const auto *Update = dyn_cast<AtomicRMWInst>(&I);
        Update && isDoneOnce(Values, *Update))
      return 2 * CallCycles;
    if (needsLaneLoop(Values, I))
      return Threads.Lanes *
             (scalarCycles(I) +
              LaneLoopCycles *
                  (I.getType()->isVoidTy() || I.use_empty() ? 0.1 : 1));
    if (isa<LoadInst, StoreInst>(I))
      return accessCycles(I);
    double Registers = std::max(registersFor(I.getType()),
                                registersFor(I.getOperand(0)->getType()));
    if (I.isIntDivRem() && I.getType()->getScalarSizeInBits() > 32)
      return Threads.Lanes * DivisionCycles;
    return Registers * (divides(I) ? DivisionCycles : VectorCycles);
  }

  double cycles(const Instruction &I) const {
    if (I.isTerminator())
      return Values.Flow.partsAt(I.getParent())
                 ? 1 + VectorCycles * Threads.parts()
                 : IntegerCycles;
    Shape S = Values.of(&I);
    double Leaps = Region.Leaping.contains(&I) && !S.isScalar()
                       ? LeapCycles * (S.ByRow ? Threads.Rows : 1)
                       : 0;
    return cyclesOfPart(I) * S.copiesIn(Threads) + Leaps;
  }

  /// What a loop carries must stay in registers. What it only reads can be an
  /// operand in memory.
  double spills(const Loop &L) const {
    auto RegistersOf = [&](const Value *V) {
      Shape S = Values.of(V);
      return S.Kind == Shape::Varying
                 ? registersFor(V->getType()) * S.copiesIn(Threads)
                 : 0;
    };
    double Carried = 0, Read = 0, Temporary = 0;
    for (const PHINode &Phi : L.getHeader()->phis())
      Carried += RegistersOf(&Phi);
    SmallPtrSet<const Value *, 16> Seen;
    for (const BasicBlock *Block : L.blocks())
      for (const Instruction &I : *Block) {
        Temporary +=
            I.getNumUses() > 1 && !isa<PHINode>(I) ? RegistersOf(&I) : 0;
        for (const Value *Operand : I.operand_values())
          if (!isa<PHINode>(I) && L.isLoopInvariant(Operand) &&
              Seen.insert(Operand).second)
            Read += RegistersOf(Operand);
      }
    double Needed = Carried + std::min(Temporary / 2, Carried) + 3;
    double Short = std::max(0.0, Needed - Unit.Registers);
    return (StoreCycles + LoadCycles) * Short +
           LoadCycles / 2 *
               std::max(0.0, Needed - Short + Read - Unit.Registers);
  }

  const Candidate &Region;
  const Gang Threads;
  const VectorUnit &Unit;
  Shapes Values;
  Records Grouped;
};

Gang gangOf(unsigned Lanes, unsigned Chunks, unsigned Rows,
            const Supply &Threads) {
  unsigned Width = Lanes * Chunks;
  return {Lanes, Chunks, Rows,
          Threads.StartsAtZero
              ? Width
              : static_cast<unsigned>(MinAlign(Width, Threads.Multiple)),
          Threads.Multiple % Width != 0};
}

/// Lanes are of 32 bits, unless a region moves only narrower data.
unsigned widestLanes(const Candidate &Region, const VectorUnit &Unit) {
  bool IsNarrow = all_of(instructions(Region.Region), [](const Instruction &I) {
    return !isa<LoadInst, StoreInst>(I) || accessSize(I) <= 2;
  });
  return Unit.Bits / (IsNarrow ? 16 : 32);
}

} // namespace

std::optional<Gang> chooseGang(const Candidate &Region, const Supply &Threads,
                               const VectorUnit &Unit) {
  unsigned Limit =
      Threads.Width ? PowerOf2Ceil(Threads.Width) : Threads.UsualWidth;
  unsigned Natural = std::min(Unit.Bits / 32, Limit);
  if (Threads.NeedsWarp) {
    unsigned Width = Threads.Rows > 1 ? std::min(Limit, WarpSize) : WarpSize;
    unsigned Lanes = std::min(Unit.Bits / 32, Width);
    return gangOf(Lanes, Width / Lanes, WarpSize / Width, Threads);
  }
  if (Natural < 2)
    return std::nullopt;

  bool HasLocals = any_of(Region.Region.getEntryBlock(), IsaPred<AllocaInst>);
  std::optional<Gang> Best;
  const Estimate Plain(Region, gangOf(Natural, 1, 1, Threads), Unit);
  if (Plain.partingDepth() > MaxPartingDepth)
    return std::nullopt;
  double Least = Plain.ofOneThread();
  // Returns whether the gang was small enough to consider.
  auto Consider = [&](const Gang &Each) {
    Estimate Guess(Region, Each, Unit);
    if (Each.parts() > 1 &&
        (Threads.Frugal ||
         (HasLocals && Each.threads() > MaxThreadsWithLocals) ||
         Guess.size() > MaxInterleavedSize))
      return false;
    double Cycles = Guess.ofGang() * std::pow(MinGain, Log2_32(Each.parts()));
    if (Threads.Width)
      Cycles *= static_cast<double>(alignTo(Threads.Width, Each.width())) /
                Threads.Width;
    if (Cycles < Least) {
      Least = Cycles;
      Best = Each;
    }
    return true;
  };
  if (unsigned Wider = widestLanes(Region, Unit);
      Wider > Natural && Wider <= Limit)
    Consider(gangOf(Wider, 1, 1, Threads));
  unsigned Most = Region.Innermost.empty() ? 4 : MaxParts;
  for (unsigned Rows = 1;
       Rows <= Most && std::max(Threads.Rows, 1U) % Rows == 0; Rows *= 2)
    for (unsigned Chunks = 1;
         Chunks * Rows <= Most && Natural * Chunks <= Limit; Chunks *= 2)
      if (!Consider(gangOf(Natural, Chunks, Rows, Threads)))
        break;
  return Best;
}

} // namespace het::cpu
