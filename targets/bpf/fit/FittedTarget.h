// What the BPF targets share: their code is fitted to the chosen profile, and
// each of their objects is checked against it.
#pragma once

#include "passes/Target.h"

namespace het::bpf {

class FittedTarget : public Target {
public:
  using Target::Target;

  llvm::Expected<std::vector<Image>> emit(Lowering &Job) const override;

protected:
  /// The machine of the newest processor, up to \p Wanted, that suits the
  /// device.
  llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
  createFittingMachine(llvm::StringRef Wanted, llvm::StringRef Features,
                       const CodeOptions &Options) const;

  /// For the end of lower. It may be repeated.
  static llvm::Error fit(Lowering &Job);
};

} // namespace het::bpf
