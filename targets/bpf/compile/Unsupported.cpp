// Refuses, in source terms, what the other steps could not lower.

#include "passes/Diagnostic.h"
#include "passes/KernelCode.h"
#include "passes/ViewContext.h"
#include "passes/Vocabulary.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/fit/Chosen.h"

using namespace llvm;

namespace het::bpf {

static Error refuse(const Instruction &I, const Twine &What,
                    const Twine &Instead) {
  return errorAt(I, What + " is not supported in BPF kernels",
                 Instead + ", or leave bpf out of --offload-arch");
}

/// The intrinsics on integers that the back end takes, or a step expands.
static bool isSupportedIntrinsic(const IntrinsicInst &Call) {
  using namespace Intrinsic;
  return isa<MemIntrinsic, MinMaxIntrinsic, CmpIntrinsic, BinaryOpIntrinsic>(
             Call) ||
         is_contained({Intrinsic::abs, bitreverse, bswap, ctlz, ctpop, cttz,
                       debugtrap, fshl, fshr, ptrmask, trap, ubsantrap},
                      Call.getIntrinsicID());
}

static Error checkCall(const CallBase &Call) {
  if (Call.isInlineAsm())
    return refuse(Call, "inline assembly", "write it in C");
  const Function *Callee = Call.getCalledFunction();
  const auto *Builtin = dyn_cast<IntrinsicInst>(&Call);
  if (!Callee || wordOf(Call) || isSoftFloat(*Callee) ||
      (Builtin && isSupportedIntrinsic(*Builtin)))
    return Error::success();
  return refuse(Call, "a call to '" + sourceNameOf(*Callee) + "'",
                "compute it another way");
}

static Error check(Instruction &I) {
  if (I.isAtomic() && addressOf(I) &&
      I.getDataLayout().getTypeSizeInBits(accessedTypeOf(I)) > 64)
    return refuse(I, "an atomic operation on more than 64 bits",
                  "use a smaller type");
  // A local has no line of its own.
  if (auto *Local = dyn_cast<AllocaInst>(&I);
      Local && Local->getAlign() > abi::MemoryAlign)
    for (User *Each : Local->users())
      if (!cast<Instruction>(Each)->isLifetimeStartOrEnd())
        return refuse(*cast<Instruction>(Each),
                      "a local aligned to more than 256 bytes",
                      "lower its alignment");
  return Error::success();
}

Error rejectUnfitDevice(Lowering &Job) {
  const bytecode::Profile &Device = profileOf(Job.Options);
  auto Refuse = [&](const Twine &Why) {
    return errorAt(
        *entriesOf(Job.View).front(),
        "BPF profile '" + Device.Name + "' cannot run launched kernels: " + Why,
        "choose another profile, or leave bpf out of --offload-arch");
  };
  if (Device.BigEndian)
    return Refuse(
        "they share memory with the host, and its byte order differs");
  if (!Device.allowsLocalCalls() || Device.CallDepth < 4)
    return Refuse("they need local calls, 4 deep");
  for (Instruction *I : kernelInstructions(Job))
    if (auto *Call = dyn_cast<CallInst>(I);
        Call && !Device.Helpers.hasAsLinux("ktime_get_ns") &&
        is_contained(
            {Intrinsic::readcyclecounter, Intrinsic::readsteadycounter},
            Call->getIntrinsicID()))
      return errorAt(*I,
                     "BPF profile '" + Device.Name +
                         "' lacks Linux's clock, the helper ktime_get_ns",
                     "time the launch on the host");
  return Error::success();
}

Error rejectUnsupported(Lowering &Job) {
  ErrorList Errors;
  for (Instruction *I : kernelInstructions(Job))
    Errors.add(check(*I));
  return Errors.take();
}

Error rejectRemainingCalls(Function &Worker) {
  ErrorList Errors;
  for (CallBase *Call : allOf<CallBase>(Worker))
    Errors.add(checkCall(*Call));
  return Errors.take();
}

} // namespace het::bpf
