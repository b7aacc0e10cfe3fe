// An event program that hetcc has put in this executable.
#pragma once

#include "targets/bpf/events/Abi.h"
#include "targets/bpf/events/device/Map.h"

namespace het::runtime::bpf::events {

Error damaged(std::string_view Lacking);

/// Every member throws Error where it has no answer.
struct Embedded {
  explicit Embedded(const void *Id);

  static abi::events::Manifest decode(std::string_view Section);
  const abi::events::ProgramPlan &
  planIn(const abi::events::Manifest &All) const;
  /// Repeats the loads by which the source reaches a map.
  Map &mapFor(const abi::events::MapBinding &Binding,
              const void *Captures) const;

  const void *Id;
  /// As in "event program 'main::lambda'".
  std::string Name;
  std::string_view Entry, Elf;
};

} // namespace het::runtime::bpf::events
