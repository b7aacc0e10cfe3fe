#include "passes/boundary/HostModel.h"
#include "passes/Form.h"
#include "passes/Replace.h"
#include "passes/boundary/Launchers.h"
#include "passes/boundary/RuntimeCalls.h"

#include "llvm/Analysis/ConstantFolding.h"

using namespace llvm;

namespace het {
namespace {

constexpr StringLiteral InitializedKind = "het.initialized";
/// SROA seldom takes a larger variable apart, and is slow to find that out.
constexpr uint64_t MaxVariableBytes = 4096;

bool isOnlyRead(const Value &Address) {
  return all_of(Address.uses(), [](const Use &U) {
    const User *Reader = U.getUser();
    if (const auto *Copy = dyn_cast<MemTransferInst>(Reader))
      return &U == &Copy->getRawSourceUse();
    return isa<LoadInst>(Reader) ||
           (isa<GEPOperator>(Reader) && isOnlyRead(*Reader));
  });
}

/// Whether folding \p I might give other bits than running it does.
bool isInexact(const Instruction &I) {
  if (!isa<FPMathOperator>(I) || isa<PHINode, SelectInst>(I))
    return false;
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call && isa<CallBase>(I))
    return false; // The copy knows no library function.
  return I.getFastMathFlags().any() ||
         (Call &&
          !is_contained({Intrinsic::ceil, Intrinsic::floor, Intrinsic::trunc,
                         Intrinsic::round, Intrinsic::fabs, Intrinsic::sqrt},
                        Call->getIntrinsicID()));
}

} // namespace

HostModel::HostModel(Module &M, const CodeOptions &Options,
                     SetVector<Function *> &Scratch)
    : M(M), Scratch(Scratch),
      Allocate(declare("het.allocation", PointerType::get(M.getContext(), 0))),
      Write(declare("het.write", Type::getVoidTy(M.getContext()))),
      Capture(declare("het.capture", Type::getVoidTy(M.getContext()))) {
  Write.setMemoryEffects(MemoryEffects::unknown());
  Allocate.addRetAttr(
      Attribute::getWithAlignment(M.getContext(), Align(abi::MemoryAlign)));
  for (GlobalVariable &Variable : M.globals())
    if (targetOf(Variable).empty() && Variable.hasDefinitiveInitializer() &&
        !isExported(Variable, Options) && isOnlyRead(Variable))
      Unwritten.insert(&Variable);
}

Function &HostModel::copy(Function &Original) {
  ValueToValueMapTy Map;
  Function &Copy = *CloneFunction(&Original, Map);
  Copy.removeFnAttr(Attribute::OptimizeNone);
  Copy.addFnAttr("no-builtins");
  Scratch.insert(&Copy);
  return Copy;
}

Function &HostModel::declare(const Twine &Name, Type *Result) {
  Function &F = *Function::Create(FunctionType::get(Result, true),
                                  GlobalValue::ExternalLinkage, Name, M);
  F.setOnlyAccessesInaccessibleMemory();
  F.setDoesNotThrow();
  F.setWillReturn();
  Scratch.insert(&F);
  return F;
}

Value *HostModel::unknown(IRBuilderBase &B, Type *T) {
  Function *&Source = Unknowns[T];
  if (!Source)
    Source = &declare("het.unknown", T);
  return B.CreateCall(Source);
}

void HostModel::modelAllocation(CallBase &Call) {
  const Use *Slot = find_if(Call.args(), receivesAllocation);
  if (Slot == Call.arg_end())
    return;
  Value *Result = *Slot;
  auto *Plain = dyn_cast<CallInst>(&Call);
  if (!Plain)
    Plain = changeToCall(cast<InvokeInst>(&Call));
  IRBuilder<> B(Plain);
  B.CreateStore(B.CreateCall(&Allocate), Result);
  if (libraryCallOf(*Plain) == "cudaMallocPitch")
    B.CreateStore(unknown(B, B.getInt64Ty()), Plain->getArgOperand(1));
  replaceByUnknown(*Plain);
}

