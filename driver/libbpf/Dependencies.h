// The make rules of -M and its relatives, in a command with host inputs. Clang
// would name the skeletons, which are gone when the command ends. The rules
// name what those were made from instead.
#pragma once

#include "llvm/Support/Error.h"

#include <map>

namespace clang {
class SourceManager;
namespace driver {
class Compilation;
} // namespace driver
} // namespace clang

namespace het::libbpf {

class Headers;

class Dependencies {
public:
  void add(llvm::StringRef Path, bool IsSystemHeader = false);
  /// Adds each file that a parse has read.
  void add(const clang::SourceManager &Sources);

  /// Makes \p Plan's jobs write drafts in \p Scratch, with the added files.
  void divert(clang::driver::Compilation &Plan, llvm::StringRef Scratch);
  /// Writes the drafts where the user wanted them, without what \p Files made
  /// for this command alone.
  llvm::Error write(const Headers &Files) const;

private:
  /// Whether each file is a system header.
  std::map<std::string, bool> Read;
  /// By destination, which several jobs may share.
  std::map<std::string, std::vector<std::string>> Drafts;
};

} // namespace het::libbpf
