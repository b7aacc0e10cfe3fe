#include "targets/bpf/bytecode/Link.h"

#include "targets/bpf/bytecode/Reader.h"

#include <algorithm>
#include <map>

namespace het::bpf::bytecode {
namespace {

constexpr int64_t SlotBytes = sizeof(Instruction);

class Linker {
public:
  Linker(const Object &From, const Resolver &Resolve)
      : From(From), Resolve(Resolve), Result{&From, {}, {}} {}

  std::expected<LinkedProgram, std::string> link(const Function &Program) {
    place(Program);
    // Both lists grow as callees are found.
    for (size_t Index = 0; Index < Result.Parts.size(); ++Index) {
      LinkedProgram::Part In = Result.Parts[Index];
      for (uint64_t Slot = 0; Slot < In.Code->Slots; ++Slot) {
        try {
          Slot += relocate(In, Slot);
        } catch (const Malformed &Why) {
          return std::unexpected(From.placeOf(*In.Code, Slot) + ": " +
                                 Why.what());
        }
      }
    }
    return std::move(Result);
  }

private:
  uint64_t place(const Function &Code) {
    auto [Found, IsNew] = Placed.emplace(&Code, Result.Code.size());
    if (IsNew) {
      Result.Parts.emplace_back(&Code, Found->second);
      Result.Code.append_range(From.codeOf(Code));
    }
    return Found->second;
  }

  /// Makes the instruction at \p At refer to a function.
  void aim(uint64_t At, uint32_t Section, uint64_t Slot) {
    const Function *Callee = From.functionAt(Section, Slot);
    if (!Callee)
      throw Malformed("it refers to code where no function starts");
    uint64_t Start = place(*Callee);
    Result.Code[At].Immediate = Start - At - 1;
  }

  uint64_t resolve(const Reference &What) const {
    if (!What.Map && What.Named.Section)
      throw Malformed("'{}' in section '{}' is not a map, data or a function",
                      What.Named.Name, From.Sections[What.Named.Section].Name);
    std::expected<uint64_t, std::string> Answer = Resolve(What);
    if (!Answer)
      throw Malformed("{}", Answer.error());
    return *Answer;
  }

  /// Returns whether the instruction takes the next slot too.
  bool relocate(LinkedProgram::Part In, uint64_t Slot) {
    uint64_t At = In.Slot + Slot, Own = In.Code->Slot + Slot;
    const Instruction I = Result.Code[At];
    const Relocation *Fix =
        From.Sections[In.Code->Section].relocationAt(Own * SlotBytes);
    if (I.isWide() && Slot + 1 == In.Code->Slots)
      throw Malformed("the function ends inside it");
    if (!Fix) {
      if (I.is(Jump::Call) ? I.Source == LocalCall
                           : I.isWide() && I.Source == FunctionAddress)
        aim(At, In.Code->Section, Own + 1 + I.Immediate);
      return I.isWide();
    }

    const Symbol &Named = From.Symbols[Fix->Symbol];
    if (I.is(Jump::Call) && Named.Section) {
      Result.Code[At].Source = LocalCall;
      aim(At, Named.Section, Named.Offset / SlotBytes + 1 + I.Immediate);
    } else if (I.is(Jump::Call)) {
      Result.Code[At].Source = 0;
      Result.Code[At].Immediate = resolve({Named, nullptr, 0, true});
    } else if (I.isWide()) {
      loadAddress(At, Named, Named.Offset + I.Immediate);
    } else {
      throw Malformed("it is relocated, but is neither a call nor a wide load");
    }
    return I.isWide();
  }

  void loadAddress(uint64_t At, const Symbol &Named, uint64_t Offset) {
    if (!From.Sections[Named.Section].Code.empty()) {
      Result.Code[At].Source = FunctionAddress;
      Result.Code[At + 1].Immediate = 0;
      return aim(At, Named.Section, Offset / SlotBytes);
    }
    const MapDefinition *Map = From.mapAt(Named.Section, Offset);
    uint64_t Address =
        resolve({Named, Map, Map && Map->IsData ? Offset : 0, false});
    Result.Code[At].Source = 0;
    Result.Code[At].Immediate = Address;
    Result.Code[At + 1].Immediate = Address >> 32;
  }

  const Object &From;
  const Resolver &Resolve;
  LinkedProgram Result;
  std::map<const Function *, uint64_t> Placed;
};

} // namespace

std::expected<LinkedProgram, std::string>
link(const Object &From, const Function &Program, const Resolver &Resolve) {
  return Linker(From, Resolve).link(Program);
}

const LinkedProgram::Part &LinkedProgram::partAt(uint64_t Slot) const {
  return std::ranges::upper_bound(Parts, Slot, {}, &Part::Slot)[-1];
}

std::optional<SourceLine> LinkedProgram::lineOf(uint64_t Slot) const {
  const Part &In = partAt(Slot);
  return From->lineOf(*In.Code, Slot - In.Slot);
}

std::string LinkedProgram::placeOf(uint64_t Slot) const {
  const Part &In = partAt(Slot);
  return From->placeOf(*In.Code, Slot - In.Slot);
}

} // namespace het::bpf::bytecode
