// het: small tools around compiled programs and devices.

#include "het/het.h"
#include "driver/BpfRun.h"
#include "driver/BpfTools.h"
#include "driver/CallGraph.h"
#include "driver/CatalogTool.h"
#include "driver/Clangd.h"
#include "driver/CsvTool.h"
#include "driver/Inspect.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace {

Error listDevices(ArrayRef<const char *> Words) {
  if (!Words.empty()) {
    StringRef Path = Words.front();
    if (Words.size() > 1 || !Path.consume_front("--write-bpf-profile=") ||
        Path.empty())
      return createStringError(
          "the only option of 'het devices' is --write-bpf-profile=FILE");
    return het::writeKernelProfile(Path);
  }
  auto Print = [](void *, const char *Name, int Usable, const char *Text) {
    outs() << left_justify(Name, 11) << ' ' << (Usable ? "" : "unusable: ")
           << Text;
    if (Usable && StringRef(Name) == "bpf:kernel")
      outs() << het::describeKernelGroups();
    outs() << '\n';
  };
  if (het_device_list(Print, nullptr) != HET_OK)
    return createStringError(het_error_message());
  return Error::success();
}

Error inspectFiles(ArrayRef<const char *> Paths) {
  if (Paths.front() == StringRef("--dot"))
    return Paths.size() == 2 ? het::drawCallGraph(Paths[1], outs())
                             : createStringError("--dot needs one module");
  for (const char *Path : Paths)
    if (Error E = het::inspect(Path, outs()))
      return E;
  return Error::success();
}

std::string libraryDir() {
  std::string Self = sys::fs::getMainExecutable(nullptr, nullptr);
  return sys::path::parent_path(sys::path::parent_path(Self)).str() +
         "/lib/het";
}

Error runCatalog(ArrayRef<const char *> Words) {
  return het::runCatalogTool(Words, libraryDir());
}

Error runClangd(ArrayRef<const char *> Words) {
  if (!Words.empty())
    return createStringError("'het clangd' takes no arguments");
  het::printClangdConfiguration(libraryDir(), outs());
  return Error::success();
}

Error runCsv(ArrayRef<const char *> Words) try {
  het::runCsvTool(Words, libraryDir());
  return Error::success();
} catch (const std::exception &Cause) {
  return createStringError(Twine(Cause.what()));
}

struct Tool {
  StringLiteral Name, Operands, Purpose;
  Error (*Run)(ArrayRef<const char *>);
};

constexpr Tool Tools[] = {
    {"devices", "[--write-bpf-profile=FILE]",
     "List this machine's devices, or write the profile of its BPF",
     listDevices},
    {"inspect", "FILE... | --dot MODULE",
     "List the kernels and images of an object, library or program, or draw a "
     "module's call graph",
     inspectFiles},
    {"bpf-check", "[--bpf-profile=P | --bpf-groups=LIST] [--table] OBJECT...",
     "Say what BPF objects need, and what a device lacks of that",
     het::checkBpfObjects},
    {"bpf-run", "[OPTION...] [OBJECT | HEX_MEMORY]",
     "Run an object's program, or hex bytecode from standard input, in user "
     "space",
     het::runBpf},
    {"catalog", "[OPTION...] [FILE[:PRIORITY]...]",
     "List catalogs' kernels, say which one a call gets, or time them; see "
     "--help",
     runCatalog},
    {"csv", "[--stats] [OPTION...] FILE",
     "Print a CSV file's numbers, or its size and column sums; see --help",
     runCsv},
    {"clangd", "[> .clangd]",
     "Print the settings that clangd needs in a project", runClangd},
};

void printUsage(raw_ostream &OS, ArrayRef<Tool> Listed = Tools) {
  OS << "usage:\n";
  for (const Tool &Each : Listed)
    OS << "  het " << Each.Name << ' ' << Each.Operands << "\n      "
       << Each.Purpose << '\n';
}

} // namespace

int main(int Count, const char **Words) {
  InitLLVM Process(Count, Words);
  StringRef Name = Count > 1 ? Words[1] : "";
  if (Name == "--help" || Name == "-h" || Name == "help") {
    printUsage(outs());
    return 0;
  }
  if (Name == "--version") {
    outs() << "het version " HET_VERSION "\n";
    return 0;
  }
  const Tool *Chosen =
      find_if(Tools, [&](const Tool &Each) { return Each.Name == Name; });
  if (Chosen == std::end(Tools) && !Name.empty())
    WithColor::error(errs(), "het") << "unknown command '" << Name << "'\n";
  if (Chosen == std::end(Tools) ||
      (Count == 2 && !Chosen->Operands.ends_with("]"))) {
    printUsage(errs());
    return 1;
  }
  if (Count == 3 && is_contained({"--help", "-h"}, StringRef(Words[2])) &&
      !Chosen->Purpose.ends_with("--help")) {
    printUsage(outs(), *Chosen);
    return 0;
  }
  if (Error E = Chosen->Run({Words + 2, Words + Count})) {
    WithColor::error(errs(), "het") << toString(std::move(E)) << '\n';
    return 1;
  }
  return 0;
}
