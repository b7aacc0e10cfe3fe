// What can be told of one function from its instructions. They may be anything:
// a jump out of the function leads nowhere. This is no verifier.
#pragma once

#include "targets/bpf/bytecode/Instruction.h"

#include <optional>
#include <vector>

namespace het::bpf::bytecode {

/// How far below the frame pointer \p Code reaches.
uint64_t frameBytes(std::span<const Instruction> Code);

/// The slot of an instruction that closes a loop.
std::optional<size_t> findLoop(std::span<const Instruction> Code);

/// A register's value.
struct Bound {
  /// Above these it is zero.
  unsigned Bits = 64;
  std::optional<uint64_t> Constant = {};

  bool operator==(const Bound &) const = default;
};

struct Operands {
  size_t Slot;
  Bound Left, Right;
};

/// For each multiplication, division and remainder that can be reached. The
/// conditions of jumps are not taken into account.
std::vector<Operands> boundOperands(std::span<const Instruction> Code);

} // namespace het::bpf::bytecode
