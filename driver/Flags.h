// The command line: our own flags, and what is left for clang's driver.
#pragma once

#include "driver/NvccFlags.h"
#include "driver/ParseHooks.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace het {
namespace bpf::bytecode {
struct Profile;
} // namespace bpf::bytecode

namespace catalog {
class Files;
} // namespace catalog

struct Flags {
  /// For clang's driver, with the program's name first.
  std::vector<std::string> ClangArguments;

  std::vector<std::string> Targets;
  /// Those among them that the user did not name.
  std::vector<std::string> OptionalTargets;
  CudaFlags Cuda;
  std::string ToolkitPath;
  /// See CodeOptions::BpfProfile.
  std::shared_ptr<const bpf::bytecode::Profile> BpfProfile;
  /// From --kernel-catalog, or else null.
  std::shared_ptr<catalog::Files> Catalogs;
  bool Contract = false;
  bool AcrossBoundary = true;
  bool EmitLLVM = false;
  /// Set for -save-temps: the folder to leave files in, which may be "".
  std::optional<std::string> TempsDir;
  /// Set when several inputs are compiled into this one file.
  std::optional<std::string> MergedOutput;
  /// The folder of the runtime libraries.
  std::string LibraryDir;
  bool WantsHelp = false, WantsVersion = false;
  ParseHooks Hooks;

  /// The folder of the compiler's own files.
  std::string privateDir() const { return LibraryDir + "/het"; }
  std::string cudaIncludeDir() const {
    return privateDir() + "/include/het/cuda";
  }
};

llvm::Expected<Flags> parseFlags(llvm::ArrayRef<const char *> Arguments,
                                 std::string LibraryDir);

void printOwnHelp(llvm::raw_ostream &OS);

} // namespace het
