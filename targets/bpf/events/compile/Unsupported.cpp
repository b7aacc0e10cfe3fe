// What an event program cannot do. Only what survives optimisation is judged.

#include "passes/CallGraph.h"
#include "passes/Diagnostic.h"
#include "passes/Form.h"
#include "passes/Pinned.h"
#include "targets/bpf/events/compile/Steps.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace het::bpf::events {
namespace {

Error refuse(const Instruction &I, const Twine &What, const Twine &Remedy) {
  return errorAt(I, "an event program cannot " + What, Remedy);
}

bool computesWithFloats(const Instruction &I) {
  auto IsFloat = [](const Value *V) {
    return V->getType()->isFPOrFPVectorTy();
  };
  return !isa<LoadInst, StoreInst, PHINode, SelectInst, BitCastInst>(I) &&
         (IsFloat(&I) || any_of(I.operand_values(), IsFloat));
}

/// Whether \p Address rests on a pointer that the host stored.
bool isHostAddress(const Value *Address, const Program &P) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Address, Objects);
  return any_of(Objects, [&](const Value *Object) {
    if (const auto *Cast = dyn_cast<IntToPtrInst>(Object))
      Object = Cast->getOperand(0);
    const auto *Load = dyn_cast<LoadInst>(Object);
    return Load && getUnderlyingObject(Load->getPointerOperand()) == P.Captures;
  });
}

bool touchesHostMemory(const Instruction &I, const Program &P) {
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return isHostAddress(Store->getPointerOperand(), P);
  return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(I) &&
         any_of(I.operand_values(), [&](const Value *V) {
           return V->getType()->isPointerTy() && isHostAddress(V, P);
         });
}

/// Any other would take a loop, for which Linux could prove no bound.
Error checkAtomicUpdate(const Instruction &I) {
  using Op = AtomicRMWInst;
  uint64_t Bits =
      I.getDataLayout().getTypeSizeInBits(I.getOperand(1)->getType());
  if (Bits != 32 && Bits != 64)
    return refuse(I, "update a value of this size atomically",
                  "use an integer of 32 or 64 bits");
  if (const auto *Update = dyn_cast<Op>(&I);
      Update &&
      !is_contained({Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor, Op::Xchg},
                    Update->getOperation()))
    return refuse(I,
                  "take an atomic '" +
                      Op::getOperationName(Update->getOperation()) + "'",
                  "use a per-CPU map, or compare and exchange in a loop with "
                  "a bound");
  return Error::success();
}

Error checkGlobals(const Instruction &I) {
  het::ErrorList Errors;
  forEachGlobalIn(I, [&](GlobalValue &G) {
    if (attributeOf(G, BoundAttr).isValid())
      Errors.add(refuse(I,
                        "use anything but the maps in the host global '" +
                            sourceNameOf(G) + "'",
                        "capture a copy of the value"));
    else if (isa<GlobalVariable>(G) && reachableFrom(&G).size() > 1)
      Errors.add(refuse(I, "use a constant that holds pointers",
                        "store the contents themselves, as in an array of "
                        "arrays of char"));
  });
  return Errors.take();
}

Error check(const Instruction &I, const Program &P) {
  if (computesWithFloats(I))
    return refuse(I, "compute with floating point",
                  "use integers, and convert on the host");
  if (const auto *Local = dyn_cast<AllocaInst>(&I);
      Local && !Local->isStaticAlloca())
    return refuse(I, "have an array of variable length", "give it a fixed one");
  if (touchesHostMemory(I, P))
    return refuse(I,
                  "reach the host's memory through a captured pointer or "
                  "reference",
                  "capture the value itself, with a std::array for a list, or "
                  "keep it in a map");
  // It would take a loop with more paths than Linux follows.
  if (I.isIntDivRem() && I.getType()->getScalarSizeInBits() > 64)
    return refuse(I, "divide integers of more than 64 bits",
                  "shift instead, or divide on the host");
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    if (Error E = checkAtomicUpdate(I))
      return E;
  const auto *Call = dyn_cast<CallBase>(&I);
  if (Call && Call->isIndirectCall())
    return refuse(I, "call through a pointer",
                  "use a switch, or a program_array for tail calls");
  if (const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      Callee && !Callee->isIntrinsic())
    return refuse(I, "call '" + sourceNameOf(*Callee) + "'",
                  "do this on the host");
  return checkGlobals(I);
}

} // namespace

Error rejectUnsupported(const Program &P) {
  het::ErrorList Errors;
  for (const Instruction &I : instructions(*P.Code))
    Errors.add(check(I, P));
  return Errors.take();
}

} // namespace het::bpf::events
