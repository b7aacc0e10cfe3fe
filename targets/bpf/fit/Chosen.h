// The BPF device that code is generated for.
#pragma once

#include "passes/Target.h"
#include "targets/bpf/bytecode/Profile.h"

namespace het::bpf {

inline const bytecode::Profile &profileOf(const CodeOptions &Options) {
  return Options.BpfProfile ? *Options.BpfProfile : bytecode::linuxProfile();
}

} // namespace het::bpf
