// Chooses the kernels of each call by operation, for each kind of device.
//
//   call @__het_call(@site, %dev,      switch @__het_device_kind(%dev)
//                    %values, %out)      cpu: call @sum_host.thunk(...)
//                                        bpf: call @sum_launch.thunk(...)
//
// It runs before het-raise, so the launches of a chosen kernel are like any
// others, and those of the rest are never built.

#include "passes/catalog/Lower.h"
#include "passes/Remarks.h"
#include "passes/catalog/Dispatch.h"
#include "passes/catalog/Files.h"

#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace het::catalog {
namespace {

constexpr Remarks Explain("het-catalog");

/// For spelling hints. A call brings the kernels of its own operation only.
constexpr std::string_view StandardOperations[] = {
    "sum",       "min",    "max",        "dot",   "axpy",
    "histogram", "filter", "prefix_sum", "matmul"};

uint8_t kindsOf(ArrayRef<std::string> Targets) {
  uint8_t Kinds = Targets.empty() ? Cpu | Cuda : 0;
  for (StringRef Name : Targets)
    Kinds |= Name == "all"   ? Cpu | Cuda | Bpf
             : Name == "cpu" ? Cpu
             : Name == "bpf" ? Bpf
                             : Cuda;
  return Kinds;
}

SmallVector<CallBase *> callsOf(Function &Callee) {
  SmallVector<CallBase *> Calls;
  for (Use &U : Callee.uses())
    if (auto *Call = dyn_cast<CallBase>(U.getUser());
        Call && Call->isCallee(&U))
      Calls.push_back(Call);
  return Calls;
}

/// Brings each call of \p Marker out of the header, to the user's own line.
void inlineWrappers(Function &Marker) {
  for (int Layer = 0; Layer < 2; ++Layer) {
    SetVector<Function *> Wrappers;
    for (CallBase *Call : callsOf(Marker))
      if (Call->getFunction()->hasFnAttribute(Attribute::AlwaysInline))
        Wrappers.insert(Call->getFunction());
    for (Function *Wrapper : Wrappers) {
      for (CallBase *Call : callsOf(*Wrapper))
        if (InlineFunctionInfo Info; Call->getFunction() != Wrapper)
          InlineFunction(*Call, Info);
      if (Wrapper->use_empty() && Wrapper->isDiscardableIfUnused())
        Wrapper->eraseFromParent();
    }
  }
}

class CallLowering {
public:
  CallLowering(ModuleCatalog &Source, const Files *Given, uint8_t Built)
      : Source(Source), Given(Given), Built(Built) {
    append_range(Common, make_pointer_range(Source.Own.Entries));
    if (Given)
      append_range(Common, Given->entries());
    dropRepeats(Common);
  }

