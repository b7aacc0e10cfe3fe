#include "driver/Lto.h"
#include "passes/Steps.h"
#include "passes/View.h"

#include "clang/Options/Options.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace clang::options;

namespace het {
namespace {

/// The number is the format's version. Under any other, the object is linked as
/// it is.
constexpr StringLiteral Section = "het_module.1";

/// Empty for any other file, of which the linker reports what is wrong.
std::string carriedModuleOf(StringRef Path) {
  if (!sys::fs::is_regular_file(Path))
    return "";
  auto File = MemoryBuffer::getFile(Path, false, false);
  if (!File)
    return "";
  LLVMContext Context;
  if (auto M = expectedToOptional(getLazyBitcodeModule(**File, Context, true)))
    for (const GlobalVariable &Each : (*M)->globals())
      if (Each.getSection() == Section && Each.hasInitializer())
        if (auto *Bytes = dyn_cast<ConstantDataArray>(Each.getInitializer()))
          return Bytes->getRawDataValues().str();
  return "";
}

bool isOptimizingLink(const Workspace &Work) {
  const opt::ArgList &Given = Work.Plan.getArgs();
  return Work.Plan.getDriver().getLTOMode() == clang::driver::LTOK_Full &&
         Work.Plan.getDriver().getFinalPhase(Work.Plan.getArgs()) ==
             clang::driver::phases::Link &&
         Work.Options.AcrossBoundary &&
         (Given.hasArg(OPT_O_Group) || Work.Plan.getJobs().size() == 1) &&
         !Given.hasArg(OPT_x, OPT_r, OPT__HASH_HASH_HASH);
}

} // namespace

bool mayDeferToLink(ArrayRef<const char *> Arguments) {
  return none_of(Arguments, [](StringRef Word) {
    return any_of(ArrayRef<StringRef>{"-fsanitize", "-fprofile", "-coverage-",
                                      "-fmemory-profile", "-fpass-plugin"},
                  [&](StringRef Start) { return Word.starts_with(Start); });
  });
}

std::string placedCopyOf(const Module &M, ArrayRef<std::string> Targets,
                         const CodeOptions &Options) {
  std::unique_ptr<Module> Copy = CloneModule(M);
  return errorToBool(raiseLaunches(*Copy)) ||
                 errorToBool(placeKernels(*Copy, Targets, Options))
             ? ""
             : toBitcode(*Copy);
}

void carryForLink(Module &Object, StringRef Bitcode) {
  embedBufferInModule(Object, MemoryBufferRef(Bitcode, ""), Section);
}

Expected<std::vector<std::string>> withCarriedModules(const Workspace &Work) {
  std::vector<std::string> Words;
  if (!isOptimizingLink(Work))
    return Words;
  const opt::ArgList &Given = Work.Plan.getArgs();
  StringMap<std::string> Carried;
  for (const std::string &Input : Given.getAllArgValues(OPT_INPUT))
    if (std::string Bitcode = carriedModuleOf(Input); !Bitcode.empty())
      Carried[Input] = std::move(Bitcode);
  if (Carried.empty() || Carried.size() + Work.Plan.getJobs().size() < 3)
    return Words;

  for (const std::string &Word : Work.Options.ClangArguments) {
    auto Found = Carried.find(Word);
    if (Found == Carried.end() || Words.back() == "-o") {
      Words.push_back(Word);
      continue;
    }
    Expected<const char *> Path =
        Work.writeTemporary(Found->second, "bc", sys::path::filename(Word));
    if (!Path)
      return Path.takeError();
    Words.emplace_back(*Path);
  }
  // The objects were built with at least that.
  if (!Given.hasArg(OPT_O_Group))
    Words.emplace_back("-O2");
  return Words;
}

} // namespace het
