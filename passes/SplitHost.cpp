// het-split<host> takes the device code out, and turns launches and
// registrations into calls of the runtime.
//
//   %s = call i32 (...) @het.launch.1(ptr @cpu.k, ptr @k.id, ptr %device,
//            ptr %event, i64 %n, ..., float %a, ptr %x)
//
// becomes
//
//   store i64 %n, ptr %shape ...
//   store float %a, ptr %packed ...
//   %s = call i32 @__het_launch(ptr @k.id, ptr %device, ptr %event,
//            ptr %shape, ptr %packed, ptr null)
//
// with an abi::Unit that a constructor registers. The module must be placed,
// verified and unsealed.

#include "passes/SplitHost.h"
#include "passes/DeviceLink.h"
#include "passes/Diagnostic.h"
#include "passes/Form.h"
#include "passes/KernelName.h"
#include "passes/Launch.h"
#include "passes/Versions.h"
#include "passes/View.h"
#include "passes/ViewContext.h"
#include "passes/Vocabulary.h"
#include "passes/sequence/KernelAccesses.h"

#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace het {
namespace {

/// Before every constructor of the user's, so that those can launch kernels.
constexpr int RegistrationPriority = 100;

Value *makeBuffer(IRBuilderBase &B, uint64_t Bytes) {
  IRBuilderBase::InsertPointGuard Guard(B);
  B.SetInsertPointPastAllocas(B.GetInsertBlock()->getParent());
  AllocaInst *Buffer = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), Bytes));
  Buffer->setAlignment(Align(abi::ArgumentAlign));
  return Buffer;
}

void lowerLaunch(const Launch &Each) {
  CallInst &Call = Each.call();
  IRBuilder<> B(&Call);
  auto At = [&](Value *Base, uint64_t Offset) {
    return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Base, Offset);
  };
  Value *Shape = makeBuffer(B, sizeof(abi::Shape));
  for (auto [Index, Size] : enumerate(Each.shape()))
    B.CreateStore(Size, At(Shape, Index * sizeof(uint64_t)));

  ArgumentLayout Layout = Each.layout();
  Value *Packed = makeBuffer(B, Layout.Size);
  for (auto [Argument, Place] : zip(Each.arguments(), Layout.Parameters))
    if (Place.ByValue)
      B.CreateMemCpy(At(Packed, Place.Offset), Place.Align, Argument, {},
                     Place.Size);
    else
      B.CreateAlignedStore(Argument, At(Packed, Place.Offset), Place.Align);

  Value *Signature = ConstantPointerNull::get(B.getPtrTy());
  if (!Each.kernelCount())
    Signature = B.CreateGlobalString((Each.kind() + Layout.signature()).str());
  Call.replaceAllUsesWith(callRuntime(
      B, "__het_launch", B.getInt32Ty(),
      {Each.id(), Each.device(), Each.event(), Shape, Packed, Signature}));
  Call.eraseFromParent();
}

/// A function that serves as a kernel may be visible to the host too.
void defineWordsOnHost(Module &M) {
  for (Function &F : M) {
    if (!wordOf(F) || F.use_empty())
      continue;
    F.setAttributes({});
    F.setLinkage(GlobalValue::InternalLinkage);
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &F));
    B.CreateCall(M.getOrInsertFunction("__het_not_in_kernel", B.getVoidTy()));
    B.CreateUnreachable();
  }
}

void callAtLoad(
    Module &M, StringRef Callee, GlobalVariable &Unit,
    function_ref<void(Module &, Function *, int, Constant *)> List) {
  IRBuilder<> B(M.getContext());
  Function *Caller = Function::createWithDefaultAttr(
      FunctionType::get(B.getVoidTy(), false), GlobalValue::InternalLinkage, 0,
      Callee.ltrim('_') + ".unit", &M);
  Caller->setDoesNotThrow();
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Caller));
  B.CreateCall(M.getOrInsertFunction(Callee, B.getVoidTy(), B.getPtrTy()),
               &Unit);
  B.CreateRetVoid();
  List(M, Caller, RegistrationPriority, nullptr);
}

GlobalVariable *addConstant(Module &M, Constant *Contents, StringRef Name) {
  return new GlobalVariable(M, Contents->getType(), true,
                            GlobalValue::InternalLinkage, Contents, Name);
}

