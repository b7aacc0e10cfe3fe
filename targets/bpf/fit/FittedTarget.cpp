#include "targets/bpf/fit/FittedTarget.h"
#include "targets/bpf/fit/Fit.h"

using namespace llvm;

namespace het::bpf {

Expected<std::unique_ptr<TargetMachine>>
FittedTarget::createFittingMachine(StringRef Wanted, StringRef Features,
                                   const CodeOptions &Options) const {
  if (!Options.BpfProfile)
    return createMachineFor(Wanted, Features);
  const bytecode::Profile &Device = *Options.BpfProfile;
  if (Error E = checkDevice(Device, Triple))
    return E;
  return createMachineFor(
      processorFor(Device, Wanted),
      (Features + (needsAlu32(Device) ? ",+alu32" : "")).str());
}

Error FittedTarget::fit(Lowering &Job) {
  if (!Job.Options.BpfProfile)
    return Error::success();
  return fitModule(Job.View, *Job.Options.BpfProfile,
                   Job.Machine.getTargetCPU());
}

Expected<std::vector<Image>> FittedTarget::emit(Lowering &Job) const {
  // A view of only foreign code has not been lowered.
  if (Error E = fit(Job))
    return E;
  Expected<std::vector<Image>> Images = Target::emit(Job);
  if (Images)
    if (Error E = checkAndRecord(Images->front().Bytes, Job.Options))
      return E;
  return Images;
}

} // namespace het::bpf
