#include "targets/bpf/bytecode/Analysis.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <set>

namespace het::bpf::bytecode {
namespace {

using Code = std::span<const Instruction>;

std::optional<size_t> within(Code All, int64_t Slot) {
  return Slot >= 0 && Slot < std::ssize(All) ? std::optional<size_t>(Slot)
                                             : std::nullopt;
}

std::optional<size_t> nextOf(Code All, size_t Slot) {
  Instruction I = All[Slot];
  if (I.is(Jump::Exit) || I.is(Jump::Always))
    return std::nullopt;
  return within(All, Slot + 1 + I.isWide());
}

std::optional<size_t> targetOf(Code All, size_t Slot) {
  Instruction I = All[Slot];
  if (!I.isJump() || I.is(Jump::Exit) || I.is(Jump::Call) ||
      (I.is(Jump::Always) && I.byRegister()))
    return std::nullopt;
  return within(All, int64_t(Slot) + 1 + I.distance());
}

std::vector<bool> findTargets(Code All) {
  std::vector<bool> IsTarget(All.size());
  for (size_t Slot = 0; Slot < All.size(); ++Slot)
    if (std::optional<size_t> Target = targetOf(All, Slot))
      IsTarget[*Target] = true;
  return IsTarget;
}

/// For every number that a register's field can hold.
template <class T> using Registers = std::array<T, 16>;

/// Resets what \p I writes.
template <class T> void forget(Registers<T> &Values, Instruction I) {
  bool Atomic = I.kind() == Class::Stx && I.mode() == Mode::Atomic;
  if (I.is(Jump::Call) || (I.kind() == Class::Ld && !I.isWide()))
    std::fill_n(Values.begin(), 6, T{});
  else if (I.isAlu() || I.isWide() || I.kind() == Class::Ldx ||
           (Atomic && I.Immediate == LoadAcquire))
    Values[I.Destination] = {};
  else if (Atomic && I.Immediate & Fetch)
    Values[I.Immediate == CompareExchange ? 0 : I.Source] = {};
}

Bound exactly(uint64_t Value) {
  return {unsigned(std::bit_width(Value)), Value};
}

Bound cut(Bound Value, unsigned Bits) {
  if (Value.Constant)
    return exactly(*Value.Constant & UINT64_MAX >> (64 - Bits));
  return {std::min(Value.Bits, Bits)};
}

Bound calculate(Instruction I, Bound X, Bound Y) {
  if (I.Offset) // It is signed.
    return {};
  unsigned Shift = Y.Constant.value_or(0) % I.bits();
  switch (I.alu()) {
  case Alu::Mov:
    return Y;
  case Alu::And:
    return {std::min(X.Bits, Y.Bits)};
  case Alu::Or:
  case Alu::Xor:
    return {std::max(X.Bits, Y.Bits)};
  case Alu::Add:
    return {std::max(X.Bits, Y.Bits) + 1};
  case Alu::Mul:
    return {X.Bits + Y.Bits};
  case Alu::Div:
  case Alu::Mod:
    return {X.Bits};
  case Alu::Lsh:
    return {Y.Constant ? X.Bits + Shift : 64};
  case Alu::Rsh:
    return {X.Bits - std::min(X.Bits, Shift)};
  default:
    return {};
  }
}

struct State {
  Registers<Bound> Values;
  /// Whole words on the stack, by offset.
  std::map<int, Bound> Spills;

  bool operator==(const State &) const = default;

  Operands operandsOf(Instruction I, size_t Slot) const {
    return {Slot, cut(Values[I.Destination], I.bits()),
            cut(I.byRegister() ? Values[I.Source] : exactly(I.Immediate),
                I.bits())};
  }

  /// What \p Slot leaves in its destination, if anything is known of that.
  std::optional<Bound> resultOf(Code All, size_t Slot) const {
    Instruction I = All[Slot];
    if (I.isAlu() && I.alu() == Alu::End)
      return Bound{unsigned(std::clamp(I.Immediate, 16, 64))};
    if (I.isAlu()) {
      Operands Given = operandsOf(I, Slot);
      return cut(calculate(I, Given.Left, Given.Right), I.bits());
    }
    if (I.isWide() && !I.Source && Slot + 1 < All.size())
      return exactly(uint32_t(I.Immediate) | uint64_t(All[Slot + 1].Immediate)
                                                 << 32);
    if (I.kind() != Class::Ldx || I.mode() != Mode::Mem)
      return std::nullopt;
    auto Spill = Spills.find(I.Offset);
    bool IsKnown = I.Source == FramePointer && Spill != Spills.end();
    return cut(IsKnown ? Spill->second : Bound{}, 8 * I.bytes());
  }

