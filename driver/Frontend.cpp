// Clang runs its own back end, so a file with no device code gets exactly
// clang's treatment. Our passes hook into the start and the end of its
// pipeline.

#include "driver/Frontend.h"
#include "driver/BpfJob.h"
#include "driver/CudaSource.h"
#include "driver/Instance.h"
#include "driver/Lto.h"
#include "driver/Report.h"
#include "driver/SourceFacts.h"
#include "passes/Form.h"
#include "passes/Pipeline.h"
#include "passes/Steps.h"
#include "passes/View.h"
#include "passes/catalog/Lower.h"
#include "targets/bpf/fit/Fit.h"

#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/FrontendTool/Utils.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/Timer.h"

using namespace clang;
using llvm::Error;
using llvm::OptimizationLevel;

namespace het {
namespace {

/// Null for a job that generates no code.
std::unique_ptr<CodeGenAction> createAction(frontend::ActionKind Kind,
                                            CrossingLayouts *Layouts,
                                            const ParseCheck &Check) {
  switch (Kind) {
  case frontend::EmitAssembly:
    return std::make_unique<Watched<EmitAssemblyAction>>(Layouts, Check);
  case frontend::EmitBC:
    return std::make_unique<Watched<EmitBCAction>>(Layouts, Check);
  case frontend::EmitLLVM:
    return std::make_unique<Watched<EmitLLVMAction>>(Layouts, Check);
  case frontend::EmitLLVMOnly:
    return std::make_unique<Watched<EmitLLVMOnlyAction>>(Layouts, Check);
  case frontend::EmitObj:
    return std::make_unique<Watched<EmitObjAction>>(Layouts, Check);
  default:
    return nullptr;
  }
}

/// Takes back the line tracking that the user did not ask for.
void stripTrackedLines(llvm::Module &M) {
  if (!M.debug_compile_units().empty())
    return;
  llvm::StripDebugInfo(M);
  llvm::NamedMDNode *List = M.getModuleFlagsMetadata();
  if (!List)
    return;
  SmallVector<llvm::MDNode *> Flags(List->operands());
  List->clearOperands();
  for (llvm::MDNode *Flag : Flags)
    if (cast<llvm::MDString>(Flag->getOperand(1))->getString() !=
        "Debug Info Version")
      List->addOperand(Flag);
}

bool hasBpfProfile(const CompilerInvocation &Job, const Flags &Options) {
  return Options.BpfProfile && llvm::Triple(Job.getTargetOpts().Triple).isBPF();
}

struct RunningJob {
  CompilerInstance &Clang;
  const CompileJob &Job;
  const Flags &Options;
  CudaSource *Cuda; ///< Null for any other input.
  raw_ostream &Messages;
  CompileResult &Result;
};

/// One job that generates code.
class CodeJob : RunningJob {
public:
  CodeJob(const RunningJob &Running, CodeGenAction &Action)
      : RunningJob(Running), Action(Action) {}

