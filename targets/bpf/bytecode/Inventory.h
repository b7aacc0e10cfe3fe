// All that decides whether a device can take an object or a linked program.
#pragma once

#include "targets/bpf/bytecode/Instruction.h"

#include <map>
#include <string>
#include <vector>

namespace het::bpf::bytecode {

struct Object;

struct Inventory {
  struct Line {
    std::string File = {};
    unsigned Number = 0;
  };

  struct Function {
    /// As messages give it.
    std::string Name;
    std::vector<Instruction> Code;
    /// For a program: Linux's name of its type, or "" if that is not known.
    std::string Type = {};
    /// A kernel's flat variant, each of whose calls has a stack of its own.
    bool IsForExecutor = false;
    /// Indices of the functions that it calls or takes the address of.
    std::vector<size_t> Callees = {};
    /// By the first slot that has each.
    std::map<size_t, Line> Lines = {};
  };

  struct Map {
    std::string Name;
    uint32_t Kind;
    /// Of the key and the value.
    uint64_t EntryBytes;
  };

  std::vector<Function> Functions;
  std::vector<Map> Maps;
  bool BigEndian = false;
  /// Whether hetcc made it of kernels or event programs. Then its helpers and
  /// maps have Linux's numbers, and otherwise the device's.
  bool IsOurs = false;
};

/// Linux's name for the type of the programs in a section, or "".
std::string_view programTypeOf(std::string_view Name);

/// See Inventory::IsOurs.
bool isOurs(const Object &File);

Inventory inventoryOf(const Object &File);

/// For a program that is linked with its functions, which start where its calls
/// lead.
Inventory inventoryOf(std::span<const Instruction> Linked);

} // namespace het::bpf::bytecode
