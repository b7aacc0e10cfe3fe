// Makes other threads wait at a range of addresses while its memory is
// replaced.
#pragma once

#include "runtime/Resources.h"

namespace het::runtime::bpf {

/// Puts empty pages under userfaultfd over the range. A thread that touches
/// one, even inside a system call, sleeps until the curtain is destroyed, and
/// then tries again. The owner must have mapped something else there by then.
class Curtain {
public:
  /// Throws std::system_error, and then leaves the range as it was.
  Curtain(void *Start, size_t Size);
  ~Curtain();

  /// Whether this process may use userfaultfd.
  static bool isAvailable();

private:
  Descriptor Faults;
  void *Start;
  size_t Size;
};

} // namespace het::runtime::bpf
