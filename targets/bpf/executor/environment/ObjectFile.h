// An object, with the bytes that it refers to.
#pragma once

#include "targets/bpf/bytecode/Object.h"

#include <memory>

namespace het::runtime::bpf::executor {

namespace bytecode = het::bpf::bytecode;

struct ObjectFile {
  /// Throws Error, which calls the file \p Name, if it is malformed.
  ObjectFile(std::string Contents, std::string_view Name);
  ObjectFile(const ObjectFile &) = delete;
  ObjectFile &operator=(const ObjectFile &) = delete;
  /// Likewise, and if it cannot be read.
  static std::shared_ptr<const ObjectFile> open(const std::string &Path);

  /// These throw Error if there is none, and list those that there are.
  const bytecode::Function &program(std::string_view Name) const;
  const bytecode::MapDefinition &map(std::string_view Name) const;
  const bytecode::Symbol &variable(std::string_view Name) const;

  /// The data section that holds all of \p Variable, or null.
  const bytecode::MapDefinition *homeOf(const bytecode::Symbol &Variable) const;

  /// Linux's name for it, or "".
  std::string_view typeOf(const bytecode::Function &Program) const;

  const std::string Bytes;
  bytecode::Object Parsed;
};

} // namespace het::runtime::bpf::executor
