// The memory that host and kernels share: one range of addresses, whose start
// is usable and which grows as needed.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>

namespace het::runtime::bpf {

class Heap {
public:
  virtual ~Heap() = default;

  /// The most that the user's allocations can take. The rest is kept for what
  /// launches need.
  size_t userBytes() const { return Addresses.size() - 2 * MiB; }

  void *allocateZeroed(size_t Bytes);
  void release(void *Memory, size_t Bytes);

  struct Release {
    Heap *Owner;
    size_t Bytes;
    void operator()(std::byte *Memory) const { Owner->release(Memory, Bytes); }
  };
  using Block = std::unique_ptr<std::byte[], Release>;
  /// Memory for the device's own use. It is not zeroed.
  Block borrow(size_t Bytes);

  uintptr_t base() const {
    return reinterpret_cast<uintptr_t>(Addresses.data());
  }
  /// What is usable now.
  std::span<std::byte> usable() const { return Addresses.first(Size); }

protected:
  static constexpr size_t MiB = 1 << 20;

  /// Called once, by the constructor.
  void occupy(std::span<std::byte> Range);

  /// The size to grow to, where \p Wanted would do.
  virtual size_t nextSize(size_t Wanted) const { return Wanted; }
  /// Makes that much usable, and sets Size. Throws std::system_error.
  virtual void grow(size_t NewSize) = 0;
  /// Told of whole pages whose contents no longer matter.
  virtual void discard(std::span<std::byte>) {}

  std::mutex Mutex;
  std::atomic<size_t> Size = 0;

private:
  std::byte *take(size_t Bytes, size_t Limit);
  void growFor(size_t Needed);

  std::span<std::byte> Addresses;
  /// From offset to size, up to the largest heap. No two are adjacent.
  std::map<size_t, size_t> Gaps;
};

} // namespace het::runtime::bpf
