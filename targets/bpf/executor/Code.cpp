// The translator is a process of its own. So a program never loads LLVM, and
// bytecode that LLVM cannot cope with costs only that process.

#include "targets/bpf/executor/Code.h"
#include "runtime/Error.h"
#include "runtime/Installation.h"
#include "targets/bpf/executor/Cache.h"

#include <format>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace het::runtime::bpf::executor {
namespace {

struct Translator {
  std::string Path;
  /// Changes whenever the file does.
  std::string Version;
};

Translator findTranslator(std::string_view LibraryDir) {
  std::string Path = findInstalledFile("bpf-translator", LibraryDir);
  if (struct stat File{}; !stat(Path.c_str(), &File))
    return {Path, std::format("{} {} {}.{}", File.st_ino, File.st_size,
                              File.st_mtim.tv_sec, File.st_mtim.tv_nsec)};
  throw Error(
      HET_ERROR_NO_DEVICE,
      "the user-space BPF executor needs hetcc's lib/het/bpf-translator; "
      "install hetcc, or put it on the PATH");
}

/// What the translator may assume of this processor.
std::string processorKey() {
  std::string Key =
      std::format("{:x} {:x}", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
#ifdef __x86_64__
  // The leaves with features. Two fields of the first number the core.
  for (auto [Leaf, Subleaf] :
       {std::pair{1U, 0U}, {7, 0}, {7, 1}, {0xd, 0}, {0x80000001, 0}}) {
    unsigned A = 0, B = 0, C = 0, D = 0;
    __get_cpuid_count(Leaf, Subleaf, &A, &B, &C, &D);
    Key += std::format(" {:x} {:x} {:x} {:x}", A, Leaf == 1 ? 0 : B, C, D);
  }
#endif
  return Key;
}

std::string translate(const std::string &Path, std::string_view Request) {
  Descriptor Input(memfd_create("bytecode", MFD_CLOEXEC)),
      Output(memfd_create("code", MFD_CLOEXEC));
  if (!Input || !Output || !writeAll(Input, Request))
    throw Error(HET_ERROR_DEVICE,
                "cannot pass a program to " + Path + ": " + errorText());

  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, Input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&Actions, Output.get(), STDOUT_FILENO);
  char *Words[] = {const_cast<char *>(Path.c_str()), nullptr};
  pid_t Child = 0;
  int Number =
      posix_spawn(&Child, Words[0], &Actions, nullptr, Words, &Words[1]);
  posix_spawn_file_actions_destroy(&Actions);
  if (Number)
    throw Error(HET_ERROR_DEVICE,
                "cannot run " + Path + ": " + errorText(Number));
  // The program may reap the child first, so only the reply tells of success.
  int Status = 0;
  while (waitpid(Child, &Status, 0) < 0 && errno == EINTR)
    ;
  if (WIFSIGNALED(Status) && WTERMSIG(Status) == SIGXCPU)
    throw Error(HET_ERROR_INVALID,
                "the BPF program takes too long to translate");
  return readAll(Output);
}

} // namespace

abi::executor::Request
requestFor(const het::bpf::bytecode::LinkedProgram &Program,
           const het::bpf::bytecode::Profile &Device) {
  std::span Bytes = std::as_bytes(std::span(Program.Code));
  abi::executor::Request Made{
      {reinterpret_cast<const char *>(Bytes.data()), Bytes.size()}};
  for (auto [Function, Slot] : Program.Parts)
    Made.Symbols.push_back({Slot, Function->Name});
  Made.FrameBytes =
      (std::clamp(Device.StackBytes, 1U, abi::executor::MaxFrameBytes) + 15) /
      16 * 16;
  Made.Frames = std::clamp(Device.CallDepth, 1U, abi::executor::MaxFrames);
  return Made;
}

Code::Code(const abi::executor::Request &Program, std::string_view LibraryDir)
    : FrameBytes(Program.FrameBytes), Frames(Program.Frames) {
  static const std::string Processor = processorKey();
  Translator Tool = findTranslator(LibraryDir);
  std::string Request = abi::encode(Program);
  Cache Entry(Tool.Version + '\n' + Processor + '\n' + Request);
  std::string Bytes = Entry.load();
  bool IsNew = Bytes.empty();
  if (IsNew)
    Bytes = translate(Tool.Path, Request);

  auto Reply = abi::decode<abi::executor::Reply>(Bytes);
  if (!Reply)
    throw Error(HET_ERROR_DEVICE, Tool.Path + " failed on this BPF program");
  if (IsNew && Reply->Refusal.empty())
    Entry.store(Bytes);
  install(*Reply);
}

Code::Code(const abi::executor::Request &Program,
           const abi::executor::Reply &Made)
    : FrameBytes(Program.FrameBytes), Frames(Program.Frames) {
  install(Made);
}

void Code::install(const abi::executor::Reply &Made) {
  if (!Made.Refusal.empty())
    throw Error(HET_ERROR_INVALID,
                "the BPF program is refused: " + std::string(Made.Refusal));
  size_t Size = Made.Code.size();
  Text = std::make_unique<Mapping>(Size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS);
  auto *First = reinterpret_cast<char *>(Text->data());
  Made.Code.copy(First, Size);
  if (mprotect(First, Size, PROT_READ | PROT_EXEC))
    throw Error(HET_ERROR_DEVICE,
                "this system forbids generated code: " + errorText());
  __builtin___clear_cache(First, First + Size);
  Start = reinterpret_cast<abi::executor::Entry *>(First + Made.EntryOffset);
}

} // namespace het::runtime::bpf::executor
