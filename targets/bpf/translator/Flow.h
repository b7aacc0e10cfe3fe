// Checks that bytecode is well formed, and finds its functions and blocks.
#pragma once

#include "targets/bpf/bytecode/Instruction.h"
#include "targets/bpf/executor/Abi.h"

#include "llvm/Support/Error.h"

#include <array>
#include <map>

namespace het::bpf::translator {

/// What is known of a register's relation to the function's own frame.
struct Origin {
  enum { Elsewhere, AtOffset, MaybeFrame } Kind = Elsewhere;
  /// From r10.
  int64_t Offset = 0;

  bool operator==(const Origin &) const = default;
};

struct Origins {
  std::array<Origin, bytecode::RegisterCount> Of;

  /// Moves past \p I. Returns whether that uses an address in the frame for
  /// more than an access at a known place.
  bool step(bytecode::Instruction I, uint32_t FrameBytes);
  /// Where in the frame \p I accesses through \p Base, counted from its start.
  std::optional<uint64_t> placeOf(bytecode::Instruction I, unsigned Base,
                                  uint32_t FrameBytes) const;
};

struct Routine {
  /// By their first slots, with what holds there.
  std::map<size_t, Origins> Blocks;
  /// If not, its frame can be kept in registers.
  bool FrameEscapes = false;
  bool IsEntry = false;
};

struct Flow {
  std::vector<bytecode::Instruction> Slots;
  std::vector<bool> StartsBlock;
  /// By their first slots.
  std::map<size_t, Routine> Routines;

  size_t after(size_t Slot) const { return Slot + 1 + Slots[Slot].isWide(); }
  size_t targetOf(size_t Slot) const {
    return Slot + 1 + Slots[Slot].distance();
  }
};

llvm::Expected<Flow> analyze(const abi::executor::Request &Program);

} // namespace het::bpf::translator
