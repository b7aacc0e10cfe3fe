// Our declarations of the driver API agree with NVIDIA's header.
// REQUIRES: toolkit
// RUN: clang++ -std=c++20 -fsyntax-only -I%source -I%build/include -isystem %cuda-include %s -DHET_CUDA_ONLY_NEWEST

// This has cuda.h declare superseded functions too, under their own names.
// RUN: clang++ -std=c++20 -fsyntax-only -I%source -I%build/include -isystem %cuda-include %s -D__CUDA_API_VERSION_INTERNAL

#include "targets/cuda/device/Driver.h"

#include <cuda.h>
#include <cudaProfiler.h>
#include <type_traits>

using namespace het::runtime::cuda;

/// NVIDIA's name for each of our types.
template <class T> struct Theirs {
  using Type = T;
};
template <class T> struct Theirs<T *> {
  using Type = typename Theirs<T>::Type *;
};
template <class... Parameters> struct Theirs<Result (*)(Parameters...)> {
  using Type = CUresult (*)(typename Theirs<Parameters>::Type...);
};
#define SAME_TYPE(Ours, Nvidias)                                               \
  static_assert(sizeof(Ours) == sizeof(Nvidias));                              \
  template <> struct Theirs<Ours> {                                            \
    using Type = Nvidias;                                                      \
  }
SAME_TYPE(Result, CUresult);
SAME_TYPE(ContextHandle, CUcontext);
SAME_TYPE(ModuleHandle, CUmodule);
SAME_TYPE(FunctionHandle, CUfunction);
SAME_TYPE(StreamHandle, CUstream);
SAME_TYPE(EventHandle, CUevent);
SAME_TYPE(DeviceAttribute, CUdevice_attribute);
SAME_TYPE(FunctionAttribute, CUfunction_attribute);
SAME_TYPE(JitOption, CUjit_option);
SAME_TYPE(Limit, CUlimit);
SAME_TYPE(PointerAttribute, CUpointer_attribute);
SAME_TYPE(PeerAttribute, CUdevice_P2PAttribute);
SAME_TYPE(CachePreference, CUfunc_cache);
SAME_TYPE(Advice, CUmem_advise);
SAME_TYPE(Uuid, CUuuid);
SAME_TYPE(ArrayHandle, CUarray);
SAME_TYPE(StreamCallback, CUstreamCallback);
SAME_TYPE(const Copy3D, const CUDA_MEMCPY3D);
SAME_TYPE(const ArrayShape, const CUDA_ARRAY3D_DESCRIPTOR);
SAME_TYPE(const Resource, const CUDA_RESOURCE_DESC);
SAME_TYPE(const Sampling, const CUDA_TEXTURE_DESC);
template <> struct Theirs<const ResourceView> {
  using Type = const CUDA_RESOURCE_VIEW_DESC;
};

#define SAME_PLACE(Struct, Ours, Nvidias)                                      \
  static_assert(offsetof(Struct, Ours) ==                                      \
                offsetof(Theirs<const Struct>::Type, Nvidias))
SAME_PLACE(Copy3D, From.Type, srcMemoryType);
SAME_PLACE(Copy3D, From.Start, srcDevice);
SAME_PLACE(Copy3D, From.Pitch, srcPitch);
SAME_PLACE(Copy3D, To.Start, dstDevice);
SAME_PLACE(Copy3D, Width, WidthInBytes);
SAME_PLACE(Copy3D, From.Array, srcArray);
SAME_PLACE(Copy3D, To.Pitch, dstPitch);
SAME_PLACE(ArrayShape, Flags, Flags);
SAME_PLACE(Resource, Width, res.linear.sizeInBytes);
SAME_PLACE(Resource, Pitch, res.pitch2D.pitchInBytes);
SAME_PLACE(Sampling, Border, borderColor);

