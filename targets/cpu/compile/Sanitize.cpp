#include "targets/cpu/compile/Sanitize.h"
#include "passes/Sanitizers.h"

#include "llvm/Analysis/MemoryLocation.h"

using namespace llvm;

namespace het::cpu {
namespace {

void check(Instruction &At, const Value *Address, Value *Bytes, bool Writes) {
  const Value *Base = getUnderlyingObject(Address);
  const auto *Parameter = dyn_cast<Argument>(Base);
  if (isa<AllocaInst, GlobalValue>(Base) ||
      (Parameter && Parameter->hasByValAttr()) ||
      Address->getType()->getPointerAddressSpace())
    return;
  IRBuilder<> B(&At);
  FunctionCallee Check = At.getModule()->getOrInsertFunction(
      Writes ? "__asan_storeN" : "__asan_loadN", B.getVoidTy(), B.getPtrTy(),
      B.getInt64Ty());
  CallInst *Call = B.CreateCall(Check, {const_cast<Value *>(Address),
                                        B.CreateZExt(Bytes, B.getInt64Ty())});
  Call->setDoesNotThrow();
  Call->setCannotMerge();
}

} // namespace

bool checkAddresses(Module &View) {
  // Kernels that were fused or inlined have lost their own marks.
  if (none_of(View,
              [](Function &F) { return F.hasFnAttribute(SanitizedAttr); }))
    return false;
  Type *Size = Type::getInt64Ty(View.getContext());
  for (Function &F : View) {
    if (F.isDeclaration())
      continue;
    F.setMemoryEffects(MemoryEffects::unknown());
    for (Instruction &I : instructions(F)) {
      if (auto *Copy = dyn_cast<MemTransferInst>(&I))
        check(I, Copy->getSource(), Copy->getLength(), false);
      if (auto *Fill = dyn_cast<MemIntrinsic>(&I))
        check(I, Fill->getDest(), Fill->getLength(), true);
      else if (auto Where = MemoryLocation::getOrNone(&I);
               Where && Where->Size.isPrecise())
        check(I, Where->Ptr, ConstantInt::get(Size, Where->Size.getValue()),
              !isa<LoadInst>(I));
    }
  }
  return true;
}

} // namespace het::cpu
