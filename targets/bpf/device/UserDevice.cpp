// The device bpf:user, which runs kernels in the user-space executor. The heap
// is the run's window, and the program has the host's addresses for it.

#include "runtime/Pages.h"
#include "targets/bpf/bytecode/Host.h"
#include "targets/bpf/bytecode/Link.h"
#include "targets/bpf/device/BpfDevice.h"
#include "targets/bpf/executor/Run.h"

#include <chrono>
#include <format>

namespace het::runtime::bpf {
namespace {

using executor::Stop;

/// Where a kernel that has no flat variant finds the abi::bpf::HeapLimit.
constexpr uint64_t LimitAddress = abi::executor::FramesAt / 2;
/// Well below what one call may spend on may_goto.
constexpr int64_t SliceFuel = 1 << 20;

class PlainHeap final : public Heap {
public:
  PlainHeap() {
    // The process may have a limit on its addresses.
    for (size_t Bytes = std::bit_ceil(totalHostBytes()); !Range; Bytes /= 2) {
      try {
        Range.emplace(Bytes, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
        occupy({Range->data(), Bytes - MiB});
      } catch (const std::system_error &) {
        if (Bytes <= 64 * MiB)
          throw;
      }
    }
  }

private:
  void grow(size_t NewSize) override {
    if (NewSize - Size > availableHostBytes())
      throw std::system_error(ENOMEM, std::generic_category());
    if (mprotect(Range->data(), NewSize + abi::bpf::CheckedBytes,
                 PROT_READ | PROT_WRITE))
      throw std::system_error(errno, std::generic_category());
    if (NewSize > 4 * MiB)
      madvise(Range->data(), NewSize, MADV_HUGEPAGE);
    Size = NewSize;
  }
  void discard(std::span<std::byte> Pages) override {
    madvise(Pages.data(), Pages.size(), MADV_DONTNEED);
  }

  std::optional<Mapping> Range;
};

class Slice final : public executor::Run {
public:
  Slice(const Launch &Work, const Heap &Memory) : Work(Work), Memory(Memory) {
    std::span<std::byte> Usable = Memory.usable();
    Limit.LastOffset = Usable.size() - 1;
    setWindow(Memory.base(), Usable);
  }

private:
  executor::Region regionAt(uint64_t Address) override {
    if (Address - LimitAddress < sizeof Limit)
      return {LimitAddress, sizeof Limit, reinterpret_cast<std::byte *>(&Limit),
              0};
    // Another thread may have made it grow.
    std::span<std::byte> Usable = Memory.usable();
    return {Memory.base(), Usable.size(), Usable.data()};
  }

  uint64_t callHelper(uint32_t Number, const executor::Registers &) override {
    if (Number == abi::bpf::MapLookupHelper)
      return Memory.base();
    if (Number != abi::bpf::NanosecondsHelper)
      throw Stop(
          Stop::Reason::Helper,
          std::format("a launched kernel cannot call helper {}", Number));
    return std::chrono::nanoseconds(
               std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  void poll() override {
    if (Work.Abandoned)
      throw Stop(Stop::Reason::Interrupted, "");
  }

  const Launch &Work;
  const Heap &Memory;
  abi::bpf::HeapLimit Limit{};
};

class KernelInProcess final : public BpfKernel {
public:
  KernelInProcess(const Heap &Memory, const bytecode::Profile &Device)
      : Memory(Memory), Device(Device) {}

  uint32_t prepare() override {
    if (!Ready.load(std::memory_order_acquire))
      if (std::lock_guard Held(Mutex); !Code) {
        translate();
        Ready = true;
      }
    return Plan->Variants.front().ContextBytes;
  }

  void runSlice(const Launch &Work, abi::bpf::Context &State) override try {
    State.Fuel = SliceFuel;
    Slice(Work, Memory).start(*Code, {reinterpret_cast<uintptr_t>(&State)});
  } catch (const Stop &Why) {
    if (Why.Why != Stop::Reason::Interrupted)
      throw error(HET_ERROR_LAUNCH_FAILED,
                  "failed: " + lineOf(Why) + causeOf(Why));
  }

private:
  void translate() {
    if (impersonates())
      requireFit(Device);
    const bytecode::Function *Program =
        Contents->File.findFunction(Plan->Variants.front().Program);
    if (!Program)
      throw error(HET_ERROR_DEVICE, "is missing from its BPF image");
    auto Made =
        bytecode::link(Contents->File, *Program,
                       [](const bytecode::Reference &To)
                           -> std::expected<uint64_t, std::string> {
                         return To.Map && To.Map->Name == abi::bpf::LimitSection
                                    ? LimitAddress + To.Offset
                                    : 0;
                       });
    if (!Made)
      throw error(HET_ERROR_DEVICE, "has a damaged BPF image: " + Made.error());
    Linked = std::move(*Made);
    Code.emplace(executor::requestFor(Linked, Device),
                 Contents->Manifest.LibraryDir);
  }

  std::string lineOf(const Stop &Why) const {
    std::optional<bytecode::SourceLine> Line =
        Why.Slot ? Linked.lineOf(*Why.Slot) : std::nullopt;
    return Line && Line->Number
               ? std::format("{}:{}: ", Line->File, Line->Number)
               : "";
  }

  static std::string causeOf(const Stop &Why) {
    if (Why.Why != Stop::Reason::Fault)
      return Why.Why == Stop::Reason::Misaligned
                 ? std::string("a misaligned atomic: ") + Why.what()
                 : Why.what();
    return std::format("{} (at {:#x})", abi::bpf::OutsideHeap, Why.Address);
  }

  const Heap &Memory;
  const bytecode::Profile &Device;
  std::mutex Mutex;
  std::atomic<bool> Ready = false;
  bytecode::LinkedProgram Linked{};
  std::optional<executor::Code> Code;
};

class UserDevice final : public BpfDevice {
public:
  explicit UserDevice(const bytecode::Profile &Device) : Device(Device) {}

  std::string description() const override {
    return "the user-space executor as '" + Device.Name + "', " +
           describeSize(Memory);
  }
  const bytecode::Profile &profile() const override { return Device; }
  Heap &heap() override { return Memory; }
  std::unique_ptr<BpfKernel> createKernel() override {
    return std::make_unique<KernelInProcess>(Memory, Device);
  }

private:
  const bytecode::Profile &Device;
  PlainHeap Memory;
};

} // namespace

bool impersonates() {
  const char *Name = secure_getenv("HET_BPF_PROFILE");
  return Name && *Name;
}

std::unique_ptr<Device> openUserDevice() {
  const bytecode::ProfileOrError &Own = bytecode::impersonatedProfile();
  if (!Own)
    throw Error(HET_ERROR_NO_DEVICE, Own.error());
  return std::make_unique<UserDevice>(*Own);
}

} // namespace het::runtime::bpf
