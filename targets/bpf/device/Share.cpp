#include "targets/bpf/device/Share.h"
#include "runtime/Fibers.h"
#include "targets/bpf/device/BpfDevice.h"

#include <bit>

namespace het::runtime::bpf {
namespace {

using abi::Schedule;
using abi::bpf::Context;
using abi::bpf::Request;
using abi::bpf::Service;

constexpr uint64_t NoThread = ~uint64_t{0};

size_t aligned(size_t Bytes) {
  return (Bytes + abi::MemoryAlign - 1) & -abi::MemoryAlign;
}

/// Its memory in the heap is the contexts, the request, the shared memory, and
/// then the locals and the stack of each context.
class Runner {
public:
  Runner(const Share &Job, uint64_t Begin, uint64_t End)
      : Job(Job), Work(Job.Work), Plan(Job.Plan),
        Count(Plan.How == Schedule::Fibers ? Work.Shape.threads() : 1),
        RequestAt(aligned(Count * Job.ContextBytes)),
        SharedAt(RequestAt +
                 aligned(sizeof(Request) + Work.Kernel.Info->ArgumentBytes)),
        LocalsAt(SharedAt + aligned(Plan.SharedBytes + Work.Shape.SharedBytes)),
        OwnBytes(Plan.LocalBytes +
                 (Plan.UsesStack ? aligned(Job.StackBytes / Count) : 0)),
        Scratch(Job.Memory.borrow(LocalsAt + Count * OwnBytes)) {
    new (&Scratch[RequestAt]) Request{Begin, End, Work.Shape};
    std::memcpy(&Scratch[RequestAt + sizeof(Request)], Work.arguments(),
                Work.Kernel.Info->ArgumentBytes);
  }

  void runLoops() {
    Context &State = start(0);
    State.Block[0] = NoThread;
    finish(State);
  }

  void runBlock(uint64_t Block) {
    auto RunThread = [&](unsigned Thread) {
      Context &State = start(Thread % Count);
      abi::splitIndex(Block, Work.Shape.Grid, State.Block);
      abi::splitIndex(Thread, Work.Shape.Block, State.Thread);
      finish(State);
    };
    if (Plan.How == Schedule::Threads) {
      for (unsigned Thread = 0; Thread < Work.Shape.threads(); ++Thread)
        RunThread(Thread);
      return;
    }
    // An exception cannot leave a fiber.
    std::exception_ptr Failure;
    unsigned Running = 0;
    Threads.run(
        Count,
        [&] {
          try {
            RunThread(Running);
          } catch (...) {
            Failure = std::current_exception();
          }
          if (Failure || Work.Abandoned)
            Threads.abandon();
        },
        [&](unsigned Thread) { Running = Thread; });
    if (Failure)
      std::rethrow_exception(Failure);
  }

private:
  Context &start(unsigned Number) {
    auto Base = reinterpret_cast<uintptr_t>(Scratch.get());
    uintptr_t Own = Base + LocalsAt + Number * OwnBytes;
    auto &State = *new (&Scratch[Number * Job.ContextBytes]) Context{};
    State.HeapBase = Job.Memory.base();
    State.Request = Base + RequestAt;
    State.Locals = Own;
    State.Constants = reinterpret_cast<uintptr_t>(Job.Constants);
    State.Shared = Base + SharedAt;
    State.Stack = Own + Plan.LocalBytes;
    State.StackEnd = Own + OwnBytes;
    State.Size = Work.Shape;
    return State;
  }

  void finish(Context &State) {
    while (State.State >= abi::bpf::StartState) {
      Job.Owner.checkpoint(Work);
      if (Work.Abandoned)
        return;
      Job.RunSlice(State);
      serve(State);
    }
    if (State.State == abi::bpf::DoneState)
      return;
    uint32_t Site = abi::bpf::siteOfFailure(State.State);
    if (State.Block[0] == NoThread)
      throw Work.Kernel.failure(Site);
    abi::Position Where{};
    std::ranges::copy(State.Block, Where.Block);
    std::ranges::copy(State.Thread, Where.Thread);
    throw Work.Kernel.failure(Site, Where);
  }

  void serve(Context &State) {
    auto &[First, Second] = State.Operands;
    // A program may ask for anything, and a lone thread has nobody to wait for.
    bool HasFibers = Plan.How == Schedule::Fibers;
    switch (std::exchange(State.Wanted, Service::None)) {
    case Service::None:
      return;
    case Service::Barrier:
      return HasFibers ? Threads.barrier() : void();
    case Service::WarpSync:
      return HasFibers ? Threads.warpSync(First) : void();
    case Service::Yield:
      if (HasFibers)
        Threads.yield(std::bit_cast<void *>(State.State));
      return;
    case Service::AwaitFlip:
      Work.awaitFlip(Job.Owner.wordAt(First), Second,
                     [&] { Job.Owner.checkpoint(Work); });
      return;
    case Service::Print:
      First = Job.Owner.print(First, Second);
      return;
    case Service::Allocate:
      First = Job.Owner.allocateForKernel(First);
      return;
    case Service::Free:
      return Job.Owner.releaseForKernel(First);
    }
  }

  const Share &Job;
  const Launch &Work;
  const abi::bpf::KernelPlan &Plan;
  /// How many contexts there are.
  const size_t Count;
  const size_t RequestAt, SharedAt, LocalsAt, OwnBytes;
  const Heap::Block Scratch;
  Fibers Threads{abi::bpf::PollsPerYield};
};

} // namespace

void Share::run(uint64_t Begin, uint64_t End) const {
  Runner Self(*this, Begin, End);
  if (Plan.How == Schedule::Loops)
    return Self.runLoops();
  for (uint64_t Block = Begin; Block < End && !Work.Abandoned; ++Block)
    Self.runBlock(Block);
}

} // namespace het::runtime::bpf
