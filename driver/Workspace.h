// What the steps of one command share.
#pragma once

#include "driver/Flags.h"
#include "passes/Images.h"

#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"

namespace het {

struct Workspace {
  const Flags &Options;
  clang::driver::Compilation &Plan;
  clang::DiagnosticsEngine &Diagnostics;

  const llvm::Triple &host() const;

  /// Reports \p E, if it is an error, and returns whether it was none.
  bool check(llvm::Error E) const;

  /// Writes a file that is removed when the command ends.
  llvm::Expected<const char *>
  writeTemporary(llvm::StringRef Bytes, llvm::StringRef Suffix = "o",
                 llvm::StringRef Stem = "het") const;

  /// Writes out the objects among \p Built that link into the host.
  llvm::Expected<std::vector<const char *>>
  writeHostObjects(llvm::ArrayRef<BuiltTarget> Built) const;

  /// For -save-temps: the path of the file NAME.SUFFIX for \p Input.
  std::string savedPath(llvm::StringRef Input, llvm::StringRef Suffix) const;
  /// For -save-temps: leaves each of \p Built's images.
  llvm::Error saveImages(llvm::StringRef Input,
                         llvm::ArrayRef<BuiltTarget> Built) const;

  /// Prints \p Job for -v.
  void echo(const clang::driver::Command &Job) const;
  /// Runs \p Job as a process of its own, and reports its failure.
  bool spawn(const clang::driver::Command &Job) const;
};

} // namespace het
