#include "targets/bpf/bytecode/Object.h"

#include "targets/bpf/bytecode/ObjectBtf.h"
#include "targets/bpf/bytecode/Reader.h"

#include <algorithm>
#include <elf.h>

namespace het::bpf::bytecode {
namespace {

constexpr uint64_t SlotBytes = sizeof(Instruction);

/// What only the reader needs of a section.
struct Header {
  uint32_t Name, Type, Link, Info;
  uint64_t Flags;
};

auto placeOfFunction(const Function &Each) {
  return std::pair(Each.Section, Each.Slot);
}
auto placeOfMap(const MapDefinition &Each) {
  return std::pair(Each.Section, Each.Offset);
}

/// Whether \p Name is \p Family, or is as ".rodata.str1.1" is to ".rodata".
bool isOf(std::string_view Name, std::string_view Family) {
  return Name.starts_with(Family) &&
         (Name.size() == Family.size() || Name[Family.size()] == '.');
}

class ElfReader {
public:
  explicit ElfReader(std::string_view Elf) : File{Elf, false, "the file"} {}

  Object read() {
    readIdentity();
    readSections();
    for (uint32_t Index = 1; Index < Headers.size(); ++Index)
      if (Headers[Index].Type == SHT_SYMTAB && Result.Symbols.empty())
        readSymbols(Index);
    for (uint32_t Index = 1; Index < Headers.size(); ++Index) {
      if (Headers[Index].Type == SHT_REL)
        readRelocations(Index);
      else if (Headers[Index].Flags & SHF_EXECINSTR)
        readCode(Index);
      else
        noteData(Index);
    }
    for (Section &Each : Result.Sections)
      std::ranges::sort(Each.Relocations, {}, &Relocation::Offset);
    findFunctions();
    readLegacyMaps();
    readBtf(Result);
    std::ranges::stable_sort(Result.Maps, {}, placeOfMap);
    return std::move(Result);
  }

private:
  Reader contents(uint32_t Index, const char *What) const {
    if (Index >= Headers.size())
      throw Malformed("{} is in section {}, which does not exist", What, Index);
    return {Result.Sections[Index].Bytes, File.BigEndian, What};
  }

  void readIdentity() {
    if (!File.Bytes.starts_with(ELFMAG))
      throw Malformed("it is not an ELF file");
    Result.BigEndian = File.BigEndian = File.u8(EI_DATA) == ELFDATA2MSB;
    uint16_t Machine = File.u16(offsetof(Elf64_Ehdr, e_machine));
    if (File.u8(EI_CLASS) != ELFCLASS64 || (Machine && Machine != EM_BPF))
      throw Malformed("it is an ELF file for another machine than BPF");
    if (File.u16(offsetof(Elf64_Ehdr, e_type)) != ET_REL)
      throw Malformed("it is not a relocatable object");
  }

  void readSections() {
    uint64_t Count = File.u16(offsetof(Elf64_Ehdr, e_shnum)), Total = 0;
    Reader Table = File.part(File.u64(offsetof(Elf64_Ehdr, e_shoff)),
                             Count * sizeof(Elf64_Shdr), "the section table");
    for (uint64_t At = 0; At < Table.Bytes.size(); At += sizeof(Elf64_Shdr)) {
      Header &Next =
          Headers.emplace_back(Table.u32(At + offsetof(Elf64_Shdr, sh_name)),
                               Table.u32(At + offsetof(Elf64_Shdr, sh_type)),
                               Table.u32(At + offsetof(Elf64_Shdr, sh_link)),
                               Table.u32(At + offsetof(Elf64_Shdr, sh_info)),
                               Table.u64(At + offsetof(Elf64_Shdr, sh_flags)));
      Section &Made = Result.Sections.emplace_back();
      if (!At)
        continue;
      Made.Size = Table.u64(At + offsetof(Elf64_Shdr, sh_size));
      if (Next.Type != SHT_NOBITS)
        Made.Bytes = File.part(Table.u64(At + offsetof(Elf64_Shdr, sh_offset)),
                               Made.Size, "a section")
                         .Bytes;
      // This keeps the reader's memory in proportion to the file.
      if ((Total += Made.Bytes.size()) > File.Bytes.size())
        throw Malformed("its sections overlap");
    }
    Reader Names = contents(File.u16(offsetof(Elf64_Ehdr, e_shstrndx)),
                            "the table of section names");
    for (size_t Index = 1; Index < Count; ++Index)
      Result.Sections[Index].Name = Names.string(Headers[Index].Name);
  }

