#include "targets/cpu/compile/Levels.h"
#include "passes/CallGraph.h"
#include "passes/Schedule.h"
#include "passes/Versions.h"
#include "passes/ViewPipeline.h"
#include "targets/cpu/compile/CombineAtomics.h"
#include "targets/cpu/compile/Entry.h"
#include "targets/cpu/compile/simd/WideMasks.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace het::cpu {
namespace {

struct ProcessorLevel {
  StringLiteral Suffix, Processor, Features;
};

/// In the order of KernelCode::Levels. Without fast-gather, LLVM would make a
/// branch for each lane of a masked gather.
constexpr ProcessorLevel Levels[LevelCount] = {
    {"", "x86-64", ""},
    {".avx2", "x86-64-v3", ",+fast-gather"},
    {".avx512", "x86-64-v4", ""}};

/// How much faster an item is in a gang, at a guess on the low side.
constexpr unsigned GangSpeedup = 8;
/// Past this many instructions, LLVM's vectorisers take seconds.
constexpr unsigned MaxVectorizedSize = 20000;

// Kernels have been through LLVM's simplification, so these only tidy up the
// loops that were put around them.
constexpr StringLiteral TidyPasses =
    "sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
    "simplifycfg,loop-mssa(licm),early-cse,adce,simplifycfg";
constexpr StringLiteral LoopPasses =
    "loop-mssa(licm,simple-loop-unswitch),loop(indvars,loop-idiom,loop-"
    "deletion),"
    "loop(loop-rotate),loop-vectorize,infer-alignment,"
    "instcombine<no-verify-fixpoint>,simplifycfg,slp-vectorizer,vector-combine,"
    "instcombine<no-verify-fixpoint>,loop-mssa(licm),div-rem-pairs,"
    "simplifycfg";

void aimAt(Function &F, const ProcessorLevel &Level) {
  F.addFnAttr("target-cpu", Level.Processor);
  std::string Features =
      F.getFnAttribute("target-features").getValueAsString().str();
  F.addFnAttr("target-features",
              StringRef(Features + Level.Features.str()).ltrim(','));
}

/// Empty for a processor without masked loads.
std::optional<VectorUnit> vectorUnitFor(const Function &F,
                                        TargetMachine &Machine) {
  TargetTransformInfo Costs = Machine.getTargetTransformInfo(F);
  unsigned Bits =
      Costs.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector);
  if (Bits < 128)
    return std::nullopt;
  Type *Words =
      FixedVectorType::get(Type::getInt32Ty(F.getContext()), Bits / 32);
  if (!Costs.isLegalMaskedLoad(Words, Align(4), 0))
    return std::nullopt;
  return VectorUnit{
      Bits, Costs.getNumberOfRegisters(Costs.getRegisterClassForType(true)),
      Costs.isLegalMaskedScatter(Words, Align(4))};
}

/// LLVM 22's loop vectoriser takes a conditional division that is the same in
/// all iterations from the first lane, even when that lane is off.
void keepDivisionsScalar(Function &F) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (Instruction &I : instructions(F))
    if (Loop *Around = Loops.getLoopFor(I.getParent());
        Around && I.isIntDivRem() && !isSafeToSpeculativelyExecute(&I))
      addStringMetadataToLoop(Around, "llvm.loop.isvectorized", 1);
}

bool isLarge(const Lowering &Job) {
  constexpr size_t InstructionsAroundKernel = 100, SecondsOfWork = 15000;
  return Job.View.getInstructionCount() +
             Job.Kernels.size() * InstructionsAroundKernel >
         SecondsOfWork;
}

