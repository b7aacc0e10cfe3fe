// Allocating and freeing, and questions and hints about memory.

#include "runtime/cuda/HandleTable.h"
#include "runtime/cuda/Pools.h"

using namespace het::runtime::cudart;

namespace {

/// Of the rows of a pitched allocation, as on every GPU since Fermi.
constexpr size_t PitchAlign = 512;

void allocate(void **Result, MemoryKind Kind, size_t Bytes,
              unsigned Flags = 0) {
  required(Result) = nullptr;
  Context &Owner = Context::current();
  if (!Bytes)
    return;
  *Result = allocateOrReclaim(Owner, Kind, Bytes, Flags);
  Allocations::instance().add(
      {static_cast<char *>(*Result), Bytes, Kind, &Owner, Flags});
}

size_t allocatePitched(void **Result, cudaExtent Size) {
  size_t Pitch = (Size.width + PitchAlign - 1) / PitchAlign * PitchAlign;
  size_t Bytes = 0;
  require(Pitch >= Size.width &&
              !__builtin_mul_overflow(Pitch, Size.height, &Bytes) &&
              !__builtin_mul_overflow(Bytes, Size.depth, &Bytes),
          cudaErrorMemoryAllocation);
  allocate(Result, MemoryKind::Device, Bytes);
  return Pitch;
}

/// The allocation that starts at \p Start.
Allocation wholeAllocation(const void *Start) {
  std::optional<Allocation> Found = Allocations::instance().find(Start);
  require(Found && Found->Start == Start);
  return *Found;
}

void waitAndRelease(const Allocation &Freed) {
  Freed.Owner->usable().waitForAll();
  Allocations::instance().take(Freed.Start);
  if (Freed.Pool)
    returnToPool(Freed, nullptr);
  else
    Freed.release();
}

Allocation hostAllocation(const void *Address) {
  std::optional<Allocation> Found =
      Allocations::instance().identify(Address, Context::current());
  require(Found && Found->Kind != MemoryKind::Device);
  return *Found;
}

/// Throws unless the device decides where those bytes live.
void requireMovable(Context &Asker, const void *Address, size_t Bytes) {
  require(Address && Bytes);
  if (std::optional<Allocation> Found =
          Allocations::instance().identify(Address, Asker))
    require(Found->Kind == MemoryKind::Managed &&
            Found->reaches(Address, Bytes));
  else
    require(Asker.attribute(cudaDevAttrPageableMemoryAccess));
}

const Memory *memoryAt(cudaMemLocation Where) {
  require(Where.type >= cudaMemLocationTypeDevice &&
          Where.type <= cudaMemLocationTypeHostNumaCurrent);
  return Where.type == cudaMemLocationTypeDevice ? &Context::at(Where.id).Store
                                                 : nullptr;
}

} // namespace

cudaError_t cudaMalloc(void **Result, size_t Bytes) {
  return guarded([&] { allocate(Result, MemoryKind::Device, Bytes); });
}

cudaError_t cudaMallocManaged(void **Result, size_t Bytes, unsigned Flags) {
  return guarded([&] {
    required(Result) = nullptr;
    require(Flags == cudaMemAttachGlobal || Flags == cudaMemAttachHost);
    allocate(Result, MemoryKind::Managed, Bytes, Flags);
  });
}

cudaError_t cudaHostAlloc(void **Result, size_t Bytes, unsigned Flags) {
  return guarded([&] {
    required(Result) = nullptr;
    require(Flags < 2 * cudaHostAllocWriteCombined);
    allocate(Result, MemoryKind::Pinned, Bytes, Flags | cudaHostAllocMapped);
  });
}

cudaError_t cudaMallocHost(void **Result, size_t Bytes) {
  return cudaHostAlloc(Result, Bytes, cudaHostAllocDefault);
}

