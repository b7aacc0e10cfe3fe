#include "driver/BpfTools.h"
#include "targets/bpf/bytecode/Host.h"

#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace het::bpf::bytecode;

namespace het {

std::string describeKernelGroups() {
  const ProfileOrError &Kernel = kernelProfile();
  std::string Text;
  for (Group Each :
       {Group::Base64, Group::Atomic64, Group::DivMul64, Group::Packet})
    if (Kernel && Kernel->has(Each))
      Text.append(Text.empty() ? "; groups " : ",").append(nameOf(Each));
  return Text;
}

Error writeKernelProfile(StringRef Path) {
  ProfileOrError Kernel = probeWholeKernel();
  if (!Kernel)
    return createStringError(Kernel.error());
  return writeToOutput(Path, [&](raw_ostream &OS) {
    OS << toJson(*Kernel);
    return Error::success();
  });
}

} // namespace het
