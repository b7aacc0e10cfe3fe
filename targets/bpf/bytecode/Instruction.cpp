#include "targets/bpf/bytecode/Instruction.h"

#include <algorithm>
#include <array>
#include <deque>
#include <string>
#include <vector>

namespace het::bpf::bytecode {
namespace {

/// The values from Least to Most.
struct Range {
  int64_t Least = 0, Most = Least;

  bool has(int64_t Value) const { return Least <= Value && Value <= Most; }
};
constexpr Range Any{INT32_MIN, INT32_MAX}, Read{0, FramePointer},
    Written{0, FramePointer - 1};

struct Fields {
  Range Destination{}, Source{}, Offset{}, Immediate{};
};

class Table {
public:
  Table() {
    for (unsigned Bits : {32, 64}) {
      addArithmetic(Bits);
      addJumps(Bits);
      addAtomics(Bits);
    }
    addSwaps();
    addAccesses();
    addControl();
  }

  struct Pattern : Fields {
    size_t Index;
  };
  std::vector<Form> Forms;
  std::array<std::vector<Pattern>, 256> ByOpcode;

private:
  /// Consecutive calls with one name give one form.
  void add(const std::string &Name, Group In, unsigned Opcode, Fields Allowed) {
    if (Names.empty() || Names.back() != Name)
      Forms.push_back({Names.emplace_back(Name), In});
    ByOpcode[Opcode].push_back({Allowed, Forms.size() - 1});
  }

  static unsigned opcode(auto Operation, Class Kind) {
    return unsigned(Operation) << 4 | unsigned(Kind);
  }
  static unsigned access(Mode How, unsigned Bits, Class Kind) {
    unsigned Size = Bits == 32 ? 0 : Bits == 16 ? 1 : Bits == 8 ? 2 : 3;
    return unsigned(How) << 5 | Size << 3 | unsigned(Kind);
  }
  static Group base(unsigned Bits) {
    return Bits == 64 ? Group::Base64 : Group::Base32;
  }
  static std::string sized(const std::string &Name, unsigned Bits) {
    return Name + std::to_string(Bits);
  }

  void addArithmetic(unsigned Bits) {
    Class Kind = Bits == 64 ? Class::Alu64 : Class::Alu32;
    auto Binary = [&](const char *Name, Alu Operation, Group In, Range Offset) {
      add(sized(Name, Bits), In, opcode(Operation, Kind),
          {Written, {}, Offset, Any});
      add(sized(Name, Bits), In, opcode(Operation, Kind) | 8,
          {Written, Read, Offset});
    };
    using enum Alu;
    for (auto [Name, Operation] : {std::pair{"add", Add},
                                   {"sub", Sub},
                                   {"or", Or},
                                   {"and", And},
                                   {"xor", Xor},
                                   {"lsh", Lsh},
                                   {"rsh", Rsh},
                                   {"arsh", Arsh},
                                   {"mov", Mov}})
      Binary(Name, Operation, base(Bits), {});
    Group DivMul = Bits == 64 ? Group::DivMul64 : Group::DivMul32;
    Binary("mul", Mul, DivMul, {});
    Binary("div", Div, DivMul, {});
    Binary("mod", Mod, DivMul, {});
    Binary("sdiv", Div, DivMul, {1});
    Binary("smod", Mod, DivMul, {1});
    add(sized("neg", Bits), base(Bits), opcode(Neg, Kind), {Written});
    for (unsigned From = 8; From < Bits; From *= 2)
      add(sized("movsx", Bits), base(Bits), opcode(Mov, Kind) | 8,
          {Written, Read, {From}});
  }

  void addSwaps() {
    for (unsigned Bits : {16, 32, 64}) {
      Fields Allowed{Written, {}, {}, {Bits}};
      add(sized("le", Bits), base(Bits), opcode(Alu::End, Class::Alu32),
          Allowed);
      add(sized("be", Bits), base(Bits), opcode(Alu::End, Class::Alu32) | 8,
          Allowed);
      add(sized("bswap", Bits), base(Bits), opcode(Alu::End, Class::Alu64),
          Allowed);
    }
  }

