// Clang's driver, which turns a command line into jobs.
#pragma once

#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"

namespace het {

class Planner {
public:
  explicit Planner(clang::DiagnosticsEngine &Diagnostics);

  /// Null after an error, which has been reported. The plan refers to this
  /// planner and to \p Arguments.
  std::unique_ptr<clang::driver::Compilation>
  plan(llvm::ArrayRef<std::string> Arguments);

private:
  clang::driver::Driver Clang;
};

} // namespace het
