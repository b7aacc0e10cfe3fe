// One CUDA source: a parse for the host, and one for each GPU target beside it.
#pragma once

#include "driver/CrossingLayouts.h"
#include "driver/Flags.h"
#include "passes/cuda/Combine.h"

#include "llvm/Support/thread.h"

#include <deque>

namespace clang {
class CompilerInstance;
} // namespace clang

namespace het {

class CudaSource {
public:
  /// \p Arguments are clang's -cc1 flags for the file, taken as C++.
  CudaSource(llvm::ArrayRef<const char *> Arguments, const Flags &Options);
  ~CudaSource();

  /// The flags for the host's parse.
  const llvm::SmallVectorImpl<const char *> &hostArguments() const {
    return HostArguments;
  }
  CrossingLayouts &hostLayouts() { return HostLayouts; }

  /// Starts the device's parses, with \p Host's macros and search paths.
  void start(clang::CompilerInstance &Host, bool OneThread);

  /// Waits for them, and adds their code to \p Host. Returns warnings.
  llvm::Expected<std::vector<Diagnostic>> finish(llvm::Module &Host,
                                                 const CodeOptions &Code,
                                                 llvm::raw_ostream &Messages);
  /// After that: adds the headers that they read to \p Host's dependency file.
  void addDependencies(clang::CompilerInstance &Host) const;

  /// Does \p Host's -E or -M job, which also covers the device's side.
  bool preprocess(clang::CompilerInstance &Host);

private:
  struct Parse {
    std::string Processor;
    cuda::DeviceParse Result;
    CrossingLayouts Layouts;
    std::string Messages;
    std::vector<std::string> Headers;
    /// In place of Result, if the host only preprocesses.
    std::string Hash;
    std::optional<llvm::thread> Thread;
  };

  void planParses(const llvm::Triple &Host);
  std::vector<std::string> deviceArguments(const clang::CompilerInstance &Host,
                                           llvm::StringRef Processor) const;
  void join();

  const Flags &Options;
  std::vector<std::string> CommonFlags;
  llvm::SmallVector<const char *> HostArguments;
  CrossingLayouts HostLayouts;
  std::deque<Parse> Parses;
};

/// Whether \p Job is for -E or -M.
bool onlyPreprocesses(const clang::CompilerInvocation &Job);

/// The level that a CUDA source in \p M has asked for its kernels, if any. As
/// in nvcc, that does not follow the host's.
std::optional<llvm::OptimizationLevel> deviceLevelOf(const llvm::Module &M);

} // namespace het
