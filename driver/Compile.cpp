#include "driver/Compile.h"
#include "driver/Constructors.h"
#include "driver/Frontend.h"
#include "driver/Link.h"
#include "passes/Merge.h"
#include "passes/Steps.h"
#include "passes/View.h"

#include "clang/Basic/Stack.h"
#include "clang/Driver/Action.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/thread.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using clang::driver::Command;
namespace types = clang::driver::types;

namespace het {
namespace {

/// One input on its way through a compile job.
struct Unit {
  const Command *Job;
  CompileResult Result;
  std::string Messages;

  ArrayRef<const char *> arguments() const {
    return ArrayRef(Job->getArguments()).drop_front();
  }
  StringRef input() const {
    return Job->getInputInfos().front().getBaseInput();
  }
  StringRef output() const {
    const auto &Names = Job->getOutputFilenames();
    return Names.empty() ? StringRef() : Names.front();
  }
  types::ID inputType() const { return Job->getInputInfos().front().getType(); }
  bool generatesCode() const {
    return is_contained({types::TY_Object, types::TY_PP_Asm, types::TY_LLVM_IR,
                         types::TY_LLVM_BC, types::TY_LTO_IR, types::TY_LTO_BC},
                        Job->getSource().getType()) &&
           inputType() != types::TY_Asm;
  }
  bool writesObject() const {
    return Job->getSource().getType() == types::TY_Object;
  }
  bool isHandedOver() const { return !Result.HandedOver.empty(); }
};

Expected<std::unique_ptr<Module>> parse(MemoryBufferRef Buffer,
                                        LLVMContext &Context) {
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIR(Buffer, Problem, Context);
  if (!M)
    return make_error<Diagnostic>(
        Remark{{Buffer.getBufferIdentifier().str(),
                static_cast<unsigned>(std::max(Problem.getLineNo(), 0)),
                static_cast<unsigned>(Problem.getColumnNo() + 1)},
               Problem.getLineNo() > 0 ? Problem.getMessage().str()
                                       : ("'" + Buffer.getBufferIdentifier() +
                                          "': " + Problem.getMessage())
                                             .str()},
        std::vector<Remark>());
  std::string Why;
  if (raw_string_ostream OS(Why); verifyModule(*M, &OS))
    return createFileError(
        Buffer.getBufferIdentifier(),
        createStringError("invalid IR: " + StringRef(Why).rtrim()));
  return M;
}

/// Says which input an error without a place comes from.
Error blame(StringRef Input, Error E) {
  het::ErrorList All;
  for (Diagnostic &Each : toDiagnostics(std::move(E))) {
    if (!Each.Cause.Where.Line)
      Each.Cause.Text = ("'" + Input + "': " + Each.Cause.Text).str();
    All.add(make_error<Diagnostic>(std::move(Each)));
  }
  return All.take();
}

/// Adds what the object at \p Path defines or needs. False if it cannot be
/// read.
bool addSymbols(StringRef Path, StringSet<> &Names) {
  auto File = expectedToOptional(object::ObjectFile::createObjectFile(Path));
  return File &&
         all_of(File->getBinary()->symbols(), [&](object::SymbolRef Symbol) {
           std::optional<StringRef> Name = expectedToOptional(Symbol.getName());
           if (Name)
             Names.insert(*Name);
           return Name.has_value();
         });
}

class Compiler {
public:
  Compiler(const Workspace &Work, ArrayRef<const Command *> Jobs,
           ObjectReplacements *ForLink)
      : Work(Work), ForLink(ForLink) {
    for (const Command *Job : Jobs)
      Units.push_back({Job, {}, {}});
    if (Work.Options.MergedOutput)
      How = CompileJob::HandOverAll;
    else if (ForLink && Jobs.size() > 1)
      How = CompileJob::HandOverDeviceCode;
    IsWholeProgram = ForLink && linksOnlySources(Work, Jobs.size());
  }

  bool run() {
    for (Unit &Each : Units)
      if (!Work.check(takeIRInput(Each)))
        return false;
    runFrontEnds();
    if (Units.size() > 1)
      IsWholeProgram = IsWholeProgram && all_of(Units, [&](const Unit &Each) {
                         return Each.isHandedOver() ||
                                addSymbols(Each.output(), NamedOutside);
                       });
    bool Succeeded = true;
    SmallVector<Unit *> ToMerge;
    for (Unit &Each : Units) {
      if (!Each.Result.Succeeded || !Each.isHandedOver())
        Succeeded &= finish(Each, {});
      else if (How == CompileJob::Alone)
        Succeeded &= compileMerged(&Each);
      else
        ToMerge.push_back(&Each);
    }
    return Succeeded && (ToMerge.empty() || compileMerged(ToMerge));
  }

private:
  /// Clang would give an IR file the host's triple, so we read those ourselves.
  Error takeIRInput(Unit &Each) const {
    if (!types::isLLVMIR(Each.inputType()) || !Each.generatesCode())
      return Error::success();
    StringRef Path = Each.Job->getInputInfos().front().getFilename();
    auto Buffer = MemoryBuffer::getFileOrSTDIN(Path);
    if (!Buffer)
      return createFileError(Path, Buffer.getError());
    LLVMContext Context;
    auto M = parse(**Buffer, Context);
    if (!M)
      return M.takeError();
    if (How == CompileJob::HandOverAll || Path == "-" ||
        isForeign(**M, Work.host()) || isHeterogeneous(**M))
      Each.Result = {true, toBitcode(**M), {}};
    return Error::success();
  }

