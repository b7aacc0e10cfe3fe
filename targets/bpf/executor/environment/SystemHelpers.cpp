// The helpers for time, the running thread, memory that may be absent, and
// loops.

#include "targets/bpf/executor/environment/Helpers.h"

#include <cstring>
#include <random>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>

namespace het::runtime::bpf::executor {
namespace {

constexpr uint32_t MaxLoops = 8 << 20;

template <class T> std::string_view bytesOf(const T &Value) {
  return asText(std::as_bytes(std::span(&Value, 1)));
}

template <clockid_t Clock> int64_t time(Invocation &, const Registers &) {
  timespec Now{};
  clock_gettime(Clock, &Now);
  return Now.tv_sec * std::nano::den + Now.tv_nsec;
}

int64_t random(Invocation &, const Registers &) {
  thread_local std::mt19937 Source(std::random_device{}());
  return Source();
}

int64_t processor(Invocation &Run, const Registers &) {
  return Run.Shared.On.Number;
}

int64_t processAndThread(Invocation &, const Registers &) {
  return int64_t{getpid()} << 32 | gettid();
}

int64_t groupAndUser(Invocation &, const Registers &) {
  return uint64_t{getgid()} << 32 | getuid();
}

int64_t idsInNamespace(Invocation &Run, const Registers &R) {
  const bpf_pidns_info Ids{uint32_t(gettid()), uint32_t(getpid())};
  struct stat Own{};
  bool Matches = uint32_t(R[3]) == sizeof Ids &&
                 !stat("/proc/self/ns/pid", &Own) && Own.st_dev == R[0] &&
                 Own.st_ino == R[1];
  Run.put(R[2], uint32_t(R[3]), Matches ? bytesOf(Ids) : "");
  return Matches ? 0 : -EINVAL;
}

int64_t command(Invocation &Run, const Registers &R) {
  char Name[16]{};
  prctl(PR_GET_NAME, Name);
  Run.put(R[0], uint32_t(R[1]), "");
  Run.putString(R[0], R[1], Name);
  return 0;
}

/// As much of it as this process has.
std::string readProcess(uint64_t Address, uint32_t Size) {
  std::string Bytes(Size, '\0');
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const iovec From{reinterpret_cast<void *>(Address), Size},
      To{Bytes.data(), Size};
  Bytes.resize(std::max(process_vm_readv(getpid(), &To, 1, &From, 1, 0), 0L));
  return Bytes;
}

template <bool OfUser> int64_t probe(Invocation &Run, const Registers &R) {
  uint32_t Size = R[1];
  Run.read(R[0], Size);
  std::string Bytes = OfUser && Run.Loaded.Options.ReadsProcess
                          ? readProcess(R[2], Size)
                          : std::string(Run.tryRead(R[2], Size).value_or(""));
  Run.put(R[0], Size, Bytes.size() == Size ? Bytes : "");
  return Bytes.size() == Size ? 0 : -EFAULT;
}

template <bool OfUser>
int64_t probeString(Invocation &Run, const Registers &R) {
  uint32_t Size = R[1];
  Run.read(R[0], Size);
  std::optional<std::string> Text;
  if (!OfUser || !Run.Loaded.Options.ReadsProcess)
    Text = Run.string(R[2], Size);
  else if (std::string Bytes = readProcess(R[2], Size);
           Bytes.contains('\0') || Bytes.size() == Size)
    Text = Bytes.substr(0, Bytes.find('\0'));
  if (Text)
    return Run.putString(R[0], Size, *Text);
  Run.put(R[0], Size, "");
  return -EFAULT;
}

int64_t loop(Invocation &Run, const Registers &R) {
  uint32_t Count = R[0];
  if (R[3] || Count > MaxLoops)
    return R[3] ? -EINVAL : -E2BIG;
  for (uint32_t Index = 0; Index < Count; ++Index)
    if (Run.callBack(R[1], {Index, R[2]}))
      return Index + 1;
  return Count;
}

/// The state of bpf_for and bpf_repeat, on the program's stack.
struct Counter {
  int32_t Current, End;
};

int64_t startCounter(Invocation &Run, const Registers &R) {
  int64_t Start = int32_t(R[1]), End = int32_t(R[2]);
  int Result = Start > End ? -EINVAL : End - Start > MaxLoops ? -E2BIG : 0;
  Run.put(
      R[0], sizeof(Counter),
      bytesOf(Result ? Counter() : Counter{int32_t(Start - 1), int32_t(End)}));
  return Result;
}

int64_t advanceCounter(Invocation &Run, const Registers &R) {
  Counter State{};
  std::memcpy(&State, Run.read(R[0], sizeof State).data(), sizeof State);
  State.Current += 1U;
  bool IsDone = State.Current >= State.End;
  Run.put(R[0], sizeof State, bytesOf(IsDone ? Counter() : State));
  return IsDone ? 0 : R[0];
}

int64_t endCounter(Invocation &Run, const Registers &R) {
  Run.put(R[0], sizeof(Counter), "");
  return 0;
}

int64_t absent(Invocation &, const Registers &) {
  throw Stop(Stop::Reason::Helper, "it calls a weak kernel function that the "
                                   "user-space executor lacks");
}

} // namespace

std::span<const Helper> systemHelpers() {
  static constexpr Helper All[] = {
      {"ktime_get_ns", time<CLOCK_MONOTONIC>},
      {"ktime_get_boot_ns", time<CLOCK_BOOTTIME>},
      {"ktime_get_coarse_ns", time<CLOCK_MONOTONIC_COARSE>},
      {"ktime_get_tai_ns", time<CLOCK_TAI>},
      {"get_prandom_u32", random},
      {"get_smp_processor_id", processor},
      {"get_current_pid_tgid", processAndThread},
      {"get_current_uid_gid", groupAndUser},
      {"get_ns_current_pid_tgid", idsInNamespace},
      {"get_current_comm", command},
      {"probe_read", probe<false>},
      {"probe_read_kernel", probe<false>},
      {"probe_read_user", probe<true>},
      {"copy_from_user", probe<true>},
      {"probe_read_str", probeString<false>},
      {"probe_read_kernel_str", probeString<false>},
      {"probe_read_user_str", probeString<true>},
      {"loop", loop},
      {"bpf_iter_num_new", startCounter},
      {"bpf_iter_num_next", advanceCounter},
      {"bpf_iter_num_destroy", endCounter},
      {AbsentFunction, absent}};
  return All;
}

} // namespace het::runtime::bpf::executor