/// What a function, with its callees, makes of the processor.
struct Demands {
  explicit Demands(Function &Entry) {
    for (GlobalValue *G : reachableFrom(&Entry))
      if (auto *F = dyn_cast<Function>(G))
        for (Instruction &I : instructions(*F)) {
          if (I.getType()->isVectorTy())
            VectorBits = std::max<uint64_t>(
                VectorBits, I.getType()->getPrimitiveSizeInBits());
          // Such as fma, floor and ctpop, which the baseline does slowly.
          const auto *Call = dyn_cast<IntrinsicInst>(&I);
          HasNewOperations |= Call &&
                              isTriviallyVectorizable(Call->getIntrinsicID()) &&
                              !isa<MinMaxIntrinsic>(Call);
          Fuses |= Call && Call->getIntrinsicID() == Intrinsic::fma;
          HasNewOperations |= I.getType()->getScalarType()->isHalfTy();
        }
  }

  uint64_t VectorBits = 0;
  bool HasNewOperations = false, Fuses = false;
};

} // namespace

LevelBuilder::LevelBuilder(Lowering &Job)
    : Job(Job), Vectorizes(Job.Options.Level.getSpeedupLevel() > 1 &&
                           !Job.Options.Level.isOptimizingForSize()),
      IsLarge(isLarge(Job)) {}

unsigned LevelBuilder::levelsFor(Function &Kernel) const {
  bool IsBaseline = Kernel.getFnAttribute("target-cpu").getValueAsString() ==
                    Levels[0].Processor;
  // A kernel that should never run is not worth the widest vectors.
  if (IsBaseline && Vectorizes)
    return Kernel.hasFnAttribute(FallbackAttr) ? 2 : LevelCount;
  // The baseline calls a function for each fused multiply-add.
  return IsBaseline && Demands(Kernel).Fuses ? 2 : 1;
}

Function &LevelBuilder::declare(Function &Kernel, unsigned Level,
                                LoweredKernel &Made) {
  Function &Entry = *Made.Entries.emplace_back(&declareEntry(Kernel));
  // LLVM would spare the widest vectors, for the sake of the code around them.
  if (!Entry.hasFnAttribute("prefer-vector-width"))
    Entry.addFnAttr("prefer-vector-width", "512");
  if (Level)
    aimAt(Entry, Levels[Level]);
  return Entry;
}

void LevelBuilder::copyCallees(const LoweredKernel &Made, unsigned Level) {
  SmallVector<Function *> Unvisited{Made.Levels[Level]};
  while (!Unvisited.empty())
    for (Instruction &I : instructions(*Unvisited.pop_back_val())) {
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (!Callee || Callee->isDeclaration() ||
          is_contained(Made.Entries, Callee))
        continue;
      Function *&Copy = Copies[Level][Callee];
      if (!Copy) {
        ValueToValueMapTy Values;
        Copy = Unvisited.emplace_back(CloneFunction(Callee, Values));
        Copy->setName(Callee->getName() + Levels[Level].Suffix);
        Copy->setLinkage(GlobalValue::InternalLinkage);
        aimAt(*Copy, Levels[Level]);
      }
      Call->setCalledFunction(Copy);
    }
}

void LevelBuilder::buildLoops(Function &Kernel, bool MayWait,
                              LoweredKernel &Made) {
  if (Job.Options.Level != OptimizationLevel::O0)
    markCombinableAtomics(Kernel);
  Planner Plans(Kernel, Vectorizes ? &Job.Pipeline : nullptr, MayWait);
  unsigned Count = Made.Entries.size();
  Function *General = nullptr;
  for (unsigned Level = 0; Level < Count; ++Level) {
    Function &Entry = *Made.Levels[Level];
    std::optional<VectorUnit> Unit =
        Vectorizes ? vectorUnitFor(Entry, Job.Machine) : std::nullopt;
    Plan How =
        Unit ? Plans.with(*Unit, Level + 1 == Count) : Plans.withoutGangs();
    bool IsGeneral = !How.NeedsSmallGrid && !How.NeedsWholeWarps;
    if (!IsGeneral && !General) {
      General = &declare(Kernel, 0, Made);
      General->setName(Kernel.getName() + ".general");
      buildLoopEntry(*General, Plans.withoutGangs(), nullptr);
      Efforts[General] = Plans.usesWarps() ? Effort::Least : Effort::Tidy;
    }
    buildLoopEntry(Entry, How, IsGeneral ? nullptr : General);
    if (IsGeneral && !General)
      General = &Entry;

    if (How.widestGang() > 1)
      WithGangs.insert(&Entry);
    // LLVM would take long over the many regions between a warp's waits.
    if (IsLarge && Vectorizes && Level == 0 && Count > 1)
      Efforts[&Entry] = Effort::Least;
    else if (Plans.usesWarps() && How.widestGang() == 1)
      Efforts[&Entry] = Level + 1 < Count && Plans.canHaveGangs()
                            ? Effort::Least
                            : Effort::Tidy;
    else if (!How.hasScalarSteps())
      Efforts[&Entry] = Effort::Tidy;
    if (Level + 1 == Count && !How.hasScalarSteps())
      Made.Cost = divideCeil(Made.Cost, GangSpeedup);
    if (How.JoinsBlocks || kindOf(Kernel) == abi::KernelKind::Range)
      Made.Grain = std::max(Made.Grain, How.widestGang());
  }
}

