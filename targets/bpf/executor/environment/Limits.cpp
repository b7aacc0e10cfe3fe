#include "targets/bpf/executor/environment/Limits.h"

#include "runtime/Error.h"
#include "targets/bpf/bytecode/Format.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <mutex>
#include <sched.h>
#include <unistd.h>

namespace het::runtime::bpf::executor {
namespace {

constinit std::atomic<uint64_t> MapBytesInUse = 0;

double setting(const char *Variable, double Default) {
  const char *Text = secure_getenv(Variable);
  return Text && *Text ? positiveNumber(Text, Variable) : Default;
}

std::mutex &lockOf(unsigned Processor) {
  struct alignas(64) Line {
    std::mutex Lock;
  };
  static Line *const All = new Line[processorCount()];
  return All[Processor].Lock;
}

} // namespace

double positiveNumber(std::string_view Text, std::string_view Source) {
  double Number = 0;
  if (std::from_chars(Text.begin(), Text.end(), Number).ptr != Text.end() ||
      !(Number > 0))
    throw Error(
        HET_ERROR_INVALID,
        formatText("{} must be a number above zero, not '{}'", Source, Text));
  return Number;
}

double defaultSeconds() { return setting("HET_BPF_TIMEOUT", 2); }

MapMemory::MapMemory(std::string_view MapName, uint64_t Entries,
                     uint64_t BytesEach) {
  uint64_t Limit =
      std::min(setting("HET_BPF_MAP_MEMORY", 4096) * (1 << 20), double{Most});
  bool Overflows = __builtin_mul_overflow(Entries, BytesEach, &Bytes);
  for (uint64_t Used = MapBytesInUse;
       !Overflows && Bytes <= Limit && Used <= Limit - Bytes;)
    if (MapBytesInUse.compare_exchange_weak(Used, Used + Bytes))
      return;
  throw Error(HET_ERROR_OUT_OF_MEMORY,
              formatText("map '{}' needs {:.0f} MiB, and all maps together "
                         "may have {} MiB; HET_BPF_MAP_MEMORY sets that",
                         MapName, double(Entries) * BytesEach / (1 << 20),
                         Limit >> 20));
}

MapMemory::~MapMemory() { MapBytesInUse -= Bytes; }

unsigned processorCount() {
  static const unsigned Count = std::max(sysconf(_SC_NPROCESSORS_CONF), 1L);
  return Count;
}

Processor::Processor() : Number(unsigned(sched_getcpu()) % processorCount()) {
  for (unsigned Tried = 0; Tried < processorCount(); ++Tried) {
    if (lockOf(Number).try_lock())
      return;
    Number = (Number + 1) % processorCount();
  }
  lockOf(Number).lock();
}

Processor::~Processor() { lockOf(Number).unlock(); }

} // namespace het::runtime::bpf::executor
