// The functions of a library that only some namespaces need.
#pragma once

#include "runtime/Error.h"
#include "runtime/SharedLibrary.h"

namespace het::runtime::storage {

struct Library {
  /// Throws Error.
  explicit Library(const char *Name) {
    std::string Why;
    if (!(Handle = openSharedLibrary(Name, RTLD_NOW, Why)))
      throw Error(HET_ERROR_NO_DEVICE,
                  std::string("this needs ") + Name + ": " + Why);
  }

  void *find(const char *Symbol) const {
    if (void *Found = dlsym(Handle, Symbol))
      return Found;
    throw Error(HET_ERROR_NO_DEVICE, std::string("cannot find ") + Symbol);
  }

  void *Handle;
};

// NOLINTBEGIN(bugprone-macro-parentheses): they are names.
/// A member of a class that derives from Library.
#define HET_LIBRARY_FUNCTION(Member, Function)                                 \
  decltype(&Function) Member =                                                 \
      reinterpret_cast<decltype(&Function)>(find(#Function))
// NOLINTEND(bugprone-macro-parentheses)

} // namespace het::runtime::storage