cudaError_t cudaMallocPitch(void **Result, size_t *Pitch, size_t Width,
                            size_t Height) {
  return guarded([&] {
    required(Result) = nullptr;
    require(Pitch);
    *Pitch = allocatePitched(Result, {Width, Height, 1});
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *Result, cudaExtent Size) {
  return guarded([&] {
    required(Result) = {nullptr, 0, Size.width, Size.height};
    Result->pitch = allocatePitched(&Result->ptr, Size);
  });
}

cudaError_t cudaFree(void *Start) {
  return guarded([&] {
    Context::current();
    if (!Start)
      return;
    Allocation Freed = wholeAllocation(Start);
    require(!Freed.onHost());
    waitAndRelease(Freed);
  });
}

cudaError_t cudaFreeAsync(void *Start, cudaStream_t Stream) {
  return guarded([&] {
    Context &Owner = ownerOf(Stream);
    if (!Start)
      return;
    Allocation Freed = wholeAllocation(Start);
    require(!Freed.onHost());
    if (Freed.Pool && Freed.Owner == &Owner)
      return returnToPool(Allocations::instance().take(Start), Stream);
    Owner.done(Stream, /*Wait=*/true);
    waitAndRelease(Freed);
  });
}

cudaError_t cudaFreeHost(void *Start) {
  return guarded([&] {
    Context::current();
    if (!Start)
      return;
    Allocation Freed = wholeAllocation(Start);
    require(Freed.Kind == MemoryKind::Pinned);
    waitAndRelease(Freed);
  });
}

cudaError_t cudaHostRegister(void *Start, size_t Bytes, unsigned Flags) {
  return guarded([&] {
    Context &Owner = Context::current();
    require(Start && Bytes && Bytes <= PTRDIFF_MAX &&
            Flags < 2 * cudaHostRegisterReadOnly);
    if (std::optional<Allocation> Found =
            Allocations::instance().find(Start, Bytes))
      throw Failure{Found->Kind == MemoryKind::Registered
                        ? cudaErrorHostMemoryAlreadyRegistered
                        : cudaErrorInvalidValue};
    Owner.Store.pin(Start, Bytes, Flags);
    Allocations::instance().add({static_cast<char *>(Start), Bytes,
                                 MemoryKind::Registered, &Owner, Flags});
  });
}

cudaError_t cudaHostUnregister(void *Start) {
  return guarded([&] {
    require(Start);
    require(Allocations::instance().find(Start).has_value(),
            cudaErrorHostMemoryNotRegistered);
    Allocation Freed = wholeAllocation(Start);
    require(Freed.Kind == MemoryKind::Registered);
    waitAndRelease(Freed);
  });
}

cudaError_t cudaHostGetDevicePointer(void **OnDevice, void *OnHost,
                                     unsigned Flags) {
  return guarded([&] {
    require(OnDevice && !Flags);
    *OnDevice = hostAllocation(OnHost).onHost()
                    ? Context::current().Store.mapped(OnHost)
                    : OnHost;
  });
}

cudaError_t cudaHostGetFlags(unsigned *Flags, void *Address) {
  return guarded([&] { required(Flags) = hostAllocation(Address).Flags; });
}

cudaError_t cudaMemGetInfo(size_t *Free, size_t *Total) {
  return guarded([&] {
    Context &Owner = Context::current();
    trimPools(Owner, /*Fully=*/false);
    if (Free)
      *Free = Owner.Facts.freeBytes();
    if (Total)
      *Total = Owner.Facts.totalBytes();
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *Result,
                                     const void *Pointer) {
  return guarded([&] {
    Context &Asker = Context::current();
    void *Address = const_cast<void *>(Pointer);
    required(Result) = {
        cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, Address, {}};
    std::optional<Allocation> Found =
        Allocations::instance().identify(Address, Asker);
    if (!Found)
      return;
    int Device = Found->Owner->Ordinal;
    if (Found->onHost())
      *Result = {
          cudaMemoryTypeHost, Device, Asker.Store.mapped(Address), Address, {}};
    else if (Found->Kind == MemoryKind::Managed)
      *Result = {cudaMemoryTypeManaged, Device, Address, Address, {}};
    else
      *Result = {cudaMemoryTypeDevice, Device, Address, nullptr, {}};
  });
}

cudaError_t cudaMemPrefetchAsync(const void *Address, size_t Bytes,
                                 cudaMemLocation Where, unsigned Flags,
                                 cudaStream_t Stream) {
  return guarded([&] {
    Context &Owner = ownerOf(Stream);
    require(!Flags);
    requireMovable(Owner, Address, Bytes);
    Owner.Store.prefetch(Address, Bytes, memoryAt(Where), Stream);
  });
}

cudaError_t cudaMemAdvise(const void *Address, size_t Bytes,
                          cudaMemoryAdvise Advice, cudaMemLocation Where) {
  return guarded([&] {
    Context &Owner = Context::current();
    require(Advice >= cudaMemAdviseSetReadMostly &&
            Advice <= cudaMemAdviseUnsetAccessedBy);
    requireMovable(Owner, Address, Bytes);
    bool HasPlace = Advice == cudaMemAdviseSetPreferredLocation ||
                    Advice >= cudaMemAdviseSetAccessedBy;
    Owner.Store.advise(Address, Bytes, Advice,
                       HasPlace ? memoryAt(Where) : nullptr);
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t Stream, void *Address,
                                     size_t Bytes, unsigned Flags) {
  return guarded([&] {
    Context &Owner = ownerOf(Stream);
    require(Flags == cudaMemAttachGlobal || Flags == cudaMemAttachHost ||
            Flags == cudaMemAttachSingle);
    requireMovable(Owner, Address, Bytes ? Bytes : 1);
    // The device's own allocation is a little longer, and zero means all of it.
    std::optional<Allocation> Found = Allocations::instance().find(Address);
    bool IsWhole = Found && Found->Start == Address && Found->Bytes == Bytes;
    Owner.Store.attach(Address, IsWhole ? 0 : Bytes, Flags, Stream);
  });
}
