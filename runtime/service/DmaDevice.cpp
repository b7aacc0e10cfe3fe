// The dma modes. Host and device each have their own memory at an allocation's
// address, and the thread that launches does the copying.

#include "runtime/Reach.h"
#include "runtime/Trace.h"
#include "runtime/service/Changes.h"
#include "runtime/service/ServiceDevice.h"

#include <sys/single_threaded.h>

namespace het::runtime::service {
namespace {

/// A chunk is still in the cache when its kernel reads it.
constexpr uint64_t ChunkBytes = 4 << 20;

std::byte *host(uint64_t Address) {
  return std::bit_cast<std::byte *>(Address);
}

class DmaDevice final : public ServiceDevice {
public:
  DmaDevice(const std::string &Path, het_memory Mode)
      : ServiceDevice(Path, Mode), Overlaps(Mode == HET_MEMORY_DMA) {}

  std::vector<void *> allocateMany(std::span<const size_t> Sizes) override {
    std::vector<void *> Made = ServiceDevice::allocateMany(Sizes);
    for (size_t Index = 0; Index < Made.size(); ++Index) {
      auto Begin = reinterpret_cast<uintptr_t>(
          std::memset(Made[Index], 0, Sizes[Index]));
      std::scoped_lock Lock(TableMutex);
      Allocations[Begin] = Begin + Sizes[Index];
    }
    return Made;
  }

  void release(void *Memory, size_t Size) override {
    auto Begin = reinterpret_cast<uintptr_t>(Memory);
    unloaded({Begin, Begin + Size});
    ServiceDevice::release(Memory, Size);
  }

  void submit(const std::shared_ptr<Launch> &Work) override {
    std::scoped_lock Lock(LaunchMutex);
    Work->finish(Work->cancelled() ? std::nullopt : run(Work));
  }

  void drain() override {
    std::scoped_lock Lock(LaunchMutex);
    waitFor(ticket());
  }

private:
  void loaded(abi::Extent Variables) override {
    std::scoped_lock Lock(TableMutex);
    std::copy(Link.at(Variables.Begin), Link.at(Variables.End),
              host(Variables.Begin));
    Allocations[Variables.Begin] = Variables.End;
  }

  void unloaded(abi::Extent Gone) override {
    std::scoped_lock Lock(LaunchMutex, TableMutex);
    Allocations.erase(Gone.Begin);
    uint64_t First = (Gone.Begin + HugePageBytes - 1) & -HugePageBytes,
             Last = Gone.End & -HugePageBytes;
    if (First >= Last)
      return;
    madvise(host(First), Last - First, MADV_DONTNEED);
    if (Originals)
      madvise(original(First), Last - First, MADV_DONTNEED);
  }

  std::byte *original(uint64_t Address) const {
    return Originals->data() + (Address - Link.welcome().Base);
  }

  void copyIn(const ExtentSet &Wanted, const ExtentSet &Written) {
    double Start = Trace::now();
    ExtentSet Kept = Originals ? Wanted.within(Written) : ExtentSet();
    for (auto [Begin, End] : Wanted.without(Kept))
      std::copy(host(Begin), host(End), Link.at(Begin));
    for (auto [Begin, End] : Kept) {
      std::copy(host(Begin), host(End), original(Begin));
      std::copy(original(Begin), original(End), Link.at(Begin));
    }
    count(/*ToDevice=*/true, Wanted.bytes(), Start);
  }

  void copyOut(const ExtentSet &Wanted) {
    double Start = Trace::now();
    for (auto [Begin, End] : Wanted)
      if (Originals)
        mergeChanges(host(Begin), Link.at(Begin), original(Begin), End - Begin);
      else
        std::copy(Link.at(Begin), Link.at(End), host(Begin));
    count(/*ToDevice=*/false, Wanted.bytes(), Start);
  }

  /// How many items or blocks to run at a time.
  uint64_t strideFor(const Launch &Work, const Reach &Plan) const {
    uint64_t Units = Work.Shape.blocks();
    if (!Overlaps || Work.Cooperative)
      return Units;
    // What the first unit needs cannot overlap with anything.
    uint64_t Streamed =
        Plan.touched(0, Units).bytes() - Plan.touched(0, 1).bytes();
    uint64_t Chunks = std::clamp<uint64_t>(
        Streamed / ChunkBytes, 1, std::max<uint64_t>(1, Units / threadCount()));
    return (Units + Chunks - 1) / Chunks;
  }

  /// A byte goes in before the first chunk that may touch it, and comes out
  /// after the last that may write it. Two chunks are in flight at a time.
  std::optional<Error> run(const std::shared_ptr<Launch> &Work) {
    // What a kernel may write is more than it does write, and other threads may
    // be using the rest.
    if (!__libc_single_threaded && !Originals)
      Originals.emplace(Link.welcome().Bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
    std::unique_lock Table(TableMutex);
    const Reach Plan(*Work, Allocations);
    Table.unlock();

    uint64_t Units = Work->Shape.blocks(), Stride = strideFor(*Work, Plan);
    const ExtentSet Written = Plan.written(0, Units);
    ExtentSet In, StillOut = Written;
    std::optional<Error> Failure;
    for (uint64_t First = 0, Before = 0; First < Units; First += Stride) {
      uint64_t End = std::min(First + Stride, Units);
      ExtentSet Needed = Plan.touched(0, End);
      Needed.add(variablesOf(Work->Kernel));
      copyIn(Needed.without(In), Written);
      In = std::move(Needed);
      waitFor(std::exchange(Before, execute(Work, First, End, &Failure)));
      ExtentSet Later = Plan.written(First, Units);
      copyOut(StillOut.without(Later));
      StillOut = std::move(Later);
      if (hasFailed(Failure))
        break;
    }
    waitFor(ticket());
    copyOut(StillOut.within(In));
    return Failure;
  }

  const bool Overlaps;
  std::mutex LaunchMutex, TableMutex;
  AllocationMap Allocations;
  /// What was copied in, once the process has threads.
  std::optional<Mapping> Originals;
};

} // namespace

std::unique_ptr<Device> openDmaDevice(const std::string &Path,
                                      het_memory Mode) {
  return std::make_unique<DmaDevice>(Path, Mode);
}

} // namespace het::runtime::service
