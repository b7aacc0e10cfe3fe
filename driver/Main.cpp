// hetcc and het++. Clang's driver turns the command line into jobs, and we run
// them in this process.

#include "driver/BpfJob.h"
#include "driver/Link.h"
#include "driver/Lto.h"
#include "driver/Planner.h"
#include "driver/Report.h"
#include "driver/Reproducer.h"
#include "driver/libbpf/Project.h"
#include "passes/Targets.h"
#include "runtime/include/het/cuda/cuda_runtime_api.h"

#include "clang/Driver/Tool.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Options/Options.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/TargetSelect.h"

#include <format>

using namespace llvm;
using namespace het;
using clang::driver::Command;

namespace {

/// The build folder and an installation both have bin/ and lib/.
std::string findLibraryDir(const char *Program) {
  std::string Self = sys::fs::getMainExecutable(
      Program, reinterpret_cast<void *>(findLibraryDir));
  return (sys::path::parent_path(sys::path::parent_path(Self)) + "/lib").str();
}

void initializeLLVM() {
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
  install_fatal_error_handler([](void *, const char *Cause, bool) {
    errs() << "fatal error: error in backend: " << Cause << '\n';
    sys::RunInterruptHandlers();
    std::_Exit(1);
  });
}

bool printPlan(const Workspace &Work, ArrayRef<std::string> Targets) {
  errs() << "Offload targets: " << join(Targets, ", ") << '\n';
  Work.Plan.getJobs().Print(errs(), "\n", true);
  return true;
}

bool runJobs(const Workspace &Work) {
  // LLVM's CO-RE pass can serve only one module in a process.
  if (Work.host().isBPF() && !Work.Options.MergedOutput &&
      Work.Plan.getJobs().size() > 1)
    return all_of(Work.Plan.getJobs(), [&](const Command &Job) {
      Work.echo(Job);
      return Work.spawn(Job);
    });

  SmallVector<const Command *> Compiles, Others;
  Command *Link = nullptr;
  for (Command &Job : Work.Plan.getJobs()) {
    if (Job.getCreator().isLinkJob() && Work.host().isOSBinFormatELF() &&
        Job.getSource().getKind() == clang::driver::Action::LinkJobClass &&
        !Work.Plan.getArgs().hasArg(clang::options::OPT_emit_static_lib))
      Link = &Job;
    else
      (isCompileJob(Job) ? Compiles : Others).push_back(&Job);
  }
  if (Work.Options.MergedOutput && !Others.empty())
    return Work.check(createStringError(
        "only C, C++ and IR files can be compiled into one output file"));

  // A job that reads another's output must wait for it.
  auto IsLater = [](const Command *Job) {
    return any_of(Job->getInputInfos(), [](const auto &Input) {
      return isa_and_nonnull<clang::driver::JobAction>(Input.getAction());
    });
  };
  erase_if(Compiles, IsLater);

  ObjectReplacements Replacements;
  bool FeedsLink =
      Link && none_of(Others, [&](const Command *Job) {
        return IsLater(Job) && StringRef(Job->getExecutable()) != HET_CLANG;
      });
  if (!compile(Work, Compiles, FeedsLink ? &Replacements : nullptr))
    return false;
  for (const Command &Job : Work.Plan.getJobs()) {
    if (&Job == Link || is_contained(Compiles, &Job))
      continue;
    if (!isCompileJob(Job))
      Work.echo(Job);
    if (!(isCompileJob(Job) ? compile(Work, &Job, nullptr) : Work.spawn(Job)))
      return false;
  }
  return !Link || link(Work, *Link, Replacements);
}

bool run(Flags &Options, clang::DiagnosticsEngine &Diagnostics) {
  for (const std::string &Text : Options.Cuda.Warnings)
    report(Diagnostics, Notice{true, {{}, Text}});
  if (Options.WantsHelp)
    printOwnHelp(outs());
  if (Options.WantsVersion)
    outs() << "hetcc version " HET_VERSION "\n";
  // Builds ask nvcc which CUDA it has.
  if (Options.WantsVersion && Options.Cuda.AsNvcc)
    outs() << std::format("The API of CUDA release {0}.{1}, V{0}.{1}.0\n",
                          CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);

  libbpf::Project Bpf(Options, Diagnostics);
  if (!Bpf.build())
    return false;
  if (Bpf.leavesNothingToDo())
    return true;

  Planner Clang(Diagnostics), Again(Diagnostics);
  std::unique_ptr<clang::driver::Compilation> Plan =
      Clang.plan(Options.ClangArguments);
  if (!Plan)
    return false;
  if (Plan->getJobs().empty())
    return true;

  // The first plan owns the temporary files of the second.
  std::unique_ptr<clang::driver::Compilation> First;
  std::vector<std::string> Merging;
  if (Workspace Early{Options, *Plan, Diagnostics};
      !Early.check(withCarriedModules(Early).moveInto(Merging)))
    return false;
  if (!Merging.empty())
    First = std::exchange(Plan, Again.plan(Merging));
  if (!Plan)
    return false;

  Workspace Work{Options, *Plan, Diagnostics};
  std::vector<std::string> Targets;
  if (!Work.check(
          resolveTargets(Options.Targets, Work.host()).moveInto(Targets)))
    return false;
  for (Command &Job : Plan->getJobs())
    if (Job.getSource().getKind() == clang::driver::Action::LinkJobClass)
      addRuntime(Work, Job);
  if (Plan->getArgs().hasArg(clang::options::OPT__HASH_HASH_HASH))
    return printPlan(Work, Targets);
  for (const char *Temporary : Plan->getTempFiles())
    sys::RemoveFileOnSignal(Temporary);
  Bpf.prepare(*Plan);
  return runJobs(Work) && Bpf.finish();
}

} // namespace

int main(int Count, const char **Words) {
  // Only the main command's crash is reported.
  if (Count < 2 || (Words[1] != ReproducerFlag &&
                    !StringRef(Words[1]).starts_with(BpfJobFlag)))
    holdLaterCrashes();
  InitLLVM Process(Count, Words);
  setBugReportMsg("hetcc crashed. Please report this.\n");
  ArrayRef Arguments(Words, Count);
  if (Count > 1 && Words[1] == ReproducerFlag) {
    Words[1] = Words[0];
    return !writeReproducer(Arguments.drop_front());
  }
  initializeLLVM();
  if (Count > 1 && StringRef(Words[1]).starts_with(BpfJobFlag))
    return !runBpfJob(Arguments.drop_front(), findLibraryDir(Words[0]));
  leaveReproducerOnCrash(Arguments);
  std::unique_ptr<clang::DiagnosticOptions> Style =
      clang::CreateAndPopulateDiagOpts(Arguments);
  clang::TextDiagnosticPrinter Printer(errs(), *Style);
  Printer.setPrefix(sys::path::filename(Words[0]).str());
  clang::DiagnosticsEngine Diagnostics(clang::DiagnosticIDs::create(), *Style,
                                       &Printer, false);
  clang::ProcessWarningOptions(Diagnostics, *Style, *vfs::getRealFileSystem(),
                               false);

  Expected<Flags> Options = parseFlags(Arguments, findLibraryDir(Words[0]));
  if (!Options)
    report(Diagnostics, Options.takeError());
  bool Succeeded = Options && run(*Options, Diagnostics);

  // Tearing LLVM down would take longer than a small link.
  outs().flush();
  std::fflush(nullptr);
  std::_Exit(Succeeded && !outs().has_error() ? 0 : 1);
}
