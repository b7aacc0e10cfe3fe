// The launches in flight on one GPU.
//
// A launch costs one call to the driver, and waiting for the latest costs one
// more. An event is recorded after a launch only when a later one is submitted
// while somebody could still wait for the earlier alone.
#pragma once

#include "runtime/Launch.h"
#include "targets/cuda/device/Module.h"

#include <deque>
#include <mutex>
#include <vector>

namespace het::runtime::cuda {

class Stream {
public:
  explicit Stream(const Gpu &Owner);

  // See Device.
  void submit(const std::shared_ptr<Launch> &Work);
  void wait(const Launch &Work);
  void drain();
  void poll();

  /// Moves managed memory, after all that has been submitted.
  void move(abi::Extent Bytes, bool ToDevice);

private:
  using Lock = std::unique_lock<std::mutex>;

  /// An event that completes when the first \c Count launches have.
  struct Marker {
    uint64_t Count;
    EventHandle Event;
  };

  /// How many launches can be in flight: each has a status word of its own.
  static constexpr uint64_t Capacity = 4096;
  /// Keeps a marker within reach, so that a full stream need not run dry.
  static constexpr uint64_t MarkerInterval = Capacity / 4;

  uint64_t submitted() const { return Retired + Pending.size(); }
  void markEnd();
  void start(const Launch &Work, LaunchStatus *Status);
  void await(Lock &Held, uint64_t Count);
  void retire(uint64_t Count, Result Code);
  std::optional<Error> outcome(const Launch &Work, Result Code) const;

  const Gpu &Owner;
  const Driver &Api;
  StreamHandle Handle = nullptr;
  /// In host memory that the GPU can write. Launch N has word N % Capacity.
  LaunchStatus *StatusWords = nullptr;
  /// Holds arguments that are too large to be parameters. One buffer serves
  /// all launches, since the copies into it are in stream order.
  DevicePointer LargeArguments = 0;

  std::mutex Mutex;
  uint64_t Retired = 0;
  std::deque<std::shared_ptr<Launch>> Pending;
  std::deque<Marker> Markers;
  /// Events are reused but never destroyed: a thread may still be waiting for
  /// one, and a new record only makes it wait for more of the same stream.
  std::vector<EventHandle> SpareEvents;
};

} // namespace het::runtime::cuda
