// How host threads describe themselves as a GPU: one of compute capability 7.0,
// with a multiprocessor for each thread.

#include "het/cuda/cuda_runtime_api.h"
#include "runtime/Pages.h"
#include "runtime/cuda/host/Backend.h"
#include "runtime/cuda/host/Heap.h"

#include <algorithm>
#include <unistd.h>

namespace het::runtime::cudart {
namespace {

constexpr int WarpThreads = 32;
constexpr int ThreadsPerMultiprocessor = 2048, BlocksPerMultiprocessor = 32;
/// As much as any GPU has, so that no program is turned away.
constexpr int SharedBytes = 227 << 10;
constexpr size_t MaxStackBytes = 512 << 10;

/// A cooperative launch takes a host thread for each block and a stack for each
/// thread. Beyond one block for each core, occupancy stays within these.
constexpr int ResidentBlocks = 64, ResidentThreads = 16384;

constexpr std::pair<cudaDeviceAttr, int> FixedAttributes[] = {
    {cudaDevAttrComputeCapabilityMajor, 7},
    {cudaDevAttrWarpSize, WarpThreads},
    {cudaDevAttrMaxThreadsPerBlock, abi::MaxBlockThreads},
    {cudaDevAttrMaxBlockDimX, MaxBlock[0]},
    {cudaDevAttrMaxBlockDimY, MaxBlock[1]},
    {cudaDevAttrMaxBlockDimZ, MaxBlock[2]},
    {cudaDevAttrMaxGridDimX, MaxGrid[0]},
    {cudaDevAttrMaxGridDimY, MaxGrid[1]},
    {cudaDevAttrMaxGridDimZ, MaxGrid[2]},
    {cudaDevAttrMaxThreadsPerMultiProcessor, ThreadsPerMultiprocessor},
    {cudaDevAttrMaxBlocksPerMultiprocessor, BlocksPerMultiprocessor},
    {cudaDevAttrMaxSharedMemoryPerBlock, 48 << 10},
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, SharedBytes},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, SharedBytes},
    {cudaDevAttrTotalConstantMemory, 64 << 10},
    {cudaDevAttrMaxRegistersPerBlock, 64 << 10},
    {cudaDevAttrMaxRegistersPerMultiprocessor, 64 << 10},
    {cudaDevAttrMaxPitch, INT_MAX},
    {cudaDevAttrTextureAlignment, abi::MemoryAlign},
    {cudaDevAttrSurfaceAlignment, abi::MemoryAlign},
    {cudaDevAttrTexturePitchAlignment, 32},
    {cudaDevAttrMaxTexture1DLinearWidth, 1 << 28},
    {cudaDevAttrMaxTexture2DLinearPitch, 1 << 21},
    // Nominal, since programs divide by them.
    {cudaDevAttrClockRate, 1000000},
    {cudaDevAttrMemoryClockRate, 1000000},
    {cudaDevAttrGlobalMemoryBusWidth, 128},
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
    {cudaDevAttrMemSyncDomainCount, 1},
    {cudaDevAttrNumaId, -1},
};

constexpr cudaDeviceAttr Abilities[] = {
    cudaDevAttrAsyncEngineCount,
    cudaDevAttrGpuOverlap,
    cudaDevAttrCanMapHostMemory,
    cudaDevAttrComputePreemptionSupported,
    cudaDevAttrConcurrentManagedAccess,
    cudaDevAttrCooperativeLaunch,
    cudaDevAttrDirectManagedMemAccessFromHost,
    cudaDevAttrGlobalL1CacheSupported,
    cudaDevAttrHostNativeAtomicSupported,
    cudaDevAttrHostRegisterReadOnlySupported,
    cudaDevAttrHostRegisterSupported,
    cudaDevAttrIntegrated,
    cudaDevAttrLocalL1CacheSupported,
    cudaDevAttrManagedMemory,
    cudaDevAttrUnifiedAddressing,
};

constexpr cudaDeviceAttr HostMemoryAbilities[] = {
    cudaDevAttrCanUseHostPointerForRegisteredMem,
    cudaDevAttrPageableMemoryAccess,
    cudaDevAttrPageableMemoryAccessUsesHostPageTables,
};

bool isTextureExtent(cudaDeviceAttr Which) {
  auto Among = [&](cudaDeviceAttr First, cudaDeviceAttr Last) {
    return Which >= First && Which <= Last;
  };
  return Among(cudaDevAttrMaxTexture1DWidth,
               cudaDevAttrMaxTexture2DLayeredLayers) ||
         Among(cudaDevAttrMaxTexture1DLayeredWidth,
               cudaDevAttrMaxTexture3DDepthAlt) ||
         Among(cudaDevAttrMaxTextureCubemapWidth,
               cudaDevAttrMaxTexture2DLinearHeight);
}

/// By cudaLimit.
constexpr std::array<size_t, cudaLimitPersistingL2CacheSize + 1> DefaultLimits{
    1 << 10, 1 << 20, Heap::DefaultBytes, 2, 2048, 64, 0};

class HostHardware final : public Hardware {
public:
  explicit HostHardware(OrderedDevice &Pool) : Pool(Pool) {
    std::ranges::copy(DefaultLimits, Limits.begin());
  }

  std::string name() const override {
    return "hetcc " + Pool.offloadArch() + " (" + Pool.description() + ")";
  }
  size_t totalBytes() const override { return totalHostBytes(); }
  size_t freeBytes() const override { return availableHostBytes(); }
  int driverVersion() const override { return CUDART_VERSION; }

  std::optional<int> attribute(cudaDeviceAttr Which) const override {
    for (auto [Known, Value] : FixedAttributes)
      if (Known == Which)
        return Value;
    if (Which == cudaDevAttrMultiProcessorCount)
      return Pool.threadCount();
    if (std::ranges::contains(HostMemoryAbilities, Which))
      return Pool.reachesHostMemory();
    if (Which == cudaDevAttrL2CacheSize)
      return std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 256L << 10);
    return isTextureExtent(Which) ? 1 << 17
                                  : std::ranges::count(Abilities, Which);
  }

  size_t limit(cudaLimit Which) const override { return Limits[Which]; }

  void setLimit(cudaLimit Which, size_t Value) override {
    require(Which != cudaLimitStackSize || Value <= MaxStackBytes);
    require(Which != cudaLimitMallocHeapSize || Heap::instance().resize(Value));
    Limits[Which] = Value;
  }

  void reset() override {
    std::ranges::copy(DefaultLimits, Limits.begin());
    Heap::instance().reset();
    Pool.freeKernelHeap();
  }

  int occupancy(const LoadedKernel &Kernel, int Threads,
                size_t DynamicSharedBytes, unsigned) const override {
    int Cores = Pool.threadCount();
    int Lanes = (Threads + WarpThreads - 1) / WarpThreads * WarpThreads;
    int Shared =
        std::max<int>(1, Kernel.Info->SharedBytes + DynamicSharedBytes);
    return std::max(
        1, std::min({BlocksPerMultiprocessor, ThreadsPerMultiprocessor / Lanes,
                     SharedBytes / Shared, ResidentBlocks / Cores,
                     ResidentThreads / Cores / Lanes}));
  }

private:
  OrderedDevice &Pool;
  std::array<std::atomic<size_t>, DefaultLimits.size()> Limits;
};

} // namespace

std::unique_ptr<Hardware> createHostHardware(OrderedDevice &Pool) {
  return std::make_unique<HostHardware>(Pool);
}

} // namespace het::runtime::cudart
