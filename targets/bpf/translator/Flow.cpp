#include "targets/bpf/translator/Flow.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;

namespace het::bpf::translator {

using namespace bytecode;
using bytecode::Instruction;

std::optional<uint64_t> Origins::placeOf(Instruction I, unsigned Base,
                                         uint32_t FrameBytes) const {
  int64_t Place = Of[Base].Offset + I.Offset + FrameBytes;
  if (Of[Base].Kind != Origin::AtOffset || I.mode() == Mode::Atomic ||
      Place < 0 || Place + I.bytes() > FrameBytes)
    return std::nullopt;
  return Place;
}

bool Origins::step(Instruction I, uint32_t FrameBytes) {
  auto InFrame = [&](unsigned Register) {
    return Of[Register].Kind != Origin::Elsewhere;
  };
  auto Strays = [&](unsigned Base) {
    return InFrame(Base) && !placeOf(I, Base, FrameBytes);
  };
  Origin &Result = Of[I.Destination];
  bool ReadsFrame =
      InFrame(I.Source) && (!(I.isAlu() || I.isJump()) || I.byRegister());

  if (I.isAlu()) {
    if (I.alu() == Alu::Mov && I.bits() == 64 && !I.Offset) {
      Result = I.byRegister() ? Of[I.Source] : Origin();
      return false;
    }
    if (I.alu() == Alu::Add && I.bits() == 64 && !I.byRegister()) {
      Result.Offset += Result.Kind == Origin::AtOffset ? I.Immediate : 0;
      return false;
    }
    bool Escapes =
        ReadsFrame || (I.alu() != Alu::Mov && InFrame(I.Destination));
    Result = {Escapes ? Origin::MaybeFrame : Origin::Elsewhere};
    return Escapes;
  }
  if (I.is(Jump::Call)) {
    Of[0] = {};
    return any_of(seq(1U, 6U), InFrame);
  }
  if (I.isJump())
    return false;
  if (I.kind() == Class::St || I.kind() == Class::Stx) {
    bool Escapes =
        Strays(I.Destination) || (I.kind() == Class::Stx && ReadsFrame);
    if (I.mode() == Mode::Atomic && I.Immediate == LoadAcquire)
      Result = {};
    else if (I.mode() == Mode::Atomic && I.Immediate & Fetch)
      Of[I.Immediate == CompareExchange ? 0 : I.Source] = {};
    return Escapes;
  }
  bool Escapes = I.kind() == Class::Ldx && Strays(I.Source);
  Result = {};
  return Escapes;
}

namespace {

Error malformed(size_t Slot, const Twine &Why) {
  return createStringError("instruction " + Twine(Slot) + " " + Why);
}

bool branches(Instruction I) {
  return I.isJump() && !I.is(Jump::Call) && !I.is(Jump::Exit);
}

bool namesRoutine(Instruction I) {
  return I.is(Jump::Call) ? I.Source == LocalCall
                          : I.isWide() && I.Source == FunctionAddress;
}

Error checkSlot(const Flow &Code, size_t Slot) {
  Instruction I = Code.Slots[Slot];
  const Form *Known = formOf(I);
  if (!Known)
    return malformed(Slot, formatv("is not valid: opcode {0:x2}, registers {1} "
                                   "and {2}, offset {3}, immediate {4}",
                                   I.Opcode, unsigned(I.Destination),
                                   unsigned(I.Source), I.Offset, I.Immediate));
  if (is_contained({"callx", "gotox", "call_btf"}, Known->Name))
    return malformed(Slot, "is " + StringRef(Known->Name) +
                               ", which the executor lacks");
  if (!I.isWide())
    return Error::success();
  if (Slot + 1 == Code.Slots.size() ||
      uint32_t(std::bit_cast<uint64_t>(Code.Slots[Slot + 1])))
    return malformed(Slot, "is a 64-bit load that lacks its second half");
  if (I.Source && I.Source != FunctionAddress)
    return malformed(
        Slot, "names a map or a variable, which only an object can have");
  return Error::success();
}

Error findBlocks(Flow &Code) {
  size_t Count = Code.Slots.size();
  std::vector<bool> IsInstruction(Count);
  for (size_t Slot = 0; Slot < Count; Slot = Code.after(Slot)) {
    if (Error E = checkSlot(Code, Slot))
      return E;
    IsInstruction[Slot] = true;
  }
  Code.StartsBlock.resize(Count + 1);
  Code.StartsBlock[Count] = true;
  for (size_t Slot = 0; Slot < Count; Slot = Code.after(Slot)) {
    Instruction I = Code.Slots[Slot];
    if (branches(I) || I.is(Jump::Exit))
      Code.StartsBlock[Slot + 1] = true;
    if (!branches(I) && !namesRoutine(I))
      continue;
    size_t Target = Code.targetOf(Slot);
    if (Target >= Count || !IsInstruction[Target])
      return malformed(Slot, Target >= Count
                                 ? "jumps outside the program"
                                 : "jumps into the middle of a 64-bit load");
    Code.StartsBlock[Target] = true;
  }
  return Error::success();
}

/// A routine is all that its first slot reaches, so several may share code.
class Explorer {
public:
  Explorer(Flow &Code, uint32_t FrameBytes)
      : Code(Code), FrameBytes(FrameBytes) {}

