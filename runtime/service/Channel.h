// A client's end of a ring.
#pragma once

#include "runtime/service/Connection.h"

#include <expected>
#include <mutex>
#include <span>

namespace het::runtime::service {

using Bytes = std::span<const std::byte>;

/// One thread at a time may offer and pop. Any may do the rest.
template <class RingType> class Channel {
public:
  Channel(Connection &Link, RingType &Shared) : Link(Link), Shared(Shared) {}

  enum class Answer : uint8_t { Accepted, Retry };
  /// What is accepted completes exactly once. If \p Source has any parts, they
  /// are joined and become the descriptor's source.
  Answer offer(WorkDescriptor Work, std::initializer_list<Bytes> Source = {});

  /// How many have been accepted, and how many of those taken.
  uint64_t submitted() const {
    return Submitted.load(std::memory_order_acquire);
  }
  uint64_t taken() const { return Taken.load(std::memory_order_acquire); }

  bool isComplete(uint64_t Number) const {
    return holds(Shared.Completions[Number % Slots].State.value(), Number);
  }
  /// Returns once it is complete, or the service is lost, or after Patience.
  void await(uint64_t Number);
  // For the oldest. Unless that is complete, the service must be lost.
  std::optional<Error> failure() const;
  std::string_view reply() const;
  void pop() { Taken.store(taken() + 1, std::memory_order_release); }

  void cancel(uint64_t Number) {
    Shared.Cancelled[Number % Slots] = Number + 1;
  }

private:
  static constexpr size_t Slots = RingType::Slots;

  static bool holds(uint32_t State, uint64_t Number) {
    return State & 0xff &&
           (State & ~0xffU) == Completion::stateOf(Number, Status::Pending);
  }

  Connection &Link;
  RingType &Shared;
  std::atomic<uint64_t> Submitted = 0, Taken = 0;
};

/// Calls that do not wait for kernels. Any thread may make one.
class Control {
public:
  explicit Control(Connection &Link)
      : Link(Link), Calls(Link, Link.portal().Control) {}

  /// Returns the reply. Throws Error.
  std::string call(const WorkDescriptor &Work, Bytes Source = {});

  /// Likewise, for a reply that is one or more \p T.
  template <class T>
  std::vector<T> callFor(const WorkDescriptor &Work, Bytes Source = {}) {
    std::string Reply = call(Work, Source);
    std::vector<T> Values(Reply.size() / sizeof(T));
    Reply.copy(reinterpret_cast<char *>(Values.data()), Reply.size());
    return Values;
  }

  /// Likewise, for what cannot fail unless the service is lost, with all that
  /// it held.
  void giveUp(const WorkDescriptor &Work) { std::ignore = exchange(Work, {}); }

private:
  std::expected<std::string, Error> exchange(const WorkDescriptor &Work,
                                             Bytes Source);

  Connection &Link;
  std::mutex Mutex;
  Channel<ControlRing> Calls;
};

} // namespace het::runtime::service