/// What a kernel touches, as abi::KernelInfo has it.
struct AccessList {
  std::vector<abi::AccessStep> Steps;
  std::vector<abi::ArgumentPlace> Inputs;
};
/// By the kernel's entry.
using AccessLists = StringMap<AccessList>;

AccessLists listAccesses(Module &M) {
  AccessLists All;
  for (const Registration &Each : Registration::all(M)) {
    auto IsDefined = [](const Value *Copy) {
      return isa<Function>(Copy) && !cast<Function>(Copy)->isDeclaration();
    };
    if (!all_of(Each.kernels(), IsDefined))
      continue;
    KernelAccesses Found(Each.kernels());
    if (!Found.KnowsReads)
      continue;
    AccessList List;
    for (const AccessProgram &Program : Found.Programs)
      append_range(List.Steps, Program);
    List.Steps.push_back({abi::Operation::EndLaunch});
    for (const Input &Used : Found.Inputs)
      List.Inputs.push_back({Used.Offset, (Used.bits() + 7) / 8});
    All[unprefixedName(*cast<Function>(Each.kernels().front()))] = List;
  }
  return All;
}

abi::KernelInfo describe(const Function &Kernel, const Constant &Id,
                         const AccessLists &Accesses, StringSaver &Text) {
  ArgumentLayout Layout(Kernel);
  abi::KernelInfo Info;
  Info.Name = Text.save(sourceNameOf(Kernel));
  Info.Entry = unprefixedName(Kernel);
  Info.IdSymbol = Id.getName();
  Info.Kind = kindOf(Kernel);
  Info.Signature = Text.save(nameOf(Info.Kind) + Layout.signature());
  Info.ArgumentBytes = Layout.Size;
  Info.PointerOffsets = Layout.pointerOffsets(Kernel.getDataLayout());
  for (const Parameter &Each : Layout.Parameters)
    Info.Arguments.push_back(
        {static_cast<uint32_t>(Each.Offset), static_cast<uint32_t>(Each.Size)});
  Info.SharedBytes = Kernel.getFnAttributeAsParsedInteger(SharedBytesAttr);
  Info.MaxThreads = Kernel.getFnAttributeAsParsedInteger(MaxThreadsAttr);
  Info.PtxVersion = Kernel.getFnAttributeAsParsedInteger(PtxVersionAttr);
  Info.Cooperative = Kernel.hasFnAttribute(CooperativeAttr);
  Info.Unavailable = Kernel.getFnAttribute(UnavailableAttr).getValueAsString();
  Info.Conditions = conditionsOf(Kernel).value_or(Info.Conditions);
  if (auto Known = Accesses.find(Info.Entry); Known != Accesses.end()) {
    const auto &[Steps, Inputs] = Known->second;
    Info.Accesses = {reinterpret_cast<const char *>(Steps.data()),
                     Steps.size() * sizeof(abi::AccessStep)};
    Info.Inputs = Inputs;
  }
  return Info;
}

/// Leaves registration to the link, which needs names for the IDs.
void nameIdsForLink(Module &M, StringRef Key) {
  std::vector<Registration> All = Registration::all(M);
  SmallVector<GlobalValue *> Kept;
  for (const Registration &Each : All) {
    std::string Name = idSymbol(
        Key, unprefixedName(*cast<GlobalValue>(Each.kernels().front())));
    if (M.getNamedValue(Name))
      continue;
    Kept.push_back(GlobalAlias::create(GlobalValue::WeakAnyLinkage, Name,
                                       cast<GlobalValue>(Each.id())));
    Kept.back()->setVisibility(GlobalValue::HiddenVisibility);
  }
  Registration::erase(M, All);
  Constant *Marker =
      M.getOrInsertGlobal(LinkMarkerSymbol, Type::getInt8Ty(M.getContext()));
  Kept.push_back(addConstant(M, Marker, "het.needs.link"));
  appendToUsed(M, Kept);
}

