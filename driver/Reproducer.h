// What a crash of the compiler leaves for its report.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace het {

/// The first argument of the process that writes it.
constexpr llvm::StringLiteral ReproducerFlag = "--het-reproducer";

/// Both parses of a CUDA source may crash, and the second would end the process
/// before the first is reported. LLVM puts these handlers back at a crash, so
/// they must be set before its own.
void holdLaterCrashes();

/// Makes a crash start that process, with the same \p Words.
void leaveReproducerOnCrash(llvm::ArrayRef<const char *> Words);

/// Writes a folder with each source, its headers included, and the command.
bool writeReproducer(llvm::ArrayRef<const char *> Words);

} // namespace het