  void runFrontEnd(Unit &Each, raw_ostream &Messages) const {
    CompileJob Job;
    Job.Arguments = Each.arguments();
    Job.How = Each.generatesCode() ? How : CompileJob::Alone;
    Job.IsWholeProgram = IsWholeProgram && Units.size() == 1;
    Job.FeedsLink = ForLink;
    Job.IsLast = Units.size() == 1 && !Work.Options.TempsDir;
    Each.Result = runCompileJob(Job, Work.Options, Messages);
  }

  void runFrontEnds() {
    SmallVector<Unit *> Pending;
    for (Unit &Each : Units)
      if (!Each.isHandedOver())
        Pending.push_back(&Each);
    if (Pending.size() < 2 || any_of(Pending, [](const Unit *Each) {
          return needsProcessToItself(Each->arguments());
        })) {
      for (Unit *Each : Pending) {
        Work.echo(*Each->Job);
        runFrontEnd(*Each, errs());
      }
      return;
    }

    std::atomic<size_t> Next = 0;
    auto Serve = [&] {
      for (size_t Index = Next++; Index < Pending.size(); Index = Next++) {
        raw_string_ostream Messages(Pending[Index]->Messages);
        Messages.enable_colors(
            Work.Diagnostics.getDiagnosticOptions().ShowColors);
        runFrontEnd(*Pending[Index], Messages);
      }
    };
    std::vector<llvm::thread> Threads;
    while (Threads.size() + 1 <
           std::min<size_t>(Pending.size(),
                            hardware_concurrency().compute_thread_count()))
      Threads.emplace_back(std::optional<unsigned>(clang::DesiredStackSize),
                           Serve);
    Serve();
    for (llvm::thread &Each : Threads)
      Each.join();
    for (const Unit *Each : Pending)
      errs() << Each->Messages;
  }

  /// Gives the link what takes the place of \p Merged, whose module is \p M.
  Error leaveStub(const Unit &Merged, Module &M) const {
    std::vector<const char *> &Objects = (*ForLink)[Merged.output()];
    if (isForeign(M, Work.host()))
      return Error::success();
    std::unique_ptr<Module> Stub = takeConstructors(
        M, formatv("__het_init_{0}_{1:x-}", &Merged - Units.data(),
                   xxh3_64bits(Merged.Result.HandedOver)));
    if (!Stub)
      return Error::success();
    // By its own job, since LTO sorts inputs by the kind of their bitcode.
    std::string Bitcode = toBitcode(*Stub);
    CompileJob Job;
    Job.Arguments = Merged.arguments();
    Job.Bitcode = Bitcode;
    if (!runCompileJob(Job, Work.Options, errs()).Succeeded)
      return createStringError("cannot write '" + Merged.output() + "'");
    Objects.push_back(Merged.output().data());
    return Error::success();
  }

  Expected<std::string> mergeInputs(ArrayRef<Unit *> Inputs) const {
    LLVMContext Context;
    Module Whole(Inputs.front()->input(), Context);
    Whole.setTargetTriple(Work.host());
    Whole.setDataLayout(Work.host().computeDataLayout());

    // The host's modules go first, so that the first can be taken as it is.
    std::vector<std::pair<const Unit *, std::unique_ptr<Module>>> Modules;
    for (const Unit *Each : Inputs) {
      Modules.emplace_back(Each, nullptr);
      if (Error E = fromBitcode(Each->Result.HandedOver, Context)
                        .moveInto(Modules.back().second))
        return E;
      Modules.back().second->setModuleIdentifier(Each->input());
      if (ForLink && Each != Inputs.front())
        if (Error E = leaveStub(*Each, *Modules.back().second))
          return E;
    }
    Merger All(Whole);
    for (bool Foreign : {false, true})
      for (auto &[Source, M] : Modules)
        if (M && isForeign(*M, Work.host()) == Foreign)
          if (Error E = All.add(std::move(M)))
            return blame(Source->input(), std::move(E));
    All.finish();
    SmallVector<GlobalValue *> Named;
    for (GlobalValue &G : Whole.global_values())
      if (IsWholeProgram && !G.isDeclaration() && !G.hasLocalLinkage() &&
          NamedOutside.contains(
              GlobalValue::dropLLVMManglingEscape(G.getName())))
        Named.push_back(&G);
    if (!Named.empty())
      appendToCompilerUsed(Whole, Named);
    return toBitcode(Whole);
  }

