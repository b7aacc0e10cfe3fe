// Gives each atomic of 32 or 64 bits a form that the device has.
//
//   atomicrmw add %p, %x seq_cst       atomicrmw add %p, %x monotonic, which is
//                                      the plain form, if nothing uses it
//
//   %v = atomicrmw or %p, %x           a loop around cmpxchg

#include "passes/Diagnostic.h"
#include "targets/bpf/bytecode/Check.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/fit/Fit.h"

#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace het::bpf {
namespace {

/// Where a verifier must see a loop end. A try fails only if another processor
/// wrote during it.
constexpr unsigned MaxTries = 1024;

enum class Way { Keep, Plain, Fetching, Fence, Loop, None };

struct Choice {
  Way How = Way::Keep;
  /// The instruction that the source asks for.
  std::string Wanted = {};
};

/// The way to write a fence in BPF.
bool isSwapOfUnreadLocal(const AtomicRMWInst &Update) {
  const auto *Local = dyn_cast<AllocaInst>(Update.getPointerOperand());
  return Local && all_of(Local->uses(), [](const Use &Each) {
           const auto *Swap = dyn_cast<AtomicRMWInst>(Each.getUser());
           return Swap ? Each.getOperandNo() == 0 && Swap->use_empty()
                       : isa<StoreInst>(Each.getUser()) &&
                             Each.getOperandNo() == 1;
         });
}

Choice choose(const Instruction &I, const bytecode::Profile &Device) {
  using Op = AtomicRMWInst;
  if (!isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    return {};
  uint64_t Bits =
      I.getDataLayout().getTypeSizeInBits(I.getOperand(1)->getType());
  if (Bits != 32 && Bits != 64)
    return {};
  std::string Size = utostr(Bits), Swap = "cmpxchg" + Size;
  const auto *Update = dyn_cast<AtomicRMWInst>(&I);
  if (!Update)
    return {Device.allows(Swap) ? Way::Keep : Way::None, Swap};

  Way Otherwise = Device.allows(Swap) ? Way::Loop : Way::None;
  Op::BinOp Operation = Update->getOperation();
  if (Operation == Op::Xchg) {
    if (Device.allows("xchg" + Size))
      return {};
    return {isSwapOfUnreadLocal(*Update) ? Way::Fence : Otherwise,
            "xchg" + Size};
  }
  if (!is_contained({Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor}, Operation))
    return {Otherwise, Swap};
  std::string Name =
      Op::getOperationName(Operation == Op::Sub ? Op::Add : Operation).str() +
      Size;
  std::string Plain = "atomic_" + Name, Fetching = "atomic_fetch_" + Name;
  bool HasPlain = I.use_empty() && Device.allows(Plain);
  if (Device.allows(Fetching))
    return {HasPlain ? Way::Keep : Way::Fetching};
  return {HasPlain ? Way::Plain : Otherwise, I.use_empty() ? Plain : Fetching};
}

void makePlain(AtomicRMWInst &Update) {
  Update.setOrdering(AtomicOrdering::Monotonic);
  // Before v3, the back end cannot subtract 32 bits.
  if (Update.getOperation() == AtomicRMWInst::Sub) {
    Update.setOperation(AtomicRMWInst::Add);
    Update.setOperand(1,
                      IRBuilder<>(&Update).CreateNeg(Update.getValOperand()));
  }
}

void retryInLoop(AtomicRMWInst &Update, bool Bounded) {
  IRBuilder<> B(&Update);
  Type *T = Update.getType()->isPointerTy() ? B.getInt64Ty() : Update.getType();
  Value *Operand = B.CreateBitOrPointerCast(Update.getValOperand(), T);
  BasicBlock *Before = Update.getParent();
  Value *Old = updateInLoop(Update, T, [&](IRBuilderBase &At, Value *Found) {
    return buildAtomicRMWValue(Update.getOperation(), At, Found, Operand);
  });
  BasicBlock *After = Update.getParent(),
             *Retry = After->getSinglePredecessor();
  B.SetInsertPoint(&Update);
  replace(Update, B.CreateBitOrPointerCast(Old, Update.getType()));
  if (!Bounded)
    return;
  B.SetInsertPoint(Retry, Retry->begin());
  PHINode *Tries = B.CreatePHI(B.getInt64Ty(), 2);
  auto *Branch = cast<BranchInst>(Retry->getTerminator());
  B.SetInsertPoint(Branch);
  Value *Next = B.CreateAdd(Tries, B.getInt64(1));
  Tries->addIncoming(B.getInt64(0), Before);
  Tries->addIncoming(Next, Retry);
  Branch->setCondition(B.CreateOr(Branch->getCondition(),
                                  B.CreateICmpEQ(Next, B.getInt64(MaxTries))));
}

/// Any other atomic must do, and a device with none has nothing to order.
void fenceByAdding(AtomicRMWInst &Swap, const bytecode::Profile &Device) {
  for (unsigned Bits : {32, 64}) {
    IRBuilder<> B(&Swap);
    if (Bits > Swap.getDataLayout().getTypeSizeInBits(Swap.getType()) ||
        !Device.allows("atomic_add" + utostr(Bits)))
      continue;
    B.CreateAtomicRMW(AtomicRMWInst::Add, Swap.getPointerOperand(),
                      B.getIntN(Bits, 0), {},
                      Device.allows("atomic_fetch_add" + utostr(Bits))
                          ? Swap.getOrdering()
                          : AtomicOrdering::Monotonic);
    break;
  }
  Swap.eraseFromParent();
}

} // namespace

bool atomicsFit(const Function &F, const bytecode::Profile &Device) {
  return none_of(instructions(F), [&](const Instruction &I) {
    return choose(I, Device).How == Way::None;
  });
}

Error fitAtomics(Function &F, const bytecode::Profile &Device,
                 bytecode::LoopKind Loops) {
  het::ErrorList Errors;
  for (Instruction *I : allOf(F)) {
    auto [How, Wanted] = choose(*I, Device);
    auto *Update = dyn_cast<AtomicRMWInst>(I);
    if (How == Way::Plain)
      makePlain(*Update);
    else if (How == Way::Fetching)
      Update->setOrdering(AtomicOrdering::SequentiallyConsistent);
    else if (How == Way::Fence)
      fenceByAdding(*Update, Device);
    else if (How == Way::Loop && Loops != bytecode::LoopKind::None)
      retryInLoop(*Update, Loops == bytecode::LoopKind::Bounded);
    else if (How != Way::Keep)
      Errors.add(errorAt(
          *I, bytecode::describeLack(Device, *bytecode::formNamed(Wanted)),
          "no other instruction of this device can do this atomically; give "
          "each processor its own copy, or choose another profile"));
  }
  return Errors.take();
}

} // namespace het::bpf
