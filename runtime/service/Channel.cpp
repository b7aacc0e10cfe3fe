#include "runtime/service/Channel.h"

namespace het::runtime::service {

template <class RingType>
auto Channel<RingType>::offer(WorkDescriptor Work,
                              std::initializer_list<Bytes> Source) -> Answer {
  uint64_t Number = submitted();
  if (Number - taken() == Slots)
    return Answer::Retry;
  size_t Slot = Number % Slots, Size = 0;
  for (Bytes Part : Source)
    Size += Part.size();
  if (Size) {
    std::byte *Next = Size <= sizeof Shared.Small[Slot] ? Shared.Small[Slot]
                                                        : Shared.Large[Slot];
    Work.Source = Link.addressOf(Next);
    Work.Size = Size;
    for (Bytes Part : Source)
      Next = std::ranges::copy(Part, Next).out;
  }
  Work.Completion = Link.addressOf(&Shared.Completions[Slot]);
  Work.Destination = Link.addressOf(Shared.Large[Slot]);
  Shared.Descriptors[Slot] = Work;
  Submitted.store(Number + 1, std::memory_order_release);
  Shared.Submitted.set(Number + 1);
  return Answer::Accepted;
}

template <class RingType> void Channel<RingType>::await(uint64_t Number) {
  Signal &State = Shared.Completions[Number % Slots].State;
  // In this order: the slot is used again only once Number has been taken.
  uint32_t Seen = State.value();
  if (holds(Seen, Number) || taken() > Number || Link.wasLost())
    return;
  if (State.await(Seen, Patience) == Seen)
    Link.isLost();
}

template <class RingType> std::string_view Channel<RingType>::reply() const {
  return {reinterpret_cast<const char *>(Shared.Large[taken() % Slots]),
          Shared.Completions[taken() % Slots].Bytes};
}

template <class RingType>
std::optional<Error> Channel<RingType>::failure() const {
  if (!isComplete(taken()))
    return Link.loss();
  const Completion &Record = Shared.Completions[taken() % Slots];
  auto Outcome = static_cast<Status>(Record.State.value());
  if (Outcome == Status::Success)
    return std::nullopt;
  Error Failure(codeOf(Outcome), std::string(reply()));
  if (Outcome == Status::Fault)
    Failure.FaultAddress = Record.FaultAddress;
  return Failure;
}

template class Channel<WorkRing>;
template class Channel<ControlRing>;

std::expected<std::string, Error> Control::exchange(const WorkDescriptor &Work,
                                                    Bytes Source) {
  std::scoped_lock Lock(Mutex);
  uint64_t Number = Calls.submitted();
  Calls.offer(Work, {Source});
  while (!Calls.isComplete(Number) && !Link.wasLost())
    Calls.await(Number);
  std::optional<Error> Failure = Calls.failure();
  std::string Reply(Failure ? "" : Calls.reply());
  Calls.pop();
  if (Failure)
    return std::unexpected(*Failure);
  return Reply;
}

std::string Control::call(const WorkDescriptor &Work, Bytes Source) {
  std::expected<std::string, Error> Reply;
  if (Source.size() <= ReplyBytes) {
    Reply = exchange(Work, Source);
  } else {
    uint64_t Size = Source.size();
    WorkDescriptor Staged = Work;
    Staged.Source = callFor<uint64_t>({.Operation = Opcode::Allocate},
                                      as_bytes(std::span(&Size, 1)))
                        .at(0);
    Staged.Size = Size;
    std::ranges::copy(Source, Link.at(Staged.Source));
    Reply = exchange(Staged, {});
    giveUp({.Operation = Opcode::Release, .Source = Staged.Source});
  }
  if (!Reply)
    throw Error(Reply.error());
  return std::move(*Reply);
}

} // namespace het::runtime::service
