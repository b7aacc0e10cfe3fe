// Gives a worker one address space, the heap, and has it reach that by offset.
//
//   %a = alloca [9 x i32]             %a = gep %locals, 64
//   load (gep @table, %i)             %t = gep %constants, 128
//                                     %o = gep %t, -%heap_base
//                                     load (gep %o, %i)
//
// A pointer keeps the host's value wherever it is stored or compared. Only the
// operand of an access is an offset, until RangeChecks.cpp makes it a pointer
// into the map.

#include "passes/CallGraph.h"
#include "passes/Vocabulary.h"
#include "targets/bpf/compile/ConstantPool.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/compile/Variables.h"

#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace het::bpf {
namespace {

/// Subtracts the heap's base where a pointer is born rather than where it is
/// used, which is mostly outside the loop that indexes it.
class Rebaser {
public:
  explicit Rebaser(Function &Worker)
      : B(&Worker.getEntryBlock().front()),
        MinusBase(
            cast<Instruction>(B.CreateNeg(Worker.getArg(HeapBaseParameter)))) {}

  Value *offsetOf(Value *Pointer) {
    if (Value *Known = Offsets.lookup(Pointer))
      return Known;
    Instruction *Offset = nullptr;
    if (auto *Step = dyn_cast<GetElementPtrInst>(Pointer)) {
      Offset = Step->clone();
      Offset->setOperand(0, offsetOf(Step->getPointerOperand()));
      Offset->dropPoisonGeneratingFlags();
    } else {
      Offset = GetElementPtrInst::Create(B.getInt8Ty(), Pointer, {MinusBase});
    }
    auto *Birth = dyn_cast<Instruction>(Pointer);
    Offset->insertBefore(
        *(Birth ? Birth : MinusBase)->getInsertionPointAfterDef());
    return Offsets[Pointer] = Offset;
  }

private:
  IRBuilder<> B;
  Instruction *MinusBase;
  DenseMap<Value *, Value *> Offsets;
};

Value *addressIn(Function &Worker, WorkerParameter Area, uint64_t Offset) {
  IRBuilder<> B(&Worker.getEntryBlock().front());
  return B.CreatePtrAdd(Worker.getArg(Area), B.getInt64(Offset));
}

} // namespace

Use *addressOf(Instruction &I) {
  if (isa<StoreInst>(I))
    return &I.getOperandUse(StoreInst::getPointerOperandIndex());
  if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(I))
    return &I.getOperandUse(0);
  return nullptr;
}

Type *accessedTypeOf(Instruction &Access) {
  return isa<LoadInst, StoreInst>(Access) ? getLoadStoreType(&Access)
                                          : Access.getOperand(1)->getType();
}

uint64_t moveLocalsToHeap(Function &Worker) {
  uint64_t Size = 0;
  for (AllocaInst *Local : allOf<AllocaInst>(Worker)) {
    if (isVariable(*Local))
      continue;
    uint64_t At = alignTo(Size, Local->getAlign());
    Size = At + *Local->getAllocationSize(Worker.getDataLayout());
    replace(*Local, addressIn(Worker, LocalsParameter, At));
  }
  return alignTo(Size, abi::MemoryAlign);
}

uint64_t moveGlobalsToHeap(Function &Worker, ConstantPool &Pool) {
  SetVector<Constant *> Variables;
  for (Instruction &I : instructions(Worker))
    forEachGlobalIn(I, [&](GlobalValue &G) {
      if (isa<GlobalVariable>(G))
        Variables.insert(&G);
    });
  convertUsersOfConstantsToInstructions(Variables.getArrayRef(), &Worker);
  const DataLayout &DL = Worker.getDataLayout();
  uint64_t SharedBytes = 0;
  auto AddressOf = [&](GlobalVariable &G) {
    if (!isShared(G))
      return addressIn(Worker, ConstantsParameter, Pool.offsetOf(G));
    uint64_t At = alignTo(SharedBytes, DL.getPreferredAlign(&G));
    SharedBytes = At + DL.getTypeAllocSize(G.getValueType());
    return addressIn(Worker, SharedParameter, At);
  };
  for (Constant *Variable : Variables)
    Variable->replaceUsesWithIf(
        AddressOf(cast<GlobalVariable>(*Variable)), [&](Use &U) {
          auto *User = dyn_cast<Instruction>(U.getUser());
          return User && User->getFunction() == &Worker;
        });

  SharedBytes = alignTo(SharedBytes, abi::MemoryAlign);
  for (CallInst *Call : allOf<CallInst>(Worker))
    if (wordOf(*Call) == Word::DynamicShared)
      replace(*Call, addressIn(Worker, SharedParameter, SharedBytes));
  return SharedBytes;
}

/// The heap allows any alignment, and the back end would split the accesses.
void ignoreAlignment(Function &Worker) {
  for (Instruction &I : instructions(Worker))
    if (isa<LoadInst, StoreInst>(I) && !isa<AllocaInst>(*addressOf(I)))
      setLoadStoreAlignment(&I, Align(8));
}

void accessByOffset(Function &Worker) {
  Rebaser Offsets(Worker);
  SmallVector<WeakTrackingVH> Replaced;
  for (Instruction *I : allOf(Worker)) {
    if (Use *Address = addressOf(*I); Address && !isa<AllocaInst>(*Address)) {
      Replaced.emplace_back(Address->get());
      Address->set(Offsets.offsetOf(*Address));
    }
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
}

} // namespace het::bpf