void HostModel::foldLoad(LoadInst &Load) {
  const DataLayout &DL = M.getDataLayout();
  APInt Offset(DL.getIndexTypeSizeInBits(Load.getPointerOperandType()), 0);
  Value *Base = Load.getPointerOperand()->stripAndAccumulateConstantOffsets(
      DL, Offset, /*AllowNonInbounds=*/true);
  if (!Load.isSimple() || !Unwritten.contains(Base))
    return;
  Constant *First = ConstantFoldLoadFromConst(
      cast<GlobalVariable>(Base)->getInitializer(), Load.getType(), Offset, DL);
  if (First && !isa<UndefValue>(First))
    replace(Load, First);
}

void HostModel::apply(Function &Copy) {
  BasicBlock &Entry = Copy.getEntryBlock();
  IRBuilder<> First(&Entry, Entry.begin());
  Value *Filling = unknown(First, First.getInt8Ty());
  // An invoke that becomes a call takes its landing pad's phis with it.
  for (const WeakVH &Kept :
       SmallVector<WeakVH>(make_pointer_range(instructions(Copy)))) {
    auto *I = cast_or_null<Instruction>(Kept);
    if (!I)
      continue;
    IRBuilder<> B(I);
    if (I->isLifetimeStartOrEnd()) {
      I->eraseFromParent();
    } else if (auto *Variable = dyn_cast<AllocaInst>(I)) {
      initialize(*Variable, Filling);
    } else if (isInexact(*I)) {
      replace(*I, unknown(B, I->getType()));
    } else if (auto *Call = dyn_cast<CallBase>(I)) {
      modelAllocation(*Call);
    } else if (auto *Load = dyn_cast<LoadInst>(I)) {
      foldLoad(*Load);
    } else if (isa<PHINode, SelectInst, StoreInst>(I)) {
      B.SetInsertPoint(&Entry, Entry.begin());
      for (Use &Operand : I->operands())
        if (isa<UndefValue>(Operand) && !Operand->getType()->isTokenTy())
          Operand = unknown(B, Operand->getType());
    }
  }
}

/// LLVM would give an unset variable whichever value suits it.
void HostModel::initialize(AllocaInst &Variable, Value *Filling) {
  std::optional<TypeSize> Size = Variable.getAllocationSize(M.getDataLayout());
  if (!Size || Size->isScalable() || Variable.hasMetadata(InitializedKind))
    return;
  Variable.setMetadata(InitializedKind, MDNode::get(M.getContext(), {}));
  IRBuilder<> B(Variable.getNextNode());
  if (*Size > MaxVariableBytes)
    B.CreateCall(&Write, &Variable);
  else
    B.CreateMemSet(&Variable, Filling, *Size, {});
}

/// Some devices reach all of the host's memory, so what a kernel is given a
/// pointer to may have changed after the next wait.
void HostModel::makeOpaque(const Launch &Each) {
  IRBuilder<> B(&Each.call());
  ArgumentLayout Layout = Each.layout();
  std::vector<uint32_t> Pointers = Layout.pointerOffsets(M.getDataLayout());
  SmallVector<Value *> Given;
  for (auto [Argument, Place] : zip(Each.arguments(), Layout.Parameters)) {
    if (!Place.ByValue) {
      Given.push_back(Argument);
      continue;
    }
    for (uint32_t Offset : Pointers)
      if (Offset >= Place.Offset && Offset < Place.Offset + Place.Size)
        Given.push_back(B.CreateAlignedLoad(
            B.getPtrTy(),
            B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Argument,
                                         Offset - Place.Offset),
            Align()));
  }
  B.CreateCall(&Capture, Given);
  B.CreateCall(&Write, Each.event());
  replaceByUnknown(Each.call());
}

void HostModel::replaceByUnknown(CallInst &Call) {
  IRBuilder<> B(&Call);
  if (!Call.use_empty())
    Call.replaceAllUsesWith(unknown(B, Call.getType()));
  Call.eraseFromParent();
}

bool HostModel::isAllocation(const Value *V) const {
  const auto *Call = dyn_cast<CallInst>(V);
  return isa<ConstantPointerNull>(V) ||
         (Call && Call->getCalledOperand() == &Allocate);
}

} // namespace het
