// The executor, as the service runs it for one client.
#pragma once

#include "targets/bpf/device/ExecutorDevice.h"
#include "targets/bpf/service/PageCache.h"

#include <unordered_map>
#include <unordered_set>

namespace het::runtime::service {

/// Some items or blocks of a client's launch.
class Execution final : private LaunchObserver, public Launch {
public:
  Execution(LoadedKernel &Kernel, const abi::Shape &Size, const void *Packed,
            const std::atomic<uint64_t> &Cancelled, uint64_t Number)
      : Launch(Kernel, Size, Packed, *this), Cancelled(Cancelled),
        Number(Number) {}

  bool isCancelled() const {
    return Cancelled.load(std::memory_order_relaxed) == Number + 1;
  }

  uint64_t First = 0, End = 0;
  /// What its threads have spent on it, where there are several units.
  mutable std::atomic<int64_t> Nanoseconds = 0;

private:
  using Launch::finished;
  void finished(Launch &) override {}

  const std::atomic<uint64_t> &Cancelled;
  const uint64_t Number;
};

class ClientDevice final : public bpf::ExecutorDevice {
public:
  ClientDevice(Client &Owner, bool SharesAddresses);

  /// Runs \p Work to its end, on the calling thread and maybe others. Throws
  /// Error. \p Cost is the nanoseconds that a unit of its kernel last took.
  void execute(Execution &Work, double &Cost);
  /// Told when the client has been idle for a while.
  void rest();

  /// Zeroed, and counted against the quota.
  uint64_t allocateRegion(size_t Bytes);
  /// False unless it is the start of a region.
  bool releaseRegion(uint64_t Address);

  void freeKernelHeap() override;
  std::string description() const override;
  het_counters counters() override;
  bpf::Heap &heap() override { return Memory; }
  const bpf::bytecode::Profile &profile() const override {
    return *Owner.Given.Profile;
  }
  bool reachesHostMemory() const override { return Pages.has_value(); }

private:
  class SharedHeap final : public bpf::Heap {
  public:
    explicit SharedHeap(const Client &Owner);
    void useHugePages(std::span<std::byte> Bytes) const;

  private:
    void grow(size_t NewSize) override;
    void discard(std::span<std::byte> Unused) override;
  };

  void runAll(Execution &Work, double &Cost);
  void run(const Launch &Work, uint64_t Begin, uint64_t End) override;
  uint64_t unitsOf(const Launch &Work) const override;
  bool refusesForeignPointers() const override { return false; }
  std::string_view libraryDirFor(const abi::bpf::Manifest &) const override {
    return Owner.Given.LibraryDir;
  }
  abi::executor::Region regionOutside(uint64_t Address, uint64_t Size,
                                      bool Writes) override;
  std::byte *locate(uint64_t Address, uint64_t Size);

  void checkpoint(const Launch &Work) override;
  uint32_t &wordAt(uint64_t Address) override;
  int print(uint64_t Format, uint64_t Packed) override;
  uint64_t allocateForKernel(size_t Bytes) override;
  void releaseForKernel(uint64_t Address) override;

  Client &Owner;
  SharedHeap Memory;
  std::optional<PageCache> Pages;
  const WorkQueue::Clock::duration IdleAtStart = Owner.Queue.idleTime();
  std::atomic<uint64_t> Completed = 0, Faults = 0;

  std::mutex Mutex;
  std::unordered_map<uint64_t, size_t> Regions;
  /// Those that kernels have made.
  std::unordered_set<uint64_t> KernelHeap;
  uint64_t Printed = 0;
};

} // namespace het::runtime::service
