#include "targets/bpf/service/WorkQueue.h"

#include <algorithm>

namespace het::runtime::service {
namespace {

constexpr std::chrono::milliseconds Slice(1);

thread_local bool HasEngine = false;
thread_local uint32_t Served = 0;
thread_local WorkQueue::Clock::time_point SliceEnd;

} // namespace

size_t WorkQueue::admit(size_t Wanted) {
  size_t Admitted = 0;
  auto Try = [&] {
    for (size_t Seen = Queued; Seen < Depth;) {
      size_t Room = Seen < Depth / 2 ? Depth / 2 - Seen : 1;
      Admitted = std::min({Wanted, Room, MaxBatch});
      if (Queued.compare_exchange_weak(Seen, Seen + Admitted))
        return true;
    }
    return false;
  };
  if (WantingRoom || !Try()) {
    std::unique_lock Held(Mutex);
    // Those that were waiting come first.
    if (WantingRoom++ && Queued)
      RoomMade.wait(Held);
    RoomMade.wait(Held, Try);
    if (--WantingRoom && Queued < Depth)
      RoomMade.notify_one();
  }
  return Admitted;
}

void WorkQueue::dispatched() {
  --Queued;
  if (WantingRoom) {
    std::scoped_lock Lock(Mutex);
    RoomMade.notify_one();
  }
}

void WorkQueue::take() {
  std::unique_lock Held(Mutex);
  if (!Free) {
    Waiter Self;
    if (!Waiters.contains(Served))
      Rotation.push_back(Served);
    Waiters[Served].push_back(&Self);
    Contended = true;
    Self.Woken.wait(Held, [&] { return Self.Granted; });
    SliceEnd = Clock::now() + Slice;
  } else {
    Clock::time_point Now = Clock::now();
    if (Free-- == Engines)
      Idle += Now - IdleSince;
    SliceEnd = Now + Slice;
  }
  HasEngine = true;
}

void WorkQueue::give() {
  HasEngine = false;
  std::scoped_lock Lock(Mutex);
  if (Waiters.empty()) {
    if (++Free == Engines)
      IdleSince = Clock::now();
    return;
  }
  uint32_t Next = Rotation.front();
  Rotation.pop_front();
  std::deque<Waiter *> &Line = Waiters[Next];
  Line.front()->Granted = true;
  Line.front()->Woken.notify_one();
  Line.pop_front();
  if (Line.empty())
    Waiters.erase(Next);
  else
    Rotation.push_back(Next);
  Contended = !Waiters.empty();
}

void WorkQueue::shareIfDue() {
  if (HasEngine && Clock::now() >= SliceEnd) {
    give();
    take();
  }
}

WorkQueue::Clock::duration WorkQueue::idleTime() {
  std::scoped_lock Lock(Mutex);
  return Free == Engines ? Idle + (Clock::now() - IdleSince) : Idle;
}

WorkQueue::Turn::Turn(WorkQueue &Owner, uint32_t Pasid)
    : Taken(HasEngine ? nullptr : &Owner) {
  Served = Pasid;
  if (Taken)
    Taken->take();
}

WorkQueue::Turn::~Turn() {
  if (Taken)
    Taken->give();
}

WorkQueue::Break::Break(WorkQueue &Owner) : Left(HasEngine ? &Owner : nullptr) {
  if (Left)
    Left->give();
}

WorkQueue::Break::~Break() {
  if (Left)
    Left->take();
}

} // namespace het::runtime::service
