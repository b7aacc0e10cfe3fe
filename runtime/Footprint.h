// Which bytes the items of a launch touch, and whether launches can be fused.
//
// The compiler describes each access of a kernel by a short postfix program.
// Run on a launch's shape and arguments, the program gives the address as a
// linear form of the item's indices and of loop counters. The runtime does that
// at the launch, and the compiler on trial values, to make no fused kernel that
// could never run.
#pragma once

#include "runtime/Abi.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace het::abi {

/// Arithmetic wraps, so a narrow integer needs no step until it is widened.
enum class Operation : uint32_t {
  // These push a value.
  Number,
  Input,
  ThreadIndex,
  BlockIndex, ///< Or the index of a range.
  Counter,    ///< How often that loop has gone round.
  // These widen the top value from that many bits.
  Signed,
  Unsigned,
  // These replace two values, A and then B, by one.
  Add,
  Subtract,
  Multiply,
  Divide,
  Minimum,
  Maximum,
  // These take A and B.
  Below,      ///< The access happens only if A < B.
  WhileBelow, ///< That loop goes round again only if A < B.
  WhileOther, ///< Likewise, if A != B.
  // An access starts with the input that is its pointer. It ends with its size,
  // and the offset on the stack. Size 0 means anywhere in the allocation.
  Pointer,
  Read,
  Write,
  // The accesses of each launch end with the number of its inputs.
  EndLaunch,
};

struct AccessStep {
  Operation Code;
  int32_t Operand = 0;

  bool operator==(const AccessStep &) const = default;
};

constexpr unsigned MaxAccessLoops = 3;

/// One access of one launch.
class Footprint {
public:
  /// Runs the access that starts at \p Step, and moves \p Step past it.
  /// \p Allocation is its pointer's, or null for a null pointer.
  Footprint(const AccessStep *&Step, const Shape &Size, const uint64_t *Inputs,
            const void *Allocation)
      : Allocation(Allocation) {
    Last.fill(Unbounded);
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      Threads[Axis] = Size.Block[Axis];
      Last[Thread + Axis] = Size.Block[Axis] - 1;
      Last[Block + Axis] = Size.Grid[Axis] - 1;
      Last[Global + Axis] = Size.Block[Axis] * Size.Grid[Axis] - 1;
    }
    IsOneRow = Size.blocks() == Size.Grid[0];
    Exact = Size.blocks() * Size.threads() <= Unbounded;
    uint64_t Pointer = Inputs[Step++->Operand];
    // A guard says something only once its operands are known not to wrap, and
    // that needs the lengths of the loops.
    const AccessStep *First = Step;
    std::vector<Form> Stack;
    Stack.reserve(8);
    for (Phase Now : {Phase::Loops, Phase::Wrapping, Phase::Guards})
      Offset = run(Step = First, Now, Inputs, Stack);
    Writes = Step->Code == Operation::Write;
    Width = Step++->Operand;
    auto [Low, High] = rangeOf(Offset);
    Exact &= Width && -Low < Farthest && High < Farthest;
    Origin = Wide{Pointer} + Offset.Constant;
    Begin = Pointer + Low;
    End = Pointer + High + Width;
  }

  /// Whether one item may write here what another touches there, or the
  /// reverse. Both launches have the same shape.
  bool conflictsWith(const Footprint &Other) const {
    if (!Allocation || Allocation != Other.Allocation ||
        (!Writes && !Other.Writes))
      return false;
    return !Exact || !Other.Exact ||
           (Begin < Other.End && Other.Begin < End &&
            !meetsOnlyWithinItems(Other));
  }

  bool writes() const { return Writes; }

  /// The part of \p Whole, its allocation, that the blocks from \p First up to
  /// \p Stop may touch. They are counted in row-major order.
  Extent extentOf(uint64_t First, uint64_t Stop, Extent Whole) const {
    if (!Exact)
      return Whole;
    Wide Low = Begin, High = End;
    if (IsOneRow) {
      Form Rest = Offset;
      Wide Rate = std::exchange(Rest.Factors[Block], 0);
      auto [Least, Most] = rangeOf(Rest);
      Wide Pointer = Origin - Offset.Constant, Near = Rate * First,
           Far = Rate * (Stop - 1);
      Low = std::max(Low, Pointer + Least + std::min(Near, Far));
      High = std::min(High, Pointer + Most + std::max(Near, Far) + Width);
    }
    auto Clamp = [&](Wide Address) -> uint64_t {
      return std::clamp<Wide>(Address, Whole.Begin, Whole.End);
    };
    return {Clamp(Low), Clamp(High)};
  }

