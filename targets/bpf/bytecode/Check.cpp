#include "targets/bpf/bytecode/Check.h"
#include "targets/bpf/bytecode/Analysis.h"
#include "targets/bpf/bytecode/Format.h"

#include <algorithm>
#include <set>

namespace het::bpf::bytecode {
namespace {

using Function = Inventory::Function;
using std::to_string;

std::string nameOf(const Profile &Device) {
  return "the BPF device '" + Device.Name + "'";
}

void forEachInstruction(const Function &F, auto Visit) {
  for (size_t Slot = 0; Slot < F.Code.size(); Slot += 1 + F.Code[Slot].isWide())
    Visit(Slot, F.Code[Slot], formOf(F.Code[Slot]));
}

/// The most that any chain of calls from one function takes.
struct Chain {
  uint64_t StackBytes = 0, Frames = 0;
  bool Recurses = false;
};

/// By function. The calls may be nested too deeply to follow by recursion.
std::vector<Chain> measureChains(const Inventory &Code, unsigned Alignment) {
  std::vector<Chain> Chains(Code.Functions.size());
  std::vector<bool> Seen(Chains.size());
  std::vector<std::pair<size_t, size_t>> Path;
  for (size_t Root = 0; Root < Chains.size(); ++Root) {
    if (!Seen[Root])
      Path.emplace_back(Root, 0);
    while (!Path.empty()) {
      auto &[Index, Next] = Path.back();
      const Function &F = Code.Functions[Index];
      Seen[Index] = true;
      if (Next < F.Callees.size()) {
        if (size_t Callee = F.Callees[Next++]; !Seen[Callee])
          Path.emplace_back(Callee, 0);
        continue;
      }
      Chain Own;
      for (size_t Callee : F.Callees) {
        const Chain &Rest = Chains[Callee];
        Own = {std::max(Own.StackBytes, Rest.StackBytes),
               std::max(Own.Frames, Rest.Frames),
               Own.Recurses || Rest.Recurses || !Rest.Frames};
      }
      Own.StackBytes +=
          (frameBytes(F.Code) + Alignment - 1) & -uint64_t(Alignment);
      ++Own.Frames;
      Chains[Index] = Own;
      Path.pop_back();
    }
  }
  return Chains;
}

/// The slots of function \p Root and of all that it calls.
size_t linkedSize(const Inventory &Code, size_t Root) {
  std::set<size_t> Seen{Root};
  size_t Size = 0;
  for (std::vector<size_t> Pending{Root}; !Pending.empty();) {
    const Function &F = Code.Functions[Pending.back()];
    Pending.pop_back();
    Size += F.Code.size();
    for (size_t Callee : F.Callees)
      if (Seen.insert(Callee).second)
        Pending.push_back(Callee);
  }
  return Size;
}

class Checker {
public:
  Checker(const Inventory &Code, const Profile &Device)
      : Code(Code), Device(Device), Subject(nameOf(Device)) {}

  std::vector<Lack> run() {
    if (Code.BigEndian != Device.BigEndian)
      Found.push_back({std::string("the code is ") +
                       (Code.BigEndian ? "big" : "little") + "-endian, and " +
                       Subject + " is not"});
    checkMaps();
    std::vector<Chain> Chains = measureChains(Code, Device.FrameAlignment);
    std::vector<bool> IsCalled(Chains.size());
    for (const Function &F : Code.Functions)
      for (size_t Callee : F.Callees)
        IsCalled[Callee] = true;
    for (size_t Index = 0; const Function &F : Code.Functions) {
      if (!IsCalled[Index] || Chains[Index].Recurses)
        checkProgram(F, Chains[Index], linkedSize(Code, Index));
      checkInstructions(F);
      checkOperands(F);
      ++Index;
    }
    return std::move(Found);
  }

private:
  void add(const Function &F, std::optional<size_t> Slot, std::string Cause,
           const Form *Missing = nullptr) {
    auto After = F.Lines.upper_bound(Slot.value_or(0));
    Found.push_back({std::move(Cause), F.Name, Slot,
                     After == F.Lines.begin() ? Inventory::Line()
                                              : std::prev(After)->second,
                     Missing});
  }

  std::string lacked(const std::string &What) const {
    return "needs " + What + ", which " + Subject + " lacks";
  }

  std::string exceeded(uint64_t Needed, const char *Unit, uint64_t Most) const {
    return "needs " + to_string(Needed) + Unit + ", and " + Subject +
           " allows " + to_string(Most);
  }

  /// The name of what \p Number means in the code, if \p Set lacks that.
  std::optional<std::string> missingFrom(const FeatureSet &Set,
                                         uint32_t Number) const {
    std::string Name = (Code.IsOurs ? FeatureSet{Set.Of} : Set).nameOf(Number);
    if (!Set.has(Number) || Set.nameOf(Number) != Name)
      return Set.has(Name) ? Name + " under Linux's number" : Name;
    return std::nullopt;
  }

  void checkMaps() {
    for (const Inventory::Map &Each : Code.Maps) {
      std::string Map = "the map '" + Each.Name + "' ";
      if (auto Kind = missingFrom(Device.MapKinds, Each.Kind))
        Found.push_back({Map + lacked("the kind " + *Kind)});
      else if (Device.MapEntryBytes && Each.EntryBytes > Device.MapEntryBytes)
        Found.push_back(
            {Map + exceeded(Each.EntryBytes, " bytes for a key and its value",
                            Device.MapEntryBytes)});
    }
  }

