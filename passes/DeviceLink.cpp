#include "passes/DeviceLink.h"
#include "passes/CallGraph.h"
#include "passes/Launch.h"
#include "passes/Merge.h"
#include "passes/Portable.h"
#include "passes/SplitHost.h"
#include "passes/Steps.h"
#include "passes/Targets.h"
#include "passes/Verify.h"
#include "passes/View.h"
#include "passes/ViewContext.h"
#include "targets/bpf/bytecode/Profile.h"

using namespace llvm;

namespace het {
namespace {

/// In the order of abi::LinkRecord::OptLevel.
ArrayRef<OptimizationLevel> levels() {
  static const OptimizationLevel All[] = {
      OptimizationLevel::O0, OptimizationLevel::O1, OptimizationLevel::O2,
      OptimizationLevel::O3, OptimizationLevel::Os, OptimizationLevel::Oz};
  return All;
}

Error damaged(const abi::LinkRecord &Unit, Error Why) {
  return createStringError("the object of '" + Twine(Unit.Source) +
                           "' has damaged device code (" +
                           toString(std::move(Why)) + "); compile it again");
}

std::string exportSymbol(StringRef Name) {
  std::string Symbol = "__het_device_";
  for (char C : Name)
    Symbol += isAlnum(C) || C == '_' ? std::string(1, C) : "." + toHex(C);
  return Symbol;
}

bool servesAnyTarget(const Module &View) {
  return all_of(View, [](const Function &F) {
    return F.isDeclaration() ? !F.isTargetIntrinsic() : isFullyPortable(F);
  });
}

/// Gives one target's view of one unit the functions that it lacks.
class Resolver {
public:
  Resolver(const StringMap<const abi::LinkRecord *> &Exporters, Module &View,
           const Target &For, bool Optimized)
      : Exporters(Exporters), View(View), For(For), Optimized(Optimized) {}

  Error run() {
    for (;;) {
      SmallVector<Function *> Missing = deferredCalleesOf(View);
      het::ErrorList Errors;
      for (Function *Callee : Missing)
        if (!Exporters.contains(Callee->getName()))
          Errors.add(undefinedCalleeError(*Callee));
      if (!Errors.empty() || Missing.empty()) {
        verifyPortableCode(View, Errors);
        return Errors.take();
      }
      auto Source = load(*Missing.front());
      if (!Source)
        return Source.takeError();
      StringSet<> Linked;
      std::string Name = sourceNameOf(*Missing.front());
      if (Error E = linkModules(View, std::move(*Source), &Linked))
        return E;
      for (GlobalVariable *Variable : variablesOf(View))
        if (Linked.contains(Variable->getName()))
          return errorAt(*Variable,
                         "'" + Name + "' uses device variable '" +
                             sourceNameOf(*Variable) +
                             "', which this kernel's file cannot share",
                         "compile the kernel's file as CUDA, with -rdc=true");
    }
  }

private:
  /// The exporter's view for this target, or else one that is still portable.
  Expected<std::unique_ptr<Module>> load(const Function &Callee) {
    const abi::LinkRecord &Unit = *Exporters.lookup(Callee.getName());
    std::vector<abi::DeviceCode> Choices = Unit.Code;
    std::ranges::partition(Choices, [&](const abi::DeviceCode &Each) {
      return Each.Target == For.Name;
    });
    for (const abi::DeviceCode &Each : Choices) {
      auto Source = fromBitcode(Each.Bitcode, View.getContext());
      if (!Source)
        return damaged(Unit, Source.takeError());
      const Function *Definition = (*Source)->getFunction(Callee.getName());
      bool Retargeted = Each.Target != For.Name;
      if (!Definition || Definition->isDeclaration() ||
          Definition->hasLocalLinkage() ||
          (!For.acceptsViewOf(Each.Target) && !servesAnyTarget(**Source)))
        continue;
      prepare(**Source, Retargeted);
      return Source;
    }
    return errorAt(Callee,
                   "'" + sourceNameOf(Callee) + "' was not built for target '" +
                       For.Name + "'",
                   "rebuild " + StringRef(Unit.Source) +
                       " with --offload-arch=" + For.Name);
  }