  Error lower(CallBase &Call) {
    SourceStruct Site{dyn_cast<GlobalVariable>(Call.getArgOperand(0))};
    StringRef Signature = Site.text(offsetof(het_site_, signature));
    if (Signature.size() < 2 || Signature.size() > 2 + 2 * MaxArguments ||
        !std::ranges::all_of(typesOf(Signature.drop_front(2)), &Type::isValid))
      return errorAt(Call, "this call by operation cannot be read",
                     "pass up to 32 arguments, and give hetcc the source");
    CallPlan Plan{{Site.text(offsetof(het_site_, operation)).str(),
                   Signature.drop_front(2).str(),
                   Site.text(offsetof(het_site_, hint)).str(),
                   {'s', Signature[1] == '-' ? '?' : Signature[1]}},
                  Signature[0] == 'd'};
    std::vector<Entry> Standard;
    SourceStruct Offered{dyn_cast_or_null<GlobalVariable>(
        Site.pointer(offsetof(het_site_, standard)))};
    for (size_t Left = Site.word(offsetof(het_site_, standard_count)); Left;
         --Left, Offered.Start += sizeof(het_entry_))
      if (Error E = Source.read(Offered).moveInto(Standard.emplace_back()))
        return E;
    Plan.Entries = Common;
    append_range(Plan.Entries, make_pointer_range(Standard));
    dropRepeats(Plan.Entries);

    if (Error E = choose(Call, Plan))
      return E;
    Function *&Dispatcher = Dispatchers[Site.Variable];
    if (!Dispatcher)
      Dispatcher = &createDispatcher(Call, Plan, Given);
    Call.setCalledFunction(Dispatcher);
    InlineFunctionInfo Info;
    InlineFunction(Call, Info);
    return Error::success();
  }

private:
  Error choose(CallBase &Call, CallPlan &Plan) const {
    std::vector<Place> Places;
    for (const Backend &Each : Backends) {
      if (Each.Bit == Fpga)
        continue;
      Selection Choices(Plan.Entries, Plan.Asked, {{std::string(Each.Device)}},
                        Costs());
      std::vector<const Option *> Contenders = Choices.contenders();
      // A library may serve a device that this module has no code for.
      if (Contenders.empty() && !(Each.Bit & Built))
        continue;
      Places.push_back(Choices.Places.front());
      Plan.ByKind[Each.Bit] = {
          std::from_range, std::views::transform(Contenders, &Option::Kernel)};
      remark(Call, Choices, Contenders);
    }
    if (any_of(Plan.ByKind,
               [](const auto &Each) { return !Each.second.empty(); }))
      return Error::success();

    std::vector<const Entry *> Known = Plan.Entries;
    std::vector<Entry> Others(std::size(StandardOperations));
    for (auto [Each, Name] : zip(Others, StandardOperations))
      if ((Each.Operation = Name) != Plan.Asked.Operation)
        Known.push_back(&Each);
    std::vector<std::string> Lines =
        Selection(Known, Plan.Asked, Places, Costs()).explainFailure({});
    Diagnostic Failure =
        toDiagnostics(errorAt(Call, Lines.front(), "")).front();
    Failure.Notes.clear();
    for (const std::string &Line : drop_begin(Lines))
      Failure.Notes.push_back({{}, Line});
    return make_error<Diagnostic>(std::move(Failure));
  }

  static void remark(CallBase &Call, const Selection &Choices,
                     ArrayRef<const Option *> Contenders) {
    if (!Call.getContext().getDiagHandlerPtr()->isAnyRemarkEnabled() &&
        !Call.getContext().getLLVMRemarkStreamer())
      return;
    if (Contenders.empty())
      return Explain.missed(Call, join(Choices.explainFailure({}), "; "));
    std::string Text = Choices.Asked.spelling() + " on " +
                       Choices.Places.front().Name + " calls " +
                       join(map_range(Contenders,
                                      [](const Option *Each) {
                                        return StringRef(Each->Kernel->Name);
                                      }),
                            " or ");
    Explain.done(
        Call,
        Text + (Contenders.size() > 1
                    ? ", as their costs and needs decide at the call"
                    : "; " + join(Choices.explain(*Contenders.front(), {}),
                                  "; ")));
  }

  ModuleCatalog &Source;
  const Files *Given;
  const uint8_t Built;
  std::vector<const Entry *> Common;
  DenseMap<GlobalVariable *, Function *> Dispatchers;
};

} // namespace

bool callsAtRunTime(const Module &M) {
  return any_of(
             std::array{"call", "call_packed", "explain", "list", "calibrate"},
             [&](const char *Verb) {
               return M.getFunction(std::string("het_catalog_") + Verb);
             }) &&
         !M.getFunction("__het_register_catalog");
}

Error lower(Module &M, const Files *Given, ArrayRef<std::string> Targets,
            const CodeOptions &Options) {
  ModuleCatalog Source(M, kindsOf(Targets));
  if (Error E = Source.publish(Options.LibraryDir))
    return E;
  Function *Marker = M.getFunction(CallMarker);
  if (!Marker)
    return Error::success();
  inlineWrappers(*Marker);
  het::ErrorList Errors;
  CallLowering Calls(Source, Given, kindsOf(Targets));
  for (CallBase *Call : reverse(callsOf(*Marker)))
    Errors.add(Calls.lower(*Call));
  ModuleAnalysisManager None;
  GlobalDCEPass().run(M, None);
  return Errors.take();
}

} // namespace het::catalog
