// The last word on whether code suits its device is the emitted object's.

#include "passes/Diagnostic.h"
#include "targets/bpf/bytecode/Check.h"
#include "targets/bpf/bytecode/Object.h"
#include "targets/bpf/fit/Fit.h"

#include "llvm/Object/ELFTypes.h"

using namespace llvm;

namespace het::bpf {
namespace {

constexpr StringLiteral NeedsSection = ".het.needs";

/// Adds a string table, which libbpf skips without a word, to LLVM's output.
/// Nothing else moves: the section names and headers are written again.
template <class Format> void addTable(std::string &Elf, StringRef Text) {
  typename Format::Ehdr File;
  std::memcpy(&File, Elf.data(), sizeof File);
  std::vector<typename Format::Shdr> Headers(File.e_shnum + 1);
  std::memcpy(Headers.data(), &Elf[File.e_shoff],
              File.e_shnum * sizeof Headers.front());
  auto Append = [&](Format::Shdr &Header, const std::string &Bytes) {
    Header.sh_offset = Elf.size();
    Header.sh_size = Bytes.size();
    Elf += Bytes;
  };

  typename Format::Shdr &Names = Headers[File.e_shstrndx],
                        &Added = Headers.back();
  Added.sh_name = Names.sh_size;
  Added.sh_type = ELF::SHT_STRTAB;
  Added.sh_addralign = 1;
  Append(Names, Elf.substr(Names.sh_offset, Names.sh_size) +
                    NeedsSection.str() + '\0');
  std::string Lines = '\0' + Text.str();
  std::ranges::replace(Lines, '\n', '\0');
  Append(Added, Lines);

  Elf.resize(alignTo(Elf.size(), 8));
  File.e_shoff = Elf.size();
  File.e_shnum = Headers.size();
  Elf.append(reinterpret_cast<const char *>(Headers.data()),
             Headers.size() * sizeof Added);
  std::memcpy(Elf.data(), &File, sizeof File);
}

} // namespace

Error checkAndRecord(std::string &Elf, const CodeOptions &Options) {
  auto Read = bytecode::Object::read(Elf);
  if (!Read)
    return createStringError("the BPF object is invalid: " + Read.error());
  bytecode::Inventory Code = inventoryOf(*Read);
  const bytecode::Profile &Device = profileOf(Options);

  het::ErrorList Errors;
  StringSet<> Unplaced;
  for (const bytecode::Lack &Each : findLacks(Code, Device))
    // Linux's other limits vary, so by default they are left to its verifier.
    if ((Options.BpfProfile || Each.Slot) &&
        (Each.Source.Number || Unplaced.insert(Each.Cause).second))
      Errors.add(make_error<Diagnostic>(
          Remark{{Each.Source.File, Each.Source.Number}, Each.message()},
          std::vector<Remark>()));
  // With no profile, foreign code stays as clang would write it.
  if (Errors.empty() && (Options.BpfProfile || Code.IsOurs))
    (Code.BigEndian
         ? addTable<object::ELF64BE>
         : addTable<object::ELF64LE>)(Elf, describeNeeds(Code, Device));
  return Errors.take();
}

} // namespace het::bpf
