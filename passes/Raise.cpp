// het-raise turns what the public headers leave in host IR into launches.
//
//   %site = call ptr @__het_launch_site(ptr @scale, ptr %dev, ptr %event,
//                                       ptr %shape, ptr %status)
//   call void %site(i64 1, float %a, ptr %x)
//
// becomes a kernel that is still the host's, its ID and a launch:
//
//   define void @het_scale(float %a, ptr %x) "het-kernel"="range" {
//     %i = call i64 @__het_item_index()
//     call void @scale(i64 %i, float %a, ptr %x)
//     ret void
//   }
//   %result = call i32 (...) @het.launch.1(ptr @het_scale, ptr @het_scale.id,
//                                          ..., float %a, ptr %x)
//   store i32 %result, ptr %status
//
// It must run before modules are merged, since it knows a union by its name.

#include "passes/Annotations.h"
#include "passes/Flatten.h"
#include "passes/Form.h"
#include "passes/KernelName.h"
#include "passes/Launch.h"
#include "passes/Pinned.h"
#include "passes/Steps.h"
#include "passes/Vocabulary.h"
#include "passes/catalog/Lower.h"

using namespace llvm;

namespace het {
namespace {

constexpr StringLiteral SiteMarker = "__het_launch_site";
constexpr StringLiteral ByValueMarker = "__het_by_value";

/// The operands of SiteMarker.
enum SiteOperand : uint8_t { Body, Device, Event, Shape, Status, SiteOperands };

/// Turns our annotations into attributes, and returns the HET_KERNELs.
SetVector<Function *> applyAnnotations(Module &M) {
  for (auto [Name, Attribute] : {std::pair{"shared", SharedAttr},
                                 {"managed", ManagedAttr},
                                 {"export", ExportAttr}})
    for (const Annotation &Each : takeAnnotations(M, Name))
      addAttribute(*Each.Subject, Attribute);
  SetVector<Function *> Kernels;
  for (const Annotation &Each : takeAnnotations(M, "kernel"))
    if (auto *F = dyn_cast<Function>(Each.Subject))
      Kernels.insert(F);
  return Kernels;
}

bool canBeKernel(FunctionType *Type, AttributeList Attributes) {
  return !Type->isVarArg() && Type->getNumParams() &&
         Type->getParamType(0)->isIntOrPtrTy() &&
         !Attributes.hasAttrSomewhere(Attribute::StructRet);
}

constexpr StringLiteral KernelForm =
    "a kernel returns void and takes a size_t or a het_item, then a fixed "
    "list of arguments";

abi::KernelKind kindFor(FunctionType *Type) {
  return Type->getParamType(0)->isPointerTy() ? abi::KernelKind::Grid
                                              : abi::KernelKind::Range;
}

class Raiser {
public:
  explicit Raiser(Module &M) : M(M) {}

  Error run() {
    het::ErrorList Errors;
    for (Function *F : applyAnnotations(M))
      Errors.add(registerFunction(*F));
    if (Function *Marker = M.getFunction(SiteMarker)) {
      SmallVector<User *> Sites(Marker->users());
      for (User *Site : reverse(Sites))
        if (auto *Call = dyn_cast<CallInst>(Site))
          Errors.add(raise(*Call));
    }
    appendToCompilerUsed(M, Registrations);
    return Errors.take();
  }

private:
  struct Raised {
    Function *Kernel;
    GlobalValue *Id;
  };

  Error registerFunction(Function &F) {
    if (!canBeKernel(F.getFunctionType(), F.getAttributes()))
      return errorAt(F, "'" + sourceNameOf(F) + "' cannot be a kernel",
                     KernelForm);
    if (F.isDeclaration())
      return Error::success();
    SmallVector<FlatArgument> Arguments;
    for (Argument &Arg : drop_begin(F.args()))
      Arguments.emplace_back(Arg.getType(), Arg.getParamByValType(),
                             Arg.getParamAlign(), M.getDataLayout());
    F.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
    makeKernel(F, Arguments, &F);
    return Error::success();
  }

  Raised makeKernel(Function &Body, ArrayRef<FlatArgument> Arguments,
                    GlobalValue *Id) {
    SmallVector<Type *> Types;
    SmallVector<AttributeSet> Attributes;
    for (const FlatArgument &Each : Arguments)
      Each.declare(Types, Attributes);
    LLVMContext &Context = M.getContext();
    KernelName Name = nameKernel(Body);
    Function *Kernel = Function::Create(
        FunctionType::get(Type::getVoidTy(Context), Types, false),
        GlobalValue::InternalLinkage, Name.Symbol, M);
    Kernel->setAttributes(AttributeList::get(Context, {}, {}, Attributes));
    for (Attribute Each : Body.getAttributes().getFnAttrs())
      if (Each.isStringAttribute() &&
          !Each.getKindAsString().starts_with("het-"))
        Kernel->addFnAttr(Each);
    Kernel->setUWTableKind(Body.getUWTableKind());
    Kernel->addFnAttr(KernelAttr, nameOf(kindFor(Body.getFunctionType())));
    Kernel->addFnAttr(KernelNameAttr, Name.ForPeople);

    IRBuilder<> B(BasicBlock::Create(Context, "", Kernel));
    B.SetCurrentDebugLocation(describeKernel(*Kernel, *Name.Source));
    Type *Index = Body.getArg(0)->getType();
    SmallVector<Value *> Operands{Constant::getNullValue(Index)};
    if (Index->isIntegerTy())
      Operands[0] = B.CreateZExtOrTrunc(
          B.CreateCall(declareWord(M, Word::ItemIndex)), Index);
    Argument *Next = Kernel->arg_begin();
    for (const FlatArgument &Each : Arguments)
      Operands.push_back(Each.rebuild(B, Next));
    CallInst *Call = B.CreateCall(&Body, Operands);
    Call->setCallingConv(Body.getCallingConv());
    Call->setAttributes(Body.getAttributes().removeFnAttributes(Context));
    B.CreateRetVoid();

    if (!Id)
      Id = new GlobalVariable(M, B.getInt8Ty(), false,
                              GlobalValue::InternalLinkage, B.getInt8(0),
                              Kernel->getName() + ".id");
    Registrations.push_back(&Registration::create(*Id, Kernel).variable());
    return Kernels[&Body] = {Kernel, Id};
  }