// The header makes the name of a superseded function a macro for the new one.
#define EXPANDED(Symbol) #Symbol
#define HET_CUDA_CALL(Name, Symbol, ...)                                       \
  static_assert(std::is_same_v<Theirs<decltype(Driver::Name)>::Type,           \
                               decltype(&Symbol)>);                            \
  static_assert(std::string_view(#Symbol) == EXPANDED(Symbol));
#include "targets/cuda/device/Driver.def"

#define SAME(Ours, Nvidias) static_assert(unsigned(Ours) == unsigned(Nvidias))
SAME(Result::Success, CUDA_SUCCESS);
SAME(Result::OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
SAME(Result::Deinitialized, CUDA_ERROR_DEINITIALIZED);
SAME(Result::StubLibrary, CUDA_ERROR_STUB_LIBRARY);
SAME(Result::NoDevice, CUDA_ERROR_NO_DEVICE);
SAME(Result::NotFound, CUDA_ERROR_NOT_FOUND);
SAME(Result::NotReady, CUDA_ERROR_NOT_READY);

#define SAME_DEVICE(Ours, Nvidias)                                             \
  SAME(DeviceAttribute::Ours, CU_DEVICE_ATTRIBUTE_##Nvidias)
SAME_DEVICE(SharedBytes, MAX_SHARED_MEMORY_PER_BLOCK);
SAME_DEVICE(Multiprocessors, MULTIPROCESSOR_COUNT);
SAME_DEVICE(TextureAlignment, TEXTURE_ALIGNMENT);
SAME_DEVICE(Integrated, INTEGRATED);
SAME_DEVICE(UnifiedAddressing, UNIFIED_ADDRESSING);
SAME_DEVICE(CapabilityMajor, COMPUTE_CAPABILITY_MAJOR);
SAME_DEVICE(CapabilityMinor, COMPUTE_CAPABILITY_MINOR);
SAME_DEVICE(ConcurrentManagedAccess, CONCURRENT_MANAGED_ACCESS);
SAME_DEVICE(SharedBytesOptIn, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);

#define SAME_FUNCTION(Ours, Nvidias)                                           \
  SAME(FunctionAttribute::Ours, CU_FUNC_ATTRIBUTE_##Nvidias)
SAME_FUNCTION(MaxThreads, MAX_THREADS_PER_BLOCK);
SAME_FUNCTION(StaticSharedBytes, SHARED_SIZE_BYTES);
SAME_FUNCTION(ConstantBytes, CONST_SIZE_BYTES);
SAME_FUNCTION(Registers, NUM_REGS);
SAME_FUNCTION(PtxVersion, PTX_VERSION);
SAME_FUNCTION(BinaryVersion, BINARY_VERSION);
SAME_FUNCTION(SharedCarveout, PREFERRED_SHARED_MEMORY_CARVEOUT);
SAME_FUNCTION(LocalBytes, LOCAL_SIZE_BYTES);
SAME_FUNCTION(MaxDynamicSharedBytes, MAX_DYNAMIC_SHARED_SIZE_BYTES);

SAME(JitOption::ErrorLog, CU_JIT_ERROR_LOG_BUFFER);
SAME(JitOption::ErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
SAME(Limit::StackBytes, CU_LIMIT_STACK_SIZE);
SAME(PointerAttribute::Type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
SAME(PointerAttribute::IsManaged, CU_POINTER_ATTRIBUTE_IS_MANAGED);
SAME(PointerAttribute::Ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
SAME(MemoryType::Host, CU_MEMORYTYPE_HOST);
SAME(MemoryType::Unified, CU_MEMORYTYPE_UNIFIED);
SAME(MemoryType::Array, CU_MEMORYTYPE_ARRAY);
SAME(TexelFormat::Unsigned8 + 2, CU_AD_FORMAT_UNSIGNED_INT32);
SAME(TexelFormat::Signed8 + 1, CU_AD_FORMAT_SIGNED_INT16);
SAME(TexelFormat::Half, CU_AD_FORMAT_HALF);
SAME(TexelFormat::Float, CU_AD_FORMAT_FLOAT);
SAME(Sampling::ReadAsInteger, CU_TRSF_READ_AS_INTEGER);
SAME(Sampling::NormalizedCoordinates, CU_TRSF_NORMALIZED_COORDINATES);
SAME(HostAsDevice, CU_DEVICE_CPU);
SAME(AttachGlobal, CU_MEM_ATTACH_GLOBAL);
SAME(HostAllocDeviceMap, CU_MEMHOSTALLOC_DEVICEMAP);
SAME(StreamNonBlocking, CU_STREAM_NON_BLOCKING);
SAME(EventDisableTiming, CU_EVENT_DISABLE_TIMING);
