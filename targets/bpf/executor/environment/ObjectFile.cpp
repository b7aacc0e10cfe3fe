#include "targets/bpf/executor/environment/ObjectFile.h"

#include "runtime/Error.h"
#include "targets/bpf/bytecode/Format.h"
#include "targets/bpf/bytecode/Inventory.h"
#include "targets/bpf/executor/Cache.h"

#include <fcntl.h>

namespace het::runtime::bpf::executor {

static const auto &findNamed(const auto &All, std::string_view Name,
                             std::string_view What, auto Qualifies) {
  constexpr size_t LongestList = 1000;
  std::string Others;
  for (const auto &Each : All) {
    if (!Qualifies(Each))
      continue;
    if (Each.Name == Name)
      return Each;
    if (Others.size() < LongestList)
      Others.append(Others.empty() ? "" : ", ").append(Each.Name);
  }
  throw Error(HET_ERROR_INVALID,
              formatText("the object has no {} '{}'; it has {}", What, Name,
                         Others.empty() ? "none" : Others));
}

ObjectFile::ObjectFile(std::string Contents, std::string_view Name)
    : Bytes(std::move(Contents)) {
  auto Read = bytecode::Object::read(Bytes);
  if (!Read)
    throw Error(HET_ERROR_INVALID,
                formatText("cannot load '{}': {}", Name, Read.error()));
  Parsed = std::move(*Read);
}

std::shared_ptr<const ObjectFile> ObjectFile::open(const std::string &Path) {
  Descriptor File(::open(Path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!File)
    throw Error(HET_ERROR_INVALID,
                "cannot open '" + Path + "': " + errorText());
  return std::make_shared<ObjectFile>(readAll(File), Path);
}

const bytecode::Function &ObjectFile::program(std::string_view Name) const {
  return findNamed(Parsed.Functions, Name, "program",
                   [](const auto &Each) { return Each.IsProgram; });
}

const bytecode::MapDefinition &ObjectFile::map(std::string_view Name) const {
  return findNamed(Parsed.Maps, Name, "map", [](const auto &) { return true; });
}

const bytecode::Symbol &ObjectFile::variable(std::string_view Name) const {
  return findNamed(Parsed.Symbols, Name, "variable",
                   [&](const auto &Each) { return homeOf(Each); });
}

const bytecode::MapDefinition *
ObjectFile::homeOf(const bytecode::Symbol &Variable) const {
  const auto *Home = Parsed.mapAt(Variable.Section, Variable.Offset);
  bool Holds = Variable.IsVariable && Home && Home->IsData &&
               Variable.Offset < Home->ValueSize &&
               Variable.Size <= Home->ValueSize - Variable.Offset;
  return Holds ? Home : nullptr;
}

std::string_view ObjectFile::typeOf(const bytecode::Function &Program) const {
  return bytecode::programTypeOf(Parsed.Sections[Program.Section].Name);
}

} // namespace het::runtime::bpf::executor
