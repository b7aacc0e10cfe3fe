#include "targets/bpf/executor/environment/Instance.h"

#include "runtime/Error.h"
#include "targets/bpf/bytecode/Format.h"
#include "targets/bpf/executor/environment/MapKinds.h"

#include <algorithm>

namespace het::runtime::bpf::executor {

Instance::~Instance() {
  for (auto &[Definition, Made] : Maps)
    if (auto *Holder = dynamic_cast<MemberMap *>(Made.get()))
      Holder->clear();
}

void Instance::replace(const bytecode::MapDefinition &Which,
                       std::shared_ptr<Map> Instead) {
  Replacements[&Which] = std::move(Instead);
}

std::shared_ptr<Map> Instance::map(const bytecode::MapDefinition &Which) {
  std::shared_ptr<Map> Made = makeMap(Which);
  addMembers();
  return Made;
}

std::shared_ptr<const Program>
Instance::program(const bytecode::Function &Which) {
  std::shared_ptr<const Program> Made = makeProgram(Which);
  addMembers();
  return Made;
}

std::span<std::byte> Instance::variable(const bytecode::Symbol &Which) {
  return makeMap(*File->homeOf(Which))
      ->cell(0)
      .subspan(Which.Offset, Which.Size);
}

std::shared_ptr<Map> Instance::makeMap(const bytecode::MapDefinition &Which) {
  if (auto Found = Replacements.find(&Which); Found != Replacements.end())
    return Found->second;
  if (hasMade(Which))
    return Maps[&Which];
  // The device may number the kinds differently from Linux.
  auto Names = linuxNames(bytecode::Feature::MapKind);
  auto Same =
      std::ranges::find(Names, Options.Device.MapKinds.nameOf(Which.Type));
  uint32_t Type =
      Which.IsData || Same == Names.end() ? Which.Type : Same - Names.begin();
  std::shared_ptr<Map> Made =
      Map::create({std::string(Which.Name), Type, Which.KeySize,
                   Which.ValueSize, Which.Capacity, Which.Flags});
  if (Which.IsData)
    std::ranges::copy(
        std::as_bytes(std::span(File->Parsed.Sections[Which.Section].Bytes)),
        Made->cell(0).begin());
  Unfilled.push_back(&Which);
  return Maps[&Which] = Made;
}

std::shared_ptr<const Program>
Instance::makeProgram(const bytecode::Function &Which) {
  std::shared_ptr<const Program> &Made = Programs[&Which];
  if (!Made)
    Made = std::make_shared<Program>(
        File, Which, std::bind_front(&Instance::makeMap, this), Options);
  return Made;
}

void Instance::addMembers() {
  const bytecode::Object &From = File->Parsed;
  for (; !Unfilled.empty(); Unfilled.pop_front()) {
    const bytecode::MapDefinition &Which = *Unfilled.front();
    auto *Holder = dynamic_cast<MemberMap *>(Maps[&Which].get());
    for (auto [Index, Symbol] : Which.Members) {
      const bytecode::Symbol &Named = From.Symbols[Symbol];
      const auto *Code = From.functionAt(
          Named.Section, Named.Offset / sizeof(bytecode::Instruction));
      const auto *Inner = From.mapAt(Named.Section, Named.Offset);
      bool WantsCode = Holder && Holder->Shape.Type == BPF_MAP_TYPE_PROG_ARRAY;
      if (!Holder || Which.KeySize != sizeof Index ||
          (WantsCode ? !Code : !Inner) ||
          Holder->set(keyOf(Index),
                      WantsCode ? MemberMap::Member{.Code = makeProgram(*Code)}
                                : MemberMap::Member{.Inner = makeMap(*Inner)}))
        throw Error(HET_ERROR_INVALID,
                    formatText("map '{}' cannot hold '{}' at index {}",
                               Which.Name, Named.Name, Index));
    }
  }
}

} // namespace het::runtime::bpf::executor
