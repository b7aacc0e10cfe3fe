#include "driver/libbpf/ObjectStructs.h"

#include "llvm/DebugInfo/BTF/BTFParser.h"
#include "llvm/Object/ObjectFile.h"

using namespace llvm;

namespace het::libbpf {
namespace {

/// Only damaged BTF has types that are nested deeper.
constexpr unsigned MaxDepth = 64;

/// A type, seen through typedefs, qualifiers and arrays.
struct Element {
  const BTF::CommonType *Type = nullptr;
  /// Its own, or else that of its nearest typedef.
  StringRef Name;
  uint64_t Count = 1;
  bool IsArray = false;

  bool is(unsigned Kind) const { return Type && Type->getKind() == Kind; }
  bool isRecord() const { return isa_and_nonnull<BTF::StructType>(Type); }
  uint64_t bits() const {
    return is(BTF::BTF_KIND_PTR) ? 64 : Type ? uint64_t{Type->Size} * 8 : 0;
  }
  /// See CrossingLayouts::Field::Meaning.
  std::string meaning() const {
    if (is(BTF::BTF_KIND_INT) || is(BTF::BTF_KIND_ENUM) ||
        is(BTF::BTF_KIND_ENUM64))
      return "i" + utostr(bits());
    return is(BTF::BTF_KIND_FLOAT) ? "f" + utostr(bits()) : "";
  }
};

class Reader {
public:
  Reader(const BTFParser &Types, StringRef Path) : Types(Types), Path(Path) {}

  CrossingLayouts Found;

  void addSection(const BTF::CommonType &Section) {
    bool HoldsMaps = Types.findString(Section.NameOff) == ".maps";
    for (const BTF::BTFDataSec &Entry :
         ArrayRef(reinterpret_cast<const BTF::BTFDataSec *>(&Section + 1),
                  Section.getVlen())) {
      const BTF::CommonType *Variable = Types.findType(Entry.Type);
      if (!Variable || Variable->getKind() != BTF::BTF_KIND_VAR)
        continue;
      Crossing =
          (Twine("it crosses in ") + (HoldsMaps ? "map '" : "variable '") +
           Types.findString(Variable->NameOff) + "' of " + Path)
              .str();
      Element Declared = resolve(Variable->Type);
      if (HoldsMaps && Declared.isRecord())
        addMap(*cast<BTF::StructType>(Declared.Type));
      else if (*reinterpret_cast<const uint32_t *>(Variable + 1) ==
               BTF::VAR_GLOBAL_ALLOCATED)
        add(Declared, 0);
    }
  }

private:
  Element resolve(uint32_t Id) const {
    Element Result;
    for (unsigned Depth = 0; Depth < MaxDepth; ++Depth) {
      const BTF::CommonType *Type = Types.findType(Id);
      if (!Type)
        break;
      if (Type->NameOff && Type->getKind() != BTF::BTF_KIND_TYPE_TAG)
        Result.Name = Types.findString(Type->NameOff);
      if (const auto *Array = dyn_cast<BTF::ArrayType>(Type)) {
        Result = {nullptr, "", Result.Count * Array->getArray().Nelems, true};
        Id = Array->getArray().ElemType;
      } else if (is_contained({BTF::BTF_KIND_TYPEDEF, BTF::BTF_KIND_CONST,
                               BTF::BTF_KIND_VOLATILE, BTF::BTF_KIND_RESTRICT,
                               BTF::BTF_KIND_TYPE_TAG},
                              Type->getKind())) {
        Id = Type->Type;
      } else {
        Result.Type = Type;
        break;
      }
    }
    return Result;
  }

  void addMap(const BTF::StructType &Definition) {
    for (const BTF::BTFMember &Member : Definition.members())
      add(resolve(Member.Type), 0);
  }

  void add(Element Record, unsigned Depth) {
    for (; Record.is(BTF::BTF_KIND_PTR) && Depth < MaxDepth; ++Depth)
      Record = resolve(Record.Type->Type);
    if (!Record.isRecord() || Depth >= MaxDepth ||
        !Seen.insert(Record.Type).second)
      return;
    CrossingLayouts::Layout Noted{{}, Record.Type->Size, {}, {{}, Crossing}};
    addFields(*cast<BTF::StructType>(Record.Type), "", 0, Noted, Depth + 1);
    Found.note(Record.Name, Noted);
  }

  /// As CrossingLayouts lists a source's.
  void addFields(const BTF::StructType &Record, const std::string &Prefix,
                 uint64_t Start, CrossingLayouts::Layout &Noted,
                 unsigned Depth) {
    if (Depth > MaxDepth)
      return;
    bool HasWidths = Record.Info >> 31;
    for (const BTF::BTFMember &Member : Record.members()) {
      Element Type = resolve(Member.Type);
      std::string Name = Prefix + Types.findString(Member.NameOff).str();
      uint64_t Width = HasWidths ? Member.Offset >> 24 : 0;
      uint64_t Offset = Start + (Member.Offset - (Width << 24));
      if (Type.isRecord() && Type.Name.empty()) {
        addFields(*cast<BTF::StructType>(Type.Type),
                  Name + (Type.IsArray     ? "[0]."
                          : Member.NameOff ? "."
                                           : ""),
                  Offset, Noted, Depth + 1);
        if (!Type.IsArray)
          continue;
      }
      std::string Spelling =
          Type.is(BTF::BTF_KIND_PTR) ? "a pointer" : Type.Name.str();
      if (Type.IsArray)
        Spelling += "[" + utostr(Type.Count) + "]";
      Noted.Fields.push_back({Name,
                              Spelling,
                              Offset,
                              Width ? Width : Type.Count * Type.bits(),
                              {},
                              Type.meaning()});
      add(Type, Depth);
    }
  }

  const BTFParser &Types;
  StringRef Path;
  std::string Crossing;
  SmallPtrSet<const BTF::CommonType *, 16> Seen;
};

} // namespace

Expected<CrossingLayouts> readCrossingStructs(StringRef Path) {
  auto File = object::ObjectFile::createObjectFile(Path);
  if (!File)
    return createFileError(Path, File.takeError());
  BTFParser Types;
  if (!BTFParser::hasBTFSections(*File->getBinary()))
    return CrossingLayouts();
  if (Error E = Types.parse(*File->getBinary(), {.LoadTypes = true}))
    return createFileError(Path, std::move(E));
  Reader Structs(Types, Path);
  for (uint32_t Id = 1; Id < Types.typesCount(); ++Id)
    if (Types.findType(Id)->getKind() == BTF::BTF_KIND_DATASEC)
      Structs.addSection(*Types.findType(Id));
  return std::move(Structs.Found);
}

} // namespace het::libbpf