  Error run() {
    addRoutine(0).IsEntry = true;
    while (!Work.empty()) {
      auto [Start, Block] = Work.extract(Work.begin()).value();
      if (Error E = visit(Start, Block))
        return E;
    }
    return Error::success();
  }

private:
  Routine &addRoutine(size_t Start) {
    if (!Code.Routines.contains(Start)) {
      Origins First;
      First.Of[FramePointer].Kind = Origin::AtOffset;
      reach(Start, Start, First);
    }
    return Code.Routines[Start];
  }

  void reach(size_t Start, size_t Block, const Origins &With) {
    auto [Known, Changed] =
        Code.Routines[Start].Blocks.try_emplace(Block, With);
    for (size_t Slot = Block;
         Changed && (Slot == Block || !Code.StartsBlock[Slot]); ++Slot)
      ++Size;
    for (auto [Old, New] : zip(Known->second.Of, With.Of))
      if (Old != New && Old.Kind != Origin::MaybeFrame) {
        Old = {Origin::MaybeFrame};
        Changed = true;
      }
    if (Changed)
      Work.emplace(Start, Block);
  }

  Error visit(size_t Start, size_t Slot) {
    if (Size > abi::executor::MaxInstructions)
      return createStringError("its functions share too much code");
    Routine &Own = Code.Routines[Start];
    Origins Now = Own.Blocks[Slot];
    for (;; Slot = Code.after(Slot)) {
      Instruction I = Code.Slots[Slot];
      Own.FrameEscapes |= Now.step(I, FrameBytes);
      if (namesRoutine(I))
        addRoutine(Code.targetOf(Slot)).IsEntry |= I.isWide();
      if (branches(I))
        reach(Start, Code.targetOf(Slot), Now);
      if (I.is(Jump::Exit) || I.is(Jump::Always))
        return Error::success();
      if (Code.after(Slot) == Code.Slots.size())
        return malformed(Slot, "is the last, and neither exits nor jumps");
      if (Code.StartsBlock[Code.after(Slot)]) {
        reach(Start, Code.after(Slot), Now);
        return Error::success();
      }
    }
  }

  Flow &Code;
  const uint32_t FrameBytes;
  std::set<std::pair<size_t, size_t>> Work;
  size_t Size = 0;
};

} // namespace

Expected<Flow> analyze(const abi::executor::Request &Program) {
  using namespace abi::executor;
  size_t Bytes = Program.Bytecode.size();
  if (!Bytes || Bytes % sizeof(Instruction))
    return createStringError(Bytes ? "its size is not a multiple of 8 bytes"
                                   : "it is empty");
  if (Bytes / sizeof(Instruction) > MaxInstructions)
    return createStringError("it has more than " + Twine(MaxInstructions) +
                             " instructions");
  if (Program.Frames - 1 >= MaxFrames ||
      Program.FrameBytes - 1 >= MaxFrameBytes || Program.FrameBytes % 8)
    return createStringError(formatv(
        "a stack must be 1 to {0} frames, each a multiple of 8 bytes up to {1}",
        MaxFrames, MaxFrameBytes));
  Flow Code;
  Code.Slots.resize(Bytes / sizeof(Instruction));
  std::memcpy(Code.Slots.data(), Program.Bytecode.data(), Bytes);
  if (Error E = findBlocks(Code))
    return E;
  if (Error E = Explorer(Code, Program.FrameBytes).run())
    return E;
  return Code;
}

} // namespace het::bpf::translator
