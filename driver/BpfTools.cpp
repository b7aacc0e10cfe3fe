#include "driver/BpfTools.h"
#include "passes/Records.h"
#include "runtime/Spelling.h"
#include "targets/bpf/bytecode/Check.h"
#include "targets/bpf/bytecode/Host.h"
#include "targets/bpf/bytecode/Object.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace het::bpf::bytecode;

namespace het {
namespace {

struct NamedCode {
  std::string Name;
  Inventory Code;
};

/// Adds a BPF object, or the BPF images in a host's object or program.
Error addCode(const char *Path, std::vector<NamedCode> &All) {
  auto Buffer = MemoryBuffer::getFileOrSTDIN(Path);
  if (!Buffer)
    return createFileError(Path, Buffer.getError());
  auto Add = [&](const std::string &Name, std::string_view Bytes) -> Error {
    auto File = Object::read(Bytes);
    if (!File)
      return createFileError(Name, createStringError(File.error()));
    All.emplace_back(Name, inventoryOf(*File));
    return Error::success();
  };
  auto Host =
      expectedToOptional(object::ObjectFile::createELFObjectFile(**Buffer));
  if (!Host || (*Host)->makeTriple().isBPF() ||
      (*Host)->getArch() == Triple::UnknownArch)
    return Add(Path, (*Buffer)->getBuffer());

  Expected<Records> Found = readRecords(**Host);
  if (!Found)
    return Found.takeError();
  size_t Before = All.size();
  for (const abi::ImageRecord &Image : Found->Images) {
    auto Unit = std::ranges::find(Found->Units, Image.UnitKey,
                                  &abi::KernelsRecord::UnitKey);
    std::string Name = std::string(Path) + "(" + std::string(Image.Target);
    if (Unit != Found->Units.end())
      Name.append(" of ").append(Unit->Source);
    if (Image.Target.starts_with("bpf"))
      if (Error E = Add(Name + ")", Image.Bytes))
        return E;
  }
  if (All.size() == Before)
    return createFileError(
        Path, createStringError("it is no BPF object, and holds no BPF image"));
  return Error::success();
}

void printTable(const Inventory &Code) {
  for (std::string_view Name : shippedProfileNames()) {
    std::vector<Lack> Lacks = findLacks(Code, *findProfile(Name));
    outs() << left_justify(Name, 9)
           << (Lacks.empty() ? "yes" : "no   " + Lacks.front().text());
    if (Lacks.size() > 1)
      outs() << ", and " << Lacks.size() - 1 << " more";
    outs() << '\n';
  }
}

} // namespace

Error checkBpfObjects(ArrayRef<const char *> Words) {
  std::optional<Profile> Chosen;
  bool WantsTable = false;
  std::vector<NamedCode> All;
  for (const char *Text : Words) {
    std::string_view Word = Text;
    if (std::optional<ProfileOrError> Named = profileOfFlag(Word)) {
      if (!*Named)
        return createStringError(Named->error());
      Chosen = **Named;
    } else if (Word == "--table") {
      WantsTable = true;
    } else if (Word.starts_with("--")) {
      return createStringError(
          "unknown option '" + Twine(Word) + "'" +
          spellingHint(Word.substr(0, Word.find('=')),
                       {"--bpf-profile", "--bpf-groups", "--table"}));
    } else if (Error E = addCode(Text, All)) {
      return E;
    }
  }
  if (All.empty())
    return createStringError("bpf-check needs an object");

  size_t Refused = 0;
  Profile Device = Chosen.value_or(linuxProfile());
  for (const auto &[Name, Code] : All) {
    if (!Chosen) // Linux has either order.
      Device.BigEndian = Code.BigEndian;
    if (All.size() > 1)
      outs() << Name << ":\n";
    outs() << describeNeeds(Code, Device);
    if (WantsTable)
      printTable(Code);
    outs().flush();
    std::vector<Lack> Lacks = findLacks(Code, Device);
    for (const Lack &Each : Lacks)
      errs() << (Each.Source.Number ? "" : Name + ": ") + Each.text() + "\n";
    Refused += !Lacks.empty();
  }
  if (!Refused)
    return Error::success();
  return createStringError(
      "the BPF device '" + Device.Name + "' cannot take " +
      (All.size() == 1 ? "'" + All.front().Name + "'"
                       : std::to_string(Refused) + " of these objects"));
}

std::string describeKernelGroups() {
  const ProfileOrError &Kernel = kernelProfile();
  std::string Text;
  for (Group Each :
       {Group::Base64, Group::Atomic64, Group::DivMul64, Group::Packet})
    if (Kernel && Kernel->has(Each))
      Text.append(Text.empty() ? "; groups " : ",").append(nameOf(Each));
  return Text;
}

Error writeKernelProfile(StringRef Path) {
  ProfileOrError Kernel = probeWholeKernel();
  if (!Kernel)
    return createStringError(Kernel.error());
  return writeToOutput(Path, [&](raw_ostream &OS) {
    OS << toJson(*Kernel);
    return Error::success();
  });
}

} // namespace het
