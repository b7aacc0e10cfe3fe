// The compiler's own files that a running program may need.
#pragma once

#include <string>
#include <string_view>

namespace het::runtime {

/// The path of lib/het/\p Name, or "". It is in \p LibraryDir, which may be
/// empty, or else beside libhet.so, or else beside the hetcc on the PATH.
std::string findInstalledFile(std::string_view Name,
                              std::string_view LibraryDir);

/// Throws Error if \p Library, from dlopen, calls another copy of the runtime.
void requireSameRuntime(void *Library);

} // namespace het::runtime