  void run() {
    configure();
    // Kernels' errors need lines, and whether there are kernels is known only
    // after the parse. For gcov, clang tracks lines anyway, and needs them.
    CodeGenOptions &Code = Clang.getCodeGenOpts();
    AddedLines =
        Code.getDebugInfo() == llvm::codegenoptions::NoDebugInfo &&
        !Code.DisableLLVMPasses && Code.CoverageNotesFile.empty() &&
        Code.CoverageDataFile.empty() &&
        (FitsBpf || llvm::Triple(Clang.getTargetOpts().Triple).isOSLinux());
    if (AddedLines)
      Code.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    Code.PassBuilderCallbacks.emplace_back(
        [this](llvm::PassBuilder &Builder) { addPasses(Builder); });

    Result.Succeeded = Clang.ExecuteAction(Action);
    Result.Built = std::move(State->Built);
    State->Building.reset();
    if (FitsBpf && Result.Succeeded)
      checkBpfObject();
  }

private:
  void configure() {
    const CodeGenOptions &Code = Clang.getCodeGenOpts();
    const FrontendOptions &Frontend = Clang.getFrontendOpts();
    State->Targets = Options.Targets;
    State->Catalogs = Options.Catalogs;
    State->Report = [this](llvm::Module &, Error E) {
      report(Clang.getDiagnostics(), std::move(E));
    };
    BuildOptions &Build = State->Options;
    Build.Code.Contract = Options.Contract;
    Build.Code.AcrossBoundary = Options.AcrossBoundary;
    Build.Code.WholeProgram = Job.IsWholeProgram;
    Build.Code.ToolkitPath = Options.ToolkitPath;
    Build.Code.BpfProfile = Options.BpfProfile;
    Build.Code.LibraryDir = Options.privateDir();
    Build.Code.PassPlugins = Code.PassPlugins;
    Build.Code.ChecksBarriers =
        Clang.getLangOpts().Sanitize.has(SanitizerKind::Unreachable);
    Build.Code.VerifyEach = Code.VerifyEach;
    Build.OneThread = needsProcessToItself(Job.Arguments);
    Build.SeparateObjects =
        Frontend.ProgramAction == frontend::EmitObj &&
        Frontend.OutputFile != "-" &&
        (!llvm::sys::fs::exists(Frontend.OutputFile) ||
         llvm::sys::fs::is_regular_file(Frontend.OutputFile));
    bool WritesIR = Frontend.ProgramAction == frontend::EmitBC ||
                    Frontend.ProgramAction == frontend::EmitLLVM;
    bool IsForLinker =
        Code.PrepareForLTO && !Options.EmitLLVM && !Job.IsIntermediate;
    Build.SeparateObjects |= IsForLinker && Job.FeedsLink;
    Wanted = WritesIR && !IsForLinker ? Product::Whole : Product::Host;
  }

  void addPasses(llvm::PassBuilder &Builder) {
    if (auto *Callbacks = Builder.getPassInstrumentationCallbacks())
      registerPassNames(*Callbacks);
    Builder.registerPipelineStartEPCallback(
        [this](llvm::ModulePassManager &Passes, OptimizationLevel Level) {
          State->Options.Code.Level = Level;
          addDriverStep(
              Passes, [this](auto &M, auto &) { return begin(M); }, State);
          addPassesBeforeHost(Passes, Wanted, State);
          addDriverStep(
              Passes, [this](auto &M, auto &) { return dropLines(M); }, State);
        });
    Builder.registerOptimizerLastEPCallback(
        [this](llvm::ModulePassManager &Passes, OptimizationLevel,
               llvm::ThinOrFullLTOPhase) {
          addPassesAfterHost(Passes, Wanted, State);
          if (FitsBpf)
            addBpfFitting(Passes);
          addDriverStep(
              Passes, [this](auto &M, auto &) { return end(M); }, State);
        });
  }

  /// It has a state of its own, since State stops without kernels.
  void addBpfFitting(llvm::ModulePassManager &Passes) {
    auto Own = std::make_shared<Compilation>();
    Own->Report = State->Report;
    auto Fit = [this](llvm::Module &M, auto &) {
      const bpf::bytecode::Profile &Device = *Options.BpfProfile;
      Error Problem = bpf::checkDevice(Device, M.getTargetTriple());
      if (!Problem)
        Problem = bpf::fitModule(M, Device, Clang.getTargetOpts().CPU);
      return joinErrors(std::move(Problem), dropLines(M));
    };
    addDriverStep(Passes, Fit, Own);
  }

  void checkBpfObject() {
    Error Problems =
        finishBpfObject(Clang.getInvocation(), State->Options.Code);
    Result.Succeeded = !Problems;
    // Clang prints a place only while a source is open.
    Clang.getDiagnosticClient().BeginSourceFile(Clang.getLangOpts());
    report(Clang.getDiagnostics(), std::move(Problems));
    Clang.getDiagnosticClient().EndSourceFile();
  }

  bool hasSource() const {
    return Clang.getFrontendOpts().Inputs.front().getKind().getLanguage() !=
           Language::LLVM_IR;
  }

  bool isForFullLto() const {
    const CodeGenOptions &Code = Clang.getCodeGenOpts();
    return Code.PrepareForLTO && !Code.PrepareForThinLTO && hasSource() &&
           Wanted == Product::Host && !Job.FeedsLink && !Options.BpfProfile &&
           State->Options.Code.optimizesAcrossBoundary() &&
           mayDeferToLink(Job.Arguments);
  }

