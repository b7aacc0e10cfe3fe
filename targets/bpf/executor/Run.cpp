#include "targets/bpf/executor/Run.h"

#include <format>

namespace het::runtime::bpf::executor {

using abi::executor::Call;
using abi::executor::FramesAt;
using abi::executor::FrameSpacing;

/// What a call of a helper counts as, so that slow ones do not delay a poll.
constexpr int64_t HelperFuel = 256;

void Run::setWindow(uint64_t Start, std::span<std::byte> Host) {
  Window = {Start, Host.size(), Host.data()};
  MinusWindowStart = -Start;
  WindowHost = Host.data();
  for (size_t Log = 0; Log < std::size(WindowLimits); ++Log)
    WindowLimits[Log] =
        Host.size() - std::min(Host.size(), (size_t{1} << Log) - 1);
  forgetRegions();
}

uint64_t Run::start(const Code &Program, const Registers &With) {
  Serve = [](State *Base, Call What, uint64_t First, uint64_t Second,
             uint64_t Slot) noexcept -> uint64_t {
    auto &Self = static_cast<Run &>(*Base);
    try {
      return Self.serve(What, First, Second);
    } catch (Stop &Why) {
      if (!Why.Slot && Slot < abi::executor::MaxInstructions)
        Why.Slot = Slot;
      Self.Failure = std::current_exception();
    } catch (...) {
      Self.Failure = std::current_exception();
    }
    Self.Stopped = 1;
    return 0;
  };
  if (size_t Needed = size_t{Program.FrameBytes} * Program.Frames;
      Needed > StackBytes)
    Stack = std::make_unique_for_overwrite<std::byte[]>(StackBytes = Needed);
  Running = &Program;
  Frames = Stack.get();
  ClearedFrames = 0;
  if (Fuel <= 0)
    Fuel = abi::executor::FuelPerPoll;
  forgetRegions();
  return enter(0, 0, With);
}

uint64_t Run::enter(uint64_t Slot, uint64_t AtDepth, const Registers &With) {
  std::ranges::copy(With, Arguments);
  uint64_t Result = Running->entry()(this, Slot, AtDepth);
  if (std::exchange(Stopped, 0))
    std::rethrow_exception(std::exchange(Failure, nullptr));
  return Result;
}

uint64_t Run::callBack(uint64_t Function, const Registers &With) {
  uint64_t Slot = Function - abi::executor::FunctionsAt, Caller = Depth;
  if (!Slot || Slot >= abi::executor::MaxInstructions)
    throw Stop(Stop::Reason::Helper, "a helper's callback is not a function");
  if (Caller + 1 >= Running->Frames)
    serve(Call::Overflow, 0, 0);
  if ((Fuel -= HelperFuel) < 0)
    serve(Call::Poll, 0, 0);
  uint64_t Result = enter(Slot, Caller + 1, With);
  Depth = Caller;
  return Result;
}

Region Run::find(uint64_t Address, uint64_t Size, bool Writes) {
  if (Address - Window.Start < Window.Size)
    return Window;
  if (Address < FramesAt - FrameSpacing)
    return regionFor(Address, Size, Writes);
  uint64_t Frame = (Address - FramesAt) / FrameSpacing;
  if (Frame >= Running->Frames || !(ClearedFrames >> Frame & 1))
    return {};
  return {FramesAt + Frame * FrameSpacing, Running->FrameBytes,
          Frames + Frame * Running->FrameBytes};
}

std::span<std::byte> Run::memory(uint64_t Address, uint64_t Size, bool Writes) {
  if (!Size)
    return {};
  Region Found = find(Address, Size, Writes);
  uint64_t Offset = Address - Found.Start;
  bool IsInside = Offset < Found.Size && Size <= Found.Size - Offset;
  if (IsInside && (!Writes || Found.WritableSize)) {
    Region *Known = std::ranges::find(Recent, Found.Host, &Region::Host);
    (Known == std::end(Recent) ? Recent[NextRecent++ % std::size(Recent)]
                               : *Known) = Found;
    return {Found.Host + Offset, Size};
  }
  bool IsNearStack = Address - (FramesAt - FrameSpacing) <
                     (abi::executor::MaxFrames + 1) * FrameSpacing;
  throw Stop(Stop::Reason::Fault,
             std::format("a {} of {} bytes at {:#x} {}",
                         Writes ? "write" : "read", Size, Address,
                         IsInside      ? "is to read-only memory"
                         : IsNearStack ? "is outside its stack frame"
                                       : "is outside the program's memory"),
             Address);
}

uint64_t Run::readPacket(uint64_t Offset, uint64_t Size) const {
  if (Offset >= Window.Size || Size > Window.Size - Offset)
    return -1;
  uint64_t Number = 0;
  for (std::byte Each : std::span(Window.Host + Offset, Size))
    Number = Number << 8 | std::to_integer<uint64_t>(Each);
  return Number;
}

uint64_t Run::serve(Call What, uint64_t First, uint64_t Second) {
  switch (What) {
  case Call::Read:
  case Call::Write:
    return reinterpret_cast<uintptr_t>(
        memory(First, Second, What == Call::Write).data());
  case Call::Helper:
    Fuel -= HelperFuel;
    Depth = Second;
    return callHelper(First, std::to_array(Arguments));
  case Call::Packet:
    return readPacket(First, Second);
  case Call::Poll:
    Fuel = abi::executor::FuelPerPoll;
    poll();
    return 0;
  case Call::Misaligned:
    throw Stop(Stop::Reason::Misaligned,
               std::format("an atomic of {} bytes at {:#x} is misaligned",
                           Second, First),
               First);
  case Call::Overflow:
    break;
  }
  throw Stop(
      Stop::Reason::Overflow,
      std::format("the stack overflows: calls are nested more than {} deep",
                  Running->Frames));
}

} // namespace het::runtime::bpf::executor