  void readSymbols(uint32_t Index) {
    Reader Table = contents(Index, "the symbol table"),
           Names = contents(Headers[Index].Link, "the table of symbol names");
    for (uint64_t At = 0; At < Table.Bytes.size(); At += sizeof(Elf64_Sym)) {
      uint8_t Info = Table.u8(At + offsetof(Elf64_Sym, st_info));
      uint16_t In = Table.u16(At + offsetof(Elf64_Sym, st_shndx));
      Symbol &Made = Result.Symbols.emplace_back(
          Names.string(Table.u32(At + offsetof(Elf64_Sym, st_name))),
          In < Headers.size() ? In : 0,
          Table.u64(At + offsetof(Elf64_Sym, st_value)),
          Table.u64(At + offsetof(Elf64_Sym, st_size)),
          ELF64_ST_TYPE(Info) == STT_FUNC, ELF64_ST_TYPE(Info) == STT_OBJECT,
          ELF64_ST_BIND(Info) == STB_WEAK);
      if (ELF64_ST_TYPE(Info) == STT_SECTION)
        Made.Name = Result.Sections[Made.Section].Name;
    }
  }

  void readRelocations(uint32_t Index) {
    Reader Table = contents(Index, "a table of relocations");
    contents(Headers[Index].Info, "what a relocation changes");
    Section &Changed = Result.Sections[Headers[Index].Info];
    for (uint64_t At = 0; At < Table.Bytes.size(); At += sizeof(Elf64_Rel)) {
      uint64_t Offset = Table.u64(At + offsetof(Elf64_Rel, r_offset)),
               Info = Table.u64(At + offsetof(Elf64_Rel, r_info));
      if (ELF64_R_SYM(Info) >= Result.Symbols.size() || Offset >= Changed.Size)
        throw Malformed("a relocation of section '{}' is out of range",
                        Changed.Name);
      if (ELF64_R_TYPE(Info) != R_BPF_NONE)
        Changed.Relocations.emplace_back(Offset, ELF64_R_SYM(Info));
    }
  }

  void readCode(uint32_t Index) {
    Reader Code = contents(Index, "an instruction");
    for (uint64_t At = 0; At < Code.Bytes.size(); At += SlotBytes) {
      uint8_t Both = Code.u8(At + 1), Low = Both & 15, High = Both >> 4;
      Result.Sections[Index].Code.push_back(
          {Code.u8(At), File.BigEndian ? High : Low,
           File.BigEndian ? Low : High, int16_t(Code.u16(At + 2)),
           int32_t(Code.u32(At + 4))});
    }
  }

  void noteData(uint32_t Index) {
    constexpr uint32_t Array = 2;
    const Section &Data = Result.Sections[Index];
    bool IsConstant = isOf(Data.Name, ".rodata");
    if (!Data.Size ||
        !(IsConstant || isOf(Data.Name, ".data") || isOf(Data.Name, ".bss")))
      return;
    if (Data.Size > UINT32_MAX)
      throw Malformed("section '{}' has 4 GiB or more", Data.Name);
    Result.Maps.push_back({Data.Name, Array, sizeof(uint32_t),
                           uint32_t(Data.Size), 1, IsConstant ? ReadOnlyMap : 0,
                           Index, 0, true});
  }

