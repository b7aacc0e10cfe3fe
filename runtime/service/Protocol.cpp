#include "runtime/service/Protocol.h"
#include "runtime/Threads.h"

#include <climits>
#include <linux/futex.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

namespace het::runtime::service {

using namespace std::chrono_literals;

sockaddr_un addressOf(const std::string &Path) {
  sockaddr_un Address{AF_UNIX, {}};
  if (Path.empty() || Path.size() >= sizeof Address.sun_path)
    throw Error(HET_ERROR_NO_DEVICE,
                "the path of a socket has from 1 to " +
                    std::to_string(sizeof Address.sun_path - 1) +
                    " bytes, and '" + Path + "' has " +
                    std::to_string(Path.size()));
  Path.copy(Address.sun_path, Path.size());
  return Address;
}

uint32_t Signal::await(uint32_t Seen, std::chrono::milliseconds Longest) {
  // Sleeping and waking take tens of microseconds. After the first few, the
  // core is offered to others, as the other side may be waiting for it.
  constexpr auto Alone = 5us, Awake = 100us;
  static const bool HasCores = usableCores() > 1;
  using Clock = std::chrono::steady_clock;
  for (std::optional<Clock::time_point> Start;;) {
    for (int Spin = 0; Spin < (HasCores ? 48 : 1); ++Spin, relax())
      if (uint32_t Now = value(); Now != Seen)
        return Now;
    auto Now = Clock::now();
    if (!Start)
      Start = Now;
    if (Now - *Start > Awake)
      break;
    if (!HasCores || Now - *Start > Alone)
      sched_yield();
  }
  if (uint32_t Old = Seen; Word.compare_exchange_strong(Old, Seen | Asleep) ||
                           Old == (Seen | Asleep)) {
    timespec Limit{Longest / 1s, Longest % 1s / 1ns};
    syscall(SYS_futex, &Word, FUTEX_WAIT, Seen | Asleep, &Limit);
  }
  return value();
}

void Signal::wake() { syscall(SYS_futex, &Word, FUTEX_WAKE, INT_MAX); }

Status statusOf(het_status Code) {
  if (Code == HET_ERROR_FAULT)
    return Status::Fault;
  if (Code == HET_ERROR_BAD_DESCRIPTOR)
    return Status::BadDescriptor;
  return static_cast<Status>(std::to_underlying(Status::Other) + Code);
}

het_status codeOf(Status Failure) {
  if (Failure == Status::Fault)
    return HET_ERROR_FAULT;
  if (Failure <= Status::Other)
    return HET_ERROR_BAD_DESCRIPTOR;
  return static_cast<het_status>(std::to_underlying(Failure) -
                                 std::to_underlying(Status::Other));
}

} // namespace het::runtime::service
