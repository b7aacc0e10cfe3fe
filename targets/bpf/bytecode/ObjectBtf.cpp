#include "targets/bpf/bytecode/ObjectBtf.h"

#include "targets/bpf/bytecode/Reader.h"

#include <algorithm>
#include <map>

namespace het::bpf::bytecode {
namespace {

enum class Kind : uint8_t {
  Void,
  Int,
  Pointer,
  Array,
  Struct,
  Union,
  Enum,
  Forward,
  Typedef,
  Volatile,
  Const,
  Restrict,
  Function,
  Prototype,
  Variable,
  DataSection,
  Float,
  DeclarationTag,
  TypeTag,
  Enum64,
};

struct Type {
  Kind Is = Kind::Void;
  std::string_view Name;
  /// Its size, or the type that it refers to.
  uint32_t SizeOrType = 0;
  /// What follows the common fields.
  Reader Rest{};
};

/// No honest chain of types is longer, and a cycle is.
constexpr unsigned MaxDepth = 32;
/// Of a struct's member, and of a data section's variable.
constexpr uint64_t MemberBytes = 12;

uint64_t bytesAfter(Kind Is, uint64_t Count) {
  using enum Kind;
  switch (Is) {
  case Int:
  case Variable:
  case DeclarationTag:
    return 4;
  case Array:
    return 12;
  case Struct:
  case Union:
  case DataSection:
  case Enum64:
    return Count * MemberBytes;
  case Enum:
  case Prototype:
    return Count * 8;
  default:
    if (Is > Enum64)
      throw Malformed("its BTF has a type of unknown kind {}", int(Is));
    return 0;
  }
}

/// The part that two fields of a header of .BTF or .BTF.ext describe.
Reader partAt(const Reader &All, uint64_t Field, const char *What) {
  constexpr uint16_t Magic = 0xeb9f;
  if (All.u16(0) != Magic)
    throw Malformed("{} is not BTF", All.What);
  return All.part(uint64_t{All.u32(4)} + All.u32(Field), All.u32(Field + 4),
                  What);
}

class BtfReader {
public:
  BtfReader(Object &Into, const Section &Btf) : Into(Into) {
    Reader All{Btf.Bytes, Into.BigEndian, "section .BTF"};
    Strings = partAt(All, 16, "BTF's table of strings");
    Reader Table = partAt(All, 8, "BTF's table of types");
    for (uint64_t At = 0; At < Table.Bytes.size();) {
      uint32_t Info = Table.u32(At + 4);
      Kind Is = Kind(Info >> 24 & 31);
      Types.emplace_back(
          Is, Strings.string(Table.u32(At)), Table.u32(At + 8),
          Table.part(At + 12, bytesAfter(Is, Info & 0xffff), "a BTF type"));
      At += 12 + Types.back().Rest.Bytes.size();
    }
  }

  void readMaps(const Section &Home) {
    std::map<std::string_view, const Type *> Variables;
    for (const Type &Each : Types)
      if (Each.Is == Kind::DataSection && Each.Name == Home.Name)
        for (uint64_t At = 0; At < Each.Rest.Bytes.size(); At += MemberBytes)
          Variables[type(Each.Rest.u32(At)).Name] = &type(Each.Rest.u32(At));
    uint64_t End = 0;
    for (const Symbol *Each : variablesOf(Home)) {
      const Type *Declared = Variables[Each->Name];
      if (!Declared || plain(Declared->SizeOrType).Is != Kind::Struct)
        throw Malformed("map '{}' has no struct in the BTF", Each->Name);
      if (Each->Offset < End || Each->Offset > Home.Size ||
          Each->Size > Home.Size - Each->Offset)
        throw Malformed("map '{}' does not fit its section", Each->Name);
      End = Each->Offset + Each->Size;
      Into.Maps.push_back(readMap(*Each, plain(Declared->SizeOrType)));
    }
  }

  void readLines(const Section &Extension) {
    Reader Table = partAt({Extension.Bytes, Into.BigEndian, "section .BTF.ext"},
                          16, "BTF's table of lines");
    if (Table.Bytes.empty())
      return;
    std::map<std::string_view, Section *> Named;
    for (Section &Each : Into.Sections)
      Named.emplace(Each.Name, &Each);
    uint64_t RecordBytes = Table.u32(0);
    if (RecordBytes < 16)
      throw Malformed("BTF's source lines are too short");
    for (uint64_t At = 4; At < Table.Bytes.size();) {
      Section *Code = Named[Strings.string(Table.u32(At))];
      Reader Lines =
          Table.part(At + 8, Table.u32(At + 4) * RecordBytes, Table.What);
      At += 8 + Lines.Bytes.size();
      for (uint64_t I = 0; Code && I < Lines.Bytes.size(); I += RecordBytes)
        if (uint32_t Number = Lines.u32(I + 12) >> 10)
          Code->Lines.emplace_back(Lines.u32(I) / sizeof(Instruction),
                                   SourceLine{Strings.string(Lines.u32(I + 4)),
                                              Strings.string(Lines.u32(I + 8)),
                                              Number});
    }
    for (Section &Each : Into.Sections)
      std::ranges::stable_sort(Each.Lines, {},
                               &std::pair<uint64_t, SourceLine>::first);
  }

private:
  const Type &type(uint32_t Id) const {
    if (Id >= Types.size())
      throw Malformed("its BTF lacks type {}", Id);
    return Types[Id];
  }

