#include "targets/bpf/executor/environment/MapKinds.h"

#include <climits>
#include <linux/futex.h>
#include <sys/syscall.h>

namespace het::runtime::bpf::executor {

int MemberMap::set(std::string_view Key, Member Value) {
  std::scoped_lock Lock(Mutex);
  if (Shape.Type == BPF_MAP_TYPE_HASH_OF_MAPS
          ? Members.size() == Shape.Capacity && !Members.contains(Key)
          : indexOf(Key) >= Shape.Capacity)
    return -E2BIG;
  std::swap(Members[std::string(Key)], Value);
  return 0;
}

MemberMap::Member MemberMap::get(std::string_view Key) {
  std::scoped_lock Lock(Mutex);
  auto Found = Members.find(Key);
  return Found == Members.end() ? Member() : Found->second;
}

int MemberMap::erase(std::string_view Key) {
  std::scoped_lock Lock(Mutex);
  return Members.erase(std::string(Key)) ? 0 : -ENOENT;
}

void MemberMap::clear() {
  std::scoped_lock Lock(Mutex);
  Members.clear();
}

QueueMap::QueueMap(const MapShape &Shape)
    : Map(Shape, 0,
          std::min(MapMemory::Most / Shape.Capacity + 1,
                   Shape.ValueSize + sizeof(std::string)) *
              Shape.Capacity) {}

int QueueMap::update(std::string_view, std::string_view Value, uint64_t Flags,
                     std::optional<unsigned>) {
  if (Flags != BPF_ANY && Flags != BPF_EXIST)
    return -EINVAL;
  std::scoped_lock Lock(Mutex);
  if (Entries.size() == Shape.Capacity) {
    if (Flags != BPF_EXIST)
      return -E2BIG;
    Entries.pop_front();
  }
  Entries.emplace_back(Value);
  return 0;
}

std::optional<std::string> QueueMap::next(bool Removes) {
  std::scoped_lock Lock(Mutex);
  if (Entries.empty())
    return std::nullopt;
  auto Next =
      Shape.Type == BPF_MAP_TYPE_STACK ? Entries.end() - 1 : Entries.begin();
  std::string Value = *Next;
  if (Removes)
    Entries.erase(Next);
  return Value;
}

/// What a record takes in Linux's ring, so that this one fills when that does.
static uint64_t footprint(uint64_t Size) {
  return (BPF_RINGBUF_HDR_SZ + Size + 7) / 8 * 8;
}

RecordMap::RecordMap(const MapShape &Shape, uint64_t Room)
    : Map(Shape, 0, Room), Room(Room) {}

RecordMap::Record *RecordMap::reserve(uint64_t Size) {
  std::scoped_lock Lock(Mutex);
  if (Size >= Room || Produced - Consumed + footprint(Size) >= Room)
    return nullptr;
  Record &Made = Records.emplace_back(std::string(Size, '\0'));
  Produced += footprint(Size);
  return &Made;
}

void RecordMap::finish(Record &Reserved, bool Discards) {
  {
    std::scoped_lock Lock(Mutex);
    Reserved.IsBusy = false;
    Reserved.IsDiscarded = Discards;
  }
  ++Finished;
  if (Waiters)
    syscall(SYS_futex, &Finished, FUTEX_WAKE_PRIVATE, INT_MAX);
}

uint64_t RecordMap::query(uint64_t What) {
  std::scoped_lock Lock(Mutex);
  const uint64_t Answers[] = {Produced - Consumed, Room, Consumed, Produced};
  return What < std::size(Answers) ? Answers[What] : 0;
}

std::optional<std::string> RecordMap::take() {
  std::scoped_lock Lock(Mutex);
  while (!Records.empty() && !Records.front().IsBusy) {
    Record Oldest = std::move(Records.front());
    Records.pop_front();
    Consumed += footprint(Oldest.Bytes.size());
    if (!Oldest.IsDiscarded)
      return std::move(Oldest.Bytes);
  }
  return std::nullopt;
}

std::optional<std::string> RecordMap::pop(std::chrono::milliseconds Patience) {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point Deadline = Clock::now() + Patience;;) {
    uint32_t Seen = Finished;
    std::optional<std::string> Oldest = take();
    int64_t Left = std::chrono::nanoseconds(Deadline - Clock::now()).count();
    if (Oldest || Left <= 0)
      return Oldest;
    // Unlike a condition variable, this returns when a signal is handled.
    const timespec Wait{Left / std::nano::den, Left % std::nano::den};
    ++Waiters;
    bool IsInterrupted =
        syscall(SYS_futex, &Finished, FUTEX_WAIT_PRIVATE, Seen, &Wait) &&
        errno == EINTR;
    --Waiters;
    if (IsInterrupted)
      return std::nullopt;
  }
}

} // namespace het::runtime::bpf::executor