  void run(Code All, size_t Slot) {
    Instruction I = All[Slot];
    if ((I.kind() == Class::St || I.kind() == Class::Stx) &&
        I.Destination == FramePointer) {
      Spills.erase(I.Offset & -8);
      if (I.mode() == Mode::Mem && I.bytes() == 8 && I.Offset % 8 == 0)
        Spills[I.Offset] =
            I.kind() == Class::St ? exactly(I.Immediate) : Values[I.Source];
    }
    std::optional<Bound> Result = resultOf(All, Slot);
    forget(Values, I);
    if (Result)
      Values[I.Destination] = *Result;
  }

  void join(const State &Other) {
    auto Join = [](Bound &X, Bound Y) {
      if (X != Y)
        X = {std::max(X.Bits, Y.Bits)};
    };
    for (size_t Each = 0; Each < Values.size(); ++Each)
      Join(Values[Each], Other.Values[Each]);
    for (auto &[Offset, Value] : Spills)
      Join(Value,
           Other.Spills.contains(Offset) ? Other.Spills.at(Offset) : Bound{});
  }
};

} // namespace

uint64_t frameBytes(Code All) {
  std::vector<bool> IsTarget = findTargets(All);
  Registers<std::optional<int64_t>> Offsets;
  int64_t Lowest = 0;
  for (size_t Slot = 0; Slot < All.size(); Slot += 1 + All[Slot].isWide()) {
    Instruction I = All[Slot];
    if (IsTarget[Slot])
      Offsets = {};
    Offsets[FramePointer] = 0;
    std::optional<int64_t> Result;
    if (I.kind() == Class::Alu64) {
      if (I.alu() == Alu::Mov && I.byRegister())
        Result = Offsets[I.Source];
      else if (I.alu() == Alu::Add && !I.byRegister() && Offsets[I.Destination])
        Result = *Offsets[I.Destination] + I.Immediate;
    } else if (!I.isAlu() && !I.isJump() && I.kind() != Class::Ld) {
      if (auto Base =
              Offsets[I.kind() == Class::Ldx ? I.Source : I.Destination])
        Lowest = std::min(Lowest, *Base + I.Offset);
    }
    forget(Offsets, I);
    if (Result)
      Lowest = std::min(Lowest, *(Offsets[I.Destination] = Result));
  }
  return -Lowest;
}

std::optional<size_t> findLoop(Code All) {
  enum Mark : uint8_t { New, OnPath, Done };
  std::vector<Mark> Marks(All.size());
  std::vector<size_t> Path(!All.empty());
  while (!Path.empty()) {
    size_t Slot = Path.back();
    Marks[Slot] = OnPath;
    std::optional<size_t> Unseen;
    for (std::optional<size_t> To : {nextOf(All, Slot), targetOf(All, Slot)}) {
      if (To && Marks[*To] == OnPath)
        return Slot;
      if (To && Marks[*To] == New)
        Unseen = To;
    }
    if (Unseen) {
      Path.push_back(*Unseen);
    } else {
      Marks[Slot] = Done;
      Path.pop_back();
    }
  }
  return std::nullopt;
}

std::vector<Operands> boundOperands(Code All) {
  std::vector<bool> IsTarget = findTargets(All);
  std::map<size_t, State> AtTarget;
  std::map<size_t, Operands> Found;
  std::set<size_t> Pending;
  auto Reach = [&](std::optional<size_t> Slot, const State &Now) {
    if (!Slot)
      return;
    auto [Old, IsNew] = AtTarget.try_emplace(*Slot, Now);
    State Joined = Old->second;
    Joined.join(Now);
    if (IsNew || Joined != Old->second)
      Pending.insert(*Slot);
    Old->second = std::move(Joined);
  };
  Reach(within(All, 0), {});
  while (!Pending.empty()) {
    std::optional<size_t> Slot = Pending.extract(Pending.begin()).value();
    State Now = AtTarget[*Slot];
    do {
      Instruction I = All[*Slot];
      if (I.isAlu() &&
          (I.alu() == Alu::Mul || I.alu() == Alu::Div || I.alu() == Alu::Mod))
        Found.insert_or_assign(*Slot, Now.operandsOf(I, *Slot));
      Now.run(All, *Slot);
      Reach(targetOf(All, *Slot), Now);
      Slot = nextOf(All, *Slot);
    } while (Slot && !IsTarget[*Slot]);
    Reach(Slot, Now);
  }
  std::vector<Operands> InOrder;
  InOrder.reserve(Found.size());
  for (const auto &[Slot, Each] : Found)
    InOrder.push_back(Each);
  return InOrder;
}

} // namespace het::bpf::bytecode
