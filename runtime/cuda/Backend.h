// What a device implements so that CUDA's runtime API works on it.
//
// The API has already checked arguments and handles, skips empty work, and
// keeps the tables of allocations, streams and events. Functions throw Failure
// or Error, and may be called from many threads at once.
#pragma once

#include "het/cuda/texture_types.h"
#include "runtime/Launch.h"

#include <array>
#include <functional>

namespace het::runtime::cudart {

/// An error that has a code of CUDA's, and needs no more words.
struct Failure {
  cudaError_t Code;
};

inline void require(bool Holds, cudaError_t Otherwise = cudaErrorInvalidValue) {
  if (!Holds)
    throw Failure{Otherwise};
}

/// These hold for every GPU from compute capability 3.0 on.
constexpr std::array<uint64_t, 3> MaxGrid{(1U << 31) - 1, 65535, 65535};
constexpr std::array<uint64_t, 3> MaxBlock{1024, 1024, 64};

/// What the device is like, and its settings.
class Hardware {
public:
  virtual ~Hardware() = default;

  virtual std::string name() const = 0;
  virtual cudaUUID_t uuid() const { return {}; }
  virtual size_t totalBytes() const = 0;
  virtual size_t freeBytes() const = 0;
  /// Nothing if the device does not know the attribute.
  virtual std::optional<int> attribute(cudaDeviceAttr Which) const = 0;
  virtual int driverVersion() const = 0;

  virtual size_t limit(cudaLimit Which) const = 0;
  virtual void setLimit(cudaLimit Which, size_t Value) = 0;

  /// Corrects what the API knows about \p Kernel from the compiler alone.
  virtual void describe(const LoadedKernel &, cudaFuncAttributes &) const {}
  /// How many blocks of that size one multiprocessor runs at once.
  virtual int occupancy(const LoadedKernel &Kernel, int Threads,
                        size_t DynamicSharedBytes, unsigned Flags) const = 0;

  /// Makes this the device that other libraries use on the calling thread.
  virtual void select() {}
  /// Undoes what cudaDeviceReset undoes, beyond what the API keeps.
  virtual void reset() {}

  // Hints, which change no result.
  virtual void setFlags(unsigned /*Flags*/) {}
  /// For the whole device if there is no kernel.
  virtual void preferCache(const LoadedKernel *, cudaFuncCache) {}
  virtual void preferCarveout(const LoadedKernel &, int /*Percent*/) {}
  virtual void profile(bool /*Start*/) {}

  // A peer is another device of the same family.
  virtual int peerAttribute(cudaDeviceP2PAttr,
                            const Hardware & /*Peer*/) const {
    return 0;
  }
  virtual void allowPeer(const Hardware & /*Peer*/, bool /*Allow*/) {
    throw Failure{cudaErrorPeerAccessUnsupported};
  }
};

enum class MemoryKind { Device, Managed, Pinned, Registered };

/// The host and all devices share one address space. A location is a device, or
/// null for the host. The defaults suit a device that uses the host's memory.
class Memory {
public:
  virtual ~Memory() = default;

  /// Aligned to abi::MemoryAlign. \p Flags are those of the kind's own call.
  virtual void *allocate(MemoryKind Kind, size_t Bytes, unsigned Flags) = 0;
  virtual void release(MemoryKind Kind, void *Start, size_t Bytes) = 0;

  virtual void pin(void * /*Start*/, size_t /*Bytes*/, unsigned /*Flags*/) {}
  virtual void unpin(void * /*Start*/) {}
  /// Where kernels find the pinned or registered \p Address.
  virtual void *mapped(void *Address) { return Address; }

  /// What the device knows of memory that the API did not allocate.
  struct Foreign {
    MemoryKind Kind;
    int Ordinal;
  };
  virtual std::optional<Foreign> identify(const void *) { return std::nullopt; }

  virtual void prefetch(const void *, size_t, const Memory * /*Location*/,
                        cudaStream_t) {}
  virtual void advise(const void *, size_t, cudaMemoryAdvise,
                      const Memory * /*Location*/) {}
  virtual void attach(void *, size_t, unsigned /*Flags*/, cudaStream_t) {}
};

/// Rows of bytes, Pitch apart.
struct Rows {
  char *Start;
  size_t Pitch;
  /// If they are in an array, which and where, with x in bytes. Start is then
  /// where they would be if the handle were the address of its first row.
  cudaArray_t Array = nullptr;
  cudaPos At{};
};

struct Copy {
  Rows To, From;
  size_t Width, Height;
  /// Whether one side is memory that its owner may reuse once the call returns.
  bool Pageable;
};

inline bool isDefaultStream(cudaStream_t Stream) {
  return !Stream || Stream == cudaStreamLegacy || Stream == cudaStreamPerThread;
}

/// Work in order. Any stream but the one to destroy may be a default stream.
class Streams {
public:
  virtual ~Streams() = default;

  /// The most urgent priority. The least is 0.
  virtual int greatestPriority() const { return 0; }
  virtual cudaStream_t createStream(unsigned Flags, int Priority) = 0;
  virtual cudaEvent_t createEvent(unsigned Flags) = 0;
  /// Work that is under way goes on.
  virtual void destroy(cudaStream_t Stream) = 0;
  virtual void destroy(cudaEvent_t Event) = 0;

  /// Need not call Launch::finish, unless there is a trace.
  virtual void launch(const std::shared_ptr<Launch> &Work,
                      cudaStream_t Stream) = 0;
  virtual void copy(const Copy &Work, cudaStream_t Stream) = 0;
  virtual void fill(Rows To, unsigned char Byte, size_t Width, size_t Height,
                    cudaStream_t Stream) = 0;
  /// \p Function runs even after a fault of the device, which it is told.
  using Callback = std::function<void(cudaError_t)>;
  virtual void call(Callback Function, cudaStream_t Stream) = 0;
  virtual void record(cudaEvent_t Event, cudaStream_t Stream) = 0;
  /// Later work in \p Stream waits for \p Event, which may be a peer's.
  virtual void follow(cudaEvent_t Event, cudaStream_t Stream) = 0;

  /// Whether it has finished, which it has if \p Wait.
  virtual bool done(cudaStream_t Stream, bool Wait) = 0;
  virtual bool done(cudaEvent_t Event, bool Wait) = 0;
  virtual void waitForAll() = 0;
  /// Milliseconds between two events that are done.
  virtual float elapsed(cudaEvent_t Start, cudaEvent_t End) = 0;

  /// Takes a kernel's failure that did not come through Launch::finish.
  virtual std::optional<Error> takeFailure() { return std::nullopt; }
};

struct Array;

/// A texture or surface object. Each kind and device may number its own.
struct Sampled {
  unsigned long long Number;
  bool IsSurface;

  auto operator<=>(const Sampled &) const = default;
};

class Textures {
public:
  virtual ~Textures() = default;

  virtual cudaArray_t createArray(const Array &Wanted) = 0;
  /// \p View is \p Resource as an array. A surface has no \p Modes.
  virtual unsigned long long create(const cudaResourceDesc &Resource,
                                    const Array &View,
                                    const cudaTextureDesc *Modes) = 0;
  /// Work that is under way can still use it.
  virtual void destroy(cudaArray_t Handle) = 0;
  virtual void destroy(Sampled Object) = 0;

  /// Of the memory that a texture is made of.
  virtual size_t alignment() const { return 1; }
};

struct Backend {
  std::unique_ptr<Hardware> Facts;
  std::unique_ptr<Memory> Store;
  std::unique_ptr<Streams> Work;
  std::unique_ptr<Textures> Texels;
};

} // namespace het::runtime::cudart
