// The helpers that take a map, a record or a lock.

#include "targets/bpf/executor/environment/Helpers.h"

namespace het::runtime::bpf::executor {
namespace {

std::string_view keyAt(Invocation &Run, const Map &Of, uint64_t Address) {
  return Run.read(Address, Of.Shape.KeySize);
}

int64_t lookupOn(Invocation &Run, const Registers &R, unsigned Processor) {
  Map &In = Run.map(R[0]);
  std::string_view Key = keyAt(Run, In, R[1]);
  if (!In.Cells) {
    std::shared_ptr<Map> Inner = Run.mapAs<MemberMap>(R[0]).get(Key).Inner;
    return Inner ? Run.addressOf(std::move(Inner)) : 0;
  }
  In.touch(Key);
  std::optional<uint64_t> Slot = In.find(Key);
  return Slot ? Run.valueAddress(R[0], *Slot, Processor) : 0;
}

int64_t lookup(Invocation &Run, const Registers &R) {
  return lookupOn(Run, R, Run.Shared.On.Number);
}

int64_t lookupPerCpu(Invocation &Run, const Registers &R) {
  return uint32_t(R[2]) < processorCount() ? lookupOn(Run, R, R[2]) : 0;
}

/// The map of R[0], which must be one with values.
Map &changed(Invocation &Run, const Registers &R) {
  Map &Found = Run.map(R[0], true);
  if (!Found.Cells)
    Run.stop("is given the wrong kind of map");
  return Found;
}

int64_t update(Invocation &Run, const Registers &R) {
  Map &In = changed(Run, R);
  return In.update(keyAt(Run, In, R[1]), Run.read(R[2], In.Shape.ValueSize),
                   R[3], Run.Shared.On.Number);
}

int64_t erase(Invocation &Run, const Registers &R) {
  Map &In = changed(Run, R);
  return In.erase(keyAt(Run, In, R[1]));
}

int64_t push(Invocation &Run, const Registers &R) {
  auto &Onto = Run.mapAs<QueueMap>(R[0]);
  return Onto.update({}, Run.read(R[1], Onto.Shape.ValueSize), R[2], {});
}

template <bool Removes> int64_t next(Invocation &Run, const Registers &R) {
  auto &From = Run.mapAs<QueueMap>(R[0]);
  std::optional<std::string> Value = From.next(Removes);
  Run.put(R[1], From.Shape.ValueSize, Value.value_or(""));
  return Value ? 0 : -ENOENT;
}

int64_t forEach(Invocation &Run, const Registers &R) {
  Map &In = Run.map(R[0]);
  if (R[3])
    return -EINVAL;
  int64_t Visited = 0;
  for (std::optional<std::string> Key = In.nextKey({}); Key;) {
    std::optional<std::string> Next = In.nextKey(*Key);
    if (std::optional<uint64_t> Slot = In.find(*Key)) {
      ++Visited;
      if (Run.lend(*Key, [&](uint64_t KeyAddress) {
            return Run.callBack(
                R[1],
                {R[0], KeyAddress,
                 Run.valueAddress(R[0], *Slot, Run.Shared.On.Number), R[2]});
          }))
        break;
    }
    Key = std::move(Next);
  }
  return Visited;
}

/// Returns the other program's result, which has 32 bits, or less than zero.
int64_t tailCall(Invocation &Run, const Registers &R) {
  constexpr unsigned MaxTailCalls = 33;
  Run.packet(R[0]);
  auto &Table = Run.mapAs<MemberMap>(R[1]);
  if (Table.Shape.Type != BPF_MAP_TYPE_PROG_ARRAY)
    Run.stop("is given the wrong kind of map");
  std::shared_ptr<const Program> Next = Table.get(keyOf(R[2])).Code;
  if (!Next || Run.Shared.TailCalls == MaxTailCalls)
    return -1;
  if (Next->Kind != Run.Loaded.Kind)
    Run.stop("finds a program of another type");
  ++Run.Shared.TailCalls;
  uint64_t Result = Invocation(*Next, Run.Shared).run();
  Run.packetChanged();
  return Result;
}

RecordMap &recordsAt(Invocation &Run, uint64_t Address,
                     uint32_t Type = BPF_MAP_TYPE_RINGBUF) {
  auto &Found = Run.mapAs<RecordMap>(Address);
  if (Found.Shape.Type != Type)
    Run.stop("is given the wrong kind of map");
  return Found;
}

bool output(RecordMap &To, std::string_view First, std::string_view Second) {
  RecordMap::Record *Made = To.reserve(First.size() + Second.size());
  if (!Made)
    return false;
  std::ranges::copy(Second, std::ranges::copy(First, Made->Bytes.begin()).out);
  To.finish(*Made, false);
  return true;
}

int64_t ringOutput(Invocation &Run, const Registers &R) {
  if (R[3] & ~uint64_t{BPF_RB_NO_WAKEUP | BPF_RB_FORCE_WAKEUP})
    return -EINVAL;
  return output(recordsAt(Run, R[0]), Run.read(R[1], R[2]), {}) ? 0 : -EAGAIN;
}

int64_t ringReserve(Invocation &Run, const Registers &R) {
  return R[2] ? 0 : Run.reserve(recordsAt(Run, R[0]), R[1]);
}

template <bool Discards>
int64_t ringFinish(Invocation &Run, const Registers &R) {
  Run.finish(R[0], Discards);
  return 0;
}

int64_t ringQuery(Invocation &Run, const Registers &R) {
  return recordsAt(Run, R[0]).query(R[1]);
}

/// The high half of the flags says how much of the packet to append.
int64_t perfOutput(Invocation &Run, const Registers &R) {
  std::span<std::byte> Whole = Run.packet(R[0]).all();
  RecordMap &To = recordsAt(Run, R[1], BPF_MAP_TYPE_PERF_EVENT_ARRAY);
  uint32_t Index = R[2];
  uint64_t Appended = R[2] >> 32;
  if (Appended > (hasPacket(Run.Shared.Kind) ? BPF_F_CTXLEN_MASK >> 32 : 0))
    return -EINVAL;
  if (Appended > Whole.size())
    return -EFAULT;
  if ((Index == BPF_F_CURRENT_CPU ? Run.Shared.On.Number : Index) >=
      To.Shape.Capacity)
    return -E2BIG;
  return output(To, Run.read(R[3], R[4]), asText(Whole.first(Appended)))
             ? 0
             : -ENOSPC;
}

int64_t lock(Invocation &Run, const Registers &R) {
  Run.lock(R[0]);
  return 0;
}

int64_t unlock(Invocation &Run, const Registers &R) {
  Run.unlock(R[0]);
  return 0;
}

} // namespace

std::span<const Helper> mapHelpers() {
  static constexpr Helper All[] = {{"map_lookup_elem", lookup},
                                   {"map_lookup_percpu_elem", lookupPerCpu},
                                   {"map_update_elem", update},
                                   {"map_delete_elem", erase},
                                   {"map_push_elem", push},
                                   {"map_pop_elem", next<true>},
                                   {"map_peek_elem", next<false>},
                                   {"for_each_map_elem", forEach},
                                   {"tail_call", tailCall},
                                   {"ringbuf_output", ringOutput},
                                   {"ringbuf_reserve", ringReserve},
                                   {"ringbuf_submit", ringFinish<false>},
                                   {"ringbuf_discard", ringFinish<true>},
                                   {"ringbuf_query", ringQuery},
                                   {"perf_event_output", perfOutput},
                                   {"spin_lock", lock},
                                   {"spin_unlock", unlock}};
  return All;
}

} // namespace het::runtime::bpf::executor
