#include "driver/libbpf/Project.h"
#include "driver/Compile.h"
#include "driver/Frontend.h"
#include "driver/Planner.h"
#include "driver/Report.h"
#include "driver/libbpf/ObjectStructs.h"
#include "driver/libbpf/Structs.h"

#include "clang/AST/ASTContext.h"

using namespace llvm;

namespace het::libbpf {

/// Runs \p Job for the sake of \p Options's hooks and of its errors.
static bool parseOnly(const clang::driver::Command &Job, const Flags &Options) {
  SmallVector<const char *> Words(drop_begin(Job.getArguments()));
  Words.append({"-emit-llvm-only", "-disable-llvm-passes", "-w"});
  erase_if(Words, [](StringRef Word) {
    return is_contained({"-emit-obj", "-emit-llvm", "-emit-llvm-bc", "-S", "-E",
                         "-Eonly", "-fsyntax-only"},
                        Word);
  });
  CompileJob Parse;
  Parse.Arguments = Words;
  return runCompileJob(Parse, Options, errs()).Succeeded;
}

Project::~Project() {
  if (!Scratch.empty())
    std::ignore = sys::fs::remove_directories(Scratch);
}

bool Project::check(Error E) const {
  bool Failed = static_cast<bool>(E);
  report(Diagnostics, std::move(E));
  return !Failed;
}

Error Project::start() {
  if (!Own.HasHostInputs && (Own.Links || !Own.Objects.empty()))
    return createStringError(
        "'" + (Own.Objects.empty() ? Own.Sources : Own.Objects).front() +
        "' needs a host source that loads it" +
        (Own.Objects.empty() ? ", or -c to make a BPF object" : ""));
  SmallString<128> Path;
  if (std::error_code Code = sys::fs::createUniqueDirectory("het", Path))
    return createFileError("a temporary folder", Code);
  Scratch = Path.str();
  Files = makeIntrusiveRefCnt<Headers>(Scratch);
  return Error::success();
}

bool Project::compile(ArrayRef<std::string> Extra, ParseCheck Check) {
  std::vector<std::string> Words = Own.Arguments;
  Words.insert(Words.end(), {"-idirafter", Files->kernelFolder()});
  append_range(Words, Extra);
  Planner Clang(Diagnostics);
  std::unique_ptr<clang::driver::Compilation> Plan = Clang.plan(Words);
  if (!Plan)
    return false;
  if (Own.IsDryRun) {
    Plan->getJobs().Print(errs(), "\n", true);
    return true;
  }

  Flags Plain;
  Plain.LibraryDir = Options.LibraryDir;
  Plain.BpfProfile = Options.BpfProfile;
  Plain.Hooks = {Files, std::move(Check)};
  Workspace Work{Plain, *Plan, Diagnostics};
  bool Succeeded = all_of(Plan->getJobs(), [&](const auto &Job) {
    if (!isCompileJob(Job))
      return Work.spawn(Job);
    // LLVM's CO-RE pass keeps pointers into its first module in a static map.
    if (std::exchange(HasRunBackEnd, true))
      return parseOnly(Job, Plain) && Work.spawn(Job);
    return het::compile(Work, &Job, nullptr);
  });
  Error Missing = Files->takeKernelError();
  if (Succeeded) // The source may only have asked whether there is one.
    consumeError(std::move(Missing));
  else
    check(std::move(Missing));
  return Succeeded;
}

bool Project::buildAlone() {
  if (Options.MergedOutput)
    return check(createStringError(
        "each .bpf.c file makes an object of its own, so -o cannot name one "
        "file for several"));
  return compile(Own.Sources);
}

Error Project::addSkeleton(StringRef Input, StringRef Object) {
  StringRef Name = nameOf(Input);
  Expected<std::string> Skeleton = Files->addSkeleton(Name, Object);
  if (!Skeleton)
    return createStringError("cannot make " + Name + ".skel.h from '" + Input +
                             "': " + toString(Skeleton.takeError()));
  auto Leave = [&](StringRef File, StringRef Folder) -> Error {
    SmallString<128> Path(Folder);
    sys::path::append(Path, sys::path::filename(File));
    std::error_code Code = sys::fs::copy_file(File, Path);
    return Code ? createFileError(Path, Code) : Error::success();
  };
  if (Input != Object && (Own.KeepsObjects || Options.TempsDir))
    if (Error E = Leave(Object, Own.KeepsObjects ? "" : *Options.TempsDir))
      return E;
  return Options.TempsDir ? Leave(*Skeleton, *Options.TempsDir)
                          : Error::success();
}

bool Project::buildForHost(const std::string &Source) {
  std::string Stem = (Scratch + "/" + nameOf(Source)).str();
  if (!compile({"-c", Source, "-o", Stem + ".bpf.o"},
               [&](clang::ASTContext &Parsed) {
                 Crossing.push_back(findCrossingStructs(Parsed));
                 Rules.add(Parsed.getSourceManager());
                 return Error::success();
               }))
    return false;
  if (Own.IsDryRun)
    return true;
  if (!check(addSkeleton(Source, Stem + ".bpf.o")))
    return false;
  if (!Options.MergedOutput || !Options.EmitLLVM)
    return true;
  Options.ClangArguments.insert(Options.ClangArguments.end(),
                                {"-x", "none", Stem + ".bpf.bc"});
  return compile({"-c", "-emit-llvm", "-w", Source, "-o", Stem + ".bpf.bc"});
}

bool Project::build() {
  if (Own.empty())
    return true;
  if (!check(start()))
    return false;
  if (!Own.HasHostInputs)
    return buildAlone();
  for (const std::string &Source : Own.Sources)
    if (!buildForHost(Source))
      return false;
  for (const std::string &Object : Own.Objects) {
    Rules.add(Object);
    if (!Own.IsDryRun &&
        (!check(addSkeleton(Object, Object)) ||
         !check(readCrossingStructs(Object).moveInto(Crossing.emplace_back()))))
      return false;
  }
  Options.Hooks = {Files, [this](clang::ASTContext &Parsed) {
                     return checkStructs(Parsed, Crossing);
                   }};
  return true;
}

void Project::prepare(clang::driver::Compilation &HostPlan) {
  if (Files)
    Rules.divert(HostPlan, Scratch);
}

bool Project::finish() const { return !Files || check(Rules.write(*Files)); }

} // namespace het::libbpf
