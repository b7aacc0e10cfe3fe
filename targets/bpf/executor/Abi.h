// What the executor and its translator agree on. docs/bpf-executor.md has the
// whole picture.
#pragma once

#include "runtime/Abi.h"

namespace het::abi::executor {

/// Linux's limit too.
constexpr size_t MaxInstructions = 1'000'000;
constexpr uint32_t MaxFrames = 64, MaxFrameBytes = 32 << 10;

/// Addresses that no process has. The frame at each depth starts FrameSpacing
/// after the last, and a function's address is its slot after FunctionsAt.
constexpr uint64_t FramesAt = uint64_t{1} << 60, FrameSpacing = 1 << 20,
                   FunctionsAt = uint64_t{2} << 60;

/// A function that the translator may know by its name.
struct Symbol {
  uint64_t Slot = 0;
  std::string_view Name;

  void fields(auto &Visit) { Visit(Slot, Name); }
};

/// A program whose relocations have been applied. It starts at its first slot.
struct Request {
  static constexpr RecordKind Kind = RecordKind::Image;
  std::string_view Bytecode;
  std::vector<Symbol> Symbols{};
  uint32_t FrameBytes = 512, Frames = 8;

  void fields(auto &Visit) { Visit(Bytecode, Symbols, FrameBytes, Frames); }
};

struct Reply {
  static constexpr RecordKind Kind = RecordKind::Image;
  /// Why the program is malformed, or "".
  std::string_view Refusal;
  /// Runs at any page's address, and refers to nothing outside itself.
  std::string_view Code{};
  uint64_t EntryOffset = 0;

  void fields(auto &Visit) { Visit(Refusal, Code, EntryOffset); }
};

/// Memory that a program may use, by the address that the program has for it.
struct Region {
  uint64_t Start = 0, Size = 0;
  std::byte *Host = nullptr;
  /// Size, or zero.
  uint64_t WritableSize = Size;
};

/// What translated code asks of the executor, with two operands.
enum class Call : uint32_t {
  Read,       ///< The host's address for an address and a size.
  Write,      ///< Likewise.
  Helper,     ///< Its number and the caller's depth. See State::Arguments.
  Packet,     ///< The number at an offset and of a size, or -1 if outside.
  Poll,       ///< The fuel has run out.
  Misaligned, ///< An atomic, at an address and of a size.
  Overflow,   ///< A call would be too deep.
};

constexpr int64_t FuelPerPoll = 1 << 18;
constexpr size_t RecentRegions = 8, WidestAccessLog2 = 9;

/// Translated code holds the address of this, and the program cannot reach it.
struct State {
  uint64_t (*Serve)(State *Self, Call What, uint64_t First, uint64_t Second,
                    uint64_t Slot);
  /// Once this is set, every function returns at once.
  uint64_t Stopped;
  int64_t Fuel;
  uint64_t Arguments[5];

  /// The window is the one region whose accesses are checked in line.
  uint64_t MinusWindowStart;
  std::byte *WindowHost;
  /// An access of up to 2^N bytes fits at any offset below element N.
  uint64_t WindowLimits[WidestAccessLog2 + 1];
  Region Recent[RecentRegions];

  /// The frames whose addresses the program uses, and a bit for each that has
  /// been cleared.
  std::byte *Frames;
  uint64_t ClearedFrames;
};

/// Calls the function at \p Slot with State::Arguments. Any slot but the first
/// must be one whose address the program takes, or nothing happens.
using Entry = uint64_t(State *Self, uint64_t Slot, uint64_t Depth);

} // namespace het::abi::executor
