#include "targets/bpf/bytecode/Inventory.h"
#include "targets/bpf/bytecode/Object.h"

#include <algorithm>
#include <optional>
#include <set>

namespace het::bpf::bytecode {
namespace {

/// The source field of a call of what the object does not define.
constexpr uint8_t KernelCall = 2;

std::optional<size_t> calleeAt(std::span<const Instruction> Code, size_t Slot) {
  Instruction I = Code[Slot];
  int64_t Target = int64_t(Slot) + 1 + I.distance();
  bool Names = I.is(Jump::Call) ? I.Source == LocalCall
                                : I.isWide() && I.Source == FunctionAddress;
  if (!Names || Target < 0 || Target >= std::ssize(Code))
    return std::nullopt;
  return Target;
}

/// \p Maps gets those that \p F refers to.
Inventory::Function describe(const Object &File, const Function &F,
                             std::set<const MapDefinition *> &Maps) {
  const Section &Home = File.Sections[F.Section];
  Inventory::Function Result{
      "'" + std::string(F.Name) + "'",
      {std::from_range, File.codeOf(F)},
      std::string(F.IsProgram ? programTypeOf(Home.Name) : ""),
      Home.Name == "?syscall" && F.Name.ends_with("_flat")};
  for (uint64_t Slot = 0; Slot < F.Slots; ++Slot) {
    // Code that hetcc has made up is in a file such as <kernels>.
    if (std::optional<SourceLine> Line = File.lineOf(F, Slot);
        Line && !Line->File.starts_with('<') &&
        (Result.Lines.empty() ||
         Result.Lines.rbegin()->second.Number != Line->Number ||
         Result.Lines.rbegin()->second.File != Line->File))
      Result.Lines[Slot] = {std::string(Line->File), Line->Number};

    Instruction &I = Result.Code[Slot];
    const Relocation *Fixed = Home.relocationAt((F.Slot + Slot) * sizeof I);
    const Symbol *To = Fixed ? &File.Symbols[Fixed->Symbol] : nullptr;
    const Function *Callee = nullptr;
    if (I.is(Jump::Call) && I.Source == LocalCall) {
      if (To && !To->Section)
        I.Source = KernelCall;
      Callee = File.functionAt(To ? To->Section : F.Section,
                               (To ? To->Offset / sizeof I : F.Slot + Slot) +
                                   1 + I.Immediate);
    } else if (I.isWide() && To) {
      Maps.insert(File.mapAt(To->Section, To->Offset));
      Callee =
          File.functionAt(To->Section, (To->Offset + I.Immediate) / sizeof I);
    }
    if (Callee)
      Result.Callees.push_back(Callee - File.Functions.data());
  }
  return Result;
}

} // namespace

std::string_view programTypeOf(std::string_view Name) {
  // libbpf's conventions, and those of eBPF for Windows. The first match wins.
  // clang-format off
  static constexpr std::pair<std::string_view, std::string_view> Prefixes[] = {
      {"xdp", "xdp"}, {"tc", "sched_cls"}, {"classifier", "sched_cls"},
      {"netkit", "sched_cls"}, {"action", "sched_act"},
      {"socket", "socket_filter"}, {"sockops", "sock_ops"},
      {"kprobe", "kprobe"}, {"kretprobe", "kprobe"}, {"uprobe", "kprobe"},
      {"uretprobe", "kprobe"}, {"ksyscall", "kprobe"},
      {"kretsyscall", "kprobe"}, {"usdt", "kprobe"}, {"tp_btf", "tracing"},
      {"fentry", "tracing"}, {"fexit", "tracing"}, {"fmod_ret", "tracing"},
      {"iter", "tracing"}, {"tp", "tracepoint"}, {"tracepoint", "tracepoint"},
      {"raw_tp.w", "raw_tracepoint_writable"},
      {"raw_tracepoint.w", "raw_tracepoint_writable"},
      {"raw_tp", "raw_tracepoint"}, {"raw_tracepoint", "raw_tracepoint"},
      {"freplace", "ext"}, {"lsm", "lsm"}, {"syscall", "syscall"},
      {"perf_event", "perf_event"}, {"lwt_in", "lwt_in"},
      {"lwt_out", "lwt_out"}, {"lwt_xmit", "lwt_xmit"},
      {"lwt_seg6local", "lwt_seg6local"}, {"sk_skb", "sk_skb"},
      {"sk_msg", "sk_msg"}, {"sk_lookup", "sk_lookup"},
      {"sk_reuseport", "sk_reuseport"}, {"lirc_mode2", "lirc_mode2"},
      {"flow_dissector", "flow_dissector"}, {"struct_ops", "struct_ops"},
      {"netfilter", "netfilter"}, {"cgroup_skb", "cgroup_skb"},
      {"cgroup/skb", "cgroup_skb"}, {"cgroup/sock", "cgroup_sock"},
      {"cgroup/post_bind", "cgroup_sock"}, {"cgroup/dev", "cgroup_device"},
      {"cgroup/sysctl", "cgroup_sysctl"},
      {"cgroup/getsockopt", "cgroup_sockopt"},
      {"cgroup/setsockopt", "cgroup_sockopt"}, {"cgroup/", "cgroup_sock_addr"},
      {"bind", "bind"}, {"netevent", "netevent"}, {"process", "process"},
      {"sample_ext", "sample"}};
  // clang-format on
  // libbpf does not load such a program unless asked to.
  Name.remove_prefix(Name.starts_with('?'));
  for (auto [Prefix, Type] : Prefixes)
    if (Name.starts_with(Prefix))
      return Type;
  return "";
}

bool isOurs(const Object &File) {
  return std::ranges::contains(File.Symbols, "het_manifest", &Symbol::Name);
}

Inventory inventoryOf(const Object &File) {
  Inventory Result;
  Result.BigEndian = File.BigEndian;
  Result.IsOurs = isOurs(File);
  std::set<const MapDefinition *> Used;
  for (const Function &Each : File.Functions)
    Result.Functions.push_back(describe(File, Each, Used));
  for (const MapDefinition &Each : File.Maps)
    if (!Each.IsData || Used.contains(&Each))
      Result.Maps.emplace_back(std::string(Each.Name), Each.Type,
                               uint64_t(Each.KeySize) + Each.ValueSize);
  return Result;
}

Inventory inventoryOf(std::span<const Instruction> Linked) {
  std::set<size_t> Cuts{0, Linked.size()};
  for (size_t Slot = 0; Slot < Linked.size(); ++Slot)
    if (std::optional<size_t> Callee = calleeAt(Linked, Slot))
      Cuts.insert(*Callee);
  std::vector<size_t> Starts(std::from_range, Cuts);

  Inventory Result;
  for (size_t Index = 0; Index + 1 < Starts.size(); ++Index) {
    size_t Start = Starts[Index], End = Starts[Index + 1];
    Inventory::Function &F = Result.Functions.emplace_back(
        Start ? "the function at " + std::to_string(Start) : "the program",
        std::vector(Linked.begin() + Start, Linked.begin() + End));
    for (size_t Slot = Start; Slot < End; ++Slot)
      if (std::optional<size_t> Callee = calleeAt(Linked, Slot))
        F.Callees.push_back(std::ranges::lower_bound(Starts, *Callee) -
                            Starts.begin());
  }
  return Result;
}

} // namespace het::bpf::bytecode