  /// Without qualifiers and typedefs.
  const Type &plain(uint32_t Id) const {
    for (unsigned Depth = 0; Depth < MaxDepth; ++Depth) {
      const Type &Found = type(Id);
      if ((Found.Is < Kind::Typedef || Found.Is > Kind::Restrict) &&
          Found.Is != Kind::TypeTag)
        return Found;
      Id = Found.SizeOrType;
    }
    throw Malformed("BTF type {} is defined by itself", Id);
  }

  uint32_t sizeOf(const Type *Of) const {
    uint64_t Count = 1;
    for (unsigned Depth = 0; Depth < MaxDepth && Count <= UINT32_MAX; ++Depth) {
      if (Of->Is != Kind::Array) {
        Count *= Of->Is == Kind::Pointer ? sizeof(uint64_t) : Of->SizeOrType;
        if (Count > UINT32_MAX)
          break;
        return Count;
      }
      Count *= Of->Rest.u32(8);
      Of = &plain(Of->Rest.u32(0));
    }
    throw Malformed("a map's key or value is too large");
  }

  /// By offset.
  std::vector<const Symbol *> variablesOf(const Section &Home) const {
    std::vector<const Symbol *> All;
    for (const Symbol &Each : Into.Symbols)
      if (Each.IsVariable && &Into.Sections[Each.Section] == &Home)
        All.push_back(&Each);
    std::ranges::stable_sort(All, {}, &Symbol::Offset);
    return All;
  }

  /// __uint(name, N) is a pointer to an array of N, and __type(name, T) is a
  /// pointer to T.
  MapDefinition readMap(const Symbol &Variable, const Type &Fields) const {
    MapDefinition Map{.Name = Variable.Name,
                      .Section = Variable.Section,
                      .Offset = Variable.Offset};
    const std::pair<std::string_view, uint32_t *> Numbers[] = {
        {"type", &Map.Type},
        {"key_size", &Map.KeySize},
        {"value_size", &Map.ValueSize},
        {"max_entries", &Map.Capacity},
        {"map_flags", &Map.Flags}};
    if (Fields.Rest.Bytes.size() > MaxDepth * MemberBytes)
      throw Malformed("map '{}' has too many fields", Map.Name);
    for (uint64_t At = 0; At < Fields.Rest.Bytes.size(); At += MemberBytes) {
      std::string_view Name = Strings.string(Fields.Rest.u32(At));
      auto Pointee = [&](bool IsNumber) -> const Type & {
        const Type &Field = plain(Fields.Rest.u32(At + 4));
        if (Field.Is != Kind::Pointer ||
            (IsNumber && plain(Field.SizeOrType).Is != Kind::Array))
          throw Malformed("field '{}' of map '{}' is not made by {}", Name,
                          Map.Name, IsNumber ? "__uint" : "__type");
        return plain(Field.SizeOrType);
      };
      for (auto [Known, Number] : Numbers)
        if (Name == Known)
          *Number = Pointee(true).Rest.u32(8);
      if (Name == "key" || Name == "value")
        (Name == "key" ? Map.KeySize : Map.ValueSize) = sizeOf(&Pointee(false));
      if (Name == "values" && Map.Members.empty())
        readMembers(Map, Variable, Fields.Rest.u32(At + 8) / 8);
    }
    return Map;
  }

  void readMembers(MapDefinition &Map, const Symbol &Variable,
                   uint64_t FieldOffset) const {
    Map.ValueSize = sizeof(uint32_t);
    const auto &All = Into.Sections[Variable.Section].Relocations;
    uint64_t First = Variable.Offset + FieldOffset;
    for (auto It =
             std::ranges::lower_bound(All, First, {}, &Relocation::Offset);
         It != All.end() && It->Offset < Variable.Offset + Variable.Size; ++It)
      Map.Members.emplace_back((It->Offset - First) / sizeof(uint64_t),
                               It->Symbol);
  }

  Object &Into;
  Reader Strings{};
  std::vector<Type> Types{1};
};

} // namespace

void readBtf(Object &Into) {
  const Section *Btf = Into.findSection(".BTF"),
                *Maps = Into.findSection(".maps");
  if (!Btf && Maps)
    throw Malformed("it has maps but no BTF to describe them; compile with -g");
  if (!Btf)
    return;
  BtfReader Types(Into, *Btf);
  if (Maps)
    Types.readMaps(*Maps);
  if (const Section *Extension = Into.findSection(".BTF.ext"))
    Types.readLines(*Extension);
}

} // namespace het::bpf::bytecode
