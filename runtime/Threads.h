// The runtime's own threads.
#pragma once

#include <functional>
#include <thread>

namespace het::runtime {

/// How many cores this thread may run on.
unsigned usableCores();
/// Those of them that are this process's, where MPI has started several.
unsigned shareOfCores();

/// One turn of a loop that spins.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// A thread that gets none of the program's signals, only its own faults.
/// Throws std::system_error.
std::thread startThread(const char *Name, std::function<void()> Body);

} // namespace het::runtime
