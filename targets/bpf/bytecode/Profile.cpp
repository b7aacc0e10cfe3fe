#include "targets/bpf/bytecode/Profile.h"

#include <linux/bpf.h>

#include <algorithm>
#include <cassert>
#include <ranges>

namespace het::bpf::bytecode {
namespace {

#define HET_HELPER_NAME(Name) #Name
constexpr std::string_view HelperNames[] = {__BPF_FUNC_MAPPER(HET_HELPER_NAME)};

// clang-format off
constexpr std::string_view MapKindNames[] = {
    "unspec", "hash", "array", "prog_array", "perf_event_array", "percpu_hash",
    "percpu_array", "stack_trace", "cgroup_array", "lru_hash",
    "lru_percpu_hash", "lpm_trie", "array_of_maps", "hash_of_maps", "devmap",
    "sockmap", "cpumap", "xskmap", "sockhash", "cgroup_storage",
    "reuseport_sockarray", "percpu_cgroup_storage", "queue", "stack",
    "sk_storage", "devmap_hash", "struct_ops", "ringbuf", "inode_storage",
    "task_storage", "bloom_filter", "user_ringbuf", "cgrp_storage", "arena",
    "insn_array"};

constexpr std::string_view ProgramTypeNames[] = {
    "unspec", "socket_filter", "kprobe", "sched_cls", "sched_act", "tracepoint",
    "xdp", "perf_event", "cgroup_skb", "cgroup_sock", "lwt_in", "lwt_out",
    "lwt_xmit", "sock_ops", "sk_skb", "cgroup_device", "sk_msg",
    "raw_tracepoint", "cgroup_sock_addr", "lwt_seg6local", "lirc_mode2",
    "sk_reuseport", "flow_dissector", "cgroup_sysctl",
    "raw_tracepoint_writable", "cgroup_sockopt", "tracing", "struct_ops", "ext",
    "lsm", "sk_lookup", "syscall", "netfilter"};
// clang-format on

bool includes(Group Whole, Group Part) {
  using enum Group;
  return Whole == Part || Part == Base32 ||
         (Whole == Atomic64 && Part == Atomic32) ||
         (Whole == DivMul64 && Part == DivMul32);
}

} // namespace

std::string_view nameOf(Group Which) {
  static constexpr std::string_view Names[] = {
      "base32",   "base64",   "atomic32", "atomic64",
      "divmul32", "divmul64", "packet",   "extension"};
  return Names[size_t(Which)];
}

const Form *formNamed(std::string_view Name) {
  auto Found = std::ranges::find(allForms(), Name, &Form::Name);
  return Found == allForms().end() ? nullptr : &*Found;
}

std::span<const std::string_view> linuxNames(Feature Of) {
  if (Of == Feature::Helper)
    return HelperNames;
  if (Of == Feature::MapKind)
    return MapKindNames;
  return ProgramTypeNames;
}

bool FeatureSet::has(std::string_view Name) const {
  return !Listed || std::ranges::contains(std::views::values(*Listed), Name);
}

bool FeatureSet::hasAsLinux(std::string_view Name) const {
  std::span Names = linuxNames(Of);
  uint32_t Number = std::ranges::find(Names, Name) - Names.begin();
  return has(Number) && nameOf(Number) == Name;
}

std::string FeatureSet::nameOf(uint32_t Number) const {
  if (Listed && Listed->contains(Number))
    return Listed->at(Number);
  return Number < linuxNames(Of).size() ? std::string(linuxNames(Of)[Number])
                                        : std::to_string(Number);
}

bool Profile::allows(std::string_view FormName) const {
  const Form *Named = formNamed(FormName);
  assert(Named && "no instruction has this name");
  return allows(*Named);
}

bool Profile::has(Group Which) const {
  return std::ranges::all_of(allForms(), [&](const Form &Each) {
    return !includes(Which, Each.In) || allows(Each);
  });
}

void Profile::add(Group Which) {
  for (const Form &Each : allForms())
    if (includes(Which, Each.In))
      set(Each, true);
}

} // namespace het::bpf::bytecode
