#include "passes/Images.h"
#include "passes/Merge.h"
#include "passes/View.h"
#include "passes/ViewContext.h"

#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace het {
namespace {

std::vector<std::string_view> viewsOf(ArrayRef<std::string> Strings) {
  return {Strings.begin(), Strings.end()};
}

/// Two objects with the same key hold the same code, so either copy will do.
void shareWithIdenticalUnits(GlobalVariable &Variable) {
  Variable.setLinkage(GlobalValue::WeakAnyLinkage);
  Variable.setVisibility(GlobalValue::HiddenVisibility);
}

/// Appends an abi::ImageRef for each of \p Built's images.
Error addImages(Module &Host, StringRef UnitKey, const BuiltTarget &Built,
                SmallVectorImpl<Constant *> &List) {
  auto *Pointer = PointerType::get(Host.getContext(), 0);
  auto Add = [&](StringRef Format, StringRef Bytes, Constant *Code) {
    List.push_back(addRecord(
        Host, abi::encode(abi::ImageRecord{
                  UnitKey, Built.Target, Format, viewsOf(Built.Entries),
                  viewsOf(Built.Variables), viewsOf(Built.Failures), Bytes})));
    List.push_back(Code);
  };
  if (!Built.LinksIntoHost) {
    for (const Image &Each : Built.Images)
      Add(Each.Format, Each.Bytes, ConstantPointerNull::get(Pointer));
    return Error::success();
  }

  GlobalVariable *Table =
      Host.getOrInsertGlobal(tableSymbol(UnitKey, Built.Target), Pointer);
  Table->setVisibility(GlobalValue::HiddenVisibility);
  Add("native", "",
      Built.Entries.empty() && Built.Variables.empty()
          ? static_cast<Constant *>(ConstantPointerNull::get(Pointer))
          : Table);
  if (Built.HostBitcode.empty())
    return Error::success();
  WeakTrackingVH Linked = List.back();
  auto Code = fromBitcode(Built.HostBitcode, Host.getContext());
  if (!Code)
    return Code.takeError();
  if (Error E = linkModules(Host, std::move(*Code)))
    return E;
  List.back() = cast<Constant>(Linked);
  return Error::success();
}

} // namespace

std::string imageListSymbol(StringRef UnitKey) {
  return ("__het_images_" + UnitKey).str();
}

std::string tableSymbol(StringRef UnitKey, StringRef Target) {
  return ("__het_" + Target + "_" + UnitKey).str();
}

GlobalVariable *addRecord(Module &Host, StringRef Bytes) {
  Constant *Data =
      ConstantDataArray::getString(Host.getContext(), Bytes, false);
  auto *Record =
      new GlobalVariable(Host, Data->getType(), true,
                         GlobalValue::PrivateLinkage, Data, "het.record");
  Record->setSection(abi::RecordSection);
  Record->setAlignment(Align(abi::RecordAlign));
  appendToUsed(Host, Record);
  return Record;
}

ImageBuild::ImageBuild(std::vector<ViewCode> Views, std::string UnitKey,
                       Triple Host, BuildOptions Options)
    : UnitKey(std::move(UnitKey)), Host(std::move(Host)),
      Options(std::move(Options)) {
  for (ViewCode &View : Views)
    Jobs.push_back({std::move(View), {}, {}});
  if (!this->Options.OneThread)
    Threads.emplace();
  for (Job &Work : Jobs) {
    auto Run = [this, &Work, IsTraced = timeTraceProfilerEnabled()] {
      bool NeedsProfiler = IsTraced && !timeTraceProfilerEnabled();
      if (NeedsProfiler)
        timeTraceProfilerInitialize(/*TimeTraceGranularity=*/500, "hetcc");
      {
        TimeTraceScope Timed("BuildImage", Work.Source.Target);
        Work.Errors = toDiagnostics(build(Work));
      }
      if (NeedsProfiler)
        timeTraceProfilerFinishThread();
    };
    if (Threads)
      Threads->async(Run);
    else
      Run();
  }
}

ImageBuild::~ImageBuild() = default;

Error ImageBuild::build(Job &Work) const {
  BuiltTarget &Built = Work.Result;
  Built.Target = Work.Source.Target;
  LLVMContext Own;
  MessageCatcher Messages(Own, Options.RemarkFilter);
  auto View = fromBitcode(Work.Source.Bitcode, Own);
  if (!View)
    return View.takeError();
  auto Context = ViewContext::create(**View, Built.Target, Host, Options.Code);
  if (!Context)
    return Context.takeError();
  for (Function *Kernel : kernelsOf(**View))
    Built.Entries.push_back(Kernel->getName().str());
  for (GlobalVariable *Variable : variablesOf(**View))
    Built.Variables.push_back(Variable->getName().str());
  std::string TableName = tableSymbol(UnitKey, Built.Target);
  auto Lowered = Context->lower(TableName);
  if (!Lowered)
    return joinErrors(Lowered.takeError(), Messages.takeErrors());
  if (Error E = Messages.takeErrors())
    return E;
  Built.Notices = std::move(Messages.Notices);
  if ((*View)->global_values().empty() && (*View)->getModuleInlineAsm().empty())
    return Error::success();

  Lowered->OneThread = Options.OneThread;
  Built.LinksIntoHost = Context->target().linksIntoHost();
  if (GlobalVariable *Table = (*View)->getNamedGlobal(TableName))
    shareWithIdenticalUnits(*Table);
  if (Built.LinksIntoHost && !Options.SeparateObjects)
    Built.HostBitcode = toBitcode(**View);
  else if (Error E = Context->target().emit(*Lowered).moveInto(Built.Images))
    return E;
  Built.Failures = std::move(Lowered->Failures);
  return Error::success();
}

Expected<std::vector<BuiltTarget>> ImageBuild::embedInto(Module &Host) {
  Threads.reset();
  het::ErrorList Errors;
  for (Job &Work : Jobs)
    for (Diagnostic &Each : Work.Errors)
      Errors.add(make_error<Diagnostic>(std::move(Each)));
  if (Error E = Errors.take())
    return E;

  std::vector<BuiltTarget> All;
  SmallVector<Constant *> List;
  for (Job &Work : Jobs) {
    if (Error E = addImages(Host, UnitKey, Work.Result, List))
      return E;
    All.push_back(std::move(Work.Result));
  }
  auto *Pointer = PointerType::get(Host.getContext(), 0);
  List.append(2, ConstantPointerNull::get(Pointer));
  Constant *Contents =
      ConstantArray::get(ArrayType::get(Pointer, List.size()), List);
  GlobalVariable *Variable =
      Host.getOrInsertGlobal(imageListSymbol(UnitKey), Pointer);
  Variable->replaceInitializer(Contents);
  Variable->setConstant(true);
  shareWithIdenticalUnits(*Variable);
  return All;
}

} // namespace het
