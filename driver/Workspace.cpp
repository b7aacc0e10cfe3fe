#include "driver/Workspace.h"
#include "driver/BpfJob.h"
#include "driver/Compile.h"
#include "driver/Report.h"
#include "targets/bpf/bytecode/Profile.h"

#include "clang/Basic/DiagnosticDriver.h"
#include "clang/Driver/Tool.h"
#include "clang/Driver/ToolChain.h"
#include "clang/Options/Options.h"
#include "llvm/Support/Signals.h"

using namespace llvm;

namespace het {
namespace {

Error writeFile(StringRef Path, StringRef Bytes) {
  return writeToOutput(Path, [&](raw_ostream &OS) {
    OS << Bytes;
    return Error::success();
  });
}

} // namespace

const Triple &Workspace::host() const {
  return Plan.getDefaultToolChain().getTriple();
}

bool Workspace::check(Error E) const {
  if (!E)
    return true;
  report(Diagnostics, std::move(E));
  return false;
}

Expected<const char *> Workspace::writeTemporary(StringRef Bytes,
                                                 StringRef Suffix,
                                                 StringRef Stem) const {
  SmallString<128> Path;
  if (std::error_code Code = sys::fs::createTemporaryFile(Stem, Suffix, Path))
    return createFileError("a temporary file", Code);
  const char *Kept = Plan.addTempFile(Plan.getArgs().MakeArgString(Path));
  if (Error E = writeFile(Path, Bytes))
    return E;
  sys::RemoveFileOnSignal(Path);
  return Kept;
}

Expected<std::vector<const char *>>
Workspace::writeHostObjects(ArrayRef<BuiltTarget> Built) const {
  std::vector<const char *> Paths;
  for (const BuiltTarget &Each : Built)
    if (Each.LinksIntoHost)
      for (const Image &Object : Each.Images)
        if (Error E =
                writeTemporary(Object.Bytes).moveInto(Paths.emplace_back()))
          return E;
  return Paths;
}

std::string Workspace::savedPath(StringRef Input, StringRef Suffix) const {
  SmallString<128> Path(*Options.TempsDir);
  sys::path::append(Path, sys::path::stem(Input) + "." + Suffix);
  return Path.str().str();
}

Error Workspace::saveImages(StringRef Input,
                            ArrayRef<BuiltTarget> Built) const {
  if (Options.TempsDir)
    for (const BuiltTarget &Each : Built)
      for (const Image &Object : Each.Images)
        if (Error E =
                writeFile(savedPath(Input, Object.TempSuffix), Object.Bytes))
          return E;
  return Error::success();
}

void Workspace::echo(const clang::driver::Command &Job) const {
  if (Plan.getArgs().hasArg(clang::options::OPT_v))
    Job.Print(errs(), "\n", false);
}

bool Workspace::spawn(const clang::driver::Command &Job) const {
  std::string Why;
  bool CouldNotRun = false;
  clang::driver::Command Actual = Job;
  // Clang's own executable knows nothing of profiles.
  if (Options.BpfProfile && host().isBPF() && isCompileJob(Job)) {
    const opt::ArgList &Text = Plan.getArgs();
    opt::ArgStringList Words = Job.getArguments();
    Words.insert(Words.begin(),
                 Text.MakeArgString(BpfJobFlag + toJson(*Options.BpfProfile)));
    Actual.replaceArguments(Words);
    Actual.replaceExecutable(
        Text.MakeArgString(Options.LibraryDir + "/../bin/hetcc"));
  }
  int Status = Actual.Execute({}, &Why, &CouldNotRun);
  if (!Why.empty())
    Diagnostics.Report(clang::diag::err_drv_command_failure) << Why;
  else if (Status && (Status != 1 || !Job.getCreator().hasGoodDiagnostics()))
    Diagnostics.Report(clang::diag::err_drv_command_failed)
        << Job.getCreator().getShortName() << Status;
  return Status == 0;
}

} // namespace het
