// A device whose launches run on host threads: an in-order queue, served by a
// persistent pool and by any caller that is waiting.
#pragma once

#include "runtime/OrderedDevice.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace het::runtime {

class PoolDevice : public OrderedDevice {
public:
  PoolDevice();
  /// The queue must be empty.
  ~PoolDevice() override;

  void submit(const std::shared_ptr<Launch> &Work) override;
  void wait(Launch &Work) override;
  void cancel(Launch &Work) override;
  void post(uint64_t Units, bool Short,
            std::function<void(uint64_t Begin, uint64_t End)> Body) override;
  uint64_t ticket() const final { return QueuedCount; }
  bool reached(uint64_t Ticket) final { return FinishedCount >= Ticket; }
  void waitFor(uint64_t Ticket) final;
  unsigned threadCount() const final { return Parts.size(); }

protected:
  /// Runs the items of a range launch, or the blocks of a grid launch in
  /// row-major order, from \p Begin up to \p End. Called on several threads at
  /// once, for one launch at a time. Throwing Error fails the launch. A long
  /// call should return early once Launch::Abandoned is set.
  virtual void run(const Launch &Work, uint64_t Begin, uint64_t End) = 0;

  /// How many items or blocks there are to run.
  virtual uint64_t unitsOf(const Launch &Work) const {
    return Work.Shape.blocks();
  }

  /// Whether \p Work provably ends sooner than another thread could start it.
  virtual bool isShort(const Launch &) const { return false; }

  /// Whether the blocks of \p Work are likely to wait for earlier ones. They
  /// are then handed out singly and in order, which keeps the waits short.
  virtual bool mayWait(const Launch &) const { return false; }

  /// Whether one thread must run all of \p Work.
  virtual bool needsOneThread(const Launch &) const { return false; }

  /// The fewest blocks, or items, that are worth running at once.
  virtual uint64_t grainOf(const Launch &) const { return 1; }

private:
  /// One thread's share of the running launch. A thread takes chunks from its
  /// own part first, so that repeated launches find their data in its cache.
  struct alignas(64) Part {
    std::atomic<uint64_t> Next = 0;
    uint64_t End = 0;
  };
  using Lock = std::unique_lock<std::mutex>;

  void startWorkers();
  void enqueue(Lock &Held, std::shared_ptr<Launch> Work);
  void divideFront();
  bool canJoin() const { return !Queue.empty() && !AllClaimed; }
  void join(Lock &Held, unsigned Home);
  std::optional<Error> runChunks(const Launch &Work, unsigned Home);
  std::optional<Error> runPiece(const Launch &Work, uint64_t Begin,
                                uint64_t End);
  std::optional<Error> runTogether(const Launch &Work);
  void leave(std::optional<Error> Failure);
  void announce();
  void awaitChange(Lock &Held);
  template <class Condition>
  void serveUntil(Lock &Held, unsigned Home, Condition Done);

  std::mutex Mutex;
  std::condition_variable Changed;
  std::deque<std::shared_ptr<Launch>> Queue;
  /// Written under the lock. They leave out what ran at once.
  std::atomic<uint64_t> QueuedCount = 0, FinishedCount = 0;
  unsigned Sleepers = 0;
  /// Their count is also the number of the part that callers start on.
  std::vector<std::thread> Workers;
  bool WorkersStarted = false, Stopping = false;

  // The state of Queue.front().
  std::vector<Part> Parts;
  uint64_t Chunk = 1;
  unsigned Joined = 0;
  bool AllClaimed = false;
  std::optional<Error> FirstFailure;

  /// Counts changes of the queue, for threads that spin without the lock.
  alignas(64) std::atomic<uint64_t> Epoch = 0;
};

} // namespace het::runtime
