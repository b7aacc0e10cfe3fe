#include "passes/Records.h"

using namespace llvm;

namespace het {
namespace {

template <class Record> bool append(std::vector<Record> &To, StringRef Bytes) {
  std::optional<Record> Decoded = abi::decode<Record>(Bytes);
  if (Decoded)
    To.push_back(std::move(*Decoded));
  return Decoded.has_value();
}

Error readSection(StringRef Bytes, Records &Found) {
  // Linkers and sanitizers may leave zeros between records.
  while (!(Bytes = Bytes.ltrim('\0')).empty()) {
    abi::RecordHeader Header{0, 0, abi::RecordKind::Kernels, 0};
    if (Bytes.size() >= sizeof Header)
      Header = abi::headerOf(Bytes.data());
    if (Header.Magic == abi::RecordHeader::ExpectedMagic &&
        Header.Version != abi::Version)
      return createStringError(
          "its device code has format version " + Twine(Header.Version) +
          ", and this hetcc reads version " + Twine(abi::Version));
    if (!append(Found.Units, Bytes) && !append(Found.Images, Bytes) &&
        !append(Found.Links, Bytes) && !append(Found.Catalogs, Bytes))
      return createStringError("its device code is damaged");
    Bytes = Bytes.drop_front(Header.Size);
  }
  return Error::success();
}

} // namespace

Expected<Records> readRecords(const object::ObjectFile &File) {
  Records Found;
  for (const object::SectionRef &Section : File.sections()) {
    StringRef Name, Bytes;
    Error E = Section.getName().moveInto(Name);
    if (!E && Name == StringRef(abi::RecordSection)) {
      E = Section.getContents().moveInto(Bytes);
      if (!E)
        E = readSection(Bytes, Found);
    }
    if (E)
      return createFileError(File.getFileName(), std::move(E));
  }
  return Found;
}

} // namespace het
