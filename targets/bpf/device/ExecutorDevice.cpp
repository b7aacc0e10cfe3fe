#include "targets/bpf/device/ExecutorDevice.h"
#include "targets/bpf/bytecode/Link.h"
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

class Slice final : public executor::Run {
public:
  Slice(const Launch &Work, ExecutorDevice &Owner) : Work(Work), Owner(Owner) {
    setWindow(Memory.base(), Memory.usable());
  }

private:
  executor::Region regionFor(uint64_t Address, uint64_t Size,
                             bool Writes) override {
    if (Address - LimitAddress < sizeof Limit)
      return {LimitAddress, sizeof Limit, reinterpret_cast<std::byte *>(&Limit),
              0};
    // Another thread may have made it grow.
    std::span<std::byte> Usable = Memory.usable();
    if (Address - Memory.base() < Usable.size())
      return {Memory.base(), Usable.size(), Usable.data()};
    return Owner.regionOutside(Address, Size, Writes);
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
    Owner.checkpoint(Work);
    if (Work.Abandoned)
      throw Stop(Stop::Reason::Interrupted, "");
  }

  const Launch &Work;
  ExecutorDevice &Owner;
  const Heap &Memory = Owner.heap();
  /// The executor checks each access, so the program's own checks all pass.
  abi::bpf::HeapLimit Limit{~uint64_t{0}, 0};
};

class TranslatedKernel final : public BpfKernel {
public:
  explicit TranslatedKernel(ExecutorDevice &Owner) : Owner(Owner) {}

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
    Slice(Work, Owner).start(*Code, {reinterpret_cast<uintptr_t>(&State)});
  } catch (const Stop &Why) {
    if (Why.Why == Stop::Reason::Interrupted)
      return;
    Error Failure =
        error(HET_ERROR_LAUNCH_FAILED, "failed: " + lineOf(Why) + causeOf(Why));
    if (Why.Why == Stop::Reason::Fault)
      Failure.FaultAddress = Why.Address;
    throw Error(Failure);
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
                 Owner.libraryDirFor(Contents->Manifest));
  }

  std::string lineOf(const Stop &Why) const {
    std::optional<bytecode::SourceLine> Line =
        Why.Slot ? Linked.lineOf(*Why.Slot) : std::nullopt;
    return Line && Line->Number
               ? std::format("{}:{}: ", Line->File, Line->Number)
               : "";
  }

  std::string causeOf(const Stop &Why) const {
    if (Why.Why != Stop::Reason::Fault)
      return Why.Why == Stop::Reason::Misaligned
                 ? std::string("a misaligned atomic: ") + Why.what()
                 : Why.what();
    if (Owner.reachesHostMemory())
      return Why.what();
    return std::format("{} (at {:#x})", abi::bpf::OutsideHeap, Why.Address);
  }

  ExecutorDevice &Owner;
  const bytecode::Profile &Device = Owner.profile();
  std::mutex Mutex;
  std::atomic<bool> Ready = false;
  bytecode::LinkedProgram Linked{};
  std::optional<executor::Code> Code;
};

} // namespace

std::unique_ptr<BpfKernel> ExecutorDevice::createKernel() {
  return std::make_unique<TranslatedKernel>(*this);
}

} // namespace het::runtime::bpf
