#include "runtime/Threads.h"

#include <algorithm>
#include <csignal>
#include <sched.h>

namespace het::runtime {

unsigned usableCores() {
  cpu_set_t Allowed;
  if (sched_getaffinity(0, sizeof Allowed, &Allowed) == 0)
    return CPU_COUNT(&Allowed);
  return std::max(1U, std::thread::hardware_concurrency());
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
  return std::thread([Name, Body = std::move(Body)] {
    pthread_setname_np(pthread_self(), Name);
    Body();
  });
}

} // namespace het::runtime
