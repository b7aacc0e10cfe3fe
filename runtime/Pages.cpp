#include "runtime/Pages.h"
#include "runtime/Device.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

extern "C" [[gnu::weak]] HET_API void
__asan_init(); // NOLINT(readability-identifier-naming)

namespace het::runtime {
namespace {

constexpr size_t HugePage = 2 << 20;
/// Large arrays start at different places in their first huge page. Otherwise
/// their elements of one index would all compete for one set of each cache.
constexpr size_t Shifts = 16, ShiftBytes = 4096 + 768;
/// Smaller allocations come from malloc.
constexpr size_t MinMappedBytes = 128 << 10;
constexpr std::align_val_t Alignment{abi::MemoryAlign};

size_t roundUp(size_t Size, size_t To) { return (Size + To - 1) / To * To; }

char *map(size_t Bytes, int Flags) {
  void *Start = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | Flags, -1, 0);
  if (Start == MAP_FAILED)
    throw Error(HET_ERROR_OUT_OF_MEMORY, "cannot allocate " +
                                             std::to_string(Bytes) +
                                             " bytes: out of memory");
  return static_cast<char *>(Start);
}

} // namespace

void *mapPages(size_t Bytes) {
  if (Bytes < HugePage)
    return map(Bytes, 0);
  static std::atomic<size_t> Count;
  size_t Shift = ++Count % Shifts * ShiftBytes;
  Bytes = roundUp(Shift + Bytes, getpagesize());
  char *Mapped = map(Bytes + HugePage, 0);
  auto Address = reinterpret_cast<uintptr_t>(Mapped);
  size_t Skipped = roundUp(Address, HugePage) - Address;
  char *Start = Mapped + Skipped;
  if (Skipped)
    munmap(Mapped, Skipped);
  munmap(Start + Bytes, HugePage - Skipped);
  madvise(Start, Bytes, MADV_HUGEPAGE);
  return Start + Shift;
}

void unmapPages(void *Start, size_t Bytes) {
  size_t Shift =
      Bytes < HugePage ? 0 : reinterpret_cast<uintptr_t>(Start) % HugePage;
  munmap(static_cast<char *>(Start) - Shift, Shift + Bytes);
}

bool isSanitized() { return __asan_init != nullptr; }

void *allocateZeroed(size_t Bytes) {
  Bytes += isSanitized() ? 0 : AllocationGap;
  // It would end the program for asking for too much.
  if (isSanitized() && Bytes > totalHostBytes())
    throw std::bad_alloc();
  if (Bytes >= MinMappedBytes && !isSanitized())
    return mapPages(Bytes);
  return std::memset(operator new(Bytes, Alignment), 0, Bytes);
}

void releaseZeroed(void *Memory, size_t Bytes) {
  Bytes += AllocationGap;
  if (Bytes >= MinMappedBytes && !isSanitized())
    unmapPages(Memory, Bytes);
  else
    operator delete(Memory, Alignment);
}

static size_t bytesOfPages(int Name) {
  return sysconf(Name) * sysconf(_SC_PAGESIZE);
}

size_t totalHostBytes() { return bytesOfPages(_SC_PHYS_PAGES); }

size_t availableHostBytes() {
  std::array<char, 512> Text{};
  if (std::FILE *File = std::fopen("/proc/meminfo", "re")) {
    Text[std::fread(Text.data(), 1, Text.size() - 1, File)] = 0;
    std::fclose(File);
  }
  constexpr char Label[] = "MemAvailable:";
  const char *Line = std::strstr(Text.data(), Label);
  return Line ? std::strtoull(Line + std::strlen(Label), nullptr, 10) << 10
              : bytesOfPages(_SC_AVPHYS_PAGES);
}

Reserve::~Reserve() {
  if (Start)
    munmap(Start, Size);
}

bool Reserve::ensure(size_t Bytes) {
  if (Bytes <= Size)
    return false;
  if (char *Old = std::exchange(Start, map(Bytes, MAP_NORESERVE)))
    munmap(Old, Size);
  Size = Bytes;
  return true;
}

} // namespace het::runtime
