#include "targets/bpf/events/device/Foreign.h"

#include "targets/bpf/bytecode/Format.h"
#include "targets/bpf/bytecode/Inventory.h"
#include "targets/bpf/events/device/Map.h"
#include "targets/bpf/events/device/UserSpace.h"

#include <algorithm>

namespace het::runtime::bpf::events {

namespace bytecode = het::bpf::bytecode;

/// hetcc includes its headers by way of its private folder.
static std::string libraryDirOf(std::string_view Header) {
  constexpr std::string_view Own = "/include/het/bpf/file.hpp";
  if (!Header.starts_with('/') || !Header.ends_with(Own))
    return "";
  return std::string(Header.substr(0, Header.size() - Own.size()));
}

Foreign::Foreign(const std::string &Path, std::string_view Header)
    : Own(executor::ObjectFile::open(Path), {libraryDirOf(Header)}),
      Path(Path) {}

int Foreign::descriptor() {
  throw Error(HET_ERROR_INVALID, "an object file has no descriptor; its maps "
                                 "and programs have");
}

void Foreign::load() {
  if (!IsLoaded && !inUserSpace()) {
    Libbpf::Silence Quiet(libbpf());
    Linux.reset(new LinuxObject(Own.File->Bytes, "'" + Path + "'"));
    for (const bytecode::MapDefinition &Each : Own.File->Parsed.Maps)
      if (Each.IsData && Own.hasMade(Each))
        if (int Result = libbpf().bpf_map__set_initial_value(
                inLinux().map(Each.Name), Own.map(Each)->cell(0).data(),
                Each.ValueSize))
          throw refusal("set the variables of '" + Path + "'", -Result);
    inLinux().load();
  }
  IsLoaded = true;
}

Reference Foreign::map(std::string_view Name, het_bpf_map_shape Declared) {
  std::scoped_lock Lock(Mutex);
  const bytecode::MapDefinition &Found = Own.File->map(Name);
  requireShape(formatText("map '{}' of '{}'", Name, Path),
               {Found.Type, Found.KeySize, Found.ValueSize, 0}, Declared);
  load();
  if (inUserSpace())
    return Reference(new Map(Declared, Own.map(Found), *this));
  return Reference(
      new Map(Declared, libbpf().bpf_map__fd(inLinux().map(Name))));
}

Reference Foreign::program(std::string_view Name, std::string_view Section) {
  std::scoped_lock Lock(Mutex);
  const bytecode::Function &Found = Own.File->program(Name);
  if (Own.File->typeOf(Found) != bytecode::programTypeOf(Section))
    throw Error(HET_ERROR_INVALID,
                formatText("program '{}' of '{}' is in the section '{}', but "
                           "is declared as one for '{}'",
                           Name, Path,
                           Own.File->Parsed.Sections[Found.Section].Name,
                           Section));
  load();
  if (inUserSpace())
    return Reference(new UserProgram(Own.program(Found), *this));
  return Reference(new Program(inLinux(), Name));
}

void Foreign::copyVariable(std::string_view Name, std::span<std::byte> Value,
                           bool Writes) {
  std::scoped_lock Lock(Mutex);
  const bytecode::Symbol &Found = Own.File->variable(Name);
  const bytecode::MapDefinition &Home = *Own.File->homeOf(Found);
  bool IsConstant = Home.Flags & bytecode::ReadOnlyMap;
  if (Found.Size != Value.size())
    throw Error(HET_ERROR_INVALID,
                formatText("variable '{}' of '{}' has {} bytes, but is "
                           "declared with {}",
                           Name, Path, Found.Size, Value.size()));
  if (Writes && IsConstant && IsLoaded)
    throw Error(HET_ERROR_INVALID,
                formatText("'{}' is a constant of '{}'; set it before asking "
                           "for a map or a program",
                           Name, Path));
  // A mapping, unlike an update of the map, leaves the other variables alone.
  std::optional<Mapping> Shared;
  if (IsLoaded && !inUserSpace() && !IsConstant)
    Shared.emplace(Home.ValueSize, PROT_READ | PROT_WRITE, MAP_SHARED,
                   libbpf().bpf_map__fd(inLinux().map(Home.Name)));
  std::span Memory = Shared
                         ? std::span(Shared->data() + Found.Offset, Found.Size)
                         : Own.variable(Found);
  std::ranges::copy(Writes ? Value : Memory, (Writes ? Memory : Value).begin());
}

} // namespace het::runtime::bpf::events