void lowerRegistrations(Module &M, StringRef Key, bool Pending,
                        const AccessLists &Accesses) {
  BumpPtrAllocator Allocator;
  StringSaver Text(Allocator);
  abi::KernelsRecord Record{Key, M.getSourceFileName(), {}, {}};
  SmallVector<Constant *> Ids;
  std::vector<Registration> All = Registration::all(M);
  SmallVector<Constant *> VariableIds;
  for (const Registration &Each : All) {
    auto &Entry = *cast<GlobalValue>(Each.kernels().front());
    if (auto *Kernel = dyn_cast<Function>(&Entry)) {
      Record.Kernels.push_back(describe(*Kernel, *Each.id(), Accesses, Text));
      Ids.push_back(Each.id());
    } else if (!is_contained(VariableIds, Each.id())) {
      Record.Variables.push_back(
          {Text.save(sourceNameOf(Entry)), unprefixedName(Entry),
           M.getDataLayout().getTypeAllocSize(Entry.getValueType())});
      VariableIds.push_back(Each.id());
    }
  }
  Ids.append(VariableIds);
  GlobalVariable *Encoded = addRecord(M, abi::encode(Record));
  Registration::erase(M, All);
  if (Ids.empty())
    return;

  auto *Pointer = PointerType::get(M.getContext(), 0);
  GlobalVariable *Images = M.getOrInsertGlobal(imageListSymbol(Key), Pointer);
  if (Pending)
    Images->setLinkage(GlobalValue::ExternalWeakLinkage);
  Images->setVisibility(GlobalValue::HiddenVisibility);
  SmallVector<Constant *> Fields = {
      ConstantInt::get(Type::getInt32Ty(M.getContext()), abi::Version), Encoded,
      addConstant(M,
                  ConstantArray::get(ArrayType::get(Pointer, Ids.size()), Ids),
                  "het.ids"),
      Images};
  if (Pending)
    Fields.push_back(M.getOrInsertGlobal(LinkMarkerSymbol, Pointer));
  GlobalVariable &Unit =
      *addConstant(M, ConstantStruct::getAnon(Fields), "het.unit");
  registerAtLoad(Unit, "__het_register", "__het_unregister");
}

} // namespace

void registerAtLoad(GlobalVariable &Unit, StringRef Add, StringRef Remove) {
  callAtLoad(*Unit.getParent(), Add, Unit, appendToGlobalCtors);
  callAtLoad(*Unit.getParent(), Remove, Unit, appendToGlobalDtors);
}

SplitUnit splitHost(Module &M, const CodeOptions &Options) {
  assignEntryNames(M);
  SplitUnit Unit;
  LinkNeeds Needs(M);
  const AccessLists Accesses = listAccesses(M);
  BLAKE3 Hash;
  // Objects with the same device code must not end up sharing its variables.
  for (const GlobalObject &G : M.global_objects())
    if (G.hasExternalLinkage() && !G.isDeclaration())
      Hash.update(G.getName());
  for (const TargetEntry &Entry : targetsOf(M)) {
    std::unique_ptr<Module> View = takeView(M, Entry.Name);
    Needs.note(*View);
    Unit.Views.push_back({Entry.Name, toBitcode(*View)});
    Hash.update(Entry.Name);
    Hash.update(Unit.Views.back().Bitcode);
  }
  Unit.Key = toHex(Hash.final<10>(), true);

  for (const Launch &Each : Launch::all(M))
    lowerLaunch(Each);
  defineWordsOnHost(M);
  if (!Unit.Views.empty()) {
    if (Needs.work() == abi::LinkWork::Joint)
      nameIdsForLink(M, Unit.Key);
    else
      lowerRegistrations(M, Unit.Key, Needs.work() == abi::LinkWork::Own,
                         Accesses);
    Needs.record(M, Unit.Key, Unit.Views, Options);
  }
  for (GlobalObject &G : make_early_inc_range(M.global_objects())) {
    auto *F = dyn_cast<Function>(&G);
    if (!targetOf(G).empty() || (F && Launch::isBroker(*F)))
      if (G.removeDeadConstantUsers(); G.use_empty())
        G.eraseFromParent();
  }
  if (Needs.work() != abi::LinkWork::None)
    Unit.Views.clear();
  return Unit;
}

Error splitTarget(Module &M, StringRef Name, const CodeOptions &Options) {
  if (!findTarget(M, Name)) {
    SmallVector<std::string> Names{"host"};
    for (const TargetEntry &Entry : targetsOf(M))
      Names.push_back(Entry.Name);
    return createStringError("the module has no target '" + Name +
                             "'; it has " + join(Names, ", "));
  }
  assignEntryNames(M);
  std::unique_ptr<Module> View = takeView(M, Name);
  auto Context = ViewContext::create(*View, Name, M.getTargetTriple(), Options);
  if (!Context)
    return Context.takeError();
  if (Error E = Context->lower(tableSymbol("table", Name)).takeError())
    return E;
  moveModule(M, std::move(*View));
  return Error::success();
}

} // namespace het
