// The part of the CUDA driver API that we use, opened at run time.
//
// It is declared here so that hetcc builds without the toolkit;
// test/cuda/driver-declarations.cpp holds it against cuda.h.
#pragma once

#include "runtime/Error.h"

#include <cstddef>
#include <string>
#include <string_view>

namespace het::runtime::cuda {

using DevicePointer = unsigned long long;
using ContextHandle = struct OpaqueContext *;
using ModuleHandle = struct OpaqueModule *;
using FunctionHandle = struct OpaqueFunction *;
using StreamHandle = struct OpaqueStream *;
using EventHandle = struct OpaqueEvent *;
using ArrayHandle = struct OpaqueArray *;

// The driver's enumerations are as wide as an int.
enum class Result : unsigned {
  Success = 0,
  OutOfMemory = 2,
  Deinitialized = 4,
  StubLibrary = 34,
  NoDevice = 100,
  NotFound = 500,
  NotReady = 600,
};

using StreamCallback = void (*)(StreamHandle, Result, void *);

enum class DeviceAttribute : unsigned {
  SharedBytes = 8,
  TextureAlignment = 14,
  Multiprocessors = 16,
  Integrated = 18,
  UnifiedAddressing = 41,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
  PageableMemoryAccess = 88,
  ConcurrentManagedAccess = 89,
  SharedBytesOptIn = 97,
};

enum class FunctionAttribute : unsigned {
  MaxThreads = 0,
  StaticSharedBytes = 1,
  ConstantBytes = 2,
  LocalBytes = 3,
  Registers = 4,
  PtxVersion = 5,
  BinaryVersion = 6,
  MaxDynamicSharedBytes = 8,
  SharedCarveout = 9,
};

enum class JitOption : unsigned { ErrorLog = 5, ErrorLogBytes = 6 };
enum class Limit : unsigned { StackBytes = 0 };
enum class PointerAttribute : unsigned { Type = 2, IsManaged = 8, Ordinal = 9 };
enum class MemoryType : unsigned {
  Unknown = 0,
  Host = 1,
  Array = 3,
  Unified = 4
};

// These, like results, limits, flags and device attributes, have the numbers
// that they have in CUDA's runtime API.
enum class PeerAttribute : unsigned {};
enum class CachePreference : unsigned {};
enum class Advice : unsigned {};

struct Uuid {
  char Bytes[16];
};

struct Copy3D {
  struct Side {
    size_t X = 0, Y = 0, Z = 0, Level = 0;
    MemoryType Type = MemoryType::Unified;
    void *Host = nullptr;
    DevicePointer Start = 0;
    ArrayHandle Array = nullptr;
    void *Reserved = nullptr;
    size_t Pitch = 0, Height = 0;
  } From, To;
  size_t Width, Height, Depth;
};

struct TexelFormat {
  /// Those of integers go up by one as the bits double.
  enum Number : unsigned { Unsigned8 = 1, Signed8 = 8, Half = 16, Float = 32 };
  unsigned Channel, Channels;
};

struct ArrayShape {
  size_t Width, Height, Depth;
  TexelFormat Texel;
  unsigned Flags; ///< As in the runtime API.
};

struct Resource {
  unsigned Type;       ///< As in the runtime API.
  DevicePointer Start; ///< Or an array's handle.
  TexelFormat Texel{};
  size_t Width = 0; ///< In bytes, for linear memory.
  size_t Height = 0, Pitch = 0;
  unsigned Reserved[24]{};
};

struct Sampling {
  enum Flag : unsigned { ReadAsInteger = 1, NormalizedCoordinates = 2 };
  unsigned AddressModes[3], FilterMode; ///< As in the runtime API.
  unsigned Flags;
  unsigned Mipmapping[5];
  float Border[4];
  unsigned Reserved[12];
};

struct ResourceView;

inline DevicePointer toDevice(const void *Address) {
  return reinterpret_cast<DevicePointer>(Address);
}
inline void *fromDevice(DevicePointer Address) {
  return reinterpret_cast<void *>(Address); // NOLINT(performance-no-int-to-ptr)
}

constexpr int HostAsDevice = -1;
constexpr unsigned AttachGlobal = 1;
constexpr unsigned HostAllocDeviceMap = 2;
constexpr unsigned StreamNonBlocking = 1;
constexpr unsigned EventDisableTiming = 2;

struct Driver {
#define HET_CUDA_CALL(Name, Symbol, ...) Result (*Name)(__VA_ARGS__) = nullptr;
#include "targets/cuda/device/Driver.def"

  /// How many GPUs the driver offers.
  int DeviceCount = 0;
  /// If it offers none, why.
  std::string Problem;
  /// Whether the machine seems to have a GPU all the same.
  bool Broken = false;

  /// Loads and initialises the driver, the first time.
  static const Driver &get();

  /// As in "CUDA_ERROR_OUT_OF_MEMORY (out of memory)".
  std::string describe(Result Code) const;
  /// Throws "cannot ACTION: ..." unless \p Code is success.
  void check(Result Code, std::string_view Action) const;

private:
  Driver();
  bool bind(void *Library);
};

} // namespace het::runtime::cuda
