// HetPasses.so: the passes under stock opt, by name. docs/passes.md lists them.

#include "passes/Pipeline.h"
#include "passes/ViewPipeline.h"
#include "passes/catalog/Files.h"
#include "targets/bpf/bytecode/Profile.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Signals.h"

#include <dlfcn.h>

using namespace llvm;
using namespace het;

namespace {

/// One of opt's own options. A plugin has no other way to ask for them.
template <class Option> const Option *findOption(StringRef Name) {
  return static_cast<const Option *>(cl::getRegisteredOptions().lookup(Name));
}

bpf::bytecode::ProfileOrError profileOf(const cl::Option &Flag,
                                        StringRef Text) {
  return *bpf::bytecode::profileOfFlag(("--" + Flag.ArgStr + "=" + Text).str());
}

struct ProfileParser : cl::parser<std::string> {
  using parser::parser;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  bool parse(cl::Option &Flag, StringRef, StringRef Text, std::string &Value) {
    Value = Text;
    auto Device = profileOf(Flag, Text);
    return !Device && Flag.error(Device.error());
  }
};

cl::opt<std::string, false, ProfileParser>
    BpfProfile("bpf-profile", cl::desc("The BPF device to generate code for")),
    BpfGroups("bpf-groups", cl::desc("The BPF device's conformance groups"));

cl::list<std::string> CatalogFiles("kernel-catalog",
                                   cl::desc("Adds a kernel catalog"));

std::string libraryDir() {
  Dl_info Self{};
  dladdr(reinterpret_cast<void *>(libraryDir), &Self);
  SmallString<128> Path;
  std::ignore = sys::fs::real_path(Self.dli_fname, Path);
  return (sys::path::parent_path(Path) + "/het").str();
}

cl::list<std::string>
    OffloadArch("het-offload-arch", cl::CommaSeparated,
                cl::desc("The targets of kernels, under clang -fpass-plugin"));

/// \p Parameters are an -O level and targets, separated by semicolons.
SharedCompilation makeCompilation(StringRef Parameters) {
  auto State = std::make_shared<Compilation>();
  CodeOptions &Code = State->Options.Code;
  for (StringRef Each : split(Parameters, ';')) {
    auto Level = StringSwitch<std::optional<OptimizationLevel>>(Each)
                     .Case("O0", OptimizationLevel::O0)
                     .Case("O1", OptimizationLevel::O1)
                     .Case("O2", OptimizationLevel::O2)
                     .Case("O3", OptimizationLevel::O3)
                     .Case("Os", OptimizationLevel::Os)
                     .Case("Oz", OptimizationLevel::Oz)
                     .Default(std::nullopt);
    if (Level)
      Code.Level = *Level;
    else if (!Each.empty())
      State->Targets.push_back(Each.str());
  }
  Code.LibraryDir = libraryDir();
  const auto &Last = BpfGroups.getPosition() > BpfProfile.getPosition()
                         ? BpfGroups
                         : BpfProfile;
  if (!Last.empty())
    if (auto Device = profileOf(Last, Last))
      Code.BpfProfile = std::make_shared<bpf::bytecode::Profile>(*Device);
  if (const auto *Plugins =
          findOption<cl::list<std::string>>("load-pass-plugin"))
    Code.PassPlugins.assign(Plugins->begin(), Plugins->end());
  if (const auto *VerifyEach = findOption<cl::opt<bool>>("verify-each"))
    Code.VerifyEach = *VerifyEach;
  auto Catalogs = std::make_shared<catalog::Files>();
  ExitOnError Exit("--kernel-catalog: ");
  for (const std::string &Each : CatalogFiles)
    Exit(Catalogs->add(Each));
  Exit(Catalogs->checkLibraries());
  State->Catalogs = Catalogs;
  State->Options.OneThread = true;
  State->Report = [](Module &M, Error E) {
    sys::RunInterruptHandlers(); // opt exits at once, leaving its output.
    M.getContext().emitError(toString(std::move(E)));
  };
  return State;
}

void print(ArrayRef<PassBuilder::PipelineElement> Passes, raw_ostream &OS) {
  interleave(
      Passes, OS,
      [&](const PassBuilder::PipelineElement &Each) {
        OS << Each.Name;
        if (Each.InnerPipeline.empty())
          return;
        print(Each.InnerPipeline, OS << '(');
        OS << ')';
      },
      ",");
}

bool parsePass(PassBuilder &Builder, StringRef Text, ModulePassManager &Passes,
               ArrayRef<PassBuilder::PipelineElement> Inner) {
  auto [Name, Parameters] = Text.split('<');
  if (!Name.starts_with("het-") ||
      (Name != Text && !Parameters.consume_back(">")))
    return false;
  if (Name == "het-on") {
    std::string Nested;
    raw_string_ostream OS(Nested);
    print(Inner, OS);
    // opt first asks about the name alone, to learn that it is a module pass.
    addNested(Passes, Parameters.str(), Nested, makeCompilation(""));
    return !Parameters.empty();
  }
  if (!Inner.empty())
    return false;
  SharedCompilation State = makeCompilation(Parameters);
  if (Name == "het-split") {
    if (State->Targets.size() != 1)
      return false;
    std::string Target = State->Targets.front();
    if (Target == "host")
      State->Targets.clear();
    addSplit(Passes, Target, State);
    return true;
  }
  if (Name != "het-optimize")
    return addStep(Passes, Name, State);
  addPassesBeforeHost(Passes, Product::Whole, State);
  Passes.addPass(
      Builder.buildPerModuleDefaultPipeline(State->Options.Code.Level));
  addPassesAfterHost(Passes, Product::Whole, State);
  return true;
}

/// clang -fpass-plugin names no passes, so the driver's go where it puts them.
void extendClang(PassBuilder &Builder) {
  SharedCompilation State = makeCompilation("");
  State->Targets.assign(OffloadArch.begin(), OffloadArch.end());
  Builder.registerPipelineStartEPCallback(
      [State](ModulePassManager &Passes, OptimizationLevel Level) {
        State->Options.Code.Level = Level;
        addPassesBeforeHost(Passes, Product::Host, State);
      });
  Builder.registerOptimizerLastEPCallback([State](ModulePassManager &Passes,
                                                  OptimizationLevel,
                                                  ThinOrFullLTOPhase) {
    addPassesAfterHost(Passes, Product::Host, State);
  });
}

void registerCallbacks(PassBuilder &Builder) {
  if (sys::path::filename(sys::fs::getMainExecutable(nullptr, nullptr))
          .starts_with("clang"))
    extendClang(Builder);
  if (auto *Callbacks = Builder.getPassInstrumentationCallbacks())
    registerPassNames(*Callbacks);
  Builder.registerPipelineParsingCallback(
      [&Builder](StringRef Text, ModulePassManager &Passes,
                 ArrayRef<PassBuilder::PipelineElement> Inner) {
        return parsePass(Builder, Text, Passes, Inner);
      });
}

} // namespace

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, PluginName.data(), HET_VERSION,
          registerCallbacks};
}