  Error begin(llvm::Module &M) {
    State->Options.RemarkFilter = M.getContext().getDiagHandlerPtr();
    bool HasDeviceCode = Cuda || isHeterogeneous(M);
    if (hasSource() && HasDeviceCode)
      markSystemFunctions(M, Clang, *Action.getCodeGenerator());
    CodeOptions &Code = State->Options.Code;
    if (Cuda) {
      auto Warnings = Cuda->finish(M, Code, Messages);
      if (!Warnings)
        return Warnings.takeError();
      warn(Clang.getDiagnostics(), *Warnings);
      Cuda->addDependencies(Clang);
    }
    Code.Level = deviceLevelOf(M).value_or(Code.Level);
    // A call sees its own file's entries, so this cannot wait for a merge.
    if (HasDeviceCode && hasSource())
      if (Error E =
              catalog::lower(M, State->Catalogs.get(), State->Targets, Code))
        return E;
    if (Job.How == CompileJob::HandOverAll ||
        (Job.How == CompileJob::HandOverDeviceCode && HasDeviceCode)) {
      Result.HandedOver = toBitcode(M);
      clearModule(M);
      State->Stopped = true;
    } else if (!HasDeviceCode) {
      State->Stopped = true;
      if (!FitsBpf && (hasSource() || !Job.Bitcode.empty()))
        return dropLines(M);
    } else if (isForFullLto()) {
      Carried = placedCopyOf(M, State->Targets, Code);
    }
    return Error::success();
  }

  Error dropLines(llvm::Module &M) const {
    if (AddedLines)
      stripTrackedLines(M);
    return Error::success();
  }

  Error end(llvm::Module &M) {
    if (!Carried.empty())
      carryForLink(M, Carried);
    for (const BuiltTarget &Each : State->Built)
      report(Clang.getDiagnostics(), Each.Notices);
    return Error::success();
  }

