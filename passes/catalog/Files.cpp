#include "passes/catalog/Files.h"
#include "passes/Records.h"
#include "runtime/catalog/File.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace het::catalog {

Error Files::add(StringRef Argument) try {
  auto [Path, Priority] = splitPriority(Argument);
  std::string Bytes = readFile(Path);
  if (Bytes.starts_with("!<arch>"))
    return createFileError(
        Path,
        createStringError("an archive is not a catalog; name its objects"));
  if (isElf(Bytes))
    return addElf(Bytes, Path, Priority);
  All.push_back(parseCatalog(Bytes, Path, Priority));
  return Error::success();
} catch (const std::runtime_error &Cause) {
  return createStringError(Twine(Cause.what()));
}

Error Files::addElf(StringRef Bytes, const std::string &Path, int Priority) {
  auto File = object::ObjectFile::createELFObjectFile({Bytes, Path});
  if (!File)
    return createFileError(Path, File.takeError());
  Expected<Records> Found = readRecords(**File);
  if (!Found)
    return Found.takeError();
  auto Made = std::make_unique<Catalog>();
  Made->Path = Path;
  SmallString<128> Absolute(Path);
  std::ignore = sys::fs::make_absolute(Absolute);
  std::string_view Library = Made->keep(Absolute.str());
  for (const CatalogRecord &Record : Found->Catalogs)
    for (Entry Each : Record.Entries) {
      if (!Each.isValid())
        return createFileError(Path,
                               createStringError("its catalog is damaged"));
      for (std::string_view *Text : {&Each.Operation, &Each.Name, &Each.Symbol,
                                     &Each.Arguments, &Each.Results})
        *Text = Made->keep(*Text);
      Each.Library = Library;
      Each.Priority += Priority;
      Made->Entries.push_back(Each);
    }
  if ((*File)->isRelocatableObject())
    Objects.push_back(Library);
  All.push_back(std::move(Made));
  return Error::success();
}

/// What the shared library at \p Path defines.
static Expected<StringSet<>> exportsOf(StringRef Path) {
  auto File = object::ObjectFile::createObjectFile(Path);
  if (!File)
    return File.takeError();
  const auto *Elf = dyn_cast<object::ELFObjectFileBase>(File->getBinary());
  if (!Elf || Elf->getEType() != ELF::ET_DYN ||
      any_of(Elf->sections(), [](const object::SectionRef &Each) {
        return expectedToOptional(Each.getName()) == ".interp";
      }))
    return createStringError("it is not a shared library");
  StringSet<> Names;
  for (object::SymbolRef Symbol : Elf->getDynamicSymbolIterators())
    if (!(expectedToOptional(Symbol.getFlags()).value_or(0) &
          object::SymbolRef::SF_Undefined) &&
        expectedToOptional(Symbol.getType()) != object::SymbolRef::ST_Data)
      Names.insert(expectedToOptional(Symbol.getName()).value_or(""));
  return Names;
}

Error Files::checkLibraries() const {
  StringMap<StringSet<>> Libraries;
  for (const auto &File : All)
    for (const Entry &Each : File->Entries) {
      if (!isShared(Each))
        continue;
      auto [Known, IsNew] = Libraries.try_emplace(Each.Library);
      if (Error E = IsNew ? exportsOf(Each.Library).moveInto(Known->second)
                          : Error::success())
        return createStringError(
            brokenEntry(*File, Each,
                        "cannot use its library '" + std::string(Each.Library) +
                            "': " + toString(std::move(E))));
      if (!Known->second.contains(Each.Symbol))
        return createStringError(brokenEntry(*File, Each, missingSymbol(Each)));
    }
  return Error::success();
}

std::vector<const Entry *> Files::entries() const {
  std::vector<const Entry *> Found;
  for (const auto &File : All)
    append_range(Found, make_pointer_range(File->Entries));
  dropRepeats(Found);
  return Found;
}

} // namespace het::catalog
