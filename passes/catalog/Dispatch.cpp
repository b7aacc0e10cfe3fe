// Calls the kernel directly wherever it can. The runtime is asked only for what
// the data decides, and takes over where arrays must be cast or moved, or where
// a device has no kernel.

#include "passes/catalog/Dispatch.h"
#include "passes/catalog/Files.h"

using namespace llvm;

namespace het::catalog {
namespace {

enum Parameter : uint8_t {
  SiteParameter,
  DeviceParameter,
  ValuesParameter,
  ResultParameter
};

class Builder : IRBuilder<> {
public:
  Builder(Function &F, const CallPlan &Plan, const Files *Given)
      : IRBuilder(BasicBlock::Create(F.getContext(), "", &F)), F(F),
        M(*F.getParent()), Plan(Plan), Given(Given) {
    for (const Entry *Each : Plan.Entries)
      if (Each->Operation == Plan.Asked.Operation)
        Candidates.push_back(Each);
  }

  void build() {
    auto Lists = make_second_range(Plan.ByKind);
    if (!Plan.NamesDevice) {
      const auto &OnCpu = Plan.ByKind.contains(Cpu)
                              ? Plan.ByKind.at(Cpu)
                              : std::vector<const Entry *>();
      bool IsSettled = all_equal(Lists) && OnCpu.size() == 1 &&
                       OnCpu[0]->How != Convention::Launch &&
                       !Plan.Asked.hasArrays();
      CreateBr(IsSettled ? armOf(*OnCpu[0]) : fallback());
    } else if (all_equal(Lists)) {
      CreateBr(choiceAmong(*Lists.begin()));
    } else {
      SwitchInst *Choice = CreateSwitch(
          ask("__het_device_kind", F.getArg(DeviceParameter)), fallback());
      for (const auto &[Kind, List] : Plan.ByKind)
        Choice->addCase(getInt32(Kind), choiceAmong(List));
    }
    if (Site)
      defineSite();
  }

private:
  BasicBlock *block(function_ref<void()> Fill) {
    InsertPointGuard Restore(*this);
    BasicBlock *Made = BasicBlock::Create(F.getContext(), "", &F);
    SetInsertPoint(Made);
    Fill();
    return Made;
  }

  AllocaInst *local(size_t Bytes) {
    return new AllocaInst(ArrayType::get(getInt64Ty(), Bytes / 8), 0, "",
                          F.getEntryBlock().begin());
  }

  CallInst *ask(StringRef Name, ArrayRef<Value *> Operands) {
    SmallVector<llvm::Type *> Types(
        map_range(Operands, std::mem_fn(&Value::getType)));
    return CreateCall(M.getOrInsertFunction(
                          Name, FunctionType::get(getInt32Ty(), Types, false)),
                      Operands);
  }

  Value *field(size_t Argument, size_t Offset, llvm::Type *T) {
    return CreateLoad(
        T, CreateConstInBoundsGEP1_64(getInt8Ty(), F.getArg(ValuesParameter),
                                      Argument * sizeof(het_value) + Offset));
  }

  /// A placeholder, until it is known which kernels the runtime may call.
  Constant *site() {
    if (!Site)
      Site = new GlobalVariable(M, getInt8Ty(), true,
                                GlobalValue::ExternalLinkage, nullptr);
    return Site;
  }

  void defineSite() {
    SiteRecord Record{Plan.Asked.Operation,
                      Plan.Asked.Hint,
                      Plan.Asked.Arguments,
                      Plan.Asked.Result.Element,
                      {}};
    SmallVector<Constant *> Thunks;
    for (const Entry *Each : Candidates) {
      Record.Entries.push_back(*Each);
      bool MayBeChosen =
          any_of(make_second_range(Plan.ByKind), [&](const auto &List) {
            return is_contained(List, Each) &&
                   (!Plan.NamesDevice || !isSettled(List) ||
                    Each->needsCopies(Plan.Asked.Arguments));
          });
      Thunks.push_back(MayBeChosen ? cast<Constant>(codeOf(*Each).getCallee())
                                   : Constant::getNullValue(getPtrTy()));
    }
    Site->replaceAllUsesWith(&createUnit(
        *CreateGlobalString(abi::encode(Record), "het.site", 0, &M, false),
        Thunks));
    Site->eraseFromParent();
  }

  /// The values are copied, or their address would escape on every path.
  BasicBlock *fallback() {
    if (!Fallback)
      Fallback = block([&] {
        size_t Bytes = Plan.Asked.Arguments.size() / 2 * sizeof(het_value);
        Value *Values = local(Bytes), *Result = local(sizeof(het_value));
        CreateMemCpy(Values, Align(8), F.getArg(ValuesParameter), Align(8),
                     Bytes);
        Value *Status =
            ask("__het_call_among",
                {site(), F.getArg(DeviceParameter), Values, Result});
        CreateMemCpy(F.getArg(ResultParameter), Align(8), Result, Align(8),
                     sizeof(het_value));
        CreateRet(Status);
      });
    return Fallback;
  }

  static bool isSettled(ArrayRef<const Entry *> List) {
    return List.size() == 1 && List[0]->Alignment == 1 && !List[0]->Groups;
  }

