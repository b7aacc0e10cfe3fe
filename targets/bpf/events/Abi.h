// What an object of event programs and the runtime that loads it agree on.
#pragma once

#include "runtime/Abi.h"

namespace het::abi::events {

constexpr std::string_view TargetName = "bpf_event";
/// Holds the Manifest. No program refers to it.
constexpr std::string_view ManifestSection = ".rodata.het_events";

/// A program's ID is a list of these, which a key of zero ends.
struct BoundVariable {
  uint64_t Key;
  const void *Address;
};

/// How the host finds a map when it loads a program.
struct MapBinding {
  std::string_view Symbol;
  /// The key of a BoundVariable, or zero for the captures.
  uint64_t Root = 0;
  /// From there, each step adds an offset and loads a pointer.
  std::vector<uint64_t> Path;

  void fields(auto &Visit) { Visit(Symbol, Root, Path); }
};

struct ProgramPlan {
  std::string_view Entry;
  /// The section for its captures; empty if it reads none.
  std::string_view Captures;
  uint64_t CaptureBytes = 0;
  std::vector<MapBinding> Maps;

  void fields(auto &Visit) { Visit(Entry, Captures, CaptureBytes, Maps); }
};

struct Manifest {
  static constexpr RecordKind Kind = RecordKind::Image;
  std::vector<ProgramPlan> Programs;
  /// The compiler's, which has the user-space executor's translator.
  std::string_view LibraryDir;

  void fields(auto &Visit) { Visit(Programs, LibraryDir); }
};

} // namespace het::abi::events
