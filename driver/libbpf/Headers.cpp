#include "driver/libbpf/Headers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/xxhash.h"

#include <sys/utsname.h>

using namespace llvm;

namespace het::libbpf {
namespace {

constexpr StringLiteral KernelTypes = "/sys/kernel/btf/vmlinux";

/// A folder in the user's cache for this build of the kernel, or "".
std::string findCache() {
  utsname Kernel{};
  uint64_t Size = 0;
  SmallString<128> Path;
  if (uname(&Kernel) || sys::fs::file_size(KernelTypes, Size) ||
      !sys::path::cache_directory(Path))
    return "";
  uint64_t Build = xxh3_64bits(Kernel.version + utostr(Size));
  sys::path::append(Path, "hetcc",
                    Twine(Kernel.release) + "-" + utohexstr(Build, true));
  return sys::fs::create_directories(Path) || !sys::fs::can_write(Path)
             ? ""
             : Path.str().str();
}

/// A skeleton holds the whole object, in which DWARF is dead weight.
Error stripDwarf(StringRef Object, StringRef Output) {
  auto File = object::createBinary(Object);
  if (!File)
    return File.takeError();
  auto *Elf = dyn_cast<object::ELFObjectFileBase>(File->getBinary());
  if (!Elf || Elf->getEMachine() != ELF::EM_BPF)
    return createStringError("it is not a BPF object");
  objcopy::ConfigManager Config;
  Config.Common.StripDebug = true;
  return writeToOutput(Output, [&](raw_ostream &OS) {
    return objcopy::executeObjcopyOnBinary(Config, *Elf, OS);
  });
}

std::string toIdentifier(StringRef Name) {
  std::string Text = Name.empty() || isDigit(Name.front()) ? "_" : "";
  for (char C : Name)
    Text += isAlnum(C) ? C : '_';
  return Text;
}

} // namespace

Headers::Headers(std::string Scratch)
    : ProxyFileSystem(vfs::getRealFileSystem()), Scratch(std::move(Scratch)),
      KernelFolder(findCache()) {
  if (KernelFolder.empty())
    KernelFolder = this->Scratch;
}

Error Headers::runBpftool(ArrayRef<StringRef> Arguments,
                          StringRef Output) const {
  ErrorOr<std::string> Tool = sys::findProgramByName("bpftool");
  if (!Tool)
    Tool = sys::findProgramByName("bpftool", {"/usr/sbin", "/sbin"});
  if (!Tool)
    return createStringError("bpftool is not installed");
  SmallVector<StringRef> Words{*Tool};
  append_range(Words, Arguments);
  std::string Log = Scratch + "/bpftool.log", Why;
  std::ignore = sys::fs::remove(Log);
  if (!sys::ExecuteAndWait(*Tool, Words, std::nullopt, {{}, Output, Log}, 0, 0,
                           &Why))
    return Error::success();
  if (auto Said = MemoryBuffer::getFile(Log))
    Why += (*Said)->getBuffer().trim();
  return createStringError("bpftool failed: " + Why);
}

Error Headers::describeKernel(StringRef Header) const {
  if (!sys::fs::exists(KernelTypes))
    return createStringError("this kernel has no " + KernelTypes +
                             " (CONFIG_DEBUG_INFO_BTF)");
  // Other commands may be reading the cache.
  SmallString<128> Partial;
  if (std::error_code Code =
          sys::fs::createUniqueFile(Header + ".%%%%%%", Partial))
    return createFileError(Header, Code);
  FileRemover Remover(Partial);
  if (Error E = runBpftool({"btf", "dump", "file", KernelTypes, "format", "c"},
                           Partial))
    return E;
  return errorCodeToError(sys::fs::rename(Partial, Header));
}

Error Headers::takeKernelError() {
  if (KernelProblem.empty())
    return Error::success();
  return createStringError(
      "cannot make vmlinux.h: " + std::exchange(KernelProblem, "") +
      "; name a folder that has one with -I");
}

Expected<std::string> Headers::addSkeleton(StringRef Name, StringRef Object) {
  std::string File = (Name + ".skel.h").str(), Path = Scratch + "/" + File;
  if (!Skeletons.try_emplace(File, Path).second)
    return createStringError("another input has that name");
  std::string Stripped = (Scratch + "/" + Name + ".stripped.o").str();
  if (Error E = stripDwarf(Object, Stripped))
    return E;
  if (Error E = runBpftool(
          {"gen", "skeleton", Stripped, "name", toIdentifier(Name) + "_bpf"},
          Path))
    return E;
  return Path;
}

bool Headers::isTemporary(StringRef Path) const {
  return Skeletons.contains(sys::path::filename(Path)) ||
         Path.starts_with(Scratch + "/");
}

std::string Headers::resolve(const Twine &Path) {
  std::string Name = Path.str();
  if (auto Found = Skeletons.find(sys::path::filename(Name));
      Found != Skeletons.end())
    return Found->second;
  if (Name == KernelFolder + "/vmlinux.h" && !sys::fs::exists(Name))
    KernelProblem = toString(describeKernel(Name));
  return Name;
}

ErrorOr<vfs::Status> Headers::status(const Twine &Path) {
  return ProxyFileSystem::status(resolve(Path));
}

ErrorOr<std::unique_ptr<vfs::File>>
Headers::openFileForRead(const Twine &Path) {
  return ProxyFileSystem::openFileForRead(resolve(Path));
}

} // namespace het::libbpf
