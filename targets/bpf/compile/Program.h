// From a worker to the programs that run it.
#pragma once

#include "targets/bpf/compile/ObjectFile.h"

namespace het::bpf {

/// Adds the variants of the kernel \p Entry, and leaves \p Worker as it is.
llvm::Expected<std::vector<abi::bpf::Variant>>
buildPrograms(llvm::Function &Worker, llvm::StringRef Entry, ObjectFile &Object,
              llvm::TargetMachine &Machine);

/// A flat program is one function, whose jumps must reach across it.
constexpr size_t MaxFlatSize = 2500;

/// Likewise for the flat variant, unless it is too large for one function.
std::optional<abi::bpf::Variant> buildFlatProgram(llvm::Function &Worker,
                                                  llvm::StringRef Entry,
                                                  ObjectFile &Object,
                                                  llvm::TargetMachine &Machine);

/// See RangeChecks.cpp.
void checkRanges(llvm::Function &Region, ObjectFile &Object);

} // namespace het::bpf
