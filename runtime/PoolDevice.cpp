#include "runtime/PoolDevice.h"
#include "runtime/Threads.h"

#include <algorithm>
#include <chrono>
#include <latch>
#include <sched.h>

namespace het::runtime {
namespace {

/// Past this many queued launches, a caller waits for room.
constexpr size_t MaxQueued = 4096;
/// Each thread's part is cut into about this many chunks, for load balance.
constexpr uint64_t ChunksPerPart = 16;
/// Large chunks are a multiple of this, so that vector loops have no tail.
constexpr uint64_t ChunkMultiple = 256;
/// How long an idle thread looks for work before it sleeps. Waking one costs
/// tens of microseconds.
constexpr std::chrono::microseconds SpinTime(200);

uint64_t divideUp(uint64_t Count, uint64_t By) {
  return Count / By + (Count % By != 0);
}

/// The queue's lock is held for nanoseconds, and sleeping on it costs
/// microseconds.
void lockSoon(std::unique_lock<std::mutex> &Held) {
  for (int Try = 0; Try < 64; ++Try, relax())
    if (Held.try_lock())
      return;
  Held.lock();
}

/// The runtime's own work, which takes a launch's place in the queue.
class Task final : private LaunchObserver, public Launch {
public:
  using Function = std::function<void(uint64_t, uint64_t)>;

  Task(uint64_t Units, Function Body)
      : Launch(noKernel(), {{Units, 1, 1}, {1, 1, 1}, 0}, nullptr, *this),
        Body(std::move(Body)) {}

  static const Task *from(const Launch &Work) {
    return &Work.Kernel == &noKernel() ? static_cast<const Task *>(&Work)
                                       : nullptr;
  }

  const Function Body;

private:
  static LoadedKernel &noKernel() {
    static LoadedKernel *const None = [] {
      auto *Made = new LoadedKernel;
      Made->Info = new abi::KernelInfo;
      return Made;
    }();
    return *None;
  }

  using Launch::finished;
  void finished(Launch &) override {}
};

} // namespace

PoolDevice::PoolDevice() : Parts(shareOfCores()) {}

template <class Condition>
void PoolDevice::serveUntil(Lock &Held, unsigned Home, Condition Done) {
  while (!Done()) {
    if (canJoin())
      join(Held, Home);
    else
      awaitChange(Held);
  }
}

/// A waiting caller works too, so there is one worker fewer than there are
/// cores. The workers have the first parts, since no caller may come.
void PoolDevice::startWorkers() {
  WorkersStarted = true;
  Workers.reserve(threadCount());
  try {
    for (unsigned Home = 0; Home + 1 < std::max(2U, threadCount()); ++Home)
      Workers.push_back(startThread("het-worker", [this, Home] {
        Lock Held(Mutex);
        serveUntil(Held, Home, [this] { return Stopping; });
      }));
  } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch)
    // Fewer workers only cost time: a caller that waits does the rest.
  }
}

PoolDevice::~PoolDevice() {
  Lock Held(Mutex);
  Stopping = true;
  announce();
  Held.unlock();
  for (std::thread &Worker : Workers)
    Worker.join();
}

void PoolDevice::cancel(Launch &Work) {
  Lock Held(Mutex);
  Work.Abandoned = Work.CancelAsked = true;
}

void PoolDevice::submit(const std::shared_ptr<Launch> &Work) {
  Lock Held(Mutex, std::defer_lock);
  lockSoon(Held);
  if (Queue.empty() && !Work->Cooperative && isShort(*Work))
    Work->finish(runPiece(*Work, 0, unitsOf(*Work)));
  else
    enqueue(Held, Work);
}

void PoolDevice::post(uint64_t Units, bool Short, Task::Function Body) {
  Lock Held(Mutex, std::defer_lock);
  lockSoon(Held);
  if (Queue.empty() && Short)
    Body(0, Units);
  else
    enqueue(Held, std::make_shared<Task>(Units, std::move(Body)));
}

void PoolDevice::enqueue(Lock &Held, std::shared_ptr<Launch> Work) {
  if (!WorkersStarted)
    startWorkers();
  serveUntil(Held, Workers.size(), [&] { return Queue.size() < MaxQueued; });
  Queue.push_back(std::move(Work));
  ++QueuedCount;
  if (Queue.size() == 1) {
    divideFront();
    announce();
  }
}

void PoolDevice::wait(Launch &Work) {
  Lock Held(Mutex, std::defer_lock);
  lockSoon(Held);
  serveUntil(Held, Workers.size(), [&] { return Work.finished(); });
}

void PoolDevice::waitFor(uint64_t Ticket) {
  if (reached(Ticket))
    return;
  Lock Held(Mutex, std::defer_lock);
  lockSoon(Held);
  serveUntil(Held, Workers.size(), [&] { return reached(Ticket); });
}