LoweredKernel LevelBuilder::build(Function &Kernel, Schedule How,
                                  bool MayWait) {
  LoweredKernel Made;
  Made.How = How;
  for (unsigned Level : seq(levelsFor(Kernel)))
    Made.Levels[Level] = &declare(Kernel, Level, Made);
  if (How == Schedule::Loops) {
    Made.Cost = boundCost(Kernel);
    buildLoops(Kernel, MayWait, Made);
  } else {
    for (Function *Entry : Made.Entries)
      buildThreadEntry(*Entry, Kernel);
  }
  std::string Name = Kernel.getName().str();
  Kernel.setName("");
  Kernel.setLinkage(GlobalValue::InternalLinkage);
  for (auto [Level, Entry] : enumerate(Made.Levels))
    if (Entry) {
      Entry->setName(Name + Levels[Level].Suffix);
      if (Level)
        copyCallees(Made, Level);
    }
  return Made;
}

void LevelBuilder::optimize(MutableArrayRef<LoweredKernel> Kernels) {
  if (!Vectorizes) {
    for (Function &F : Job.View)
      if (!F.isDeclaration())
        keepDivisionsScalar(F);
    return Job.Pipeline.optimize(Job.View, Job.Options.Level);
  }
  cantFail(Job.Pipeline.run(Job.View, "always-inline"));
  for (Function &F : make_early_inc_range(Job.View)) {
    if (F.isDeclaration())
      continue;
    Effort Worth = Efforts.lookup(&F);
    if (Worth == Effort::Least) {
      Job.Pipeline.run(F, "sroa<modify-cfg>,early-cse,simplifycfg");
      F.addFnAttr(Attribute::NoInline);
      F.addFnAttr(Attribute::OptimizeNone);
      continue;
    }
    Job.Pipeline.run(F, TidyPasses);
    if (Worth == Effort::Full && F.getInstructionCount() <= MaxVectorizedSize) {
      keepDivisionsScalar(F);
      Job.Pipeline.run(F, LoopPasses);
    }
    if (std::optional<VectorUnit> Unit = vectorUnitFor(F, Job.Machine);
        Unit && !Unit->HasPredicates && WithGangs.contains(&F))
      widenMasks(F, Unit->Bits / 32);
  }
  for (LoweredKernel &Kernel : Kernels) {
    uint64_t Widest = Demands(*Kernel.Levels.front()).VectorBits;
    for (unsigned Index = 1; Index < LevelCount && Kernel.Levels[Index];
         ++Index) {
      Function *&Entry = Kernel.Levels[Index];
      Demands Own(*Entry);
      if (!WithGangs.contains(Entry) && Own.VectorBits <= Widest &&
          !(Index == 1 && (Own.HasNewOperations || IsLarge)))
        Entry = nullptr;
      Widest = std::max(Widest, Own.VectorBits);
    }
  }
}

} // namespace het::cpu
