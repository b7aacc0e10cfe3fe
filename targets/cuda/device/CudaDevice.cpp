// NVIDIA GPUs as devices: "cuda" and "cuda:N".
#include "runtime/Device.h"
#include "runtime/LocalRank.h"
#include "runtime/Pages.h"
#include "runtime/Reach.h"
#include "targets/cuda/device/Backend.h"
#include "targets/cuda/device/Module.h"
#include "targets/cuda/device/Stream.h"

#include <charconv>
#include <sys/sysinfo.h>

namespace het::runtime {
namespace cuda {
namespace {

class CudaDevice : public Device {
public:
  CudaDevice(int Ordinal, het_memory Mode)
      : Hardware(Ordinal), Launches(Hardware), Mode(Mode) {
    auto Require = [&](bool Has, const char *What) {
      if (!Has)
        throw Error(HET_ERROR_NO_DEVICE,
                    Hardware.Name + " lacks the memory mode " +
                        std::string(nameOf(Mode)) + ", which needs " + What);
    };
    Require(Mode != HET_MEMORY_SVA || Hardware.PageableMemoryAccess,
            "access to pageable memory (HMM or ATS)");
    Require(!copies() || Hardware.ConcurrentManagedAccess,
            "concurrent access to managed memory");
  }

  std::string description() const override {
    return Hardware.Name + ", " + offloadArch() + ", " +
           std::to_string(Hardware.Multiprocessors) + " multiprocessors, " +
           std::to_string(Hardware.MemoryBytes >> 20) + " MiB, " +
           (Mode == HET_MEMORY_SVA ? "pageable memory"
            : usesManagedMemory()  ? "managed memory"
                                   : "pinned host memory");
  }

  void *allocate(size_t Bytes) override;
  void release(void *Memory, size_t Bytes) override;

  const Image *choose(std::span<const Image *const> Images) const override {
    return chooseImage(Hardware, Images);
  }
  std::string offloadArch() const override {
    return "sm_" + std::to_string(Hardware.Capability);
  }
  std::unique_ptr<Program> load(const Image &Source) override {
    return std::make_unique<Module>(Hardware, Source);
  }

  bool accepts(const Launch &Work) override {
    return static_cast<const Kernel &>(Work.Kernel).fits(Work.Shape);
  }
  void submit(const std::shared_ptr<Launch> &Work) override;
  void wait(Launch &Work) override { Launches.wait(Work); }
  void drain() override { Launches.drain(); }
  void poll() override { Launches.poll(); }
  het_counters counters() override {
    std::scoped_lock Lock(Mutex);
    return Moved;
  }

  cudart::Backend *createCudaBackend() override {
    Hardware.HasOtherStreams = true;
    return new cudart::Backend{createHardware(Hardware), createMemory(Hardware),
                               createStreams(Hardware),
                               createTextures(Hardware)};
  }

private:
  /// A program may touch any allocation that no launch in flight can reach.
  /// Without concurrent access that would crash it in managed memory, which the
  /// host then loses whenever any kernel runs.
  bool usesManagedMemory() const {
    return Mode != HET_MEMORY_DVM && Hardware.ConcurrentManagedAccess;
  }
  bool copies() const {
    return Mode == HET_MEMORY_DMA || Mode == HET_MEMORY_DMA_SERIAL;
  }

