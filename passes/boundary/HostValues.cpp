#include "passes/boundary/HostValues.h"

using namespace llvm;

namespace het {
namespace {

constexpr unsigned MaxSteps = 64;
/// Less than this is no more than a scalar has anyway.
constexpr uint64_t LeastUsefulAlignment = 16;

/// The constants that \p Start has on some paths.
SmallVector<uint64_t> likelyValuesOf(Value *Start) {
  SetVector<Value *> Seen;
  SetVector<uint64_t> Found;
  Seen.insert(Start);
  for (size_t Next = 0; Next < std::min<size_t>(Seen.size(), MaxSteps);
       ++Next) {
    Value *V = Seen[Next];
    if (auto *Number = dyn_cast<ConstantInt>(V)) {
      if (uint64_t Size = Number->getLimitedValue();
          Size && Size <= abi::MaxBlockThreads)
        Found.insert(Size);
    } else if (isa<PHINode, ZExtInst, SExtInst, TruncInst, FreezeInst>(V)) {
      Seen.insert_range(cast<User>(V)->operand_values());
    } else if (auto *Choice = dyn_cast<SelectInst>(V)) {
      Seen.insert_range(drop_begin(Choice->operand_values()));
    } else if (auto *Limit = dyn_cast<MinMaxIntrinsic>(V)) {
      Seen.insert_range(ArrayRef{Limit->getLHS(), Limit->getRHS()});
    } else if (auto *Load = dyn_cast<LoadInst>(V)) {
      auto *Variable = dyn_cast<GlobalVariable>(Load->getPointerOperand());
      if (!Variable || !Variable->hasInitializer())
        continue;
      Seen.insert(Variable->getInitializer());
      for (User *U : Variable->users())
        if (auto *Store = dyn_cast<StoreInst>(U))
          Seen.insert(Store->getValueOperand());
    }
  }
  return {Found.begin(), Found.end()};
}

bool isValidBlock(const Extent &Block) {
  return Block[0] * Block[1] * Block[2] <= abi::MaxBlockThreads;
}

/// Sizes that vary are taken to vary together.
SmallVector<Extent, 2> likelyBlocksOf(ArrayRef<Value *> Sizes) {
  std::array<SmallVector<uint64_t>, 3> Choices;
  size_t Count = 0;
  for (auto [Size, Likely] : zip(Sizes, Choices)) {
    if ((Likely = likelyValuesOf(Size)).empty())
      return {};
    Count = std::max(Count, Likely.size());
  }
  SmallVector<Extent, 2> Blocks;
  for (size_t Index = 0; Index < Count; ++Index) {
    Extent Block{};
    for (auto [Size, Likely] : zip(Block, Choices))
      Size = Likely[Index % Likely.size()];
    // A bound such as max(n, 1) is seldom met.
    if (isValidBlock(Block) && Block != Extent{1, 1, 1})
      Blocks.push_back(Block);
  }
  return Blocks;
}

/// Keeps only the sizes that a launch can run with.
void keepValidShape(Facts &Known) {
  for (unsigned Index = 0; Index < KernelInputs::FirstArgument; ++Index) {
    uint64_t Most =
        Index < KernelInputs::Block ? INT64_MAX : abi::MaxBlockThreads;
    if (Known.constant(Index).value_or(0) - 1 >= Most)
      Known[Index].Range = ConstantRange::getFull(64);
  }
  if (auto Block = Known.extent(KernelInputs::Block);
      Block && !isValidBlock(*Block))
    Known[KernelInputs::Block].Range = ConstantRange::getFull(64);
}

Align alignmentOf(const Value *Pointer, const DataLayout &DL) {
  unsigned Zeros = computeKnownBits(Pointer, DL).countMinTrailingZeros();
  uint64_t Bytes = uint64_t{1} << std::min(Zeros, Log2_64(abi::MemoryAlign));
  return Align(Bytes < LeastUsefulAlignment ? 1 : Bytes);
}

} // namespace

HostValues::HostValues(Function &Copy, const HostModel &Model)
    : Model(Model), LibraryTable(Copy.getParent()->getTargetTriple()),
      Library(LibraryTable, &Copy), Assumptions(Copy), Dominators(Copy),
      Loops(Dominators),
      Evolution(Copy, Library, Assumptions, Dominators, Loops) {}

ConstantRange HostValues::rangeOf(Value *V, const Input &Which) {
  if (isa<ConstantPointerNull>(V))
    return {APInt(Which.bits(), 0)};
  // LLVM may pick other bits for a NaN, or for the lesser of two zeros, than
  // the processor does.
  if (auto *Real = dyn_cast<ConstantFP>(V); Real && Real->getValue().isNormal())
    return {Real->getValue().bitcastToAPInt()};
  if (V->getType()->isIntegerTy()) {
    ConstantRange Range = Evolution.getSignedRange(Evolution.getSCEV(V));
    if (!Range.isEmptySet())
      return Range;
  }
  return ConstantRange::getFull(Which.bits());
}

bool HostValues::shareNoAllocation(const Value *First,
                                   const Value *Second) const {
  SmallVector<const Value *> Own, Others;
  getUnderlyingObjects(First, Own, nullptr, MaxSteps);
  getUnderlyingObjects(Second, Others, nullptr, MaxSteps);
  auto IsAllocation = [&](const Value *V) { return Model.isAllocation(V); };
  return all_of(Own, IsAllocation) && all_of(Others, IsAllocation) &&
         none_of(Own, [&](const Value *V) {
           return !isa<Constant>(V) && is_contained(Others, V);
         });
}

/// Swapped buffers may each be either allocation, but never the same one: two
/// choices that are made together are compared way by way.
bool HostValues::areApart(const Value *First, const Value *Second,
                          DenseSet<Pair> &Assumed) const {
  First = getUnderlyingObject(First, MaxSteps);
  Second = getUnderlyingObject(Second, MaxSteps);
  if (!Assumed.insert({First, Second}).second)
    return true;
  if (Assumed.size() > MaxSteps)
    return false;
  const auto *Join = dyn_cast<PHINode>(First);
  const auto *OtherJoin = dyn_cast<PHINode>(Second);
  if (Join && OtherJoin && Join->getParent() == OtherJoin->getParent())
    return all_of(Join->blocks(), [&](const BasicBlock *From) {
      return areApart(Join->getIncomingValueForBlock(From),
                      OtherJoin->getIncomingValueForBlock(From), Assumed);
    });
  const auto *Choice = dyn_cast<SelectInst>(First);
  const auto *OtherChoice = dyn_cast<SelectInst>(Second);
  if (Choice && OtherChoice &&
      Choice->getCondition() == OtherChoice->getCondition())
    return all_of(seq(1, 3), [&](int Way) {
      return areApart(Choice->getOperand(Way), OtherChoice->getOperand(Way),
                      Assumed);
    });
  return shareNoAllocation(First, Second);
}

SeenLaunch HostValues::describe(const Instruction &At,
                                const KernelInputs &Inputs,
                                ArrayRef<Value *> Values) {
  SeenLaunch Seen{&At, Facts(Inputs), SmallVector<InputSet>(Inputs.size()), {}};
  for (const auto &[Index, Which, V] : enumerate(Inputs, Values)) {
    Seen.Proved[Index].Range = rangeOf(V, Which);
    if (!Which.isPointer())
      continue;
    Seen.Proved[Index].Alignment = alignmentOf(V, At.getDataLayout());
    for (unsigned Other = 0; Other < Index; ++Other) {
      if (!Inputs[Other].isPointer())
        continue;
      if (DenseSet<Pair> Assumed; areApart(V, Values[Other], Assumed)) {
        Seen.Proved[Index].Apart |= setOf(Other);
        Seen.Proved[Other].Apart |= setOf(Index);
      } else if (getUnderlyingObject(V) == getUnderlyingObject(Values[Other])) {
        Seen.Related[Index] |= setOf(Other);
        Seen.Related[Other] |= setOf(Index);
      }
    }
  }
  keepValidShape(Seen.Proved);
  if (!Seen.Proved.extent(KernelInputs::Block))
    Seen.LikelyBlocks = likelyBlocksOf(Values.slice(KernelInputs::Block, 3));
  return Seen;
}

} // namespace het
