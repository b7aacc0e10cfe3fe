// The device bpf:kernel. A slice is one BPF_PROG_TEST_RUN.

#include "runtime/Registry.h"
#include "targets/bpf/bytecode/Host.h"
#include "targets/bpf/device/BpfDevice.h"
#include "targets/bpf/device/Object.h"

#include <sys/utsname.h>

namespace het::runtime::bpf {
namespace {

/// Linux looks at the clock only after 65,535 may_goto instructions, so a slice
/// is never cancelled, however long its thread is held up.
constexpr int64_t SliceFuel = 60000;

bool allImagesSuitArena() {
  return std::ranges::all_of(Registry::instance().images(),
                             [](const Image *Each) {
                               return Each->Target != TargetName ||
                                      ImageContents(*Each).Manifest.SuitsArena;
                             });
}

class KernelDevice final : public BpfDevice {
public:
  KernelDevice() { checkLinuxSupport(Api); }

  std::string description() const override {
    utsname System{};
    uname(&System);
    return std::string("Linux ") + System.release + ", " + describeSize(Memory);
  }
  const bytecode::Profile &profile() const override {
    const bytecode::ProfileOrError &Own = bytecode::kernelProfile();
    return Own ? *Own : bytecode::linuxProfile();
  }
  Heap &heap() override { return Memory; }
  std::unique_ptr<BpfKernel> createKernel() override;

  const Libbpf Api;
  /// A program is verified against one map, so it lasts until the heap grows.
  std::map<const BpfKernel *, std::unique_ptr<Object>> Loaded;
  std::mutex LoadedMutex;
  MapHeap Memory{Api, allImagesSuitArena, [this] {
                   std::lock_guard Held(LoadedMutex);
                   Loaded.clear();
                 }};
};

class KernelInLinux final : public BpfKernel {
public:
  explicit KernelInLinux(KernelDevice &Owner) : Owner(Owner) {}
  ~KernelInLinux() override {
    std::lock_guard Held(Owner.LoadedMutex);
    Owner.Loaded.erase(this);
  }

  uint32_t prepare() override {
    descriptor(Owner.Memory.pin());
    return Chosen->ContextBytes;
  }

  void runSlice(const Launch &, abi::bpf::Context &State) override {
    State.Fuel = SliceFuel;
    bpf_test_run_opts Options{};
    Options.sz = sizeof Options;
    Options.ctx_in = &State;
    Options.ctx_size_in = Chosen->ContextBytes;

    MapHeap::Pin Pinned = Owner.Memory.pin();
    if (int Result =
            Owner.Api.bpf_prog_test_run_opts(descriptor(Pinned), &Options))
      throw error(HET_ERROR_LAUNCH_FAILED,
                  "could not be run by Linux: " + errorText(-Result));
    if (Options.retval != abi::bpf::SliceEnded)
      throw error(HET_ERROR_LAUNCH_FAILED,
                  "was cancelled by Linux, with result " +
                      std::to_string(int32_t(Options.retval)));
  }

private:
  /// Valid while \p Pinned is.
  int descriptor(const MapHeap::Pin &Pinned) {
    std::lock_guard Held(Owner.LoadedMutex);
    std::unique_ptr<Object> &Entry = Owner.Loaded[this];
    if (!Entry)
      Entry = load(Pinned);
    return Entry->program();
  }

  /// The first load settles the variant, because a suspended run can only be
  /// resumed by the variant that started it.
  std::unique_ptr<Object> load(const MapHeap::Pin &Pinned) {
    if (Pinned.IsArena && !Contents->Manifest.SuitsArena)
      throw error(HET_ERROR_DEVICE, "was built for a BPF profile without "
                                    "addr_space_cast, and loaded after the "
                                    "device had chosen an arena; load its "
                                    "library before opening the device");
    if (Plan->Variants.back().IsFlat)
      throw error(HET_ERROR_DEVICE, "was built for a BPF profile unlike Linux, "
                                    "so it runs only on bpf:user");
    std::string Refusal;
    for (const abi::bpf::Variant &Candidate :
         Chosen ? std::span(Chosen, 1) : std::span(Plan->Variants)) {
      if (Candidate.IsFlat)
        continue;
      auto Result = std::make_unique<Object>(Owner.Api, Source->Bytes);
      Refusal = Result->load(Candidate.Program, Pinned);
      if (!Refusal.empty())
        continue;
      if (!Chosen)
        Chosen = &Candidate;
      return Result;
    }
    if (bytecode::ProfileOrError Own = bytecode::kernelProfile()) {
      // Without an arena, Linux never comes to the cast.
      Own->set(*bytecode::formNamed("addr_space_cast"), true);
      requireFit(*Own);
    }
    throw error(HET_ERROR_DEVICE, "was refused by Linux: " + Refusal);
  }

  KernelDevice &Owner;
  const abi::bpf::Variant *Chosen = nullptr;
};

std::unique_ptr<BpfKernel> KernelDevice::createKernel() {
  return std::make_unique<KernelInLinux>(*this);
}

} // namespace

std::unique_ptr<Device> openKernelDevice() {
  return std::make_unique<KernelDevice>();
}

} // namespace het::runtime::bpf
