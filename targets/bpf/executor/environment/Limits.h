// What the environment allows a program, and the variables that change it.
#pragma once

#include <cstdint>
#include <string_view>

namespace het::runtime::bpf::executor {

/// Throws Error, naming \p Source, unless \p Text is a number above zero.
double positiveNumber(std::string_view Text, std::string_view Source);

/// Of processor time for one run: HET_BPF_TIMEOUT.
double defaultSeconds();

/// A share of what all maps together may take: HET_BPF_MAP_MEMORY, in MiB.
class MapMemory {
public:
  /// Throws Error if there is not that much left.
  MapMemory(std::string_view MapName, uint64_t Entries, uint64_t BytesEach);
  MapMemory(const MapMemory &) = delete;
  MapMemory &operator=(const MapMemory &) = delete;
  ~MapMemory();

  /// Whatever the variable says.
  static constexpr uint64_t Most = uint64_t{1} << 38;

private:
  uint64_t Bytes = 0;
};

/// As many as Linux could have here.
unsigned processorCount();

/// Linux runs one program at a time on a processor, and per-CPU maps rely on
/// it. Threads are preempted, so a run holds a processor's number instead.
class Processor {
public:
  Processor();
  Processor(const Processor &) = delete;
  Processor &operator=(const Processor &) = delete;
  ~Processor();

  unsigned Number;
};

} // namespace het::runtime::bpf::executor
