#include "runtime/Threads.h"
#include "runtime/LocalRank.h"
#include "runtime/Pages.h"

#include <algorithm>
#include <csignal>
#include <latch>
#include <sched.h>
#include <unistd.h>

namespace het::runtime {

static unsigned coresOf(pid_t Thread) {
  cpu_set_t Allowed;
  if (sched_getaffinity(Thread, sizeof Allowed, &Allowed) == 0)
    return CPU_COUNT(&Allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

unsigned usableCores() { return coresOf(0); }

/// The launcher may have bound each rank to its share already, or to a socket.
unsigned shareOfCores() {
  unsigned Ranks = LocalRank::own().Count;
  return Ranks == 1 ? usableCores()
                    : std::clamp(coresOf(getppid()) / Ranks, 1U, usableCores());
}

std::thread startThread(const char *Name, std::function<void()> Body) {
  struct SignalsBlocked {
    SignalsBlocked() {
      sigset_t Blocked;
      sigfillset(&Blocked);
      for (int Fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF})
        sigdelset(&Blocked, Fault);
      pthread_sigmask(SIG_BLOCK, &Blocked, &Before);
    }
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &Before, nullptr); }
    sigset_t Before{};
  } const WhileStarting;
  auto Started = std::make_shared<std::latch>(1);
  std::thread Made([Name, Started, Body = std::move(Body)] {
    pthread_setname_np(pthread_self(), Name);
    Started->count_down();
    Body();
  });
  // LeakSanitizer reports its own memory if the process ends as a thread
  // starts.
  if (isSanitized())
    Started->wait();
  return Made;
}

} // namespace het::runtime