  void addJumps(unsigned Bits) {
    Class Kind = Bits == 64 ? Class::Jmp64 : Class::Jmp32;
    using enum Jump;
    for (auto [Name, Test] : {std::pair{"jeq", Eq},
                              {"jne", Ne},
                              {"jgt", Gt},
                              {"jge", Ge},
                              {"jlt", Lt},
                              {"jle", Le},
                              {"jsgt", Sgt},
                              {"jsge", Sge},
                              {"jslt", Slt},
                              {"jsle", Sle},
                              {"jset", Set}}) {
      add(sized(Name, Bits), base(Bits), opcode(Test, Kind),
          {Read, {}, Any, Any});
      add(sized(Name, Bits), base(Bits), opcode(Test, Kind) | 8,
          {Read, Read, Any});
    }
  }

  void addAtomics(unsigned Bits) {
    auto Add = [&](const std::string &Name, Range Source, int32_t Operation) {
      add(sized(Name, Bits), Bits == 64 ? Group::Atomic64 : Group::Atomic32,
          access(Mode::Atomic, Bits, Class::Stx),
          {Read, Source, Any, {Operation}});
    };
    for (const auto &[Name, Operation] :
         {std::pair<std::string, Alu>{"add", Alu::Add},
          {"or", Alu::Or},
          {"and", Alu::And},
          {"xor", Alu::Xor}}) {
      Add("atomic_" + Name, Read, int32_t(Operation) << 4);
      Add("atomic_fetch_" + Name, Written, int32_t(Operation) << 4 | Fetch);
    }
    Add("xchg", Written, Exchange);
    Add("cmpxchg", Read, CompareExchange);
  }

  void addAccesses() {
    for (unsigned Bits : {8, 16, 32, 64}) {
      add(sized("ldx", Bits), base(Bits), access(Mode::Mem, Bits, Class::Ldx),
          {Written, Read, Any});
      add(sized("st", Bits), base(Bits), access(Mode::Mem, Bits, Class::St),
          {Read, {}, Any, Any});
      add(sized("stx", Bits), base(Bits), access(Mode::Mem, Bits, Class::Stx),
          {Read, Read, Any});
      unsigned Atomic = access(Mode::Atomic, Bits, Class::Stx);
      add(sized("load_acquire", Bits), Group::Extension, Atomic,
          {Written, Read, Any, {LoadAcquire}});
      add(sized("store_release", Bits), Group::Extension, Atomic,
          {Read, Read, Any, {StoreRelease}});
      if (Bits == 64)
        continue;
      add(sized("ldxs", Bits), Group::Base32,
          access(Mode::MemSx, Bits, Class::Ldx), {Written, Read, Any});
      add(sized("ldabs", Bits), Group::Packet,
          access(Mode::Abs, Bits, Class::Ld), {{}, {}, {}, Any});
      add(sized("ldind", Bits), Group::Packet,
          access(Mode::Ind, Bits, Class::Ld), {{}, Read, {}, Any});
    }
    add("lddw", Group::Base64, access(Mode::Imm, 64, Class::Ld),
        {Written, {0, 6}, {}, Any});
  }

  void addControl() {
    auto Wide = [](Jump Which) { return opcode(Which, Class::Jmp64); };
    add("ja", Group::Base32, Wide(Jump::Always), {{}, {}, Any});
    add("ja32", Group::Base32, opcode(Jump::Always, Class::Jmp32),
        {{}, {}, {}, Any});
    add("exit", Group::Base32, Wide(Jump::Exit), {});
    add("call", Group::Base32, Wide(Jump::Call), {{}, {}, {}, Any});
    add("call_local", Group::Base32, Wide(Jump::Call),
        {{}, {LocalCall}, {}, Any});
    add("call_btf", Group::Base32, Wide(Jump::Call), {{}, {2}, Any, Any});
    add("callx", Group::Extension, Wide(Jump::Call) | 8, {Read, {}, {}, Any});
    add("gotox", Group::Extension, Wide(Jump::Always) | 8, {Read});
    add("may_goto", Group::Extension, Wide(Jump::May), {{}, {}, Any});
    add("addr_space_cast", Group::Extension, opcode(Alu::Mov, Class::Alu64) | 8,
        {Written, Read, {1}, Any});
  }

  std::deque<std::string> Names;
};

const Table &table() {
  static const Table &Instance = *new Table;
  return Instance;
}

} // namespace

std::span<const Form> allForms() { return table().Forms; }

const Form *formOf(Instruction I) {
  for (const Table::Pattern &Each : table().ByOpcode[I.Opcode])
    if (Each.Destination.has(I.Destination) && Each.Source.has(I.Source) &&
        Each.Offset.has(I.Offset) && Each.Immediate.has(I.Immediate))
      return &table().Forms[Each.Index];
  return nullptr;
}

} // namespace het::bpf::bytecode