  BasicBlock *choiceAmong(ArrayRef<const Entry *> List) {
    if (List.empty() || isSettled(List))
      return List.empty() ? fallback() : armOf(*List[0]);
    return block([&] {
      Value *Elements = getInt64(0), *Bits = getInt64(abi::MemoryAlign);
      for (auto [Index, Each] :
           std::views::enumerate(typesOf(Plan.Asked.Arguments))) {
        if (Each.isScalar())
          continue;
        Value *Rows = field(Index, offsetof(het_value, rows), getInt64Ty());
        Elements = CreateBinaryIntrinsic(
            Intrinsic::umax, Elements,
            CreateMul(Rows, field(Index, offsetof(het_value, columns),
                                  getInt64Ty())));
        Bits = CreateOr(
            CreatePtrToInt(field(Index, 0, getPtrTy()), getInt64Ty()), Bits);
      }
      SwitchInst *Choice =
          CreateSwitch(ask("__het_choose",
                           {site(), F.getArg(DeviceParameter), Elements, Bits}),
                       fallback());
      for (const Entry *Each : List)
        Choice->addCase(getInt32(find(Candidates, Each) - Candidates.begin()),
                        armOf(*Each));
    });
  }

  llvm::Type *typeOf(Type Scalar) {
    if (Scalar.Element == 's')
      return getPtrTy();
    return Scalar.Element == 'f'   ? getFloatTy()
           : Scalar.Element == 'd' ? getDoubleTy()
                                   : getIntNTy(8 * Scalar.elementBytes());
  }

  FunctionCallee codeOf(const Entry &Kernel) {
    if (Kernel.Code)
      return thunkOf(Kernel);
    if (Given->isShared(Kernel)) {
      NamedMDNode *Libraries =
          M.getOrInsertNamedMetadata("llvm.dependent-libraries");
      if (MDNode *Name =
              MDNode::get(Context, MDString::get(Context, Kernel.Library));
          !is_contained(Libraries->operands(), Name))
        Libraries->addOperand(Name);
    }
    SmallVector<llvm::Type *> Types(
        Kernel.How == Convention::Daphne ? Kernel.Results.size() / 2 : 3,
        getPtrTy());
    if (Kernel.How == Convention::Daphne) {
      // Callers widen what is narrower than an int.
      for (Type Each : typesOf(Kernel.Arguments))
        Types.push_back(typeOf(Each)->isIntegerTy() && Each.elementBytes() < 4
                            ? getInt32Ty()
                            : typeOf(Each));
      Types.append({getInt32Ty(), getPtrTy()});
    }
    return M.getOrInsertFunction(Kernel.Symbol,
                                 FunctionType::get(getVoidTy(), Types, false));
  }

  /// The type in which a het_value holds one of type \p T.
  llvm::Type *heldAs(llvm::Type *T) {
    return T->isFloatTy() ? getDoubleTy() : T->isIntegerTy() ? getInt64Ty() : T;
  }

  Value *convert(Value *V, llvm::Type *To, bool IsSigned) {
    return CreateCast(CastInst::getCastOpcode(V, IsSigned, To, IsSigned), V,
                      To);
  }

  void callDaphne(const Entry &Kernel) {
    FunctionCallee Callee = codeOf(Kernel);
    SmallVector<Value *> Operands;
    if (!Kernel.Results.empty())
      Operands.push_back(local(8));
    for (auto [Index, Each] :
         std::views::enumerate(typesOf(Plan.Asked.Arguments)))
      Operands.push_back(convert(
          field(Index, 0, heldAs(typeOf(Each))),
          Callee.getFunctionType()->getParamType(Operands.size()), true));
    Operands.append({getInt32(0), Constant::getNullValue(getPtrTy())});
    CreateCall(Callee, Operands);
    for (Type Each : typesOf(Kernel.Results)) {
      Value *Result = CreateLoad(typeOf(Each), Operands.front());
      CreateStore(convert(Result, heldAs(Result->getType()),
                          StringRef("chil").contains(Each.Element)),
                  F.getArg(ResultParameter));
      CreateStore(getInt8(Each.Element),
                  CreatePtrAdd(F.getArg(ResultParameter),
                               getInt64(offsetof(het_value, element))));
    }
  }

  BasicBlock *armOf(const Entry &Kernel) {
    if (Kernel.needsCopies(Plan.Asked.Arguments))
      return fallback();
    BasicBlock *&Arm = Arms[&Kernel];
    if (!Arm)
      Arm = block([&] {
        if (Kernel.How == Convention::Daphne)
          callDaphne(Kernel);
        else
          CreateCall(codeOf(Kernel), SmallVector<Value *>(make_pointer_range(
                                         drop_begin(F.args()))))
              ->addFnAttr(Attribute::AlwaysInline);
        CreateRet(getInt32(HET_OK));
      });
    return Arm;
  }

  Function &F;
  Module &M;
  const CallPlan &Plan;
  const Files *Given;
  std::vector<const Entry *> Candidates;
  GlobalVariable *Site = nullptr;
  BasicBlock *Fallback = nullptr;
  std::map<const Entry *, BasicBlock *> Arms;
};

} // namespace

Function &createDispatcher(CallBase &Call, const CallPlan &Plan,
                           const Files *Given) {
  Function &F =
      *Function::Create(Call.getFunctionType(), GlobalValue::InternalLinkage,
                        "het.call", Call.getModule());
  Builder(F, Plan, Given).build();
  return F;
}

} // namespace het::catalog
