// Streams on a pool of host threads. Its one queue is in order, which every
// stream's rules allow, so a stream or an event is only a place in that queue.

#include "runtime/cuda/host/Backend.h"
#include "runtime/cuda/host/Print.h"

#include <chrono>

namespace het::runtime::cudart {
namespace {

using Clock = std::chrono::steady_clock;

/// Copies and fills are shared out in pieces of this size. One piece takes
/// about as long as waking another thread.
constexpr size_t PieceBytes = 256 << 10;

/// A OrderedDevice's ticket, which only moves on.
class Place {
public:
  uint64_t ticket() const { return Ticket; }
  void advance(uint64_t To) {
    for (uint64_t Seen = Ticket;
         Seen < To && !Ticket.compare_exchange_weak(Seen, To);)
      ;
  }

private:
  std::atomic<uint64_t> Ticket = 0;
};

struct HostStream : Place {
  /// Whether the legacy stream and it wait for each other.
  bool Blocking = true;
};

struct HostEvent : Place {
  /// Null without timing. Shared with records that are still queued.
  std::shared_ptr<std::atomic<Clock::time_point>> Time;
};

class HostStreams final : public Streams {
public:
  explicit HostStreams(OrderedDevice &Pool) : Pool(Pool) {}

  cudaStream_t createStream(unsigned Flags, int) override {
    return reinterpret_cast<cudaStream_t>(
        new HostStream{{}, !(Flags & cudaStreamNonBlocking)});
  }

  cudaEvent_t createEvent(unsigned Flags) override {
    auto Made = std::make_unique<HostEvent>();
    if (!(Flags & cudaEventDisableTiming))
      Made->Time = std::make_shared<std::atomic<Clock::time_point>>();
    return reinterpret_cast<cudaEvent_t>(Made.release());
  }

  void destroy(cudaStream_t Stream) override { delete &unwrap(Stream); }
  void destroy(cudaEvent_t Event) override { delete &unwrap(Event); }

  void launch(const std::shared_ptr<Launch> &Work,
              cudaStream_t Stream) override {
    Pool.submit(Work);
    extend(Stream, Pool.ticket());
  }

  void copy(const Copy &Work, cudaStream_t Stream) override {
    forEachRun(
        Work.Width, Work.Height, Stream,
        [To = Work.To, From = Work.From](size_t Y, size_t X, size_t Bytes) {
          std::memmove(To.Start + Y * To.Pitch + X,
                       From.Start + Y * From.Pitch + X, Bytes);
        });
    if (Work.Pageable)
      Pool.waitFor(unwrap(Stream).ticket());
  }

  void fill(Rows To, unsigned char Byte, size_t Width, size_t Height,
            cudaStream_t Stream) override {
    forEachRun(Width, Height, Stream, [=](size_t Y, size_t X, size_t Bytes) {
      std::memset(To.Start + Y * To.Pitch + X, Byte, Bytes);
    });
  }

  void call(Callback Function, cudaStream_t Stream) override {
    Pool.post(1, /*Short=*/false,
              [Function = std::move(Function)](uint64_t, uint64_t) {
                flushKernelOutput();
                Function(cudaSuccess);
              });
    extend(Stream, Pool.ticket());
  }

  void record(cudaEvent_t Event, cudaStream_t Stream) override {
    if (const auto &Time = unwrap(Event).Time) {
      Pool.stamp(Time);
      extend(Stream, Pool.ticket());
    }
    unwrap(Event).advance(unwrap(Stream).ticket());
  }

  void follow(cudaEvent_t Event, cudaStream_t Stream) override {
    extend(Stream, unwrap(Event).ticket());
  }

  bool done(cudaStream_t Stream, bool Wait) override {
    return reach(unwrap(Stream).ticket(), Wait);
  }
  bool done(cudaEvent_t Event, bool Wait) override {
    return reach(unwrap(Event).ticket(), Wait);
  }
  void waitForAll() override { reach(Pool.ticket(), /*Wait=*/true); }

  float elapsed(cudaEvent_t Start, cudaEvent_t End) override {
    return std::chrono::duration<float, std::milli>(unwrap(End).Time->load() -
                                                    unwrap(Start).Time->load())
        .count();
  }

private:
  HostStream &unwrap(cudaStream_t Stream) {
    return isDefaultStream(Stream) ? Legacy
                                   : *reinterpret_cast<HostStream *>(Stream);
  }
  static HostEvent &unwrap(cudaEvent_t Event) {
    return *reinterpret_cast<HostEvent *>(Event);
  }

  void extend(cudaStream_t Stream, uint64_t Ticket) {
    unwrap(Stream).advance(Ticket);
    if (unwrap(Stream).Blocking)
      Legacy.advance(Ticket);
  }

  bool reach(uint64_t Ticket, bool Wait) {
    if (Wait)
      Pool.waitFor(Ticket);
    else if (!Pool.reached(Ticket))
      return false;
    flushKernelOutput();
    return true;
  }

  /// Queues calls of \p Visit(row, column, bytes) that cover the rows once.
  template <class Function>
  void forEachRun(size_t Width, size_t Height, cudaStream_t Stream,
                  Function Visit) {
    size_t Total = Width * Height, Pieces = (Total - 1) / PieceBytes + 1;
    Pool.post(Pieces, /*Short=*/Pieces == 1, [=](uint64_t Begin, uint64_t End) {
      size_t Stop = std::min(End * PieceBytes, Total);
      for (size_t At = Begin * PieceBytes; At < Stop;) {
        size_t Bytes = std::min(Width - At % Width, Stop - At);
        Visit(At / Width, At % Width, Bytes);
        At += Bytes;
      }
    });
    extend(Stream, Pool.ticket());
  }

  OrderedDevice &Pool;
  HostStream Legacy;
};

} // namespace

std::unique_ptr<Streams> createHostStreams(OrderedDevice &Pool) {
  return std::make_unique<HostStreams>(Pool);
}

} // namespace het::runtime::cudart
