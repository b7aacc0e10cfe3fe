// An object's maps and programs, each made when it is first asked for.
#pragma once

#include "targets/bpf/executor/environment/Program.h"

#include <deque>

namespace het::runtime::bpf::executor {

/// For one thread at a time; what it returns is for any.
class Instance {
public:
  Instance(std::shared_ptr<const ObjectFile> File, Settings Options)
      : File(std::move(File)), Options(std::move(Options)) {}
  Instance(const Instance &) = delete;
  Instance &operator=(const Instance &) = delete;
  /// Empties its arrays of programs, as Linux does.
  ~Instance();

  /// Programs that are made later use \p Instead.
  void replace(const bytecode::MapDefinition &Which,
               std::shared_ptr<Map> Instead);
  std::shared_ptr<Map> map(const bytecode::MapDefinition &Which);
  std::shared_ptr<const Program> program(const bytecode::Function &Which);
  bool hasMade(const bytecode::MapDefinition &Which) const {
    return Maps.contains(&Which);
  }
  /// The memory of one that has an ObjectFile::homeOf.
  std::span<std::byte> variable(const bytecode::Symbol &Which);

  const std::shared_ptr<const ObjectFile> File;

private:
  std::shared_ptr<Map> makeMap(const bytecode::MapDefinition &Which);
  std::shared_ptr<const Program> makeProgram(const bytecode::Function &Which);
  void addMembers();

  Settings Options;
  std::map<const bytecode::MapDefinition *, std::shared_ptr<Map>> Maps,
      Replacements;
  std::map<const bytecode::Function *, std::shared_ptr<const Program>> Programs;
  /// Members may lead to more maps, in chains of any length.
  std::deque<const bytecode::MapDefinition *> Unfilled;
};

} // namespace het::runtime::bpf::executor
