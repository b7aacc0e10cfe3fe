#include "targets/bpf/service/ClientDevice.h"
#include "runtime/Pages.h"
#include "runtime/cuda/host/Print.h"

#include <format>
#include <linux/mman.h>

namespace het::runtime::service {
namespace {

/// What takes less than this is over before other threads could help.
constexpr double ShortNanoseconds = 30'000;
/// Output that the client has not taken yet.
constexpr uint64_t MaxOutputBytes = 256 << 20;

/// What the least allocation costs.
uint64_t chargeFor(size_t Bytes) { return std::max(Bytes, abi::MemoryAlign); }

Error faultAt(uint64_t Address) {
  Error Failure(HET_ERROR_FAULT,
                std::format("a kernel passed the bad address {:#x}", Address));
  Failure.FaultAddress = Address;
  return Failure;
}

} // namespace

ClientDevice::SharedHeap::SharedHeap(const Client &Owner) {
  occupy({Owner.find(Owner.base() + sizeof(Portal), 0),
          Owner.Bytes - sizeof(Portal)});
}

void ClientDevice::SharedHeap::grow(size_t NewSize) {
  if (NewSize - Size > availableHostBytes())
    throw std::system_error(ENOMEM, std::generic_category());
  Size = NewSize;
}

void ClientDevice::SharedHeap::discard(std::span<std::byte> Unused) {
  madvise(Unused.data(), Unused.size(), MADV_REMOVE);
}

/// Most systems give shared memory huge pages only when told to collapse it,
/// which they do where there is a page already.
void ClientDevice::SharedHeap::useHugePages(std::span<std::byte> Bytes) const {
  if (Size <= 2 * HugePageBytes)
    return;
  std::byte *Start = usable().data();
  for (size_t At = (Bytes.data() - Start) & -HugePageBytes;
       Start + At < Bytes.data() + Bytes.size(); At += HugePageBytes)
    if (madvise(Start + At, 1, MADV_POPULATE_READ) ||
        madvise(Start + At, HugePageBytes, MADV_COLLAPSE))
      return;
}

ClientDevice::ClientDevice(Client &Owner, bool SharesAddresses)
    : Owner(Owner), Memory(Owner) {
  if (SharesAddresses)
    Pages.emplace(Owner);
}

std::string ClientDevice::description() const {
  return std::format("hetd, a software device: BPF as '{}', {} threads",
                     profile().Name, threadCount());
}

het_counters ClientDevice::counters() {
  het_counters Now{};
  Now.translation_misses = Pages ? Pages->Misses.load() : 0;
  Now.faults = Faults + (Pages ? Pages->Faults.load() : 0);
  Now.descriptors = Completed;
  Now.idle_nanoseconds =
      std::chrono::nanoseconds(Owner.Queue.idleTime() - IdleAtStart).count();
  Now.pasid = Owner.Pasid;
  return Now;
}

uint64_t ClientDevice::allocateRegion(size_t Bytes) {
  Owner.charge(chargeFor(Bytes));
  try {
    bpf::Heap::Block Made = Memory.borrow(Bytes);
    Memory.useHugePages({Made.get(), Bytes});
    std::memset(Made.get(), 0, Bytes);
    std::scoped_lock Lock(Mutex);
    Regions.emplace(reinterpret_cast<uintptr_t>(Made.get()), Bytes);
    return reinterpret_cast<uintptr_t>(Made.release());
  } catch (...) {
    Owner.refund(chargeFor(Bytes));
    throw;
  }
}

bool ClientDevice::releaseRegion(uint64_t Address) {
  std::unique_lock Held(Mutex);
  auto Found = Regions.extract(Address);
  KernelHeap.erase(Address);
  Held.unlock();
  if (!Found)
    return false;
  Memory.release(std::bit_cast<void *>(Address), Found.mapped());
  Owner.refund(chargeFor(Found.mapped()));
  return true;
}

void ClientDevice::freeKernelHeap() {
  std::unique_lock Held(Mutex);
  std::unordered_set<uint64_t> All = std::exchange(KernelHeap, {});
  Held.unlock();
  for (uint64_t Address : All)
    releaseRegion(Address);
}

void ClientDevice::execute(Execution &Work, double &Cost) {
  std::exception_ptr Failure;
  try {
    runAll(Work, Cost);
  } catch (const Error &Cause) {
    Faults += Cause.FaultAddress.has_value();
    Failure = std::current_exception();
  } catch (...) {
    Failure = std::current_exception();
  }
  if (Pages)
    Pages->endLaunch();
  Completed.store(Completed + 1, std::memory_order_relaxed);
  if (Failure)
    std::rethrow_exception(Failure);
}

void ClientDevice::runAll(Execution &Work, double &Cost) {
  const uint64_t Units = Work.End - Work.First;
  // A short one runs here. Its first part shows whether it still is short.
  if (!Work.Cooperative &&
      (Units == 1 || Cost * static_cast<double>(Units) < ShortNanoseconds)) {
    uint64_t Trial = Units / 8;
    if (Trial)
      run(Work, 0, Trial);
    Work.First += Trial;
    if (8 * static_cast<double>(Work.Nanoseconds) < 4 * ShortNanoseconds) {
      run(Work, 0, Units - Trial);
      Work.First = Work.End;
    }
  }
  if (Work.First < Work.End) {
    WorkQueue::Break Shared(Owner.Queue);
    submit({std::shared_ptr<void>(), &Work});
    wait(Work);
    if (const std::optional<Error> &Failure = Work.failure())
      throw Error(*Failure);
  }
  if (Work.Nanoseconds)
    Cost = static_cast<double>(Work.Nanoseconds) / static_cast<double>(Units);
}

void ClientDevice::rest() {
  if (Pages)
    Pages->release();
}

uint64_t ClientDevice::unitsOf(const Launch &Work) const {
  const auto &Own = static_cast<const Execution &>(Work);
  return Own.End - Own.First;
}

void ClientDevice::run(const Launch &Work, uint64_t Begin, uint64_t End) try {
  const auto &Own = static_cast<const Execution &>(Work);
  WorkQueue::Turn Engine(Owner.Queue, Owner.Pasid);
  auto Now = [&]() -> std::chrono::nanoseconds {
    return Work.Shape.blocks() == 1
               ? WorkQueue::Clock::duration()
               : WorkQueue::Clock::now().time_since_epoch();
  };
  auto Start = Now();
  ExecutorDevice::run(Work, Own.First + Begin, Own.First + End);
  Own.Nanoseconds += (Now() - Start).count();
  if (Pages)
    Pages->countMisses();
} catch (const std::system_error &Cause) {
  throw Work.Kernel.error(HET_ERROR_OUT_OF_MEMORY,
                          std::string("ran out of memory: ") + Cause.what());
}

void ClientDevice::checkpoint(const Launch &Work) {
  Owner.requirePresent();
  if (static_cast<const Execution &>(Work).isCancelled())
    throw Work.Kernel.cancellation();
  Owner.Queue.share();
}

abi::executor::Region ClientDevice::regionOutside(uint64_t Address,
                                                  uint64_t Size, bool Writes) {
  if (!Pages || Owner.find(Address, 0))
    return {};
  return Pages->translate(Address, Size, Writes);
}

/// For reading.
std::byte *ClientDevice::locate(uint64_t Address, uint64_t Size) {
  std::span Usable = Memory.usable();
  abi::executor::Region Found{Memory.base(), Usable.size(), Usable.data()};
  if (Address - Found.Start >= Found.Size)
    Found = regionOutside(Address, Size, false);
  if (Address - Found.Start >= Found.Size || Address % Size)
    throw faultAt(Address);
  return Found.Host + (Address - Found.Start);
}

uint32_t &ClientDevice::wordAt(uint64_t Address) {
  return *reinterpret_cast<uint32_t *>(locate(Address, sizeof(uint32_t)));
}

int ClientDevice::print(uint64_t Format, uint64_t Packed) {
  WorkQueue::Break Formatting(Owner.Queue);
  std::string Text;
  int Count = cudart::formatForKernel(
      Format, Packed,
      [&](uint64_t Address) { return static_cast<char>(*locate(Address, 1)); },
      Text);
  Portal &Shared = Owner.portal();
  std::scoped_lock Lock(Mutex);
  if (Printed - Shared.Taken > MaxOutputBytes)
    throw Error(HET_ERROR_QUOTA,
                std::format("kernels have printed over {} MiB since the "
                            "program last waited",
                            MaxOutputBytes >> 20));
  if (std::cmp_not_equal(Text.size(),
                         pwrite(Owner.File.get(), Text.data(), Text.size(),
                                static_cast<off_t>(OutputAt + Printed))))
    throw std::bad_alloc();
  Shared.Printed = Printed += Text.size();
  return Count;
}

uint64_t ClientDevice::allocateForKernel(size_t Bytes) try {
  uint64_t Address = allocateRegion(Bytes);
  std::scoped_lock Lock(Mutex);
  return *KernelHeap.insert(Address).first;
} catch (const Error &) {
  return 0;
}

void ClientDevice::releaseForKernel(uint64_t Address) {
  if (Address && !releaseRegion(Address))
    throw faultAt(Address);
}

} // namespace het::runtime::service
