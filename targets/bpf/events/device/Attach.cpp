#include "targets/bpf/events/device/Attach.h"

#include <link.h>
#include <linux/perf_event.h>
#include <net/if.h>
#include <span>
#include <sys/syscall.h>

namespace het::runtime::bpf::events {
namespace {

/// It keeps its program's object, without which a program_array is emptied.
class Attachment final : public Resource {
public:
  Attachment(Program &Code, int File, bpf_link *Link = nullptr)
      : Code(share(Code)), File(File), Link(Link) {}

  ~Attachment() override {
    // libbpf would also disable a perf event that a pin should keep going. This
    // way it leaves that event's descriptor open, and has no call to close it.
    if (Link && IsPinned)
      libbpf().bpf_link__disconnect(Link);
    if (!Link || IsPinned)
      close(File);
    if (Link)
      libbpf().bpf_link__destroy(Link);
  }

  int descriptor() override { return File; }
  void pin(const std::string &Path) override {
    Resource::pin(Path);
    IsPinned = true;
  }

private:
  Reference Code;
  int File;
  bpf_link *Link;
  std::atomic<bool> IsPinned = false;
};

/// \p Attach calls libbpf. \p Place is as in "tracepoint 'sys_enter'".
Reference attach(Program &Code, const std::string &Place, auto Attach) {
  const Libbpf &Api = libbpf();
  Libbpf::Silence Quiet(Api);
  if (bpf_link *Link = Attach(Api))
    return Reference(new Attachment(Code, Api.bpf_link__fd(Link), Link));
  if (errno == ENOENT)
    throw Error(HET_ERROR_INVALID, "there is no " + Place);
  throw refusal("attach to " + Place, errno);
}

void requireProbes(const std::string &Kind, const std::string &Option) {
  if (access(("/sys/bus/event_source/devices/" + Kind).c_str(), F_OK))
    throw Error(HET_ERROR_NO_DEVICE,
                "this Linux has no " + Kind + "s (" + Option + ")");
}

Reference attachToTracepoint(Program &Code, const std::string &Name) {
  size_t Slash = Name.find_first_of("/:");
  if (Slash == Name.npos)
    throw Error(HET_ERROR_INVALID,
                "a tracepoint is named as in sched/sched_switch, not '" + Name +
                    "'");
  if (access("/sys/kernel/debug/tracing/events", F_OK) &&
      access("/sys/kernel/tracing/events", F_OK) && errno == ENOENT)
    throw Error(HET_ERROR_NO_DEVICE,
                "tracepoints need tracefs: mount -t tracefs tracefs "
                "/sys/kernel/tracing");
  return attach(Code, "tracepoint '" + Name + "'", [&](const Libbpf &Api) {
    return Api.bpf_program__attach_tracepoint(
        Code.code(), Name.substr(0, Slash).c_str(), &Name[Slash + 1]);
  });
}

/// At \p Offset from \p Symbol or, if that is null, from the file's start.
Reference attachUprobe(Program &Code, const std::string &File,
                       const char *Symbol, size_t Offset, int Process,
                       bool OnReturn) {
  requireProbes("uprobe", "CONFIG_UPROBE_EVENTS");
  bpf_uprobe_opts Options{};
  Options.sz = sizeof Options;
  Options.retprobe = OnReturn;
  Options.func_name = Symbol;
  std::string Function = Symbol ? " '" + std::string(Symbol) + "'" : "";
  return attach(Code, "function" + Function + " in '" + File + "'",
                [&](const Libbpf &Api) {
                  return Api.bpf_program__attach_uprobe_opts(
                      Code.code(), Process, File.c_str(), Offset, &Options);
                });
}

} // namespace

Reference attachToInterface(Program &Code, const std::string &Name,
                            uint32_t Hook) {
  unsigned Index = if_nametoindex(Name.c_str());
  if (!Index)
    throw Error(HET_ERROR_INVALID,
                "there is no network interface '" + Name + "'");
  int Result = libbpf().bpf_link_create(
      Code.descriptor(), Index, static_cast<bpf_attach_type>(Hook), nullptr);
  if (Result == -EBUSY || Result == -EEXIST)
    throw Error(HET_ERROR_INVALID,
                "'" + Name + "' has such a program attached already");
  if (Result == -EINVAL && Hook != BPF_XDP)
    throw Error(HET_ERROR_NO_DEVICE,
                "this Linux has no tcx links (6.6, CONFIG_NET_XGRESS)");
  if (Result < 0)
    throw refusal("attach to interface '" + Name + "'", -Result);
  return Reference(new Attachment(Code, Result));
}

Reference attachToKernel(Program &Code, const std::string &Name,
                         bool OnReturn) {
  switch (Code.type()) {
  case BPF_PROG_TYPE_TRACEPOINT:
    return attachToTracepoint(Code, Name);
  case BPF_PROG_TYPE_RAW_TRACEPOINT:
    return attach(Code, "tracepoint '" + Name + "'", [&](const Libbpf &Api) {
      return Api.bpf_program__attach_raw_tracepoint(Code.code(), Name.c_str());
    });
  case BPF_PROG_TYPE_KPROBE:
    requireProbes("kprobe", "CONFIG_KPROBE_EVENTS");
    return attach(Code, "kernel function '" + Name + "'",
                  [&](const Libbpf &Api) {
                    return Api.bpf_program__attach_kprobe(Code.code(), OnReturn,
                                                          Name.c_str());
                  });
  default:
    return attach(Code, "traced function", [&](const Libbpf &Api) {
      return Api.bpf_program__attach_trace(Code.code());
    });
  }
}

Reference attachToSymbol(Program &Code, const std::string &File,
                         const std::string &Symbol, int Process,
                         bool OnReturn) {
  return attachUprobe(Code, File, Symbol.c_str(), 0,
                      Process ? Process : getpid(), OnReturn);
}

Reference attachToAddress(Program &Code, const void *Address, bool OnReturn) {
  struct Search {
    uintptr_t Address;
    const char *File = nullptr;
    size_t Offset = 0;
  } Found{reinterpret_cast<uintptr_t>(Address)};
  dl_iterate_phdr(
      [](dl_phdr_info *Loaded, size_t, void *Data) {
        auto &Wanted = *static_cast<Search *>(Data);
        for (const auto &Segment :
             std::span(Loaded->dlpi_phdr, Loaded->dlpi_phnum)) {
          uintptr_t Into = Wanted.Address - Loaded->dlpi_addr - Segment.p_vaddr;
          if (Segment.p_type == PT_LOAD && Into < Segment.p_filesz) {
            Wanted.File = Loaded->dlpi_name;
            Wanted.Offset = Segment.p_offset + Into;
          }
        }
        return int{Wanted.File != nullptr};
      },
      &Found);
  if (!Found.File)
    throw Error(
        HET_ERROR_INVALID,
        "a uprobe's address is in no file that this process has loaded");
  return attachUprobe(Code, *Found.File ? Found.File : "/proc/self/exe",
                      nullptr, Found.Offset, getpid(), OnReturn);
}

Reference attachToCounter(Program &Code, uint32_t Type, uint64_t Config,
                          uint64_t Period, int Thread, int Processor) {
  if (!Period)
    throw Error(HET_ERROR_INVALID, "a counter's period cannot be zero");
  perf_event_attr Event{};
  Event.size = sizeof Event;
  Event.type = Type;
  Event.config = Config;
  Event.sample_period = Period;
  std::string Place = "counter of type " + std::to_string(Type) +
                      " and config " + std::to_string(Config);
  return attach(Code, Place, [&](const Libbpf &Api) -> bpf_link * {
    int Counter = syscall(SYS_perf_event_open, &Event, Thread, Processor, -1,
                          PERF_FLAG_FD_CLOEXEC);
    if (Counter < 0)
      return nullptr;
    bpf_link *Link = Api.bpf_program__attach_perf_event(Code.code(), Counter);
    if (!Link)
      close(Counter);
    return Link;
  });
}

} // namespace het::runtime::bpf::events
