#include "driver/Inspect.h"
#include "passes/Records.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/Format.h"

using namespace llvm;
using namespace llvm::object;

namespace het {
namespace {

/// Addresses of the symbols that can be told apart by name. Those of an object
/// file are not known yet.
StringMap<std::optional<uint64_t>> findAddresses(const ObjectFile &File) {
  StringMap<std::optional<uint64_t>> Addresses;
  if (File.isRelocatableObject())
    return Addresses;
  for (const SymbolRef &Symbol : File.symbols())
    if (auto Name = expectedToOptional(Symbol.getName())) {
      auto [Entry, IsNew] =
          Addresses.try_emplace(*Name, expectedToOptional(Symbol.getAddress()));
      if (!IsNew)
        Entry->second.reset();
    }
  return Addresses;
}

void printKernel(const abi::KernelInfo &Kernel, std::optional<uint64_t> Address,
                 ArrayRef<const abi::ImageRecord *> Images, raw_ostream &OS) {
  OS << "  kernel " << Kernel.Name << "\n    id:        " << Kernel.IdSymbol;
  if (Address)
    OS << " at " << format_hex(*Address, 0);
  OS << "\n    signature: " << Kernel.Signature << "\n    images:    ";
  ListSeparator Comma;
  for (const abi::ImageRecord *Image : Images)
    if (is_contained(Image->Entries, Kernel.Entry))
      OS << Comma << Image->Target << " (" << Image->Format << ')';
  OS << (Images.empty() ? "made by the link\n" : "\n");
}

Error inspectObject(const ObjectFile &File, const Twine &Name,
                    raw_ostream &OS) {
  auto Found = readRecords(File);
  if (!Found)
    return Found.takeError();
  for (const abi::LinkRecord &Link : Found->Links)
    if (Link.Work == abi::LinkWork::Joint)
      OS << Name << ": relocatable device code from " << Link.Source << '\n';
  if (Found->Units.empty() && Found->Links.empty())
    OS << Name << ": no kernels\n";
  StringMap<std::optional<uint64_t>> Addresses = findAddresses(File);
  for (const abi::KernelsRecord &Unit : Found->Units) {
    OS << Name << ": from " << Unit.Source << '\n';
    SmallVector<const abi::ImageRecord *> Images;
    for (const abi::ImageRecord &Image : Found->Images)
      if (Image.UnitKey == Unit.UnitKey)
        Images.push_back(&Image);
    for (const abi::KernelInfo &Kernel : Unit.Kernels)
      if (!Kernel.Conditions.empty())
        OS << "  version " << Kernel.Entry << " of kernel " << Kernel.Name
           << '\n';
      else
        printKernel(Kernel, Addresses.lookup(Kernel.IdSymbol), Images, OS);
    for (const abi::LinkRecord &Link : Found->Links)
      if (Link.UnitKey == Unit.UnitKey)
        for (std::string_view Export : Link.Exports)
          OS << "  device function " << demangle(Export) << '\n';
    for (const abi::ImageRecord *Image : Images) {
      OS << "  image " << Image->Target << " (" << Image->Format << "): ";
      if (Image->Bytes.empty())
        OS << "linked in\n";
      else
        OS << Image->Bytes.size() << " bytes\n";
    }
  }
  return Error::success();
}

Error inspectBinary(const Binary &File, const Twine &Name, raw_ostream &OS) {
  if (const auto *Object = dyn_cast<ObjectFile>(&File))
    return inspectObject(*Object, Name, OS);
  const auto *Library = dyn_cast<Archive>(&File);
  if (!Library)
    return createFileError(Name,
                           createStringError("not an ELF file or an archive"));
  Error Walk = Error::success();
  for (const Archive::Child &Child : Library->children(Walk)) {
    auto Member = Child.getAsBinary();
    Error E =
        Member ? inspectBinary(**Member,
                               Name + "(" + (*Member)->getFileName() + ")", OS)
               : createFileError(Name, Member.takeError());
    if (E)
      return joinErrors(std::move(Walk), std::move(E));
  }
  return Walk;
}

} // namespace

Error inspect(StringRef Path, raw_ostream &OS) {
  if (file_magic Kind;
      !identify_magic(Path, Kind) && Kind == file_magic::bitcode)
    return createFileError(
        Path, createStringError("this is bitcode, as from -flto; inspect what "
                                "it is linked into, or draw it with --dot"));
  auto File = createBinary(Path);
  if (!File)
    return createFileError(Path, File.takeError());
  return inspectBinary(*File->getBinary(), Path, OS);
}

} // namespace het
