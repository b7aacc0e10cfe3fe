// One program of an object, with all the functions that it reaches.
#pragma once

#include "targets/bpf/bytecode/Object.h"

#include <functional>

namespace het::bpf::bytecode {

/// What a relocated instruction names, if not a function of the object.
struct Reference {
  const Symbol &Named;
  /// The map or the data section. Null if the object does not define Named.
  const MapDefinition *Map;
  /// Into a data section.
  uint64_t Offset;
  /// Only what is undefined can be called. The answer is a helper's number.
  bool IsCall;
};

/// Returns the address, or why there is none.
using Resolver =
    std::function<std::expected<uint64_t, std::string>(const Reference &)>;

/// It refers to its Object.
struct LinkedProgram {
  struct Part {
    const Function *Code;
    uint64_t Slot;
  };

  const Object *From;
  std::vector<Instruction> Code;
  /// By slot. The first is the program, at slot 0.
  std::vector<Part> Parts;

  /// Object::placeOf, for a slot of Code.
  std::string placeOf(uint64_t Slot) const;
  std::optional<SourceLine> lineOf(uint64_t Slot) const;

private:
  const Part &partAt(uint64_t Slot) const;
};

/// Applies the relocations. CO-RE's are left with the object's own offsets.
std::expected<LinkedProgram, std::string>
link(const Object &From, const Function &Program, const Resolver &Resolve);

} // namespace het::bpf::bytecode
