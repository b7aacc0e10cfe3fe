// A BPF ELF object of either byte order, from anyone. Nothing in it is trusted:
// once read() has succeeded, every index and range here is valid.
#pragma once

#include "targets/bpf/bytecode/Instruction.h"

#include <expected>
#include <optional>
#include <string>
#include <vector>

namespace het::bpf::bytecode {

struct SourceLine {
  std::string_view File, Text;
  uint32_t Number = 0;
};

struct Relocation {
  /// In bytes from the section's start.
  uint64_t Offset;
  /// Into Object::Symbols.
  uint32_t Symbol;
};

struct Section {
  std::string_view Name;
  /// Empty for a section like .bss, which has only a Size.
  std::string_view Bytes;
  uint64_t Size = 0;
  /// Empty unless it is executable.
  std::vector<Instruction> Code;
  /// By offset.
  std::vector<Relocation> Relocations;
  /// By the slot from which each holds.
  std::vector<std::pair<uint64_t, SourceLine>> Lines;

  const Relocation *relocationAt(uint64_t Offset) const;
};

struct Symbol {
  std::string_view Name;
  /// Zero if the object does not define it. Offset may lie outside it.
  uint32_t Section = 0;
  uint64_t Offset = 0, Size = 0;
  bool IsFunction = false, IsVariable = false, IsWeak = false;
};

struct Function {
  std::string_view Name;
  uint32_t Section;
  uint64_t Slot, Slots;
  /// As libbpf has it: any function outside .text.
  bool IsProgram;
};

struct MapDefinition {
  /// For a data section, the section's.
  std::string_view Name;
  /// As Linux numbers them.
  uint32_t Type = 0, KeySize = 0, ValueSize = 0, Capacity = 0, Flags = 0;
  uint32_t Section = 0;
  uint64_t Offset = 0;
  /// A data section is an array of one value, which starts as its Bytes.
  bool IsData = false;
  /// The programs or maps that it starts with: an index and a symbol each.
  std::vector<std::pair<uint32_t, uint32_t>> Members = {};
};

/// Linux's BPF_F_RDONLY_PROG, which .rodata has.
constexpr uint32_t ReadOnlyMap = 1 << 7;

/// It refers to the file's bytes, which must outlive it.
struct Object {
  static std::expected<Object, std::string> read(std::string_view Elf);

  bool BigEndian = false;
  std::vector<Section> Sections;
  std::vector<Symbol> Symbols;
  /// By section and slot. None is empty.
  std::vector<Function> Functions;
  /// By section and offset.
  std::vector<MapDefinition> Maps;

  // These return null if there is none.
  const Section *findSection(std::string_view Name) const;
  const Function *findFunction(std::string_view Name) const;
  const Function *functionAt(uint32_t Section, uint64_t Slot) const;
  /// The map that starts there, or the data section.
  const MapDefinition *mapAt(uint32_t Section, uint64_t Offset) const;

  std::span<const Instruction> codeOf(const Function &Which) const {
    return std::span(Sections[Which.Section].Code)
        .subspan(Which.Slot, Which.Slots);
  }
  /// \p Slot counts from the function's start, here and below.
  std::optional<SourceLine> lineOf(const Function &In, uint64_t Slot) const;
  /// "filter.c:12: instruction 7 of 'filter'", with the line if it is known.
  std::string placeOf(const Function &In, uint64_t Slot) const;
};

} // namespace het::bpf::bytecode
