// One run of a BPF program. A subclass gives it memory and helpers.
#pragma once

#include "runtime/Error.h"
#include "targets/bpf/executor/Code.h"

#include <array>
#include <exception>
#include <optional>
#include <span>

namespace het::runtime::bpf::executor {

using abi::executor::Region;
/// r1 to r5.
using Registers = std::array<uint64_t, 5>;

/// Ends a run, and nothing else.
class Stop : public Error {
public:
  enum class Reason { Fault, Misaligned, Overflow, Interrupted, Helper };

  Stop(Reason Why, const std::string &Message, uint64_t Address = 0)
      : Error(HET_ERROR_LAUNCH_FAILED, Message), Why(Why), Address(Address) {}

  Reason Why;
  uint64_t Address;
  /// Of the instruction, if it is known.
  std::optional<uint64_t> Slot;
};

/// The program sees only the window, its frames and what regionAt grants. Their
/// addresses must be distinct, and below abi::executor::FramesAt.
class Run : abi::executor::State {
public:
  Run() : State() {}
  Run(const Run &) = delete;
  Run &operator=(const Run &) = delete;
  virtual ~Run() = default;

  /// Returns r0. Throws Stop, or whatever a hook has thrown.
  uint64_t start(const Code &Program, const Registers &With);

  /// Names the writable region that most accesses go to, where the packet
  /// instructions read too. During a run, only its size may change.
  void setWindow(uint64_t Start, std::span<std::byte> Host);

protected:
  /// The region that holds \p Address, or an empty one. It must stay valid
  /// until the run ends or forgetRegions is called.
  virtual Region regionAt(uint64_t /*Address*/) { return {}; }
  /// The same, for a subclass whose answer depends on the access.
  virtual Region regionFor(uint64_t Address, uint64_t /*Size*/,
                           bool /*Writes*/) {
    return regionAt(Address);
  }
  virtual uint64_t callHelper(uint32_t Number, const Registers &With) = 0;
  /// Called every millisecond or so. It ends the run by throwing.
  virtual void poll() = 0;

  // For helpers.
  /// The program's memory. Throws Stop unless all of it may be used.
  std::span<std::byte> memory(uint64_t Address, uint64_t Size, bool Writes);
  /// Calls a function whose address the program has passed.
  uint64_t callBack(uint64_t Function, const Registers &With);
  void forgetRegions() { std::ranges::fill(Recent, Region()); }

private:
  uint64_t enter(uint64_t Slot, uint64_t AtDepth, const Registers &With);
  uint64_t serve(abi::executor::Call What, uint64_t First, uint64_t Second);
  Region find(uint64_t Address, uint64_t Size, bool Writes);
  uint64_t readPacket(uint64_t Offset, uint64_t Size) const;

  const Code *Running = nullptr;
  Region Window;
  std::unique_ptr<std::byte[]> Stack;
  size_t StackBytes = 0, NextRecent = 0;
  /// Of the function that has called a helper.
  uint64_t Depth = 0;
  std::exception_ptr Failure;
};

} // namespace het::runtime::bpf::executor