  /// Assembly may give a function no size, and a section no function.
  void findFunctions() {
    std::vector<Function> &All = Result.Functions;
    std::vector<bool> IsNamed(Headers.size());
    auto Add = [&](std::string_view Name, uint32_t In, uint64_t Offset,
                   uint64_t Size) {
      const Section &Home = Result.Sections[In];
      if (Offset % SlotBytes || Size % SlotBytes || Offset >= Home.Size ||
          Size > Home.Size - Offset)
        throw Malformed("function '{}' does not fit its section", Name);
      All.emplace_back(Name, In, Offset / SlotBytes, Size / SlotBytes,
                       !isOf(Home.Name, ".text"));
      IsNamed[In] = true;
    };
    for (const Symbol &Each : Result.Symbols)
      if (Each.IsFunction && !Result.Sections[Each.Section].Code.empty() &&
          (Each.Size || Each.Offset != Result.Sections[Each.Section].Size))
        Add(Each.Name, Each.Section, Each.Offset, Each.Size);
    for (uint32_t Index = 0; Index < Headers.size(); ++Index)
      if (!IsNamed[Index] && !Result.Sections[Index].Code.empty())
        Add(Result.Sections[Index].Name, Index, 0, 0);
    std::ranges::stable_sort(All, {}, placeOfFunction);
    for (Function &Each : All) {
      auto Next = std::ranges::upper_bound(All, placeOfFunction(Each), {},
                                           placeOfFunction);
      uint64_t Room = (Next != All.end() && Next->Section == Each.Section
                           ? Next->Slot
                           : Result.Sections[Each.Section].Code.size()) -
                      Each.Slot;
      if (Each.Slots > Room)
        throw Malformed("functions '{}' and '{}' overlap", Each.Name,
                        Next->Name);
      if (!Each.Slots)
        Each.Slots = Room;
    }
  }

  /// Each is a struct bpf_map_def, whose flags are optional.
  void readLegacyMaps() {
    for (const Symbol &Each : Result.Symbols) {
      std::string_view Home = Result.Sections[Each.Section].Name;
      if (!Each.IsVariable || (Home != "maps" && !Home.starts_with("maps/")))
        continue;
      Reader Fields = contents(Each.Section, "")
                          .part(Each.Offset, Each.Size, "a map's definition");
      Result.Maps.push_back({Each.Name, Fields.u32(0), Fields.u32(4),
                             Fields.u32(8), Fields.u32(12),
                             Each.Size > 16 ? Fields.u32(16) : 0, Each.Section,
                             Each.Offset});
    }
  }

  Reader File;
  std::vector<Header> Headers;
  Object Result;
};

template <class Range>
auto *orNull(const Range &All, std::ranges::iterator_t<const Range> Found) {
  return Found == All.end() ? nullptr : &*Found;
}

} // namespace

std::expected<Object, std::string> Object::read(std::string_view Elf) {
  try {
    return ElfReader(Elf).read();
  } catch (const Malformed &Why) {
    return std::unexpected(Why.what());
  }
}

const Relocation *Section::relocationAt(uint64_t Offset) const {
  const Relocation *Found =
      orNull(Relocations, std::ranges::lower_bound(Relocations, Offset, {},
                                                   &Relocation::Offset));
  return Found && Found->Offset == Offset ? Found : nullptr;
}

const Section *Object::findSection(std::string_view Name) const {
  return orNull(Sections, std::ranges::find(Sections, Name, &Section::Name));
}

const Function *Object::findFunction(std::string_view Name) const {
  return orNull(Functions, std::ranges::find(Functions, Name, &Function::Name));
}

const Function *Object::functionAt(uint32_t Section, uint64_t Slot) const {
  std::pair Place(Section, Slot);
  const Function *Found =
      orNull(Functions,
             std::ranges::lower_bound(Functions, Place, {}, placeOfFunction));
  return Found && placeOfFunction(*Found) == Place ? Found : nullptr;
}

const MapDefinition *Object::mapAt(uint32_t Section, uint64_t Offset) const {
  auto After = std::ranges::upper_bound(Maps, std::pair(Section, Offset), {},
                                        placeOfMap);
  if (After == Maps.begin())
    return nullptr;
  const MapDefinition &Found = After[-1];
  return Found.Section == Section && (Found.IsData || Found.Offset == Offset)
             ? &Found
             : nullptr;
}

std::optional<SourceLine> Object::lineOf(const Function &In,
                                         uint64_t Slot) const {
  const auto &Lines = Sections[In.Section].Lines;
  auto After = std::ranges::upper_bound(
      Lines, In.Slot + Slot, {}, &std::pair<uint64_t, SourceLine>::first);
  if (After == Lines.begin() || After[-1].first < In.Slot)
    return std::nullopt;
  return After[-1].second;
}

std::string Object::placeOf(const Function &In, uint64_t Slot) const {
  std::optional<SourceLine> Line = lineOf(In, Slot);
  return (Line ? formatText("{}:{}: ", Line->File, Line->Number) : "") +
         formatText("instruction {} of '{}'", Slot, In.Name);
}

} // namespace het::bpf::bytecode
