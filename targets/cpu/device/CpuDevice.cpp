// The host's own cores as a device.

#include "runtime/Pages.h"
#include "runtime/PoolDevice.h"
#include "targets/cpu/device/Block.h"
#include "targets/cpu/device/Variables.h"

#include <algorithm>
#include <cstdlib>

using namespace het::runtime;

namespace het::cpu {
namespace {

/// A launch of at most this many instructions takes about as long as handing it
/// to another thread.
constexpr uint64_t ShortLaunchCost = 16384;

constexpr const char *LevelNames[LevelCount] = {"baseline", "avx2", "avx512"};

unsigned processorLevel() {
#if defined(__x86_64__) && defined(__clang__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4"))
    return 2;
  if (__builtin_cpu_supports("x86-64-v3"))
    return 1;
#endif
  return 0;
}

/// The processor's level, or a lower one that HET_CPU_LEVEL names.
unsigned chooseLevel() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only a concurrent setenv is unsafe.
  const char *Limit = std::getenv("HET_CPU_LEVEL");
  if (!Limit || !*Limit)
    return processorLevel();
  for (unsigned Level = 0; Level < LevelCount; ++Level)
    if (std::string_view(Limit) == LevelNames[Level])
      return std::min(Level, processorLevel());
  throw Error(HET_ERROR_NO_DEVICE, "HET_CPU_LEVEL is '" + std::string(Limit) +
                                       "'; use baseline, avx2 or avx512");
}

struct CpuKernel : LoadedKernel {
  CpuKernel(const KernelCode &Code, unsigned Level) : Code(Code) {
    while (!Code.Levels[Level])
      --Level;
    Best = Code.Levels[Level];
  }

  const KernelCode &Code;
  Entry *Best;
};

class CpuProgram : public Program {
public:
  CpuProgram(const Image &Source, unsigned Level)
      : Table(static_cast<const KernelCode *>(Source.Code)), Level(Level),
        Data(Source) {}

  std::unique_ptr<LoadedKernel> kernel(const abi::KernelInfo &,
                                       size_t Index) override {
    return std::make_unique<CpuKernel>(Table[Index], Level);
  }

  void *variable(const abi::VariableInfo &, size_t Index) override {
    return Data.address(Index);
  }

  bool restoreVariables() override {
    Data.restore();
    return true;
  }

private:
  const KernelCode *Table;
  unsigned Level;
  Variables Data;
};

class CpuDevice final : public PoolDevice {
public:
  std::string description() const override {
    return std::to_string(threadCount()) + " threads, " + LevelNames[Level];
  }

  void *allocate(size_t Bytes) override { return allocateZeroed(Bytes); }
  void release(void *Memory, size_t Bytes) override {
    releaseZeroed(Memory, Bytes);
  }

  const Image *choose(std::span<const Image *const> Images) const override {
    auto Found = std::ranges::find(Images, "cpu", &Image::Target);
    return Found == Images.end() ? nullptr : *Found;
  }

  std::string offloadArch() const override { return "cpu"; }

  std::unique_ptr<Program> load(const Image &Source) override {
    return std::make_unique<CpuProgram>(Source, Level);
  }

  void submit(const std::shared_ptr<Launch> &Work) override {
    if (Work->Shape.SharedBytes > MaxSharedBytes)
      throw Work->Kernel.error(
          HET_ERROR_INVALID,
          "cannot be launched with " + std::to_string(Work->Shape.SharedBytes) +
              " bytes of dynamic shared memory; the limit is " +
              std::to_string(MaxSharedBytes));
    PoolDevice::submit(Work);
  }

private:
  static const CpuKernel &kernelOf(const Launch &Work) {
    return static_cast<const CpuKernel &>(Work.Kernel);
  }

  void run(const Launch &Work, uint64_t Begin, uint64_t End) override {
    const CpuKernel &Kernel = kernelOf(Work);
    runEntry(*Kernel.Best, Kernel.Code, Work, Begin, End);
  }

  bool isShort(const Launch &Work) const override {
    uint64_t Items = Work.Shape.blocks() * Work.Shape.threads();
    uint32_t Cost = kernelOf(Work).Code.Cost;
    return Cost && Items <= ShortLaunchCost && Items * Cost <= ShortLaunchCost;
  }

  bool mayWait(const Launch &Work) const override {
    return kernelOf(Work).Code.How == Schedule::Fibers;
  }

  uint64_t grainOf(const Launch &Work) const override {
    return std::max<uint64_t>(1,
                              kernelOf(Work).Code.Grain / Work.Shape.Block[0]);
  }

  unsigned Level = chooseLevel();
};

} // namespace
} // namespace het::cpu

const DeviceFamily het::runtime::cpuFamily = {
    "cpu",
    1,
    [] { return std::vector<std::string>{"cpu"}; },
    [](std::string_view Name) {
      if (Name != "cpu")
        throw Error(HET_ERROR_NO_DEVICE, "unknown device '" +
                                             std::string(Name) +
                                             "'; did you mean 'cpu'?");
      return std::string(Name);
    },
    [](const std::string &) -> std::unique_ptr<Device> {
      return std::make_unique<cpu::CpuDevice>();
    },
    1 << HET_MEMORY_DVM | 1 << HET_MEMORY_SVA,
};
