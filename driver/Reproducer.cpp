#include "driver/Reproducer.h"

#include "clang/Driver/Types.h"
#include "clang/Options/Options.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
namespace types = clang::driver::types;

namespace het {

constexpr const char *Self = "/proc/self/exe";
/// Set in what a reproducer runs, so that a second crash is only that.
constexpr const char *Quiet = "HET_NO_REPRODUCER";

static std::atomic<bool> IsReported;

void holdLaterCrashes() {
  for (int Fault : {SIGILL, SIGTRAP, SIGABRT, SIGFPE, SIGBUS, SIGSEGV})
    std::signal(Fault, [](int Signal) {
      constexpr int MaxSeconds = 30;
      for (int Waited = 0; !IsReported && Waited < MaxSeconds; ++Waited)
        poll(nullptr, 0, 1000);
      std::signal(Signal, SIG_DFL);
      std::raise(Signal);
    });
}

void leaveReproducerOnCrash(ArrayRef<const char *> Words) {
  // The heap may be damaged by then, so all is made ready now.
  static std::vector<const char *> Command = {Words.front(),
                                              ReproducerFlag.data()};
  append_range(Command, Words.drop_front());
  Command.push_back(nullptr);
  sys::AddSignalHandler(
      [](void *) {
        if (pid_t Child = 0;
            !secure_getenv(Quiet) &&
            !posix_spawn(&Child, Self, nullptr, nullptr,
                         const_cast<char **>(Command.data()), environ))
          waitpid(Child, nullptr, 0);
        IsReported = true;
      },
      nullptr);
}

bool writeReproducer(ArrayRef<const char *> Words) {
  using namespace clang::options;
  SmallString<128> Folder;
  if (sys::fs::createUniqueDirectory("hetcc-crash", Folder))
    return false;
  setenv(Quiet, "1", 1); // NOLINT(concurrency-mt-unsafe): there is one thread.

  unsigned Index = 0, Count = 0;
  BumpPtrAllocator Memory;
  SmallVector<const char *> Expanded(Words.drop_front());
  consumeError(cl::ExpansionContext(Memory, cl::TokenizeGNUCommandLine)
                   .expandResponseFiles(Expanded));
  opt::InputArgList Given = clang::getDriverOptTable().ParseArgs(
      Expanded, Index, Count, opt::Visibility(ClangOption));
  // What names files of the user's has no place in either command.
  SmallVector<StringRef> Flags, Inputs;
  for (const opt::Arg *Each : Given) {
    const opt::Option &Kind = Each->getOption();
    opt::ArgStringList Spelt;
    Each->render(Given, Spelt);
    if (Kind.matches(OPT_INPUT) && sys::fs::is_regular_file(Each->getValue()))
      Inputs.push_back(Each->getValue());
    else if (!Kind.matches(OPT_o) && !Kind.matches(OPT_M_Group))
      append_range(Flags, Spelt);
  }

  std::string Script;
  raw_string_ostream OS(Script);
  auto Add = [&](StringRef Word) {
    OS << " '" << join(split(Word, '\''), "'\\''") << '\'';
  };
  OS << "#!/bin/sh\n# hetcc " HET_VERSION "\ncd \"$(dirname \"$0\")\" && exec";
  Add(sys::path::filename(Words.front()));
  for_each(Flags, Add);
  std::string Program = sys::fs::getMainExecutable(nullptr, nullptr);
  for (auto [Number, Input] : enumerate(Inputs)) {
    std::string Name = std::to_string(Number + 1) + "-" +
                       sys::path::filename(Input).str(),
                Copy = (Folder + "/" + Name).str();
    SmallVector<StringRef> Rewrite = {Words.front()};
    append_range(Rewrite, Flags);
    append_range(Rewrite,
                 ArrayRef<StringRef>{"-E", "-frewrite-includes", "-w",
                                     "-Xclang", "-disable-pragma-debug-crash",
                                     Input, "-o", Copy});
    types::ID Type =
        types::lookupTypeForExtension(sys::path::extension(Input).substr(1));
    // CUDA is parsed twice, and its headers may differ between the two.
    bool HasHeaders = Type != types::TY_INVALID &&
                      types::getPreprocessedType(Type) != types::TY_INVALID &&
                      !types::isCuda(Type);
    if (!HasHeaders ||
        sys::ExecuteAndWait(Program, Rewrite, std::nullopt, {"", "", ""}))
      if (sys::fs::copy_file(Input, Copy))
        return false;
    Add(Name);
  }
  std::error_code Failure;
  raw_fd_ostream((Folder + "/run.sh").str(), Failure) << Script << '\n';
  errs() << "hetcc: " << Folder
         << " has its sources, and run.sh to repeat the crash\n";
  return !Failure;
}

} // namespace het