  /// The first input's job compiles the merged module.
  bool compileMerged(ArrayRef<Unit *> Inputs) {
    Unit &First = *Inputs.front();
    std::string Bitcode;
    First.Result.Succeeded = Work.check(mergeInputs(Inputs).moveInto(Bitcode));
    if (First.Result.Succeeded) {
      CompileJob Job;
      Job.Arguments = First.arguments();
      Job.Bitcode = Bitcode;
      Job.Output = outputOf(First);
      Job.FeedsLink = ForLink;
      Job.IsWholeProgram = IsWholeProgram;
      First.Result = runCompileJob(Job, Work.Options, errs());
    }
    return finish(First, Bitcode);
  }

  StringRef outputOf(const Unit &Each) const {
    return Work.Options.MergedOutput ? *Work.Options.MergedOutput
                                     : Each.output();
  }

  /// Joins the objects of a job that has run, or removes what it left.
  bool finish(Unit &Done, StringRef Bitcode) const {
    if (Done.Result.Succeeded && Work.check(saveTemporaries(Done, Bitcode)) &&
        joinObjects(Done))
      return true;
    if (sys::fs::is_regular_file(outputOf(Done)) &&
        outputOf(Done) != Done.input())
      std::ignore = sys::fs::remove(outputOf(Done));
    return false;
  }

  bool joinObjects(const Unit &Done) const {
    std::vector<const char *> Objects;
    if (!Work.check(Work.writeHostObjects(Done.Result.Built).moveInto(Objects)))
      return false;
    if (Objects.empty())
      return true;
    const char *Output = Work.Plan.getArgs().MakeArgString(outputOf(Done));
    Objects.insert(Objects.begin(), Output);
    if (!ForLink)
      return linkRelocatable(Objects, Output);
    (*ForLink)[Output] = Objects;
    return true;
  }

  /// Clang's own stages never exist as files here, so each is made on its own.
  Error saveTemporaries(const Unit &Done, StringRef Bitcode) const {
    if (!Work.Options.TempsDir || !Done.generatesCode())
      return Error::success();
    SmallVector<StringRef> Stages{"bc", "s"};
    if (types::ID Preprocessed = types::getPreprocessedType(Done.inputType()))
      Stages.push_back(types::getTypeTempSuffix(Preprocessed));
    for (StringRef Stage : Stages) {
      std::string Path = Work.savedPath(Done.input(), Stage);
      if (sys::fs::equivalent(Path, Done.input()) ||
          sys::fs::equivalent(Path, outputOf(Done)))
        continue;
      CompileJob Job;
      Job.Arguments = Done.arguments();
      Job.Bitcode = Stage.starts_with("i") ? "" : Bitcode;
      Job.Output = Path;
      Job.IsIntermediate = true;
      Job.IsWholeProgram = IsWholeProgram;
      raw_null_ostream AlreadyShown;
      if (!runCompileJob(Job, Work.Options, AlreadyShown).Succeeded)
        return createStringError("cannot write '" + Path + "'");
    }
    SmallVector<StringRef> Copies;
    if (Done.writesObject())
      Copies.push_back("host.o");
    if (Done.writesObject() && ForLink && Done.Result.Built.empty())
      Copies.push_back("o");
    for (StringRef Suffix : Copies) {
      std::string Path = Work.savedPath(Done.input(), Suffix);
      if (std::error_code Code = sys::fs::copy_file(outputOf(Done), Path))
        return createFileError(Path, Code);
    }
    return Work.saveImages(Done.input(), Done.Result.Built);
  }

  const Workspace &Work;
  ObjectReplacements *ForLink;
  std::vector<Unit> Units;
  CompileJob::Mode How = CompileJob::Alone;
  bool IsWholeProgram = false;
  /// The symbols of the inputs that are compiled on their own.
  StringSet<> NamedOutside;
};

} // namespace

bool isCompileJob(const Command &Job) {
  ArrayRef<const char *> Words = Job.getArguments();
  return !Words.empty() && StringRef(Words.front()) == "-cc1" &&
         !Job.getInputInfos().empty() && none_of(Words, [](StringRef Word) {
           // Only clang's own executable answers these.
           return is_contained({"print-supported-cpus",
                                "print-supported-extensions",
                                "print-enabled-extensions"},
                               Word.ltrim('-'));
         });
}

bool compile(const Workspace &Work, ArrayRef<const Command *> Jobs,
             ObjectReplacements *ForLink) {
  return Compiler(Work, Jobs, ForLink).run();
}

} // namespace het