private:
  __extension__ using Wide = __int128;
  enum class Phase : uint8_t { Loops, Wrapping, Guards };

  // The first of each kind of variable. All start at 0. A global index stands
  // for a block's and a thread's, where they occur in that ratio.
  static constexpr unsigned Thread = 0, Block = 3, Loop = 6,
                            Global = Loop + MaxAccessLoops;
  static constexpr uint64_t Unbounded = uint64_t{1} << 56;
  static constexpr Wide Farthest = Wide{1} << 60;

  struct Form {
    int64_t Constant = 0;
    std::array<int64_t, Global> Factors{};

    bool isConstant() const {
      return std::ranges::all_of(Factors, [](int64_t Each) { return !Each; });
    }
    /// This plus \p Times times \p Other.
    Form plus(const Form &Other, uint64_t Times) const {
      Form Sum{static_cast<int64_t>(Constant + Other.Constant * Times)};
      for (unsigned Each = 0; Each < Global; ++Each)
        Sum.Factors[Each] = Factors[Each] + Other.Factors[Each] * Times;
      return Sum;
    }
  };

  static Wide magnitude(Wide Value) { return Value < 0 ? -Value : Value; }

  bool isGlobal(const Form &Value, unsigned Axis) const {
    return Value.Factors[Block + Axis] ==
           Wide{Value.Factors[Thread + Axis]} * Threads[Axis];
  }

  std::pair<Wide, Wide> rangeOf(const Form &Value) const {
    Wide Low = Value.Constant, High = Low;
    auto Add = [&](int64_t Factor, unsigned Variable) {
      (Factor < 0 ? Low : High) +=
          Wide{Factor} * std::min(Last[Variable], Unbounded);
    };
    for (unsigned Each = 0; Each < Global; ++Each)
      if (Each >= Loop || !isGlobal(Value, Each % 3))
        Add(Value.Factors[Each], Each);
      else if (Each < Block)
        Add(Value.Factors[Each], Global + Each);
    return {Low, High};
  }

  void limit(unsigned Variable, Wide Most) {
    Last[Variable] = std::clamp<Wide>(Most, 0, Last[Variable]);
  }

  /// Uses the fact that \p Excess is negative.
  void guard(const Form &Excess) {
    Wide Room = -1 - rangeOf(Excess).first;
    for (unsigned Each = 0; Each < Global; ++Each) {
      if (Excess.Factors[Each] <= 0)
        continue;
      limit(Each, Room / Excess.Factors[Each]);
      if (Each < Block && isGlobal(Excess, Each))
        limit(Global + Each, Room / Excess.Factors[Each]);
    }
  }

  /// Finds a round in which the loop has ended for every item.
  void boundLoop(AccessStep Step, Form Excess) {
    unsigned Counter = Loop + Step.Operand;
    Wide Rate = std::exchange(Excess.Factors[Counter], 0);
    if (Step.Code == Operation::WhileBelow && Rate > 0)
      limit(Counter, (Rate - 1 - rangeOf(Excess).first) / Rate);
    else if (Step.Code == Operation::WhileOther && Rate &&
             Excess.isConstant() && Excess.Constant % Rate == 0 &&
             Excess.Constant / Rate <= 0)
      limit(Counter, -(Excess.Constant / Rate));
  }

  void widen(Form &Value, AccessStep Step, bool Check) {
    bool IsSigned = Step.Code == Operation::Signed;
    Wide Count = Wide{1} << Step.Operand, Least = IsSigned ? -Count / 2 : 0;
    if (Value.isConstant())
      Value.Constant = ((Value.Constant - Least) & (Count - 1)) + Least;
    if (!Check)
      return;
    // Keeps the difference of two such values from wrapping.
    auto [Low, High] = rangeOf(Value);
    Exact &= Low >= std::max(Least, -Farthest) &&
             High < std::min(Least + Count, Farthest);
  }

  Form combine(Operation Code, const Form &A, const Form &B) {
    if (Code == Operation::Add || Code == Operation::Subtract)
      return A.plus(B, Code == Operation::Add ? 1 : -1);
    if (Code == Operation::Multiply) {
      Exact &= A.isConstant() || B.isConstant();
      return A.isConstant() ? Form().plus(B, A.Constant)
                            : Form().plus(A, B.Constant);
    }
    Exact &= A.isConstant() && B.isConstant();
    if (Code == Operation::Minimum)
      return {std::min(A.Constant, B.Constant)};
    if (Code == Operation::Maximum)
      return {std::max(A.Constant, B.Constant)};
    Exact &= A.Constant >= 0 && B.Constant > 0;
    return {Exact ? A.Constant / B.Constant : 0};
  }

  static Form valueOf(AccessStep Step, const uint64_t *Inputs) {
    Form Value;
    switch (auto [Code, Operand] = Step; Code) {
    case Operation::Number:
      return {Operand};
    case Operation::Input:
      return {static_cast<int64_t>(Inputs[Operand])};
    default:
      unsigned First = Code == Operation::Counter      ? Loop
                       : Code == Operation::BlockIndex ? Block
                                                       : Thread;
      Value.Factors[First + Operand] = 1;
      return Value;
    }
  }

  Form run(const AccessStep *&Step, Phase Now, const uint64_t *Inputs,
           std::vector<Form> &Stack) {
    Stack.resize(1);
    auto Pop = [&] {
      Form Top = Stack.back();
      Stack.pop_back();
      return Top;
    };
    for (; Step->Code < Operation::Pointer; ++Step) {
      if (Step->Code <= Operation::Counter) {
        Stack.push_back(valueOf(*Step, Inputs));
      } else if (Step->Code <= Operation::Unsigned) {
        widen(Stack.back(), *Step, Now == Phase::Wrapping);
      } else if (Form B = Pop(); Step->Code <= Operation::Maximum) {
        Stack.back() = combine(Step->Code, Stack.back(), B);
      } else if (Form Excess = Pop().plus(B, -1);
                 Step->Code == Operation::Below) {
        if (Now == Phase::Guards)
          guard(Excess);
      } else if (Now == Phase::Loops) {
        boundLoop(*Step, Excess);
      }
    }
    return Stack.back();
  }

  /// Two addresses are read as numbers in one mixed radix. They differ if an
  /// item's digit does, as long as each digit outweighs all the lesser ones.
  bool meetsOnlyWithinItems(const Footprint &Other) const {
    struct Digit {
      Wide Weight;
      uint64_t Most;
      bool OfItem;
    };
    std::array<Digit, Global + MaxAccessLoops> Digits{};
    auto *Free = Digits.begin();
    auto Add = [&](int64_t Factor, uint64_t Most, bool OfItem) {
      if (Most && (Factor || OfItem))
        *Free++ = {magnitude(Factor), Most, OfItem};
    };
    for (unsigned Each = 0; Each < Global; ++Each) {
      int64_t Mine = Offset.Factors[Each], Theirs = Other.Offset.Factors[Each];
      bool Joined = Each < Loop && isGlobal(Offset, Each % 3) &&
                    isGlobal(Other.Offset, Each % 3);
      if (Joined && Each >= Block)
        continue;
      unsigned Variable = Joined ? Global + Each : Each;
      uint64_t Most = std::max(Last[Variable], Other.Last[Variable]);
      if (Each >= Loop && Mine != Theirs) {
        Add(Mine, Last[Each], false);
        Add(Theirs, Other.Last[Each], false);
      } else if (Most && Mine != Theirs) {
        return false;
      } else {
        Add(Mine, Most, Each < Loop);
      }
    }
    std::sort(Digits.begin(), Free, [](const Digit &A, const Digit &B) {
      return A.Weight < B.Weight;
    });
    Wide Span = std::max(Origin + Width, Other.Origin + Other.Width) -
                std::min(Origin, Other.Origin);
    bool AboveItem = false;
    for (const Digit &Each : std::span(Digits.begin(), Free)) {
      if ((AboveItem |= Each.OfItem) && Each.Weight < Span)
        return false;
      Span += Each.Weight * Each.Most;
    }
    return true;
  }

  std::array<uint64_t, 3> Threads{};
  /// The greatest value of each variable.
  std::array<uint64_t, Global + 3> Last{};
  Form Offset;
  /// The address when all variables are 0.
  Wide Origin = 0;
  /// The first byte that it may touch, and the one after the last.
  Wide Begin = 0, End = 0;
  const void *Allocation;
  int32_t Width = 0;
  bool Writes = false, IsOneRow = false;
  /// Whether Offset is right.
  bool Exact = false;
};

/// Whether running each item through all of \p Launches launches of one shape
/// does what they do one after another. \p AllocationAt gives a pointer's
/// allocation, or null if that is not known.
bool areIndependent(const AccessStep *Step, unsigned Launches,
                    const Shape &Size, const uint64_t *Inputs,
                    auto AllocationAt) {
  std::vector<Footprint> All;
  All.reserve(16);
  for (; Launches; --Launches) {
    size_t Earlier = All.size();
    while (Step->Code != Operation::EndLaunch) {
      uint64_t Pointer = Inputs[Step->Operand];
      const void *Allocation = Pointer ? AllocationAt(Pointer) : nullptr;
      if (Pointer && !Allocation)
        return false;
      const Footprint &New = All.emplace_back(Step, Size, Inputs, Allocation);
      for (const Footprint &Old : std::span(All).first(Earlier))
        if (New.conflictsWith(Old))
          return false;
    }
    Inputs += Step++->Operand;
  }
  return true;
}

} // namespace het::abi