  Gpu Hardware;
  Stream Launches;
  const het_memory Mode;
  // Only if it copies.
  std::mutex Mutex;
  AllocationMap Allocations;
  het_counters Moved{};
};

/// Host and device must have one address for an allocation, so the copies are
/// moves of managed memory.
void CudaDevice::submit(const std::shared_ptr<Launch> &Work) {
  if (!copies())
    return Launches.submit(Work);
  std::scoped_lock Lock(Mutex);
  Reach Plan(*Work, Allocations);
  auto Move = [&](const ExtentSet &All, bool ToDevice) {
    for (abi::Extent Each : All)
      Launches.move(Each, ToDevice);
    return All.bytes();
  };
  Moved.bytes_to_device += Move(Plan.touched(0, Work->Shape.blocks()), true);
  Launches.submit(Work);
  Moved.bytes_from_device += Move(Plan.written(0, Work->Shape.blocks()), false);
}

bool fitsInHost(size_t Bytes) {
  struct sysinfo Host{};
  return sysinfo(&Host) != 0 ||
         Bytes / Host.mem_unit <= Host.totalram + Host.totalswap;
}

void *CudaDevice::allocate(size_t Bytes) {
  const Driver &Api = Hardware.Api;
  std::string Action =
      "allocate " + std::to_string(Bytes) + " bytes for " + Hardware.Name;
  // The driver grants managed memory that nothing can back.
  if (!fitsInHost(Bytes))
    throw Error(HET_ERROR_OUT_OF_MEMORY,
                "cannot " + Action + ": the host has less memory than that");

  if (Mode == HET_MEMORY_SVA)
    return allocateZeroed(Bytes);

  Bytes += runtime::AllocationGap;
  ContextScope Current(Hardware);
  void *Memory = nullptr;
  if (usesManagedMemory()) {
    DevicePointer Address = 0;
    Api.check(Api.memAllocManaged(&Address, Bytes, AttachGlobal), Action);
    Memory = fromDevice(Address);
    if (std::scoped_lock Lock(Mutex); copies())
      Allocations[Address] = Address + Bytes - runtime::AllocationGap;
  } else {
    Api.check(Api.memHostAlloc(&Memory, Bytes, HostAllocDeviceMap), Action);
  }
  // Zeroing here does not wait for launches, and leaves the pages with the
  // host, which usually fills them next.
  return std::memset(Memory, 0, Bytes);
}

void CudaDevice::release(void *Memory, size_t Bytes) {
  if (Mode == HET_MEMORY_SVA)
    return releaseZeroed(Memory, Bytes);
  if (std::scoped_lock Lock(Mutex); copies())
    Allocations.erase(toDevice(Memory));
  // These fail only once the context is lost, and its memory with it.
  ContextScope Current(Hardware);
  if (usesManagedMemory())
    Hardware.Api.memFree(toDevice(Memory));
  else
    Hardware.Api.memFreeHost(Memory);
}

constexpr std::string_view Prefix = "cuda:";

std::string nameOf(unsigned Ordinal) {
  return std::string(Prefix) + std::to_string(Ordinal);
}

unsigned ordinalOf(std::string_view Name) {
  if (!Name.starts_with(Prefix))
    return LocalRank::own().Number % std::max(1, Driver::get().DeviceCount);
  unsigned Ordinal = 0;
  auto [Stop, Status] =
      std::from_chars(Name.begin() + Prefix.size(), Name.end(), Ordinal);
  if (Status != std::errc() || Stop != Name.end())
    throw Error(HET_ERROR_NO_DEVICE,
                "'" + std::string(Name) +
                    "' names no GPU; write cuda or cuda:N");
  return Ordinal;
}

std::vector<std::string> list() {
  const Driver &Api = Driver::get();
  std::vector<std::string> Names(Api.Broken ? 1 : Api.DeviceCount);
  for (unsigned Ordinal = 0; Ordinal < Names.size(); ++Ordinal)
    Names[Ordinal] = nameOf(Ordinal);
  return Names;
}

std::string resolve(std::string_view Name) { return nameOf(ordinalOf(Name)); }

std::unique_ptr<Device> openIn(const std::string &FullName, het_memory Mode) {
  const Driver &Api = Driver::get();
  if (!Api.Problem.empty())
    throw Error(HET_ERROR_NO_DEVICE, Api.Problem);
  unsigned Ordinal = ordinalOf(FullName);
  if (Ordinal >= static_cast<unsigned>(Api.DeviceCount))
    throw Error(HET_ERROR_NO_DEVICE,
                "the last GPU is " + nameOf(Api.DeviceCount - 1));
  return std::make_unique<CudaDevice>(Ordinal, Mode);
}

std::unique_ptr<Device> open(const std::string &FullName) {
  return openIn(FullName, HET_MEMORY_DEFAULT);
}

} // namespace
} // namespace cuda

const DeviceFamily cudaFamily{"cuda",     2, cuda::list,  cuda::resolve,
                              cuda::open, 0, cuda::openIn};

} // namespace het::runtime