  void prepare(Module &Source, bool Retargeted) {
    Source.setTargetTriple(View.getTargetTriple());
    Source.setDataLayout(View.getDataLayout());
    for (Function &F : Source) {
      if (isKernel(F))
        F.setLinkage(GlobalValue::InternalLinkage);
      if (Retargeted && !F.isIntrinsic())
        dropHostAttributes(F);
      if (Optimized && F.hasFnAttribute(PortableAttr))
        allowOptimization(F);
    }
    // The caller's flags stand, but debug information needs its version.
    if (NamedMDNode *Flags = Source.getModuleFlagsMetadata())
      Flags->eraseFromParent();
    if (!getDebugMetadataVersionFromModule(View))
      StripDebugInfo(Source);
  }

  const StringMap<const abi::LinkRecord *> &Exporters;
  Module &View;
  const Target &For;
  bool Optimized;
};

using ExporterMap = StringMap<const abi::LinkRecord *>;

Error complete(Module &View, StringRef Target, const ExporterMap &Exporters,
               const Triple &Host, const CodeOptions &Options) {
  auto Context = ViewContext::create(View, Target, Host, Options);
  if (!Context)
    return Context.takeError();
  bool Optimized =
      Context->target().levelFor(Options.Level) != OptimizationLevel::O0;
  if (Error E = Resolver(Exporters, View, Context->target(), Optimized).run())
    return E;
  // No other file is left to share these with.
  for (GlobalVariable &Variable : View.globals())
    if (Variable.hasLinkOnceLinkage() && !isEntry(Variable))
      Variable.setLinkage(GlobalValue::InternalLinkage);
  keepOnlyKernels(View);
  Context->simplify();
  return Error::success();
}

Expected<SplitUnit> completeUnit(const abi::LinkRecord &Unit,
                                 const ExporterMap &Exporters,
                                 const Triple &Host,
                                 const CodeOptions &Options) {
  SplitUnit Result{std::string(Unit.UnitKey), {}};
  for (const abi::DeviceCode &Code : Unit.Code) {
    LLVMContext Own;
    auto View = fromBitcode(Code.Bitcode, Own);
    if (!View)
      return damaged(Unit, View.takeError());
    if (Error E = complete(**View, Code.Target, Exporters, Host, Options))
      return E;
    Result.Views.push_back({std::string(Code.Target), toBitcode(**View)});
  }
  return Result;
}

using TargetList = std::vector<std::unique_ptr<Target>>;

/// The view of \p Unit that is closest to \p For among those it accepts, or
/// null.
const abi::DeviceCode *viewFor(const Target &For, const abi::LinkRecord &Unit,
                               const TargetList &All) {
  const abi::DeviceCode *Best = nullptr;
  for (const std::unique_ptr<Target> &Each : All) {
    auto Code =
        std::ranges::find(Unit.Code, Each->Name, &abi::DeviceCode::Target);
    if (Code == Unit.Code.end() || !For.acceptsViewOf(Each->Name))
      continue;
    if (Each.get() == &For)
      return &*Code;
    if (!Best || Each->acceptsViewOf(Best->Target))
      Best = &*Code;
  }
  return Best;
}

TargetList allTargetsOf(ArrayRef<const abi::LinkRecord *> Members,
                        const Triple &Host) {
  TargetList All;
  StringSet<> Seen;
  for (const abi::LinkRecord *Unit : Members)
    for (const abi::DeviceCode &Code : Unit->Code) {
      if (!Seen.insert(Code.Target).second)
        continue;
      // A view of foreign IR may have any architecture's name.
      auto Known = expectedToOptional(createTarget(Code.Target, Host));
      All.push_back(
          Known ? std::move(*Known)
                : std::make_unique<Target>(std::string(Code.Target), Triple()));
    }
  return All;
}

/// Objects for sm_80 and for sm_86 make a program for sm_86 alone: a target
/// that some object cannot serve gives way to a newer one that all can.
SmallVector<const Target *>
chooseTargets(ArrayRef<const abi::LinkRecord *> Members,
              const TargetList &All) {
  auto AllServe = [&](const Target &For) {
    return all_of(Members, [&](const abi::LinkRecord *Unit) {
      return viewFor(For, *Unit, All) != nullptr;
    });
  };
  SmallVector<const Target *> Chosen;
  for (const std::unique_ptr<Target> &Each : All)
    if (AllServe(*Each) || none_of(All, [&](const auto &Newer) {
          return Newer->acceptsViewOf(Each->Name) && AllServe(*Newer);
        }))
      Chosen.push_back(Each.get());
  return Chosen;
}

/// A relocatable object's device code, with its registrations, as a part of \p
/// Whole.
Expected<std::unique_ptr<Module>> partOf(const Module &Whole,
                                         const abi::LinkRecord &Unit,
                                         ArrayRef<const Target *> Chosen,
                                         const TargetList &All) {
  auto Part = std::make_unique<Module>(Whole.getName(), Whole.getContext());
  MapVector<GlobalVariable *, SmallVector<Value *>> CopiesById;
  for (const Target *For : Chosen) {
    const abi::DeviceCode *Code = viewFor(*For, Unit, All);
    if (!Code)
      continue;
    auto View = fromBitcode(Code->Bitcode, Whole.getContext());
    if (!View)
      return damaged(Unit, View.takeError());
    for (GlobalValue *Entry : entriesOf(**View))
      CopiesById[Part->getOrInsertGlobal(
                     idSymbol(Unit.UnitKey, Entry->getName()),
                     Type::getInt8Ty(Whole.getContext()))]
          .push_back(Entry);
    putView(*Part, For->Name, std::move(*View));
  }
  SmallVector<GlobalValue *> Kept;
  for (auto &[Id, Copies] : CopiesById) {
    // It is gone if the linker has kept another object's copy of a template.
    Id->setLinkage(GlobalValue::ExternalWeakLinkage);
    Id->setVisibility(GlobalValue::HiddenVisibility);
    Kept.push_back(&Registration::create(*Id, Copies).variable());
  }
  appendToCompilerUsed(*Part, Kept);
  return Part;
}

/// Makes \p Host, which is empty, the one unit of all \p Members.
Expected<SplitUnit> joinUnits(Module &Host,
                              ArrayRef<const abi::LinkRecord *> Members,
                              const ExporterMap &Exporters,
                              const CodeOptions &Options) {
  TargetList All = allTargetsOf(Members, Host.getTargetTriple());
  SmallVector<const Target *> Chosen = chooseTargets(Members, All);
  Merger Joined(Host, /*AreRelocatable=*/true);
  for (const abi::LinkRecord *Unit : Members) {
    auto Part = partOf(Host, *Unit, Chosen, All);
    if (!Part)
      return Part.takeError();
    if (Error E = Joined.add(std::move(*Part)))
      return createFileError(Unit->Source, std::move(E));
  }
  Joined.finish();
  for (const TargetEntry &Entry : targetsOf(Host)) {
    std::unique_ptr<Module> View = takeView(Host, Entry.Name);
    Error Incomplete =
        complete(*View, Entry.Name, Exporters, Host.getTargetTriple(), Options);
    putView(Host, Entry.Name, std::move(View));
    if (Incomplete)
      return Incomplete;
  }
  return splitHost(Host, Options);
}

/// The link's own profile wins over the one that \p Units were compiled for.
Error restoreProfile(ArrayRef<const abi::LinkRecord *> Units,
                     CodeOptions &Options) {
  if (Options.BpfProfile)
    return Error::success();
  const abi::LinkRecord *First = nullptr;
  for (const abi::LinkRecord *Unit : Units) {
    if (Unit->BpfProfile.empty())
      continue;
    if (First && First->BpfProfile != Unit->BpfProfile)
      return createStringError(
          "'" + Twine(First->Source) + "' and '" + Unit->Source +
          "' were compiled for different BPF profiles; name one at the link");
    First = Unit;
  }
  if (!First)
    return Error::success();
  auto Read = bpf::bytecode::parseProfile(First->BpfProfile, First->Source);
  if (!Read)
    return createStringError(Read.error());
  Options.BpfProfile = std::make_shared<bpf::bytecode::Profile>(*Read);
  return Error::success();
}

} // namespace

std::string idSymbol(StringRef UnitKey, StringRef Entry) {
  return ("__het_id_" + UnitKey + "_" + Entry).str();
}

LinkNeeds::LinkNeeds(const Module &Host)
    : Work(Host.getModuleFlag(RelocatableFlag) ? abi::LinkWork::Joint
                                               : abi::LinkWork::None) {}

void LinkNeeds::note(Module &View) {
  if (Work == abi::LinkWork::None && !deferredCalleesOf(View).empty())
    Work = abi::LinkWork::Own;
  for (const GlobalVariable &Variable : View.globals())
    if (Work == abi::LinkWork::Joint && !Variable.hasLocalLinkage())
      (Variable.isDeclaration() ? Imports : Exports)
          .insert(Variable.getName().str());
  for (const Function &F : View)
    if (F.isDeclaration() && F.hasFnAttribute(PortableAttr))
      Imports.insert(F.getName().str());
    else if (!F.isDeclarationForLinker() && !F.hasLocalLinkage() &&
             !isKernel(F))
      Exports.insert(F.getName().str());
}

void LinkNeeds::record(Module &Host, StringRef UnitKey,
                       ArrayRef<ViewCode> Views,
                       const CodeOptions &Options) const {
  if (Work == abi::LinkWork::None && Exports.empty())
    return;
  abi::LinkRecord Record{
      UnitKey,
      Host.getSourceFileName(),
      Work,
      static_cast<uint32_t>(find(levels(), Options.Level) - levels().begin()),
      {Exports.begin(), Exports.end()},
      {}};
  for (const ViewCode &Each : Views)
    Record.Code.push_back({Each.Target, Each.Bitcode});
  std::string Profile = Options.BpfProfile ? toJson(*Options.BpfProfile) : "";
  Record.BpfProfile = Profile;
  addRecord(Host, abi::encode(Record));

  // With no relocation against it, a symbol that stays undefined is no error
  // for the linker, and is left for us to report with its source line.
  for (const std::string &Name : Imports)
    if (!Exports.contains(Name))
      Host.appendModuleInlineAsm(".globl " + exportSymbol(Name));
  SmallVector<GlobalValue *> Marks;
  Constant *Zero = ConstantInt::get(Type::getInt8Ty(Host.getContext()), 0);
  for (const std::string &Name : Exports) {
    Marks.push_back(new GlobalVariable(Host, Zero->getType(), true,
                                       GlobalValue::WeakAnyLinkage, Zero,
                                       exportSymbol(Name)));
    Marks.back()->setVisibility(GlobalValue::HiddenVisibility);
  }
  appendToCompilerUsed(Host, Marks);
}

Expected<std::vector<BuiltTarget>>
finishImages(Module &Host, ArrayRef<abi::LinkRecord> Records,
             const BuildOptions &Options) {
  StringMap<const abi::LinkRecord *> Exporters;
  for (const abi::LinkRecord &Unit : Records)
    for (StringRef Name : Unit.Exports)
      Exporters.try_emplace(Name, &Unit);

  SmallVector<const abi::LinkRecord *> Joint, Own;
  StringSet<> Seen;
  for (const abi::LinkRecord &Unit : Records)
    if (Unit.Work != abi::LinkWork::None && Seen.insert(Unit.UnitKey).second)
      (Unit.Work == abi::LinkWork::Joint ? Joint : Own).push_back(&Unit);

  std::vector<BuiltTarget> All;
  auto Build = [&](ArrayRef<const abi::LinkRecord *> Units,
                   auto Complete) -> Error {
    BuildOptions ForUnit = Options;
    ForUnit.Code.Level = levels()[Units.front()->OptLevel % levels().size()];
    if (Error E = restoreProfile(Units, ForUnit.Code))
      return E;
    Expected<SplitUnit> Unit = Complete(ForUnit.Code);
    if (!Unit)
      return Unit.takeError();
    auto Built = ImageBuild(std::move(Unit->Views), Unit->Key,
                            Host.getTargetTriple(), ForUnit)
                     .embedInto(Host);
    if (Built)
      std::ranges::move(*Built, std::back_inserter(All));
    return Built.takeError();
  };
  if (!Joint.empty())
    if (Error E = Build(Joint, [&](const CodeOptions &Code) {
          return joinUnits(Host, Joint, Exporters, Code);
        }))
      return E;
  het::ErrorList Errors;
  for (const abi::LinkRecord *Unit : Own)
    Errors.add(Build(Unit, [&](const CodeOptions &Code) {
      return completeUnit(*Unit, Exporters, Host.getTargetTriple(), Code);
    }));
  if (Error E = Errors.take())
    return E;
  return All;
}

} // namespace het