void PoolDevice::divideFront() {
  const Launch &Work = *Queue.front();
  uint64_t Units = Work.Cooperative ? 1 : unitsOf(Work);
  uint64_t PerPart = divideUp(Units, threadCount());
  Chunk = divideUp(PerPart, ChunksPerPart);
  if (!Task::from(Work) && needsOneThread(Work)) {
    PerPart = Chunk = Units;
  } else if (!Task::from(Work) && mayWait(Work)) {
    PerPart = Units;
    Chunk = 1;
  } else if (uint64_t Grain = Chunk > ChunkMultiple ? ChunkMultiple
                              : Task::from(Work)    ? 1
                                                    : grainOf(Work);
             Grain <= PerPart) {
    Chunk = divideUp(Chunk, Grain) * Grain;
    PerPart = divideUp(PerPart, Grain) * Grain;
  } else {
    Chunk = PerPart;
  }
  uint64_t Begin = 0;
  for (Part &Share : Parts) {
    Share.Next.store(Begin, std::memory_order_relaxed);
    Share.End = Begin += std::min(PerPart, Units - Begin);
  }
  AllClaimed = false;
}

void PoolDevice::join(Lock &Held, unsigned Home) {
  ++Joined;
  const Launch &Work = *Queue.front();
  Held.unlock();
  std::optional<Error> Failure = runChunks(Work, Home);
  lockSoon(Held);
  leave(std::move(Failure));
}

/// Takes the thread's own part, and then the others from the first. So the
/// first block that has not finished always has a thread, or is about to, and
/// later blocks may wait for it.
std::optional<Error> PoolDevice::runChunks(const Launch &Work, unsigned Home) {
  for (unsigned Step = 0; Step <= threadCount(); ++Step) {
    Part &Share = Parts[Step ? Step - 1 : Home % threadCount()];
    while (Share.Next.load(std::memory_order_relaxed) < Share.End &&
           !Work.Abandoned) {
      uint64_t Begin = Share.Next.fetch_add(Chunk, std::memory_order_relaxed);
      if (Begin >= Share.End)
        break;
      if (std::optional<Error> Failure =
              Work.Cooperative
                  ? runTogether(Work)
                  : runPiece(Work, Begin, std::min(Begin + Chunk, Share.End)))
        return Failure;
    }
  }
  return std::nullopt;
}

std::optional<Error> PoolDevice::runPiece(const Launch &Work, uint64_t Begin,
                                          uint64_t End) {
  try {
    if (const Task *Own = Task::from(Work))
      Own->Body(Begin, End);
    else if (!Work.cancelled())
      run(Work, Begin, End);
    return std::nullopt;
  } catch (const Error &E) {
    Work.Abandoned = true;
    return E;
  } catch (const std::bad_alloc &) {
    Work.Abandoned = true;
    return Work.Kernel.error(HET_ERROR_OUT_OF_MEMORY, "ran out of host memory");
  }
}

/// Blocks that wait for each other each need a thread of their own. None starts
/// until all have one.
std::optional<Error> PoolDevice::runTogether(const Launch &Work) {
  std::vector<std::optional<Error>> Failures(Work.Shape.blocks());
  std::latch Start(1);
  auto RunBlock = [&](uint64_t Block) {
    Start.wait();
    if (!Work.Abandoned)
      Failures[Block] = runPiece(Work, Block, Block + 1);
  };
  std::vector<std::thread> Others;
  try {
    for (uint64_t Block = 1; Block < Failures.size(); ++Block)
      Others.emplace_back(RunBlock, Block);
  } catch (const std::exception &) {
    Work.Abandoned = true;
    Failures.front() =
        Work.Kernel.error(HET_ERROR_OUT_OF_MEMORY,
                          "cannot have a host thread for each of its blocks");
  }
  Start.count_down();
  RunBlock(0);
  for (std::thread &Other : Others)
    Other.join();
  auto First = std::ranges::find_if(Failures, &std::optional<Error>::has_value);
  return First == Failures.end() ? std::nullopt : *First;
}

/// The last thread to leave a launch finishes it.
void PoolDevice::leave(std::optional<Error> Failure) {
  AllClaimed = true;
  if (!FirstFailure)
    FirstFailure = std::move(Failure);
  if (--Joined)
    return;
  if (!FirstFailure && Queue.front()->CancelAsked)
    FirstFailure = Queue.front()->Kernel.cancellation();
  Queue.front()->finish(std::exchange(FirstFailure, std::nullopt));
  Queue.pop_front();
  ++FinishedCount;
  if (!Queue.empty())
    divideFront();
  announce();
}

void PoolDevice::announce() {
  Epoch.fetch_add(1, std::memory_order_relaxed);
  if (Sleepers)
    Changed.notify_all();
}

void PoolDevice::awaitChange(Lock &Held) {
  using Clock = std::chrono::steady_clock;
  uint64_t Seen = Epoch.load(std::memory_order_relaxed);
  auto HasChanged = [&] {
    return Epoch.load(std::memory_order_relaxed) != Seen;
  };
  Held.unlock();
  for (auto End = Clock::now() + SpinTime;
       !HasChanged() && Clock::now() < End;) {
    for (int Spin = 0; Spin < 128 && !HasChanged(); ++Spin)
      relax();
    // The thread that we wait for may be waiting for this core.
    if (!HasChanged())
      sched_yield();
  }
  lockSoon(Held);
  ++Sleepers;
  Changed.wait(Held, HasChanged);
  --Sleepers;
}

} // namespace het::runtime
