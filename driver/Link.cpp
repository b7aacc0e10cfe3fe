#include "driver/Link.h"
#include "driver/BpfJob.h"
#include "passes/DeviceLink.h"
#include "passes/Records.h"
#include "passes/Targets.h"

#include "lld/Common/Driver.h"
#include "clang/Basic/DiagnosticDriver.h"
#include "clang/Options/Options.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/TargetParser/Host.h"

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace clang::options;
using clang::driver::Command;

namespace het {
namespace {

bool runLLD(ArrayRef<const char *> Arguments, raw_ostream &Messages) {
  SmallVector<const char *> Words{"ld.lld"};
  append_range(Words, Arguments);
  return lld::lldMain(Words, outs(), Messages, {{lld::Gnu, &lld::elf::link}})
             .retCode == 0;
}

bool runLinker(const Workspace &Work, const Command &Job,
               raw_ostream &Messages) {
  Work.echo(Job);
  if (sys::path::filename(Job.getExecutable()) != "ld.lld")
    return Work.spawn(Job);
  return runLLD(Job.getArguments(), Messages);
}

bool isRelocatable(const Command &Job) {
  return any_of(Job.getArguments(), [](StringRef Word) {
    return Word == "-r" || Word == "--relocatable";
  });
}

/// Puts \p Extra before the first of clang's own libraries, and so after all of
/// the user's inputs.
void addBeforeSystemLibraries(Command &Job, ArrayRef<const char *> Extra) {
  opt::ArgStringList Words = Job.getArguments();
  auto IsSystem = [](StringRef Word) {
    return is_contained({"-lc", "-lgcc", "-lgcc_s", "-lgcc_eh", "-lunwind",
                         "-lpthread", "--as-needed", "--no-as-needed",
                         "--start-group"},
                        Word) ||
           Word.contains("libclang_rt.builtins");
  };
  auto Last =
      find_if(reverse(Words), [](StringRef Word) { return Word == "-lc"; });
  auto *Place = Words.end();
  if (Last != Words.rend())
    Place = std::find_if_not(Last, Words.rend(), IsSystem).base();
  Words.insert(Place, Extra.begin(), Extra.end());
  Job.replaceArguments(Words);
}

bool needsSharedRuntime(const object::ObjectFile &File) {
  const auto *Elf = dyn_cast<object::ELFObjectFileBase>(&File);
  return Elf &&
         any_of(Elf->getDynamicSymbolIterators(), [](const auto &Symbol) {
           StringRef Name = expectedToOptional(Symbol.getName()).value_or("");
           uint32_t Flags = expectedToOptional(Symbol.getFlags()).value_or(0);
           return (Flags & object::SymbolRef::SF_Undefined) &&
                  !(Flags & object::SymbolRef::SF_Weak) &&
                  (Name.ltrim('_').starts_with("het_") ||
                   Name.ltrim('_').starts_with("cuda"));
         });
}

/// Makes the objects that hold the images which \p Links were waiting for.
Expected<std::vector<const char *>> finish(const Workspace &Work,
                                           StringRef Output,
                                           ArrayRef<abi::LinkRecord> Links) {
  BuildOptions Options;
  Options.Code.ToolkitPath = Work.Options.ToolkitPath;
  Options.Code.BpfProfile = Work.Options.BpfProfile;
  Options.Code.LibraryDir = Work.Options.privateDir();
  Options.SeparateObjects = true;
  TargetOptions ForHost;
  ForHost.UseInitArray = true;
  std::string Why;
  std::unique_ptr<TargetMachine> Machine(
      TargetRegistry::lookupTarget(Work.host(), Why)
          ->createTargetMachine(Work.host(), "", "", ForHost, Reloc::PIC_));
  LLVMContext Context;
  Module Host("the link", Context);
  Host.setTargetTriple(Work.host());
  Host.setDataLayout(Machine->createDataLayout());

  auto Built = finishImages(Host, Links, Options);
  if (!Built)
    return Built.takeError();
  if (Error E = Work.saveImages(Output, *Built))
    return E;
  auto Objects = Work.writeHostObjects(*Built);
  if (!Objects)
    return Objects.takeError();
  auto Code = generateCode(Host, *Machine, CodeGenFileType::ObjectFile);
  if (!Code)
    return Code.takeError();
  if (Error E = Work.writeTemporary(*Code).moveInto(Objects->emplace_back()))
    return E;
  return Objects;
}

/// The error of the first input whose records cannot be read, or else \p Found.
Error blameInput(const Workspace &Work, Error Found) {
  for (const std::string &Input :
       Work.Plan.getArgs().getAllArgValues(OPT_INPUT))
    if (auto File =
            expectedToOptional(object::ObjectFile::createObjectFile(Input)))
      if (Error Own = readRecords(*File->getBinary()).takeError()) {
        consumeError(std::move(Found));
        return Own;
      }
  return Found;
}

/// A build that saw temporary files among the linker's dependencies would link
/// again each time.
Error forgetTemporaries(const Workspace &Work, ArrayRef<const char *> Words) {
  StringRef Path;
  for (auto [Index, Each] : enumerate(Words))
    if (StringRef Word = Each; Word.consume_front("--dependency-file"))
      Path = Word.consume_front("=") || Index + 1 == Words.size()
                 ? Word
                 : Words[Index + 1];
  auto File =
      sys::fs::is_regular_file(Path) ? MemoryBuffer::getFile(Path) : nullptr;
  if (!File || !*File)
    return Error::success();
  StringSet<> Gone(from_range, Work.Plan.getTempFiles());
  return writeToOutput(Path, [&](raw_ostream &OS) {
    for (StringRef Line : split((*File)->getBuffer(), '\n'))
      if (!Gone.contains(Line.trim(" \\:")))
        OS << Line << '\n';
    return Error::success();
  });
}

/// What a second link must add to the first, whose result is \p Output.
Expected<std::vector<const char *>> findMissing(const Workspace &Work,
                                                StringRef Output) {
  std::vector<const char *> Extra;
  if (!sys::fs::is_regular_file(Output))
    return Extra;
  auto File = expectedToOptional(object::ObjectFile::createObjectFile(Output));
  if (!File) // The user's linker flags may ask for any format.
    return Extra;
  auto Found = readRecords(*File->getBinary());
  if (!Found)
    return blameInput(Work, Found.takeError());
  if (const auto &Device = Work.Options.BpfProfile)
    if (Error E = checkBpfImages(Found->Images, *Device))
      return E;
  if (any_of(Found->Links,
             [](const auto &Each) { return Each.Work != abi::LinkWork::None; }))
    if (Error E = finish(Work, Output, Found->Links).moveInto(Extra))
      return E;
  if (needsSharedRuntime(*File->getBinary()))
    Extra.insert(Extra.end(), {"-rpath", Work.Options.LibraryDir.c_str()});
  return Extra;
}

} // namespace

void addRuntime(const Workspace &Work, Command &Job) {
  const opt::ArgList &Given = Work.Plan.getArgs();
  Triple Own(sys::getProcessTriple());
  if (isRelocatable(Job) || Given.hasArg(OPT_nostdlib, OPT_nodefaultlibs) ||
      Work.host().getArch() != Own.getArch() || !Work.host().isOSLinux() ||
      Work.host().getEnvironment() != Own.getEnvironment())
    return;
  bool Shared = Given.hasArg(OPT_shared);
  SmallVector<const char *> Extra = {
      "--push-state", "--as-needed",
      Given.MakeArgString(Work.Options.LibraryDir +
                          (Shared ? "/libhet.so" : "/libhet.a")),
      Given.MakeArgString(Work.Options.privateDir() + "/libhet_link_marker.a")};
  if (Given.getLastArgValue(OPT_stdlib_EQ) == "libc++")
    Extra.push_back("-lc++");
  Extra.append(
      {Given.hasArg(OPT_static_libstdcxx) ? "-l:libstdc++.a" : "-lstdc++",
       "-lm", "--pop-state"});
  // A library that is opened later then uses the program's runtime.
  if (!Shared)
    Extra.append(
        {"--export-dynamic-symbol=het_*", "--export-dynamic-symbol=__het_*",
         "--export-dynamic-symbol=cuda*", "--export-dynamic-symbol=__cuda*"});
  addBeforeSystemLibraries(Job, Extra);
}

bool linksOnlySources(const Workspace &Work, size_t Count) {
  const opt::ArgList &Given = Work.Plan.getArgs();
  auto IsHarmless = [](const opt::Arg *Each) {
    if (Each->getOption().matches(OPT_l))
      return is_contained({"m", "c", "dl", "rt", "pthread", "stdc++", "cuda",
                           "cudart", "gomp", "omp", "z"},
                          StringRef(Each->getValue()));
    return !Each->getOption().hasFlag(LinkerInput);
  };
  return Given.getAllArgValues(OPT_INPUT).size() == Count &&
         !Given.hasArg(OPT_shared, OPT_r, OPT_rdynamic, OPT_u, OPT_e, OPT_T,
                       OPT_nostartfiles, OPT_nostdlib) &&
         all_of(Given, IsHarmless);
}

bool link(const Workspace &Work, Command &Job,
          const ObjectReplacements &Replacements) {
  opt::ArgStringList Words;
  for (const char *Word : Job.getArguments())
    if (auto Found = Replacements.find(Word); Found != Replacements.end())
      append_range(Words, Found->second);
    else
      Words.push_back(Word);
  Job.replaceArguments(Words);

  // The first link's warnings are shown only if there is no second.
  std::string Messages;
  raw_string_ostream Held(Messages);
  Held.enable_colors(errs().has_colors());
  StringRef Output = Job.getOutputFilenames().front();
  bool Linked = runLinker(Work, Job, Held);
  std::vector<const char *> Extra;
  bool Finished = !Linked || isRelocatable(Job) ||
                  Work.check(findMissing(Work, Output).moveInto(Extra));
  if (Extra.empty()) {
    errs() << Messages;
  } else {
    addBeforeSystemLibraries(Job, Extra);
    Linked = runLinker(Work, Job, errs());
  }
  if (!Linked && !Work.Diagnostics.hasErrorOccurred())
    Work.Diagnostics.Report(clang::diag::err_drv_command_failed)
        << "linker" << 1;
  Finished = Finished && Work.check(forgetTemporaries(Work, Words));
  if ((!Linked || !Finished) && sys::fs::is_regular_file(Output))
    std::ignore = sys::fs::remove(Output);
  return Linked && Finished;
}

bool linkRelocatable(ArrayRef<const char *> Objects, const char *Output) {
  SmallVector<const char *> Words{"-r", "--threads=1", "-o", Output};
  append_range(Words, Objects);
  return runLLD(Words, errs());
}

} // namespace het
