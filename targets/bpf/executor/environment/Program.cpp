#include "targets/bpf/executor/environment/Program.h"

#include "targets/bpf/bytecode/Check.h"
#include "targets/bpf/bytecode/Format.h"
#include "targets/bpf/bytecode/Host.h"
#include "targets/bpf/executor/environment/Helpers.h"

namespace het::runtime::bpf::executor {
namespace {

using bytecode::Instruction;

/// While linking, a call of a kernel function is one of a helper from here on.
constexpr uint32_t KernelFunctionsAt = 1 << 30;
constexpr uint64_t StubSlots = 4;

Context contextOf(std::string_view Type) {
  if (Type == "xdp")
    return Context::Xdp;
  if (Type == "sched_cls" || Type == "sched_act")
    return Context::Tc;
  if (Type == "socket_filter" || Type == "cgroup_skb")
    return Context::Socket;
  return Type == "syscall" ? Context::Syscall : Context::Trace;
}

bool callsHelper(Instruction I) {
  return I.Opcode == (BPF_JMP | BPF_CALL) && !I.Source;
}

} // namespace

const bytecode::Profile &Settings::defaultDevice() {
  const bytecode::ProfileOrError &Device = bytecode::impersonatedProfile();
  if (!Device)
    throw Error(HET_ERROR_INVALID, Device.error());
  return *Device;
}

void Settings::printLine(std::string_view Text) {
  std::string Line = std::string(Text) + (Text.ends_with('\n') ? "" : "\n");
  (void)std::fwrite(Line.data(), 1, Line.size(), stderr);
}

Program::Program(std::span<const Instruction> Bytecode, Settings With)
    : Options(std::move(With)) {
  Linked.Code.assign_range(Bytecode);
  checkProfile("");
  bindHelpers();
  translate();
}

Program::Program(std::shared_ptr<const ObjectFile> From,
                 const bytecode::Function &Entry, const MapSource &MapFor,
                 Settings With)
    : Options(std::move(With)), Kind(contextOf(From->typeOf(Entry))),
      File(std::move(From)) {
  if (File->Parsed.BigEndian)
    throw Error(HET_ERROR_INVALID, "the object is big-endian, and the "
                                   "user-space executor is not");
  auto Made = link(File->Parsed, Entry, [&](const bytecode::Reference &What) {
    return resolve(What, MapFor);
  });
  if (!Made)
    throw Error(HET_ERROR_INVALID, Made.error());
  Linked = std::move(*Made);
  checkProfile(File->typeOf(Entry));
  bindHelpers();
  translate();
}

std::expected<uint64_t, std::string>
Program::resolve(const bytecode::Reference &What, const MapSource &MapFor) {
  if (!What.Map) {
    std::optional<uint32_t> Known = findHelper(What.Named.Name);
    if (What.IsCall && (Known || What.Named.IsWeak))
      return KernelFunctionsAt + Known.value_or(*findHelper(AbsentFunction));
    // A program tests the address of what is weak before it uses that.
    if (Known || What.Named.IsWeak)
      return Known.has_value();
    return std::unexpected(
        formatText("the user-space executor lacks the kernel's {} '{}'",
                   What.IsCall ? "function" : "variable", What.Named.Name));
  }
  size_t Index = std::ranges::find(Definitions, What.Map) - Definitions.begin();
  if (Index == MaxMaps)
    return std::unexpected(formatText("it uses over {} maps", MaxMaps));
  if (Index == Maps.size()) {
    Maps.push_back(MapFor(*What.Map));
    Definitions.push_back(What.Map);
  }
  return What.Map->IsData ? cellAddress(Index, *Maps[Index], 0) + What.Offset
                          : mapAddress(Index);
}

void Program::checkProfile(std::string_view Type) const {
  std::vector<Instruction> AsInLinux = Linked.Code;
  for (Instruction &I : AsInLinux)
    if (File && callsHelper(I) && uint32_t(I.Immediate) >= KernelFunctionsAt)
      I.Source = BPF_PSEUDO_KFUNC_CALL;
  bytecode::Inventory Needs = bytecode::inventoryOf(AsInLinux);
  if (Needs.Functions.empty())
    throw Error(HET_ERROR_INVALID, "the BPF program has no instructions");
  Needs.Functions.front().Type = Type;
  Needs.IsOurs = File && isOurs(File->Parsed);
  for (const bytecode::MapDefinition *Each : Definitions)
    if (!Each->IsData)
      Needs.Maps.emplace_back(std::string(Each->Name), Each->Type,
                              uint64_t{Each->KeySize} + Each->ValueSize);
  std::map<std::string, uint64_t> Starts;
  for (uint64_t Slot = 0; const auto &Each : Needs.Functions)
    Starts[Each.Name] = std::exchange(Slot, Slot + Each.Code.size());
  std::vector<bytecode::Lack> Lacks = findLacks(Needs, Options.Device);
  if (Lacks.empty())
    return;
  const bytecode::Lack &First = Lacks.front();
  throw Error(HET_ERROR_INVALID,
              placeOf(First.Slot.transform([&](uint64_t Slot) {
                return Starts[First.Function] + Slot;
              })) +
                  ": " + First.Cause);
}

/// Devices number their helpers differently, so calls get our own numbers.
void Program::bindHelpers() {
  for (uint64_t Slot = 0, End = Linked.Code.size(); Slot < End; ++Slot) {
    Instruction &I = Linked.Code[Slot];
    if (!callsHelper(I))
      continue;
    uint32_t Number = I.Immediate;
    if (File && Number - KernelFunctionsAt < helperCount()) {
      I.Immediate -= KernelFunctionsAt;
      continue;
    }
    std::string Name = Options.Device.Helpers.nameOf(Number);
    std::optional<uint32_t> Known = findHelper(Name);
    if (!Known || !suits(helperAt(*Known), Kind))
      throw Error(
          HET_ERROR_INVALID,
          formatText("{}: {}", placeOf(Slot),
                     Known
                         ? "this type of program cannot call the helper " + Name
                         : "the user-space executor lacks the helper " + Name));
    I.Immediate = *Known;
    if (Name == "tail_call" && !Maps.empty())
      divertTailCall(Slot);
  }
}

/// The helper runs the other program to its end. This makes the calling
/// function return that result, or else go on if there was no program.
void Program::divertTailCall(uint64_t Slot) {
  auto JumpBy = [](int64_t Slots) {
    return Instruction{BPF_JMP32 | BPF_JA, 0, 0, 0, int32_t(Slots)};
  };
  int64_t Stub = Linked.Code.size();
  const Instruction Code[StubSlots] = {
      std::exchange(Linked.Code[Slot], JumpBy(Stub - Slot - 1)),
      {BPF_JMP | BPF_JSLT | BPF_K, BPF_REG_0, 0, 1, 0},
      {BPF_JMP | BPF_EXIT},
      JumpBy(Slot + 1 - Stub - StubSlots)};
  Linked.Code.append_range(Code);
  TailCalls.push_back(Slot);
}

void Program::translate() {
  using namespace abi::executor;
  Request Wanted = requestFor(Linked, Options.Device);
  Translated = Options.Translate
                   ? std::make_unique<Code>(
                         Wanted, *abi::decode<Reply>(Options.Translate(Wanted)))
                   : std::make_unique<Code>(Wanted, Options.LibraryDir);
}

std::string Program::placeOf(std::optional<uint64_t> Slot) const {
  if (!Slot || *Slot >= Linked.Code.size())
    return File ? formatText("program '{}'", Linked.Parts.front().Code->Name)
                : "the program";
  uint64_t Stubs = Linked.Code.size() - TailCalls.size() * StubSlots;
  if (*Slot >= Stubs)
    Slot = TailCalls[(*Slot - Stubs) / StubSlots];
  return File ? Linked.placeOf(*Slot) : formatText("instruction {}", *Slot);
}

} // namespace het::runtime::bpf::executor
