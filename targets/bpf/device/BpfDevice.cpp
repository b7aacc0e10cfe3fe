#include "targets/bpf/device/BpfDevice.h"
#include "runtime/cuda/host/Heap.h"
#include "runtime/cuda/host/Print.h"
#include "targets/bpf/bytecode/Check.h"
#include "targets/bpf/device/Share.h"

#include <format>

namespace het::runtime::bpf {
namespace {

constexpr size_t MaxStackBytes = 8 << 20, AllStacksBytes = 128 << 20;

Error damaged(const std::string &Detail) {
  return {HET_ERROR_DEVICE, "the BPF image is damaged: " + Detail};
}

bytecode::Object readObject(std::string_view Bytes) {
  auto File = bytecode::Object::read(Bytes);
  if (!File)
    throw damaged(File.error());
  return std::move(*File);
}

/// hetd takes images from any process.
bool isSound(const abi::bpf::Manifest &Said) {
  constexpr uint64_t MaxBytes = uint64_t{1} << 40;
  auto InPool = [&](uint64_t Offset, uint64_t Size) {
    return Offset <= Said.PoolBytes && Size <= Said.PoolBytes - Offset;
  };
  auto HasContext = [](const abi::bpf::Variant &Each) {
    return Each.ContextBytes >= sizeof(abi::bpf::Context) &&
           Each.ContextBytes <= abi::bpf::MaxContextBytes &&
           Each.ContextBytes % alignof(abi::bpf::Context) == 0;
  };
  using std::ranges::all_of;
  return Said.PoolBytes < MaxBytes &&
         all_of(
             Said.Initializers,
             [&](auto Each) {
               return InPool(Each.Offset, Each.Bytes.size());
             }) &&
         all_of(
             Said.Relocations, [&](auto At) { return InPool(At, 8); }) &&
         all_of(
             Said.Variables, [&](auto At) { return InPool(At, 0); }) &&
         all_of(
             Said.Kernels,
             [&](const abi::bpf::KernelPlan &Plan) {
               return std::ranges::contains(std::array{abi::Schedule::Loops,
                                                       abi::Schedule::Threads,
                                                       abi::Schedule::Fibers},
                                            Plan.How) &&
                      Plan.LocalBytes < MaxBytes &&
                      Plan.SharedBytes < MaxBytes && !Plan.Variants.empty() &&
                      all_of(Plan.Variants, HasContext);
             });
}

BpfKernel &kernelOf(const Launch &Work) {
  return static_cast<BpfKernel &>(Work.Kernel);
}

} // namespace

ImageContents::ImageContents(const Image &Source)
    : File(readObject(Source.Bytes)) {
  const bytecode::Section *Found = File.findSection(abi::bpf::ManifestSection);
  auto Decoded = abi::decode<abi::bpf::Manifest>(Found ? Found->Bytes : "");
  if (!Decoded)
    throw damaged("it lacks its manifest");
  if (!isSound(*Decoded))
    throw damaged("its manifest is wrong");
  Manifest = std::move(*Decoded);
}

BpfProgram::BpfProgram(BpfDevice &Owner, const Image &Source)
    : Contents(Source),
      // Even an empty pool makes the heap's map, which a program needs.
      Constants(Owner.heap().borrow(Contents.Manifest.PoolBytes)),
      Owner(Owner) {
  restoreVariables();
}

std::unique_ptr<LoadedKernel> BpfProgram::kernel(const abi::KernelInfo &Info,
                                                 size_t) {
  const auto &Plans = Contents.Manifest.Kernels;
  auto Plan =
      std::ranges::find(Plans, Info.Entry, &abi::bpf::KernelPlan::Entry);
  if (Plan == Plans.end())
    throw damaged("it lacks " + std::string(Info.Entry));
  std::unique_ptr<BpfKernel> Made = Owner.createKernel();
  Made->Contents = &Contents;
  Made->Plan = &*Plan;
  Made->Constants = Constants.get();
  return Made;
}

bool BpfProgram::restoreVariables() {
  const abi::bpf::Manifest &Manifest = Contents.Manifest;
  std::fill_n(Constants.get(), Manifest.PoolBytes, std::byte{});
  for (auto [Offset, Value] : Manifest.Initializers)
    std::memcpy(&Constants[Offset], Value.data(), Value.size());
  for (uint64_t Offset : Manifest.Relocations) {
    uint64_t Address;
    std::memcpy(&Address, &Constants[Offset], sizeof Address);
    Address += reinterpret_cast<uintptr_t>(Constants.get());
    std::memcpy(&Constants[Offset], &Address, sizeof Address);
  }
  return true;
}

int BpfDevice::print(uint64_t Format, uint64_t Packed) {
  return cudart::printFromKernel(std::bit_cast<char *>(Format),
                                 std::bit_cast<void *>(Packed));
}

uint64_t BpfDevice::allocateForKernel(size_t Bytes) {
  return std::bit_cast<uintptr_t>(
      cudart::Heap::instance().allocate(Bytes, this));
}

void BpfDevice::releaseForKernel(uint64_t Address) {
  cudart::Heap::instance().release(std::bit_cast<void *>(Address));
}

void BpfKernel::requireFit(const bytecode::Profile &Device) const {
  std::vector<bytecode::Lack> Lacks =
      findLacks(inventoryOf(Contents->File), Device);
  if (!Lacks.empty())
    throw error(HET_ERROR_DEVICE,
                "is refused: " + Lacks.front().text() +
                    "; build it with --bpf-profile for this device");
}

std::string BpfDevice::describeSize(const Heap &Memory) const {
  return std::format("{} threads, a heap of up to {} MiB", threadCount(),
                     Memory.userBytes() >> 20);
}

uint8_t BpfDevice::bpfGroups() const {
  uint8_t Bits = 0;
  for (uint8_t Each = 0; Each < uint8_t(bytecode::Group::Extension); ++Each)
    Bits |= profile().has(bytecode::Group(Each)) << Each;
  return Bits;
}

const Image *BpfDevice::choose(std::span<const Image *const> Images) const {
  auto Found = std::ranges::find(Images, TargetName, &Image::Target);
  return Found == Images.end() ? nullptr : *Found;
}

std::unique_ptr<Program> BpfDevice::load(const Image &Source) {
  return std::make_unique<BpfProgram>(*this, Source);
}

void BpfDevice::check(const Launch &Work) {
  if (Work.Cooperative && needsOneThread(Work) && Work.Shape.blocks() > 1)
    throw Work.Kernel.error(HET_ERROR_LAUNCH_FAILED,
                            "cannot run its blocks together, since the BPF "
                            "profile that it was built for lacks atomics");
  // CUDA programs pass host pointers that their kernels never follow.
  if (Work.Kernel.Info->PtxVersion || !refusesForeignPointers())
    return;
  size_t HeapBytes = heap().usable().size();
  for (uint32_t Offset : Work.Kernel.Info->PointerOffsets) {
    uintptr_t Address;
    std::memcpy(&Address, Work.arguments() + Offset, sizeof Address);
    if (Address && Address - heap().base() > HeapBytes)
      throw Work.Kernel.error(
          HET_ERROR_LAUNCH_FAILED,
          "was passed a foreign pointer, at byte " + std::to_string(Offset) +
              " of its arguments: BPF reaches only memory from this device's "
              "alloc");
  }
}

bool BpfDevice::accepts(const Launch &Work) {
  try {
    check(Work);
    kernelOf(Work).prepare();
    return true;
  } catch (const Error &) {
    return false;
  }
}

void BpfDevice::run(const Launch &Work, uint64_t Begin, uint64_t End) {
  BpfKernel &Kernel = kernelOf(Work);
  check(Work);
  size_t StackBytes = std::min(
      MaxStackBytes, AllStacksBytes / (Work.Cooperative ? Work.Shape.blocks()
                                                        : threadCount()));
  Share{Work,
        *Kernel.Plan,
        *this,
        heap(),
        Kernel.Constants,
        Kernel.prepare(),
        StackBytes,
        [&](abi::bpf::Context &State) { Kernel.runSlice(Work, State); }}
      .run(Begin, End);
}

bool BpfDevice::mayWait(const Launch &Work) const {
  return kernelOf(Work).Plan->How == abi::Schedule::Fibers;
}

bool BpfDevice::needsOneThread(const Launch &Work) const {
  return kernelOf(Work).Plan->OneThread;
}

} // namespace het::runtime::bpf