  void checkProgram(const Function &F, const Chain &Calls, size_t Size) {
    auto Refuse = [&](const std::string &Why) { add(F, {}, "this " + Why); };
    if (!F.Type.empty() && !Device.ProgramTypes.has(F.Type))
      Refuse(lacked("the program type " + F.Type));
    if (Calls.Recurses)
      Refuse(lacked("recursion"));
    if (Calls.Frames > Device.CallDepth)
      Refuse(exceeded(Calls.Frames, " nested frames", Device.CallDepth));
    if (constexpr unsigned MostForOneCall = 512;
        Calls.StackBytes > Device.StackBytes &&
        (!F.IsForExecutor || Device.StackBytes < MostForOneCall))
      Refuse(exceeded(Calls.StackBytes, " bytes of stack", Device.StackBytes));
    if (Size > Device.MaxInstructions)
      Refuse(exceeded(Size, " instructions", Device.MaxInstructions));
  }

  void checkInstructions(const Function &F) {
    forEachInstruction(F, [&](size_t Slot, Instruction I, const Form *Is) {
      if (!Is || (I.isWide() && Slot + 1 == F.Code.size()))
        add(F, Slot,
            formatText("this is no BPF instruction: opcode {:#04x}, registers "
                       "{} and {}, offset {}, immediate {}{}",
                       unsigned(I.Opcode), unsigned(I.Destination),
                       unsigned(I.Source), I.Offset, I.Immediate,
                       I.Destination == FramePointer || I.Source == FramePointer
                           ? "; r10 cannot be written"
                           : ""));
      else if (!Device.allows(*Is))
        add(F, Slot, describeLack(Device, *Is), Is);
      else if (Is->Name == "call")
        if (auto Helper = missingFrom(Device.Helpers, I.Immediate))
          add(F, Slot, "this " + lacked("the helper " + *Helper));
    });
    if (Device.Loops == LoopKind::None)
      if (std::optional<size_t> Slot = findLoop(F.Code))
        add(F, Slot, "this " + lacked("loops"));
  }

  void checkOperands(const Function &F) {
    if (std::min(Device.MultiplyBits, Device.DivideBits) == 64 &&
        !Device.ConstantDivisor)
      return;
    for (const auto &[Slot, Left, Right] : boundOperands(F.Code)) {
      const Form *Is = formOf(F.Code[Slot]);
      if (!Is || !Device.allows(*Is))
        continue;
      bool Divides = F.Code[Slot].alu() != Alu::Mul;
      unsigned Most = Divides ? Device.DivideBits : Device.MultiplyBits;
      std::string This = "this " + std::string(Is->Name);
      if (std::max(Left.Bits, Right.Bits) > Most)
        add(F, Slot,
            This + " may have an operand of more than " + to_string(Most) +
                " bits, the most that " + Subject + " allows");
      else if (Divides && Device.ConstantDivisor && !Right.Constant)
        add(F, Slot,
            This + " has a variable divisor, and " + Subject +
                " divides only by constants");
    }
  }

  const Inventory &Code;
  const Profile &Device;
  std::string Subject;
  std::vector<Lack> Found;
};

std::string line(std::string Kind, const std::set<std::string> &Names) {
  Kind += ':';
  for (const std::string &Each : Names)
    Kind += " " + Each;
  return Names.empty() ? "" : Kind + '\n';
}

} // namespace

std::string Lack::message() const {
  if (Function.empty())
    return Cause;
  return Cause + " (" +
         (Slot ? "instruction " + to_string(*Slot) + " of " : "in ") +
         Function + ")";
}

std::string Lack::text() const {
  return (Source.Number ? Source.File + ":" + to_string(Source.Number) + ": "
                        : "") +
         message();
}

std::string describeLack(const Profile &Device, const Form &Wanted) {
  return "this needs the instruction " + std::string(Wanted.Name) +
         (Wanted.In == Group::Extension
              ? ", from outside RFC 9669"
              : ", of the group " + std::string(nameOf(Wanted.In))) +
         ", which " + nameOf(Device) + " lacks";
}

std::vector<Lack> findLacks(const Inventory &Code, const Profile &Device) {
  return Checker(Code, Device).run();
}

std::string describeNeeds(const Inventory &Code, const Profile &Names) {
  std::set<std::string> Groups, Extensions, Helpers, Maps, Types;
  bool Loops = false;
  for (const Function &F : Code.Functions) {
    forEachInstruction(F, [&](size_t, Instruction I, const Form *Is) {
      if (Is && Is->In == Group::Extension)
        Extensions.emplace(Is->Name);
      else if (Is)
        Groups.emplace(nameOf(Is->In));
      if (Is && Is->Name == "call")
        Helpers.insert(Names.Helpers.nameOf(I.Immediate));
    });
    Loops = Loops || findLoop(F.Code);
    if (!F.Type.empty())
      Types.insert(F.Type);
  }
  for (const Inventory::Map &Each : Code.Maps)
    Maps.insert(Names.MapKinds.nameOf(Each.Kind));
  Chain Most;
  for (const Chain &Each : measureChains(Code, 1))
    Most = {std::max(Most.StackBytes, Each.StackBytes),
            std::max(Most.Frames, Each.Frames)};
  return line("groups", Groups) + line("extensions", Extensions) +
         line("byte order", {Code.BigEndian ? "big" : "little"}) +
         line("stack bytes", {to_string(Most.StackBytes)}) +
         line("call depth", {to_string(Most.Frames)}) +
         line("loops", {Loops ? "yes" : "no"}) + line("helpers", Helpers) +
         line("maps", Maps) + line("program types", Types);
}

} // namespace het::bpf::bytecode
