#include "runtime/Reach.h"

namespace het::runtime {

using abi::Extent;

void ExtentSet::add(Extent More) {
  if (More.empty())
    return;
  auto First = std::ranges::lower_bound(Parts, More.Begin, {}, &Extent::End);
  auto Last = std::ranges::upper_bound(Parts, More.End, {}, &Extent::Begin);
  if (First != Last)
    More = {std::min(More.Begin, First->Begin),
            std::max(More.End, Last[-1].End)};
  Parts.insert(Parts.erase(First, Last), More);
}

ExtentSet ExtentSet::without(const ExtentSet &Other) const {
  ExtentSet Left;
  for (auto [Begin, End] : Parts) {
    for (auto Hole = std::ranges::upper_bound(Other, Begin, {}, &Extent::End);
         Hole != Other.end() && Hole->Begin < End; ++Hole)
      Left.add({std::exchange(Begin, Hole->End), Hole->Begin});
    Left.add({Begin, End});
  }
  return Left;
}

uint64_t ExtentSet::bytes() const {
  uint64_t Sum = 0;
  for (auto [Begin, End] : Parts)
    Sum += End - Begin;
  return Sum;
}

Reach::Reach(const Launch &Work, const AllocationMap &Allocations) {
  if (describe(Work, Allocations))
    return;
  Accesses.clear();
  for (auto [Begin, End] : Allocations)
    Anywhere.add({Begin, End});
}

bool Reach::describe(const Launch &Work, const AllocationMap &Allocations) {
  const abi::KernelInfo &Info = *Work.Kernel.Info;
  if (Info.Accesses.empty())
    return false;
  std::vector<uint64_t> Inputs;
  for (auto [Offset, Size] : Info.Inputs)
    std::memcpy(&Inputs.emplace_back(),
                Offset < sizeof Work.Shape
                    ? reinterpret_cast<const std::byte *>(&Work.Shape) + Offset
                    : Work.arguments() + (Offset - sizeof Work.Shape),
                Size);

  const auto *Step =
      reinterpret_cast<const abi::AccessStep *>(&Info.Accesses.front());
  while (Step->Code != abi::Operation::EndLaunch) {
    uint64_t Pointer = Inputs[Step->Operand];
    abi::Footprint Access(Step, Work.Shape, Inputs.data(), nullptr);
    if (!Pointer)
      continue;
    // Programs offset a pointer out of its allocation, and index back into it.
    constexpr Extent Everything{0, UINT64_MAX};
    if (Extent Span = Access.extentOf(0, Work.Shape.blocks(), Everything);
        Span != Everything) {
      auto Each = Allocations.upper_bound(Span.Begin);
      for (Each = Each == Allocations.begin() ? Each : std::prev(Each);
           Each != Allocations.end() && Each->first < Span.End; ++Each)
        Accesses.emplace_back(Access, Extent{Each->first, Each->second});
      continue;
    }
    auto Holder = Allocations.upper_bound(Pointer);
    if (Holder == Allocations.begin() || std::prev(Holder)->second < Pointer)
      return false;
    --Holder;
    Accesses.emplace_back(Access, Extent{Holder->first, Holder->second});
  }
  return true;
}

ExtentSet Reach::collect(uint64_t First, uint64_t End, bool OnlyWrites) const {
  if (First >= End)
    return {};
  ExtentSet All = Anywhere;
  for (const auto &[Access, Allocation] : Accesses)
    if (!OnlyWrites || Access.writes())
      All.add(Access.extentOf(First, End, Allocation));
  return All;
}

} // namespace het::runtime
