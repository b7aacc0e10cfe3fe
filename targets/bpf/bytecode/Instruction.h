// BPF's instructions, as RFC 9669 and Linux define them. The compiler, the
// runtime and the tools share this folder, so it uses no LLVM.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace het::bpf::bytecode {

/// The low three bits of an opcode.
enum class Class : uint8_t { Ld, Ldx, St, Stx, Alu32, Jmp64, Jmp32, Alu64 };

/// The high four bits of an arithmetic opcode.
enum class Alu : uint8_t {
  Add,
  Sub,
  Mul,
  Div,
  Or,
  And,
  Lsh,
  Rsh,
  Neg,
  Mod,
  Xor,
  Mov,
  Arsh,
  End,
};

/// The high four bits of a jump's opcode.
enum class Jump : uint8_t {
  Always,
  Eq,
  Gt,
  Ge,
  Set,
  Ne,
  Sgt,
  Sge,
  Call,
  Exit,
  Lt,
  Le,
  Slt,
  Sle,
  May,
};

/// The high three bits of a load's or a store's opcode.
enum class Mode : uint8_t { Imm, Abs, Ind, Mem, MemSx, Atomic = 6 };

/// An atomic's immediate is an Alu shifted left by four, or one of these.
constexpr int32_t Fetch = 0x01, Exchange = 0xe1, CompareExchange = 0xf1,
                  LoadAcquire = 0x100, StoreRelease = 0x110;

/// What the source field of a call, or of a wide load, may say.
constexpr uint8_t LocalCall = 1, FunctionAddress = 4;

constexpr unsigned RegisterCount = 11, FramePointer = 10;

/// One slot, in little-endian form. A wide load takes two.
struct Instruction {
  uint8_t Opcode = 0;
  uint8_t Destination : 4 = 0, Source : 4 = 0;
  int16_t Offset = 0;
  int32_t Immediate = 0;

  Class kind() const { return Class(Opcode & 7); }
  bool isAlu() const {
    return kind() == Class::Alu32 || kind() == Class::Alu64;
  }
  bool isJump() const {
    return kind() == Class::Jmp32 || kind() == Class::Jmp64;
  }
  bool is(Jump Which) const { return isJump() && jump() == Which; }
  bool isWide() const { return Opcode == 0x18; }

  // For arithmetic and jumps.
  Alu alu() const { return Alu(Opcode >> 4); }
  Jump jump() const { return Jump(Opcode >> 4); }
  bool byRegister() const { return Opcode & 8; }
  unsigned bits() const {
    return kind() == Class::Alu32 || kind() == Class::Jmp32 ? 32 : 64;
  }
  /// How many slots a jump or a local call skips.
  int32_t distance() const {
    return is(Jump::Call) || isWide() || (is(Jump::Always) && bits() == 32)
               ? Immediate
               : Offset;
  }

  // For loads and stores.
  Mode mode() const { return Mode(Opcode >> 5); }
  unsigned bytes() const { return "\4\2\1\10"[Opcode >> 3 & 3]; }
};
static_assert(sizeof(Instruction) == 8);

/// RFC 9669's conformance groups. Extension is whatever lies outside them.
enum class Group : uint8_t {
  Base32,
  Base64,
  Atomic32,
  Atomic64,
  DivMul32,
  DivMul64,
  Packet,
  Extension,
};

/// An instruction as a device's profile names it: "sdiv32", "may_goto".
struct Form {
  std::string_view Name;
  Group In;
};

std::span<const Form> allForms();

/// One of allForms(). Null if \p I is no instruction, names a register that
/// does not exist, or has bits in a field that it does not use.
const Form *formOf(Instruction I);

} // namespace het::bpf::bytecode