  /// Describes the argument, and sees through a ByValueMarker.
  FlatArgument flatten(CallBase &Call, unsigned Index) {
    Value *Given = Call.getArgOperand(Index);
    auto *Marker = dyn_cast<CallInst>(Given);
    AllocaInst *Variable = nullptr;
    if (Marker && Marker->getCalledOperand()->getName() == ByValueMarker &&
        Marker->arg_size() == 2)
      Variable = dyn_cast<AllocaInst>(Marker->getArgOperand(0));
    if (!Variable)
      return {Given->getType(), Call.getParamByValType(Index),
              Call.getParamAlign(Index), M.getDataLayout()};

    FlatArgument Copied(Given->getType(), Variable->getAllocatedType(),
                        Variable->getAlign(), M.getDataLayout());
    if (auto *Size = dyn_cast<ConstantInt>(Marker->getArgOperand(1)))
      Copied.truncate(Size->getLimitedValue());
    Marker->replaceAllUsesWith(Variable);
    Marker->eraseFromParent();
    return Copied;
  }

  Error raise(CallInst &Site) {
    SmallVector<CallBase *> Calls;
    for (Use &U : Site.uses())
      if (auto *Call = dyn_cast<CallBase>(U.getUser());
          Call && Call->isCallee(&U))
        Calls.push_back(Call);
    if (Calls.size() != 1 || Site.arg_size() != SiteOperands)
      return errorAt(Site, "this launch has been optimised beyond recognition",
                     "give hetcc the source, or IR that was made with -Xclang "
                     "-disable-llvm-passes");
    if (any_of(Site.args(), [&](Value *Operand) {
          return Operand->getType() != PointerType::get(M.getContext(), 0);
        }))
      return errorAt(Site, "'" + SiteMarker + "' is misused",
                     "its operands are plain pointers");
    CallBase *Call = Calls.front();
    Value *Id = Site.getArgOperand(Body);
    auto *Known = dyn_cast<Function>(Id->stripPointerCastsAndAliases());
    if (!canBeKernel(Call->getFunctionType(), Call->getAttributes()) ||
        !Call->use_empty() ||
        (Known && Known->getFunctionType() != Call->getFunctionType()))
      return errorAt(*Call, "this function cannot be a kernel", KernelForm);
    if (auto *Invoke = dyn_cast<InvokeInst>(Call))
      Call = changeToCall(Invoke);

    SmallVector<FlatArgument> Arguments;
    for (unsigned Index = 1; Index < Call->arg_size(); ++Index)
      Arguments.push_back(flatten(*Call, Index));
    SmallVector<Value *, 1> Named;
    if (Known) {
      Raised Made = Kernels.lookup(Known);
      if (!Made.Kernel)
        Made = makeKernel(*Known, Arguments, nullptr);
      Named.push_back(Made.Kernel);
      Id = Made.Id;
    }
    emitLaunch(Site, *Call, Named, Id, Arguments);
    Call->eraseFromParent();
    Site.replaceAllUsesWith(Site.getArgOperand(Body));
    Site.eraseFromParent();
    return Error::success();
  }

  static void emitLaunch(CallInst &Site, CallBase &Call,
                         ArrayRef<Value *> Named, Value *Id,
                         ArrayRef<FlatArgument> Arguments) {
    IRBuilder<> B(&Call);
    SmallVector<Value *> Operands{Id, Site.getArgOperand(Device),
                                  Site.getArgOperand(Event)};
    for (unsigned Index = 0; Index < Launch::ShapeWords; ++Index)
      Operands.push_back(
          B.CreateLoad(B.getInt64Ty(),
                       B.CreateConstInBoundsGEP1_32(
                           B.getInt64Ty(), Site.getArgOperand(Shape), Index)));
    SmallVector<Type *> Types;
    SmallVector<AttributeSet> Attributes(Operands.size());
    for (auto [Each, Given] : zip(Arguments, drop_begin(Call.args()))) {
      Each.declare(Types, Attributes);
      Each.take(B, Given, Operands);
    }
    Launch Made = Launch::create(B, kindFor(Call.getFunctionType()), Named,
                                 Operands, Attributes);
    B.CreateStore(&Made.call(), Site.getArgOperand(Status));
  }

  Module &M;
  DenseMap<Function *, Raised> Kernels;
  SmallVector<GlobalValue *> Registrations;
};

} // namespace

bool isHeterogeneous(const Module &M) {
  auto IsOurs = [](const GlobalValue &G) {
    const auto *F = dyn_cast<Function>(&G);
    return attributeOf(G, TargetAttr).isValid() ||
           (F && (isKernel(*F) || Launch::isBroker(*F) || wordOf(*F) ||
                  F->hasFnAttribute(ExportAttr)));
  };
  return M.getFunction(SiteMarker) || M.getFunction(PinMarker) ||
         M.getNamedMetadata(TargetsMetadata) || hasAnnotations(M) ||
         M.getFunction(catalog::CallMarker) || catalog::callsAtRunTime(M) ||
         any_of(M.global_objects(), IsOurs);
}

Error raiseLaunches(Module &M) {
  if (Error E = Raiser(M).run())
    return E;
  return raisePinnedKernels(M);
}

} // namespace het
