#include "driver/BpfJob.h"
#include "driver/Frontend.h"
#include "targets/bpf/bytecode/Check.h"
#include "targets/bpf/bytecode/Object.h"
#include "targets/bpf/fit/Fit.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"

using namespace llvm;

namespace het {

Error checkHelperNumbers(clang::ASTContext &Parsed,
                         const bpf::bytecode::Profile &Device) {
  for (const clang::Decl *Each : Parsed.getTranslationUnitDecl()->decls()) {
    // As in: static long (*bpf_NAME)(...) = (void *)NUMBER;
    const auto *Helper = dyn_cast<clang::VarDecl>(Each);
    if (!Device.Helpers.Listed || !Helper || !Helper->isReferenced() ||
        !Helper->hasInit() || !Helper->getType()->isFunctionPointerType())
      continue;
    const auto *Number =
        dyn_cast<clang::IntegerLiteral>(Helper->getInit()->IgnoreParenCasts());
    StringRef Name = Helper->getName();
    if (!Number || !Name.consume_front("bpf_"))
      continue;
    uint32_t Own = Number->getValue().getLimitedValue(UINT32_MAX);
    std::span Linux = linuxNames(bpf::bytecode::Feature::Helper);
    if (std::string Meant = Device.Helpers.nameOf(Own);
        Device.Helpers.has(Own) && Meant != Name && Own < Linux.size() &&
        Name == StringRef(Linux[Own]))
      return createStringError(
          "'bpf_" + Name + "' is declared with Linux's number " + Twine(Own) +
          ", which on the BPF device '" + Device.Name + "' is " + Meant +
          "; include that device's own headers");
  }
  return Error::success();
}

Error checkBpfImages(ArrayRef<abi::ImageRecord> Images,
                     const bpf::bytecode::Profile &Device) {
  for (const abi::ImageRecord &Each : Images) {
    auto File = bpf::bytecode::Object::read(Each.Bytes);
    if (!Each.Target.starts_with("bpf") || !File)
      continue;
    if (auto Lacks = findLacks(inventoryOf(*File), Device); !Lacks.empty())
      return createStringError(
          "an object was compiled for another BPF device: " +
          Lacks.front().text() +
          "; give the profile's flag to each compile too");
  }
  return Error::success();
}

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
