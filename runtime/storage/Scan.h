// Streaming a namespace through kernels, a chunk of whole records at a time.
//
// While the device works on one chunk, the next is read. A record that the end
// of a chunk cuts is read again, as the start of the next.
#pragma once

#include "runtime/storage/Descriptors.h"

namespace het::runtime::storage {

constexpr size_t MaxRecordBytes = 64 << 20;

/// Memory of a device, which grows on demand and then loses its contents.
class DeviceBuffer {
public:
  explicit DeviceBuffer(Handle &Owner) : Owner(Owner.device()) {}
  DeviceBuffer(const DeviceBuffer &) = delete;
  DeviceBuffer &operator=(const DeviceBuffer &) = delete;
  ~DeviceBuffer();

  char *ensure(size_t Bytes);

private:
  OpenDevice &Owner;
  void *Start = nullptr;
  size_t Size = 0;
};

class Scan {
public:
  Scan(Opened &From, Request &Work, het_framing Framing)
      : From(From), Work(Work), Framing(Framing) {}
  virtual ~Scan() = default;

  /// Returns the bytes scanned. No kernel is running once it has ended.
  uint64_t run(uint64_t Start);

protected:
  /// How many chunks are in flight. Each has a slot below this.
  static constexpr unsigned Slots = 2;

  /// Launches on a chunk. The result may be null.
  virtual het_event *launch(const het_chunk &Chunk, unsigned Slot) = 0;
  /// Called for each chunk in order, once its kernel has finished.
  virtual void finish(const het_chunk &, unsigned /*Slot*/) {}
  /// May change what has just been read, or end the extent by keeping less.
  virtual size_t prepare(Buffer Bytes) { return Bytes.size(); }

  /// Throws the C API's last error, unless \p Status is HET_OK.
  static void check(het_status Status);
  /// Counts what this process reads of the chunks or their results.
  void took(size_t Bytes);

  het_device *device() const {
    return reinterpret_cast<het_device *>(From.Target.get());
  }

  Opened &From;
  Request &Work;

private:
  struct InFlight {
    het_chunk Chunk{};
    het_event *Done = nullptr;
  };

  void scanExtent(abi::Extent Part);
  size_t wholeRecords(Buffer Bytes);
  void retire(unsigned Slot);

  const het_framing Framing;
  std::array<DeviceBuffer, Slots> Texts{DeviceBuffer(*From.Target),
                                        DeviceBuffer(*From.Target)};
  std::array<InFlight, Slots> Flying{};
  unsigned Next = 0;
  size_t ChunkBytes = 0;
  bool IsLoadedRemotely = false;
};

} // namespace het::runtime::storage
