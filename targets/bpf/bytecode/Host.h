// The profiles of a running program's BPF devices. Only the runtime has these.
#pragma once

#include "targets/bpf/bytecode/Profile.h"

namespace het::bpf::bytecode {

/// What the user-space executor impersonates: HET_BPF_PROFILE's name, file or
/// list of groups, or else Linux's. Read once.
const ProfileOrError &impersonatedProfile();

/// Linux's profile, less the instructions that the running kernel refuses.
/// Probed once, in about a millisecond. Fails without the right to load
/// programs.
const ProfileOrError &kernelProfile();

/// The same, with the kernel's helpers, maps and program types too, which takes
/// longer.
ProfileOrError probeWholeKernel();

} // namespace het::bpf::bytecode
