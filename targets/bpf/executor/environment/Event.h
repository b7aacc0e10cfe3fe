// What a test run gives a program, as BPF_PROG_TEST_RUN does.
#pragma once

#include "targets/bpf/executor/environment/Packet.h"
#include "targets/bpf/executor/environment/Program.h"

namespace het::runtime::bpf::executor {

// Where a program sees things. Contexts hold the packet's address in 32 bits.
constexpr uint64_t ContextAt = 0x1000'0000, PacketAt = 0x4000'0000;

struct TestInput {
  /// For Context::Memory, the memory.
  std::string_view Packet = {};
  /// A packet's program takes its defaults if this is empty.
  std::string_view Context = {};
  uint32_t Repeat = 1;
};

struct TestOutput {
  /// All of r0 for Context::Memory, and else its low half.
  uint64_t Result = 0;
  std::string Packet, Context;
  /// The mean of the runs.
  uint64_t Nanoseconds = 0;
  /// Where the last run redirected the packet, as in "interface 3".
  std::string Redirect;
};

/// Throws Error: HET_ERROR_LAUNCH_FAILED, with the place, if the run stops.
TestOutput testRun(const Program &Code, const TestInput &Given);

/// What the programs in one chain of tail calls share.
struct Event {
  Event(Context Kind, const TestInput &Given);

  /// Makes the context describe the packet as it is now.
  void describePacket();
  template <class Struct> Struct &contextAs() {
    return *reinterpret_cast<Struct *>(ContextBytes.data());
  }

  const Context Kind;
  std::vector<std::byte> ContextBytes;
  Packet Data;
  /// Of a __sk_buff, which Context::Socket keeps apart from the data.
  std::string LinkHeader;
  size_t NetworkOffset = 0;
  Processor On;

  // Of the current run.
  std::string Redirect;
  unsigned TailCalls = 0;
  /// The thread's processor time at the first poll.
  std::optional<double> Started;

private:
  void prepareXdp(const TestInput &Given);
  void prepareSocketBuffer(const TestInput &Given);
};

} // namespace het::runtime::bpf::executor
