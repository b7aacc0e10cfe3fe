// Any series of calls of helpers gives results or a stop. Translation would take
// nearly all of the time, so a native function makes the calls instead.

#include "targets/bpf/executor/environment/Helpers.h"

#include <fuzzer/FuzzedDataProvider.h>

using namespace het::runtime::bpf::executor;
namespace contract = het::abi::executor;

namespace {

FuzzedDataProvider *Input;
const Program *Running;

uint64_t anyArgument(uint64_t Result) {
  uint64_t Small = Input->ConsumeIntegral<uint8_t>();
  switch (Input->ConsumeIntegralInRange(0, 7)) {
  case 0:
    return ContextAt;
  case 1:
    return PacketAt + Small - 8;
  case 2:
    return mapAddress(Small % (Running->Maps.size() + 1));
  case 3:
    return Result + Small % 16;
  case 4:
    return -Small;
  case 5:
    return Input->ConsumeIntegral<uint64_t>();
  default:
    return Small;
  }
}

uint64_t callHelpers(contract::State *Self, uint64_t Slot, uint64_t) {
  uint64_t Result = 0;
  while (!Slot && Input->remaining_bytes() && !Self->Stopped) {
    uint32_t Number =
        Input->ConsumeIntegralInRange<uint32_t>(0, helperCount() - 1);
    for (uint64_t &Each : Self->Arguments)
      Each = anyArgument(Result);
    if (suits(helperAt(Number), Running->Kind))
      Result = Self->Serve(Self, contract::Call::Helper, Number, 0, 0);
  }
  return Result;
}

/// In x86-64.
std::string jumpToCalls(const contract::Request &) {
  std::string Code = "\x48\xb8........\xff\xe0";
  uintptr_t Target = reinterpret_cast<uintptr_t>(&callHelpers);
  Code.replace(2, 8, reinterpret_cast<const char *>(&Target), 8);
  return het::abi::encode(contract::Reply{"", Code});
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Bytes, size_t Size) {
  const bytecode::Instruction Exit[] = {{BPF_JMP | BPF_EXIT}};
  static Program Code(Exit, {.Seconds = 0.005,
                             .Print = [](std::string_view) {},
                             .Translate = jumpToCalls});
  FuzzedDataProvider Source(Bytes, Size);
  Input = &Source;
  Running = &Code;
  Code.Kind =
      Source.PickValueInArray({Context::Xdp, Context::Tc, Context::Socket});
  Code.Maps = {Map::create({"ring", BPF_MAP_TYPE_RINGBUF, 0, 0, 1, 0}),
               Map::create({"queue", BPF_MAP_TYPE_QUEUE, 0, 3, 2, 0})};
  for (uint32_t Type :
       {BPF_MAP_TYPE_ARRAY, BPF_MAP_TYPE_HASH, BPF_MAP_TYPE_LRU_PERCPU_HASH,
        BPF_MAP_TYPE_LPM_TRIE, BPF_MAP_TYPE_DEVMAP, BPF_MAP_TYPE_PROG_ARRAY,
        BPF_MAP_TYPE_PERF_EVENT_ARRAY})
    Code.Maps.push_back(Map::create(
        {"map", Type, Type == BPF_MAP_TYPE_LPM_TRIE ? 6U : 4U, 12, 2, 0}));
  std::string Packet = Source.ConsumeRandomLengthString(100);
  Packet.resize(Source.PickValueInArray({14, 100, 4000}));
  // The maps outlast a stop, and so show what it has left behind.
  for (int Turn = 0; Turn < 8; ++Turn)
    try {
      testRun(Code, {Packet});
    } catch (const het::runtime::Error &Why) {
      if (Why.code() != HET_ERROR_LAUNCH_FAILED)
        throw;
    }
  return 0;
}
