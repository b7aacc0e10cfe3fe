#include "driver/CudaSource.h"
#include "driver/Instance.h"
#include "passes/Targets.h"
#include "passes/View.h"
#include "targets/cuda/Architecture.h"

#include "clang/Basic/Stack.h"
#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Frontend/Utils.h"
#include "clang/FrontendTool/Utils.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/TargetParser/Host.h"

using namespace clang;
using llvm::Error;

namespace het {
namespace {

constexpr const char *DeviceTriple = "nvptx64-nvidia-cuda";
constexpr llvm::StringLiteral OptimizeFlag = "het.optimize-kernels";

/// What gcc, and so nvcc, lets pass.
constexpr const char *Leniency[] = {
    "-fno-strict-return",
    "-Wno-c++11-narrowing",
    "-Wno-register",
    "-Wno-reserved-user-defined-literal",
    "-Wno-error=dynamic-exception-spec",
    "-Wno-vla-cxx-extension",
    "-Wno-error=missing-template-arg-list-after-template-kw"};

/// Whether this flag of the host's changes the language, and so the device's
/// too.
bool isLanguageFlag(StringRef Flag) {
  return llvm::any_of(
      ArrayRef<StringRef>{"-std=",
                          "-fgnuc-version=",
                          "-fcxx-exceptions",
                          "-fexceptions",
                          "-fno-rtti",
                          "-fdeprecated-macro",
                          "-fpack-struct=",
                          "-fshort-enums",
                          "-fno-signed-char",
                          "-fwchar-type=",
                          "-fno-signed-wchar",
                          "-fms-extensions",
                          "-fwrapv",
                          "-relaxed-aliasing",
                          "-ftemplate-depth=",
                          "-fconstexpr-",
                          "-fbracket-depth=",
                          "-fchar8_t",
                          "-fno-char8_t",
                          "-pthread",
                          "-fno-operator-names",
                          "-fdebug-compilation-dir=",
                          "-fdebug-prefix-map=",
                          "-fmacro-prefix-map=",
                          "-fskip-odr-check-in-gmf",
                          "-discard-value-names"},
      [&](StringRef Prefix) { return Flag.starts_with(Prefix); });
}

struct HashPreprocessed : PreprocessorFrontendAction {
  explicit HashPreprocessed(std::string &Hash) : Hash(Hash) {}

  void ExecuteAction() override {
    PreprocessorOutputOptions Shown;
    Shown.ShowCPP = true;
    std::string Text;
    llvm::raw_string_ostream OS(Text);
    DoPrintPreprocessedInput(getCompilerInstance().getPreprocessor(), &OS,
                             Shown);
    Hash = llvm::toHex(llvm::MD5::hash(llvm::arrayRefFromStringRef(Text)));
  }

