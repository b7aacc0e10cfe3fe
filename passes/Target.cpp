#include "passes/Target.h"
#include "passes/Diagnostic.h"
#include "passes/Messages.h"
#include "passes/ViewContext.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;

namespace het {

Expected<std::unique_ptr<TargetMachine>>
Target::createMachine(const Module &View, const CodeOptions &) const {
  StringRef Processor;
  for (const Function &F : View)
    if (Processor.empty() && !F.isDeclaration())
      Processor = F.getFnAttribute("target-cpu").getValueAsString();
  return createMachineFor(Processor, "");
}

Expected<std::unique_ptr<TargetMachine>>
Target::createMachineFor(StringRef Processor, StringRef Features,
                         const TargetOptions &Options,
                         CodeGenOptLevel Level) const {
  std::string Why;
  const llvm::Target *BackEnd = TargetRegistry::lookupTarget(Triple, Why);
  if (!BackEnd)
    return createStringError("target '" + Name + "': " + Why);
  TargetOptions AsClang = Options;
  AsClang.EmitAddrsig = Triple.isOSBinFormatELF() && BackEnd->hasMCAsmBackend();
  AsClang.UseInitArray = true;
  std::optional<Reloc::Model> Relocation;
  if (linksIntoHost())
    Relocation = Reloc::PIC_;
  return std::unique_ptr<TargetMachine>(BackEnd->createTargetMachine(
      Triple, Processor, Features, AsClang, Relocation, std::nullopt, Level));
}

Error Target::lower(Lowering &Job) const {
  return errorAt(*entriesOf(Job.View).front(),
                 "target '" + Name + "' has no device that runs kernels",
                 "name another target with --offload-arch");
}

Expected<std::vector<Image>> Target::emit(Lowering &Job) const {
  // The NVPTX back end writes only assembly.
  bool Text = !Job.Machine.getTarget().hasMCAsmBackend();
  auto Code = generateCode(Job.View, Job.Machine,
                           Text ? CodeGenFileType::AssemblyFile
                                : CodeGenFileType::ObjectFile);
  if (!Code)
    return Code.takeError();
  return std::vector<Image>{{Text ? "assembly" : "elf",
                             Name + (Text ? ".s" : ".o"), std::move(*Code)}};
}

namespace {

/// Leaves out a pass whose time grows faster than the function, past a size.
class SlowPassGate final : public OptPassGate {
public:
  explicit SlowPassGate(Module &M)
      : Context(M.getContext()), Previous(Context.getOptPassGate()) {
    constexpr size_t MaxInstructions = 1000;
    for (const Function &F : M)
      if (F.getInstructionCount() > MaxInstructions)
        Large.insert(("function (" + F.getName() + ")").str());
    if (!Large.empty() && !Previous.isEnabled())
      Context.setOptPassGate(*this);
  }
  ~SlowPassGate() override { Context.setOptPassGate(Previous); }

  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef Pass, StringRef Unit) const override {
    return Pass != "slsr" || !Large.contains(Unit);
  }

private:
  LLVMContext &Context;
  OptPassGate &Previous;
  StringSet<> Large;
};

} // namespace

Expected<std::string> generateCode(Module &M, TargetMachine &Machine,
                                   CodeGenFileType Type, bool Strict) {
  SmallString<0> Code;
  raw_svector_ostream OS(Code);
  legacy::PassManager Passes;
  Passes.add(new TargetLibraryInfoWrapperPass(M.getTargetTriple()));
  Passes.add(
      createTargetTransformInfoWrapperPass(Machine.getTargetIRAnalysis()));
  if (Machine.addPassesToEmitFile(Passes, OS, nullptr, Type))
    return createStringError("LLVM cannot write code for '" +
                             M.getTargetTriple().str() + "'");
  MessageCatcher Messages(M.getContext());
  const SlowPassGate Gate(M);
  Passes.run(M);
  if (Error E = Messages.takeErrors())
    return E;
  for (const Notice &Each : Messages.Notices)
    if (Strict && Each.IsWarning)
      return createStringError(Each.What.Text);
  return Code.str().str();
}

} // namespace het
