#include "targets/bpf/device/Heap.h"

#include "runtime/Device.h"
#include "targets/bpf/Abi.h"

#include <algorithm>
#include <system_error>

namespace het::runtime::bpf {

using abi::bpf::CheckedBytes;

static size_t roundUp(size_t Bytes, size_t Multiple) {
  return (Bytes + Multiple - 1) / Multiple * Multiple;
}

void Heap::occupy(std::span<std::byte> Range) {
  Addresses = Range;
  // The start of a table is checked in place of its elements, and a pointer
  // may lie a little before its allocation.
  Gaps = {{CheckedBytes, Range.size() - CheckedBytes}};
}

void Heap::growFor(size_t Needed) {
  // The slack is for the small allocations that tend to follow a large one.
  size_t Wanted = nextSize(std::max(Needed + Needed / 16, Size + Size / 8));
  size_t NewSize = std::min(roundUp(Wanted, MiB), Addresses.size());
  try {
    grow(NewSize);
  } catch (const std::system_error &Cause) {
    throw Error(HET_ERROR_OUT_OF_MEMORY, "the BPF heap cannot grow to " +
                                             std::to_string(NewSize / MiB) +
                                             " MiB: " + Cause.what());
  }
}

static size_t roomFor(size_t Bytes) {
  return roundUp(Bytes + runtime::AllocationGap, abi::MemoryAlign);
}

std::byte *Heap::take(size_t Bytes, size_t Limit) {
  std::lock_guard Held(Mutex);
  auto Gap = std::ranges::find_if(
      Gaps, [&](const auto &Entry) { return Entry.second >= roomFor(Bytes); });
  if (Bytes > Limit || Gap == Gaps.end() || Gap->first + Bytes > Limit)
    throw Error(HET_ERROR_OUT_OF_MEMORY,
                "cannot allocate " + std::to_string(Bytes) +
                    " bytes: that is past the BPF heap's limit of " +
                    std::to_string(userBytes() / MiB) + " MiB in all");
  auto [Offset, Room] = *Gap;
  size_t Taken = roomFor(Bytes);
  if (Offset + Taken > Size)
    growFor(Offset + Taken);
  if (Room > Taken)
    Gaps.emplace(Offset + Taken, Room - Taken);
  Gaps.erase(Gap);
  return Addresses.data() + Offset;
}

void *Heap::allocateZeroed(size_t Bytes) {
  return std::memset(take(Bytes, userBytes()), 0, Bytes);
}

Heap::Block Heap::borrow(size_t Bytes) {
  return {take(Bytes, Addresses.size()), {this, Bytes}};
}

void Heap::release(void *Memory, size_t Bytes) {
  size_t Offset = static_cast<std::byte *>(Memory) - Addresses.data();
  if (size_t First = roundUp(Offset, MiB); Bytes >= 32 * MiB)
    discard(Addresses.subspan(First, (Offset + Bytes - First) / MiB * MiB));
  Bytes = roomFor(Bytes);
  std::lock_guard Held(Mutex);
  if (auto After = Gaps.extract(Offset + Bytes))
    Bytes += After.mapped();
  if (auto Before = Gaps.lower_bound(Offset); Before != Gaps.begin()) {
    --Before;
    if (Before->first + Before->second == Offset) {
      Before->second += Bytes;
      return;
    }
  }
  Gaps.emplace(Offset, Bytes);
}

} // namespace het::runtime::bpf
