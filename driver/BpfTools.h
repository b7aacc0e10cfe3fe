// The commands of het that deal with BPF profiles.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace het {

/// het bpf-check.
llvm::Error checkBpfObjects(llvm::ArrayRef<const char *> Words);

/// The groups that the running kernel has, for its line in a list of devices.
std::string describeKernelGroups();

/// Probes the running kernel. \p Path may be "-".
llvm::Error writeKernelProfile(llvm::StringRef Path);

} // namespace het
