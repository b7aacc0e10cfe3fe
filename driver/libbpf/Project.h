// The BPF half of a libbpf project, which is built before the host's.
#pragma once

#include "driver/CrossingLayouts.h"
#include "driver/libbpf/Command.h"
#include "driver/libbpf/Dependencies.h"
#include "driver/libbpf/Headers.h"

namespace clang {
class DiagnosticsEngine;
} // namespace clang

namespace het::libbpf {

class Project {
public:
  /// Takes the BPF inputs out of \p Options.
  Project(Flags &Options, clang::DiagnosticsEngine &Diagnostics)
      : Options(Options), Diagnostics(Diagnostics),
        Own(Command::take(Options)) {}
  ~Project();

  /// Builds them, and makes the host's parses see their skeletons and check
  /// their structs. Reports a failure.
  bool build();
  bool leavesNothingToDo() const { return !Own.empty() && !Own.HasHostInputs; }
  /// These go before and after the host's jobs, for the sake of -M.
  void prepare(clang::driver::Compilation &HostPlan);
  bool finish() const;

private:
  bool check(llvm::Error E) const;
  llvm::Error start();
  /// Runs clang with the BPF side's flags and then \p Extra.
  bool compile(llvm::ArrayRef<std::string> Extra, ParseCheck Check = nullptr);
  bool buildAlone();
  bool buildForHost(const std::string &Source);
  llvm::Error addSkeleton(llvm::StringRef Input, llvm::StringRef Object);

  Flags &Options;
  clang::DiagnosticsEngine &Diagnostics;
  Command Own;
  std::string Scratch;
  llvm::IntrusiveRefCntPtr<Headers> Files;
  std::vector<CrossingLayouts> Crossing;
  Dependencies Rules;
  bool HasRunBackEnd = false;
};

} // namespace het::libbpf