  std::string &Hash;
};

} // namespace

CudaSource::CudaSource(ArrayRef<const char *> Arguments, const Flags &Options)
    : Options(Options) {
  planParses(llvm::Triple(llvm::sys::getProcessTriple()));
  SmallVector<std::string> Numbers;
  for (const Parse &Each : Parses)
    Numbers.push_back(
        llvm::utostr(cuda::Architecture::parse(Each.Processor)->Number * 10));
  // Without a version, clang would make the launches of CUDA 9.1.
  CommonFlags = {"-target-sdk-version=12.0", "-fcuda-allow-variadic-functions",
                 "-D__CUDA_ARCH_LIST__=" + llvm::join(Numbers, ",")};
  if (Options.Cuda.Relocatable)
    CommonFlags.insert(CommonFlags.end(), {"-fgpu-rdc", "-D__CUDACC_RDC__",
                                           ("-cuid=" + cuda::UnitId).str()});
  if (Options.Cuda.FastMath)
    CommonFlags.emplace_back("-D__CUDA_FAST_MATH__");

  // Clang pairs stubs with kernels only if it has a binary to register.
  HostArguments = {"-aux-triple", DeviceTriple, "-fcuda-include-gpubinary",
                   "/dev/null"};
  llvm::append_range(HostArguments, Leniency);
  for (const std::string &Flag : CommonFlags)
    HostArguments.push_back(Flag.c_str());
  for (auto [Index, Word] : llvm::enumerate(Arguments))
    if (Index && StringRef(Arguments[Index - 1]) == "-x")
      HostArguments.push_back("cuda");
    else if (StringRef(Word).ends_with("++98") ||
             StringRef(Word).ends_with("++03"))
      HostArguments.push_back("-std=gnu++11"); // The headers need that much.
    else
      HostArguments.push_back(Word);
}

CudaSource::~CudaSource() { join(); }

/// Targets that are no GPU share the parse of the oldest one.
void CudaSource::planParses(const llvm::Triple &Host) {
  std::map<std::pair<unsigned, std::string>, std::vector<std::string>> ByGpu;
  std::vector<std::string> Others;
  for (const std::string &Name :
       llvm::cantFail(resolveTargets(Options.Targets, Host)))
    if (std::optional<cuda::Architecture> Gpu = cuda::Architecture::parse(Name))
      ByGpu[{Gpu->Number, Gpu->processor()}].push_back(Name);
    else
      Others.push_back(Name);
  if (ByGpu.empty())
    ByGpu[{0, cuda::Architecture::parse(cudaTargets.Default)->processor()}];
  for (auto &[Gpu, Targets] : ByGpu) {
    Parse &Each = Parses.emplace_back();
    Each.Processor = Gpu.second;
    Each.Result.Targets = std::exchange(Others, {});
    llvm::append_range(Each.Result.Targets, Targets);
  }
}

std::vector<std::string>
CudaSource::deviceArguments(const CompilerInstance &Host,
                            StringRef Processor) const {
  bool Debug = Options.Cuda.DeviceDebug == CudaFlags::Full;
  // The host's parse sees the same code, and gives its warnings.
  std::vector<std::string> Words = {"-triple",
                                    DeviceTriple,
                                    "-aux-triple",
                                    Host.getTargetOpts().Triple,
                                    "-aux-target-cpu",
                                    Host.getTargetOpts().CPU,
                                    "-fcuda-is-device",
                                    "-target-cpu",
                                    Processor.rtrim('f').str(),
                                    "-target-feature",
                                    "+ptx88",
                                    "-target-feature",
                                    "+sm_70",
                                    "-emit-llvm-only",
                                    "-disable-llvm-passes",
                                    "-disable-llvm-verifier",
                                    "-fno-threadsafe-statics",
                                    Debug ? "-O0" : "-O3",
                                    Options.Cuda.Contract ? "-ffp-contract=on"
                                                          : "-ffp-contract=off",
                                    "-x",
                                    "cuda"};
  if (Options.Cuda.DeviceDebug != CudaFlags::Plain)
    Words.insert(Words.end(), {Debug ? "-debug-info-kind=constructor"
                                     : "-debug-info-kind=line-tables-only",
                               "-dwarf-version=4"});
  // LLVM knows the targets of a family, such as sm_100f, but clang does not.
  if (Processor.ends_with("f"))
    Words.emplace_back("-D__CUDA_ARCH_FAMILY_SPECIFIC__=__CUDA_ARCH__");
  // The last version for which omp.h parses without OpenMP's pragmas.
  if (Host.getLangOpts().OpenMP)
    Words.emplace_back("-D_OPENMP=201511");
  llvm::append_range(Words, Leniency);
  llvm::append_range(Words, CommonFlags);
  llvm::append_range(Words,
                     llvm::make_filter_range(HostArguments, isLanguageFlag));
  return Words;
}

void CudaSource::start(CompilerInstance &Host, bool OneThread) {
  for (Parse &Each : Parses) {
    // CMake learns the default GPU from this.
    if (Host.getHeaderSearchOpts().Verbose)
      llvm::errs() << "device parse: "
                   << llvm::join(deviceArguments(Host, Each.Processor), " ")
                   << '\n';
    // Copies, since the host's parse goes on meanwhile.
    auto Run = [this, &Each, Words = deviceArguments(Host, Each.Processor),
                Given = std::make_shared<CompilerInvocation>(
                    Host.getInvocation())] {
      llvm::raw_string_ostream Messages(Each.Messages);
      Messages.enable_colors(Given->getDiagnosticOpts().ShowColors);
      SmallVector<const char *> Pointers;
      for (const std::string &Word : Words)
        Pointers.push_back(Word.c_str());
      auto Clang =
          createInstance(Pointers, Messages, [&](CompilerInvocation &Own) {
            Own.getHeaderSearchOpts() = Given->getHeaderSearchOpts();
            Own.getFileSystemOpts() = Given->getFileSystemOpts();
            Own.getDiagnosticOpts() = Given->getDiagnosticOpts();
            Own.getDiagnosticOpts().IgnoreWarnings = true;
            Own.getDiagnosticOpts().DiagnosticSerializationFile.clear();
            Own.getFrontendOpts().Inputs = Given->getFrontendOpts().Inputs;
            Own.getCodeGenOpts().MainFileName =
                Given->getCodeGenOpts().MainFileName;
            llvm::append_range(Own.getPreprocessorOpts().Macros,
                               Given->getPreprocessorOpts().Macros);
            Own.getPreprocessorOpts().Includes =
                Given->getPreprocessorOpts().Includes;
            if (Options.Cuda.DeviceDebug == CudaFlags::Plain)
              Own.getCodeGenOpts().setDebugInfo(
                  llvm::codegenoptions::LocTrackingOnly);
            // The CPU runs this parse too. A GPU's copy drops the checks.
            using Kind = clang::SanitizerKind;
            Own.getLangOpts().Sanitize.Mask =
                Given->getLangOpts().Sanitize.Mask &
                (Kind::Address | Kind::SignedIntegerOverflow | Kind::Shift |
                 Kind::IntegerDivideByZero | Kind::ArrayBounds |
                 Kind::FloatCastOverflow);
            Own.getCodeGenOpts().SanitizeRecover = Own.getLangOpts().Sanitize;
            // For watchSource, which skips none.
            Own.getFrontendOpts().SkipFunctionBodies =
                !Options.Cuda.Relocatable && !Options.Cuda.Precompile;
            if (onlyPreprocesses(*Given))
              Own.getFrontendOpts().ProgramAction =
                  frontend::PrintPreprocessedInput;
            includeCudaHeaders(Own, Options);
          });
      if (!Clang)
        return;
      if (Options.Cuda.Precompile) {
        precompileCudaHeaders(*Clang);
        return;
      }
      auto Read = std::make_shared<DependencyCollector>();
      Clang->addDependencyCollector(Read);
      if (onlyPreprocesses(*Given)) {
        HashPreprocessed Print(Each.Hash);
        Clang->ExecuteAction(Print);
      } else if (Watched<EmitLLVMOnlyAction> Action(&Each.Layouts);
                 Clang->ExecuteAction(Action)) {
        Each.Result.Bitcode = toBitcode(*Action.takeModule());
      }
      Each.Headers = Read->getDependencies();
    };
    if (OneThread)
      Run();
    else
      Each.Thread.emplace(std::optional<unsigned>(DesiredStackSize),
                          std::move(Run));
  }
}

void CudaSource::join() {
  for (Parse &Each : Parses)
    if (Each.Thread && Each.Thread->joinable())
      Each.Thread->join();
}

void CudaSource::addDependencies(CompilerInstance &Host) const {
  // Clang lists a file that __has_include has found.
  if (PPCallbacks *Watchers = Host.getPreprocessor().getPPCallbacks())
    for (const Parse &Each : Parses)
      for (const std::string &Name : Each.Headers)
        Watchers->HasInclude({}, Name, false,
                             Host.getFileManager().getOptionalFileRef(Name),
                             SrcMgr::C_User);
}

bool CudaSource::preprocess(CompilerInstance &Host) {
  struct WithDependencies : WrapperFrontendAction {
    WithDependencies(CompilerInstance &Host, const CudaSource &Source)
        : WrapperFrontendAction(CreateFrontendAction(Host)), Source(Source) {}
    void ExecuteAction() override {
      WrapperFrontendAction::ExecuteAction();
      Source.addDependencies(getCompilerInstance());
    }
    const CudaSource &Source;
  } Action(Host, *this);
  join();
  if (!Host.ExecuteAction(Action))
    return false;
  const PreprocessorOutputOptions &Shown = Host.getPreprocessorOutputOpts();
  const FrontendOptions &Frontend = Host.getFrontendOpts();
  if (Frontend.ProgramAction != frontend::PrintPreprocessedInput ||
      !Shown.ShowCPP || !Shown.ShowLineMarkers)
    return true;
  // ccache takes this text, and the files that it names, for all of the input.
  std::error_code Failure;
  llvm::raw_fd_ostream OS(Frontend.OutputFile.empty() ? "-"
                                                      : Frontend.OutputFile,
                          Failure, llvm::sys::fs::OF_Append);
  for (const Parse &Each : Parses) {
    for (const std::string &Name : Each.Headers)
      (OS << "# 1 \"").write_escaped(Name) << "\"\n";
    OS << "/* Hash of the code for " << Each.Processor << ": " << Each.Hash
       << " */\n";
  }
  return !Failure;
}

bool onlyPreprocesses(const CompilerInvocation &Job) {
  return llvm::is_contained(
      {frontend::PrintPreprocessedInput, frontend::RunPreprocessorOnly},
      Job.getFrontendOpts().ProgramAction);
}

Expected<std::vector<Diagnostic>> CudaSource::finish(llvm::Module &Host,
                                                     const CodeOptions &Code,
                                                     raw_ostream &Messages) {
  join();
  std::vector<cuda::DeviceParse> Results;
  for (Parse &Each : Parses) {
    Messages << Each.Messages;
    if (Each.Result.Bitcode.empty())
      return llvm::createStringError("the device code does not compile for " +
                                     Each.Processor);
    if (Error E =
            HostLayouts.compareWith(Each.Layouts, "on the device",
                                    "give it the same fields on both sides, "
                                    "whether or not __CUDA_ARCH__ is defined"))
      return E;
    Results.push_back(std::move(Each.Result));
  }
  bool Optimize = Options.Cuda.DeviceDebug != CudaFlags::Full;
  Host.addModuleFlag(llvm::Module::Max, OptimizeFlag, Optimize);
  CodeOptions ForKernels = Code;
  ForKernels.Level = *deviceLevelOf(Host);
  return cuda::combine(Host, Results,
                       {Options.Cuda.Relocatable, Options.Cuda.FastMath,
                        Options.OptionalTargets},
                       ForKernels);
}

std::optional<llvm::OptimizationLevel> deviceLevelOf(const llvm::Module &M) {
  const auto *Flag = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(
      M.getModuleFlag(OptimizeFlag));
  if (!Flag)
    return std::nullopt;
  return Flag->isZero() ? llvm::OptimizationLevel::O0
                        : llvm::OptimizationLevel::O2;
}

} // namespace het
