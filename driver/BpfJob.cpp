#include "driver/BpfJob.h"
#include "driver/Frontend.h"
#include "targets/bpf/fit/Fit.h"

using namespace llvm;

namespace het {

void chooseBpfProcessor(clang::CompilerInvocation &Job,
                        const bpf::bytecode::Profile &Device) {
  clang::TargetOptions &Target = Job.getTargetOpts();
  Target.CPU = bpf::processorFor(Device, Target.CPU);
  if (Target.CPU < "v3" && bpf::needsAlu32(Device))
    Target.FeaturesAsWritten.emplace_back("+alu32");
}

Error finishBpfObject(const clang::CompilerInvocation &Job,
                      const CodeOptions &Options) {
  StringRef Path = Job.getFrontendOpts().OutputFile;
  if (Job.getFrontendOpts().ProgramAction != clang::frontend::EmitObj ||
      !sys::fs::is_regular_file(Path))
    return Error::success();
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  std::string Object = (*File)->getBuffer().str();
  if (Error E = bpf::checkAndRecord(Object, Options)) {
    std::ignore = sys::fs::remove(Path);
    return E;
  }
  return writeToOutput(Path, [&](raw_ostream &OS) {
    OS << Object;
    return Error::success();
  });
}

bool runBpfJob(ArrayRef<const char *> Words, std::string LibraryDir) {
  auto Device = bpf::bytecode::parseProfile(
      StringRef(Words.front()).drop_front(BpfJobFlag.size()), BpfJobFlag);
  if (!Device || Words.size() < 3) {
    errs() << "error: " << Device.error_or("no job is given") << '\n';
    return false;
  }
  Flags Options;
  Options.LibraryDir = std::move(LibraryDir);
  Options.BpfProfile = std::make_shared<bpf::bytecode::Profile>(*Device);
  CompileJob Job;
  Job.Arguments = Words.drop_front(2);
  return runCompileJob(Job, Options, errs()).Succeeded;
}

} // namespace het
