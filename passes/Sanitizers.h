// What -fsanitize leaves on device code.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace het {

/// In place of sanitize_address, which the host's pass would act on.
constexpr llvm::StringLiteral SanitizedAttr = "het-sanitize-address";

} // namespace het