  CodeGenAction &Action;
  SharedCompilation State = std::make_shared<Compilation>();
  Product Wanted = Product::Host;
  bool AddedLines = false;
  std::string Carried;
  const bool FitsBpf = hasBpfProfile(Clang.getInvocation(), Options);
};

/// Applies what \p Job changes in clang's own command.
void adjust(CompilerInvocation &Invocation, const CompileJob &Job) {
  FrontendOptions &Frontend = Invocation.getFrontendOpts();
  Frontend.DisableFree = Invocation.getCodeGenOpts().DisableFree =
      Frontend.DisableFree && Job.IsLast;
  if (!Job.Output.empty())
    Frontend.OutputFile = Job.Output;
  if (Job.How == CompileJob::HandOverAll)
    Frontend.ProgramAction = frontend::EmitLLVMOnly;
  if (!Job.Bitcode.empty()) {
    StringRef Name = Invocation.getCodeGenOpts().MainFileName;
    Frontend.Inputs = {FrontendInputFile(
        llvm::MemoryBufferRef(Job.Bitcode, Name), Language::LLVM_IR)};
    Invocation.getPreprocessorOpts().ImplicitPCHInclude.clear();
  }
  if (Job.IsIntermediate) {
    Frontend.ProgramAction = llvm::StringSwitch<frontend::ActionKind>(
                                 llvm::sys::path::extension(Job.Output))
                                 .Case(".bc", frontend::EmitBC)
                                 .Case(".s", frontend::EmitAssembly)
                                 .Default(frontend::PrintPreprocessedInput);
    Invocation.getPreprocessorOutputOpts().ShowCPP = true;
    Invocation.getDependencyOutputOpts() = {};
  }
}

/// What clang::ExecuteCompilerInvocation does before it runs an action.
void loadPluginsAndOptions(CompilerInstance &Clang) {
  Clang.LoadRequestedPlugins();
  SmallVector<const char *> Words{"hetcc (LLVM option parsing)"};
  for (const std::string &Each : Clang.getFrontendOpts().LLVMArgs)
    Words.push_back(Each.c_str());
  if (Words.size() == 1)
    return;
  llvm::cl::ResetAllOptionOccurrences();
  llvm::cl::ParseCommandLineOptions(Words.size(), Words.data());
}

void execute(const RunningJob &Running) {
  auto &[Clang, Job, Options, Cuda, Messages, Result] = Running;
  const FrontendOptions &Frontend = Clang.getFrontendOpts();
  ParseCheck Check = Options.Hooks.Check;
  if (hasBpfProfile(Clang.getInvocation(), Options))
    Check = [&Options](ASTContext &Parsed) {
      Error Misnumbered = checkHelperNumbers(Parsed, *Options.BpfProfile);
      return Misnumbered || !Options.Hooks.Check ? std::move(Misnumbered)
                                                 : Options.Hooks.Check(Parsed);
    };
  std::unique_ptr<CodeGenAction> Action = createAction(
      Frontend.ProgramAction, Cuda ? &Cuda->hostLayouts() : nullptr, Check);
  const bool Preprocesses = Cuda && onlyPreprocesses(Clang.getInvocation());
  if (Cuda) {
    if (Action || Preprocesses)
      Cuda->start(Clang, needsProcessToItself(Job.Arguments));
    includeCudaHeaders(Clang.getInvocation(), Options);
  }
  if (Options.Cuda.Precompile) {
    Result.Succeeded = precompileCudaHeaders(Clang);
    return;
  }
  if (!Action) {
    if (!Frontend.LLVMArgs.empty())
      llvm::cl::ResetAllOptionOccurrences();
    Result.Succeeded = Preprocesses ? Cuda->preprocess(Clang)
                                    : ExecuteCompilerInvocation(&Clang);
    return;
  }
  loadPluginsAndOptions(Clang);
  if (!Clang.getDiagnostics().hasErrorOccurred())
    CodeJob(Running, *Action).run();
  if (Frontend.DisableFree)
    llvm::BuryPointer(std::move(Action));
}

} // namespace

bool needsProcessToItself(ArrayRef<const char *> Arguments) {
  return any_of(Arguments, [](StringRef Word) {
    return is_contained({"-mllvm", "-load", "-v", "-H", "-E", "-"}, Word) ||
           Word.starts_with("-fpass-plugin=") || Word.starts_with("-ftime-") ||
           Word.starts_with("-fdebug-pass") || Word.starts_with("-ast-");
  });
}

CompileResult runCompileJob(const CompileJob &Job, const Flags &Options,
                            raw_ostream &Messages) {
  SmallVector<const char *> Arguments(Job.Arguments);
  if (Options.Cuda.AsNvcc && is_contained(Arguments, StringRef("c"))) {
    erase_if(Arguments, [](StringRef Word) {
      return Word.starts_with("-std=") && Word.contains("++");
    });
    // nvcc gives C to gcc, for which these are warnings.
    Arguments.append({"-Wno-error=implicit-function-declaration",
                      "-Wno-error=implicit-int", "-Wno-error=int-conversion",
                      "-Wno-error=incompatible-pointer-types",
                      "-Wno-error=return-mismatch"});
  }
  std::optional<CudaSource> Cuda;
  if (Job.Bitcode.empty() && Options.Cuda.Sources.contains(Arguments.back()))
    Arguments.assign(Cuda.emplace(Job.Arguments, Options).hostArguments());
  auto Clang = createInstance(
      Arguments, Messages,
      [&](CompilerInvocation &Own) {
        adjust(Own, Job);
        if (hasBpfProfile(Own, Options))
          chooseBpfProcessor(Own, *Options.BpfProfile);
      },
      Options.Hooks);
  CompileResult Result;
  if (!Clang)
    return Result;
  const FrontendOptions &Frontend = Clang->getFrontendOpts();
  if (!Frontend.TimeTracePath.empty())
    llvm::timeTraceProfilerInitialize(Frontend.TimeTraceGranularity, "hetcc",
                                      Frontend.TimeTraceVerbose);
  if (Clang->getCodeGenOpts().TimePasses)
    Clang->createFrontendTimer();
  execute({*Clang, Job, Options, Cuda ? &*Cuda : nullptr, Messages, Result});
  if (llvm::timeTraceProfilerEnabled()) {
    if (Error E = llvm::timeTraceProfilerWrite(Frontend.TimeTracePath, "")) {
      Messages << "error: " << toString(std::move(E)) << '\n';
      Result.Succeeded = false;
    }
    llvm::timeTraceProfilerCleanup();
  }
  if (Clang->getCodeGenOpts().TimePasses) {
    llvm::TimerGroup::printAll(Messages);
    llvm::TimerGroup::clearAll();
  }
  if (Frontend.DisableFree)
    llvm::BuryPointer(std::move(Clang));
  return Result;
}

} // namespace het
