// Anonymous memory.
#pragma once

#include <cstddef>

namespace het::runtime {

/// Zeroed pages that cost nothing until they are touched. Large ranges get huge
/// pages. Throws Error.
void *mapPages(size_t Bytes);
void unmapPages(void *Start, size_t Bytes);

/// Ordinary memory of the process, as Device::allocate promises it.
void *allocateZeroed(size_t Bytes);
void releaseZeroed(void *Memory, size_t Bytes);

/// Whether AddressSanitizer guards the heap. Allocations are then exact.
bool isSanitized();

size_t totalHostBytes();
/// Unlike the count of free pages, this includes caches that Linux can drop.
size_t availableHostBytes();

/// Address space that grows on demand and loses its contents when it does.
class Reserve {
public:
  Reserve() = default;
  Reserve(const Reserve &) = delete;
  Reserve &operator=(const Reserve &) = delete;
  ~Reserve();

  /// Returns whether it had to grow.
  bool ensure(size_t Bytes);
  char *data() const { return Start; }

private:
  char *Start = nullptr;
  size_t Size = 0;
};

} // namespace het::runtime
