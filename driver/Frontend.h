// Running one clang -cc1 job in this process, with our passes around its own.
#pragma once

#include "driver/Flags.h"
#include "passes/Images.h"

namespace het {

struct CompileJob {
  /// Without "-cc1".
  llvm::ArrayRef<const char *> Arguments;

  enum Mode : uint8_t {
    Alone,
    /// If the input has device code, hand it over instead of compiling it.
    HandOverDeviceCode,
    HandOverAll,
  } How = Alone;
  /// If not empty, compile this instead of the job's input.
  llvm::StringRef Bitcode;
  /// If not empty, write this instead of the job's output.
  llvm::StringRef Output;
  /// Whether to write one of clang's own -save-temps files, named by Output's
  /// extension, instead of the job's product.
  bool IsIntermediate = false;
  /// Whether this command links the output, and so can add objects to it.
  bool FeedsLink = false;
  /// See CodeOptions::WholeProgram.
  bool IsWholeProgram = false;
  /// Whether the process ends soon, so that memory need not be freed.
  bool IsLast = false;
};

struct CompileResult {
  bool Succeeded = false;
  /// The input's module, if it was handed over.
  std::string HandedOver;
  /// Objects in here that link into the host are not part of the output yet.
  std::vector<BuiltTarget> Built;
};

/// Diagnostics go to \p Messages.
CompileResult runCompileJob(const CompileJob &Job, const Flags &Options,
                            llvm::raw_ostream &Messages);

/// Whether the job uses state that the whole process shares, or prints by
/// itself, and so cannot run beside another.
bool needsProcessToItself(llvm::ArrayRef<const char *> Arguments);

} // namespace het
