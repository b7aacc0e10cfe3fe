// Calls a chosen kernel. Throws Error, or whatever the kernel does.
#pragma once

#include "runtime/catalog/Entry.h"

namespace het::runtime {
class Handle;
} // namespace het::runtime

namespace het::catalog {

/// Gives the kernel copies of the arrays that need a cast and, if \p Moves, of
/// those that \p Device cannot reach. \p Device may be null for scalars.
void invoke(const Entry &Kernel, std::string_view GivenTypes,
            runtime::Handle *Device, bool Moves, const het_value *Arguments,
            het_value &Result);

inline size_t elementsOf(const het_value &Array) {
  return Array.rows * Array.columns;
}

/// Leaves it as it is unless \p Element is a number's.
void castResult(het_value &Result, char Element);

/// Casts \p Count elements.
void convert(const void *From, char FromElement, void *To, char ToElement,
             size_t Count);

} // namespace het::catalog
