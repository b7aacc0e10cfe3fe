// The one queue that all clients feed, and the engines that work it off.
//
// An engine is the right to run kernel code, and there is one for each core.
// Clients get them in turns, however many threads each has waiting, and a
// thread gives its engine up after a slice if any other is waiting.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <unordered_map>

namespace het::runtime::service {

class WorkQueue {
public:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t MaxBatch = 64;

  WorkQueue(size_t Depth, unsigned Engines)
      : Depth(Depth), Engines(Engines), Free(Engines) {}

  /// Waits for room, and returns how many of \p Wanted descriptors it has let
  /// in. Half of the queue is kept for single ones, so that batches which wait
  /// behind long kernels cannot keep anybody out.
  size_t admit(size_t Wanted);
  /// One of them has an engine, and leaves the queue.
  void dispatched();

  /// The calling thread has an engine while the outermost of these lives.
  class Turn {
  public:
    Turn(WorkQueue &Owner, uint32_t Pasid);
    Turn(const Turn &) = delete;
    Turn &operator=(const Turn &) = delete;
    ~Turn();

  private:
    WorkQueue *Taken;
  };
  /// It has none while this lives, and may wait for something else.
  class Break {
  public:
    explicit Break(WorkQueue &Owner);
    Break(const Break &) = delete;
    Break &operator=(const Break &) = delete;
    ~Break();

  private:
    WorkQueue *Left;
  };
  /// Lets others run, if the calling thread has had its slice.
  void share() {
    if (Contended.load(std::memory_order_relaxed))
      shareIfDue();
  }

  /// How long no engine has been in use, in all.
  Clock::duration idleTime();

private:
  struct Waiter {
    std::condition_variable Woken;
    bool Granted = false;
  };

  void take();
  void give();
  void shareIfDue();

  const size_t Depth;
  const unsigned Engines;
  std::atomic<size_t> Queued = 0, WantingRoom = 0;

  std::mutex Mutex;
  std::condition_variable RoomMade;
  /// By PASID, and the order of those that have any.
  std::unordered_map<uint32_t, std::deque<Waiter *>> Waiters;
  std::deque<uint32_t> Rotation;
  unsigned Free;
  Clock::time_point IdleSince = Clock::now();
  Clock::duration Idle{};
  alignas(64) std::atomic<bool> Contended = false;
};

} // namespace het::runtime::service
