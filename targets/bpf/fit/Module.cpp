// The order in which a module is fitted. Nothing may optimise it afterwards.

#include "passes/Diagnostic.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/events/compile/Steps.h"
#include "targets/bpf/fit/Fit.h"

using namespace llvm;

namespace het::bpf {

/// The back end would look the count up in a table, which is a map of 64 bytes.
static void countZerosWithoutTable(Function &F) {
  for (IntrinsicInst *Call : allOf<IntrinsicInst>(F)) {
    if (Call->getIntrinsicID() != Intrinsic::cttz)
      continue;
    IRBuilder<> B(Call);
    Value *X = Call->getArgOperand(0);
    Value *Below = B.CreateAnd(
        B.CreateNot(X), B.CreateSub(X, ConstantInt::get(X->getType(), 1)));
    replace(*Call, B.CreateUnaryIntrinsic(Intrinsic::ctpop, Below));
  }
}

Error fitModule(Module &M, const bytecode::Profile &Device,
                StringRef Processor) {
  bool HasOrderedAccesses =
      Processor == "v4" &&
      all_of(bytecode::allForms(), [&](const bytecode::Form &Each) {
        return Device.allows(Each) || !(Each.Name.starts_with("load_acquire") ||
                                        Each.Name.starts_with("store_release"));
      });
  het::ErrorList Errors;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    // They need gotox, and a libbpf that knows of them.
    F.addFnAttr("no-jump-tables", "true");
    if (Device.MapEntryBytes || !Device.MapKinds.has("array"))
      countZerosWithoutTable(F);
    if (!HasOrderedAccesses)
      events::lowerAtomics(F);
    Errors.add(fitAtomics(F, Device, Device.Loops));
  }
  if (!Errors.empty())
    return Errors.take();
  fitArithmetic(M, Device, Processor);
  defineSharedArithmetic(M, Device);
  return Error::success();
}

} // namespace het::bpf
