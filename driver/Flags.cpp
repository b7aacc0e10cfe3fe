#include "driver/Flags.h"
#include "passes/catalog/Files.h"
#include "targets/bpf/bytecode/Profile.h"
#include "targets/cuda/compile/Toolkit.h"

#include "clang/Options/Options.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;
using namespace clang::options;

namespace het {
namespace {

/// Returns whether \p Option, which the user spelled \p Text, is ours alone.
Expected<bool> takeOwnFlag(const opt::Arg &Option, StringRef Text,
                           StringRef Output, Flags &Result) {
  if (Option.getOption().matches(OPT_offload_arch_EQ)) {
    if (Option.getNumValues() == 0)
      return createStringError("--offload-arch needs a list of targets");
    // Clang's older spelling, which CMake uses, keeps the CPU as nvcc's does.
    append_range(Text.starts_with("--cuda-gpu-arch") ? Result.Cuda.Gpus
                                                     : Result.Targets,
                 Option.getValues());
  } else if (Option.getOption().matches(OPT_cuda_path_EQ)) {
    Result.ToolkitPath = Option.getValue();
  } else if (Option.getOption().matches(OPT_save_temps_EQ)) {
    bool BesideOutput = StringRef(Option.getValue()) == "obj";
    Result.TempsDir = BesideOutput ? sys::path::parent_path(Output) : "";
  } else if (Text == "-fno-het-opt" || Text == "-fhet-opt") {
    Result.AcrossBoundary = Text == "-fhet-opt";
  } else if (Text.consume_front("--kernel-catalog=")) {
    if (!Result.Catalogs)
      Result.Catalogs = std::make_shared<catalog::Files>();
    if (Error E = Result.Catalogs->add(Text))
      return E;
  } else if (auto Device = bpf::bytecode::profileOfFlag(Text)) {
    if (!*Device)
      return createStringError(Device->error());
    Result.BpfProfile = std::make_shared<bpf::bytecode::Profile>(**Device);
  } else {
    return false;
  }
  return true;
}

/// nvcc's flags name GPUs and keep the CPU, as the default does.
void addGpus(Flags &Result) {
  if (!Result.Targets.empty()) {
    append_range(Result.Targets, Result.Cuda.Gpus);
    return;
  }
  Result.OptionalTargets = {"cpu"};
  if (Result.Cuda.Gpus.empty())
    return;
  Result.Targets = Result.OptionalTargets;
  append_range(Result.Targets, Result.Cuda.Gpus);
}

/// Our CUDA headers come before the toolkit's, even if the user names those.
/// Its libraries' headers come last.
void addSearchPaths(Flags &Result, const cuda::Toolkit &Found) {
  std::vector<std::string> &Clang = Result.ClangArguments;
  Clang.insert(Clang.end(), {"--start-no-unused-arguments", "-fuse-ld=lld",
                             "-I", Result.cudaIncludeDir(), "-isystem",
                             Result.privateDir() + "/include"});
  if (!Found.Ptxas.empty())
    Clang.insert(Clang.end(),
                 {"-idirafter", Found.Root + "/include", "-idirafter",
                  Found.Root + "/include/cccl", "-L" + Found.Root + "/lib64"});
  Clang.emplace_back("--end-no-unused-arguments");
}

/// Only a program that calls NVIDIA's driver itself depends on it.
void addDriverLibrary(Flags &Result, const cuda::Toolkit &Found) {
  std::string Stub = Found.Root + "/lib64/stubs/libcuda.so";
  if (sys::fs::exists(Stub))
    append_range(Result.ClangArguments,
                 ArrayRef<const char *>{
                     "--start-no-unused-arguments",
                     "-Wl,--push-state,--as-needed", "-Xlinker", Stub.c_str(),
                     "-Wl,--pop-state", "--end-no-unused-arguments"});
}

/// A change to a catalog rebuilds the object, and the program finds its
/// libraries.
void addCatalogs(Flags &Result) {
  std::vector<std::string> &Clang = Result.ClangArguments;
  Clang.emplace_back("--start-no-unused-arguments");
  for (const auto &File : Result.Catalogs->All)
    Clang.insert(Clang.end(), {"-Xclang", "-fdepfile-entry=" + File->Path});
  std::set<StringRef> Libraries;
  for (const catalog::Entry *Each : Result.Catalogs->entries())
    if (Result.Catalogs->isShared(*Each) &&
        Libraries.insert(Each->Library).second)
      Clang.insert(Clang.end(),
                   {"-Xlinker",
                    ("-rpath=" + sys::path::parent_path(Each->Library)).str(),
                    "-Wl,--push-state,--as-needed", "-Xlinker",
                    std::string(Each->Library), "-Wl,--pop-state"});
  Clang.emplace_back("--end-no-unused-arguments");
}

/// Clang refuses one -o for several compiled inputs. We merge them.
bool wantsMergedOutput(const opt::InputArgList &Parsed) {
  return Parsed.hasArg(OPT_o) && Parsed.hasArg(OPT_c, OPT_S) &&
         !Parsed.hasArg(OPT_E, OPT_M, OPT_MM, OPT_fsyntax_only) &&
         Parsed.getAllArgValues(OPT_INPUT).size() > 1;
}

} // namespace

Expected<Flags> parseFlags(ArrayRef<const char *> Arguments,
                           std::string LibraryDir) {
  BumpPtrAllocator Allocator;
  SmallVector<const char *> Words(Arguments.drop_front());
  if (Error E = cl::ExpansionContext(Allocator, cl::TokenizeGNUCommandLine)
                    .expandResponseFiles(Words))
    return E;
  Flags Result;
  Result.Cuda.AsNvcc = sys::path::filename(Arguments.front()) == "nvcc";
  auto Translated =
      translateNvccFlags(Words, LibraryDir + "/../bin", Result.Cuda);
  if (!Translated)
    return Translated.takeError();
  Words.clear();
  for (const std::string &Word : *Translated)
    Words.push_back(Word.c_str());
  unsigned MissingAt = 0, MissingCount = 0;
  opt::InputArgList Parsed = clang::getDriverOptTable().ParseArgs(
      Words, MissingAt, MissingCount, opt::Visibility(ClangOption));

  Result.LibraryDir = std::move(LibraryDir);
  Result.EmitLLVM = Parsed.hasArg(OPT_emit_llvm);
  Result.Contract = Parsed.getLastArgValue(OPT_ffp_contract, "off") != "off";
  // CUDA's device code is optimised whatever the level, and if none is given.
  if (const opt::Arg *Level = Parsed.getLastArg(OPT_O_Group))
    Result.AcrossBoundary = !is_contained({"-O", "-O0", "-O1", "-Og"},
                                          StringRef(Words[Level->getIndex()]));
  Result.WantsHelp = Parsed.hasArg(OPT_help);
  Result.WantsVersion = Parsed.hasArg(OPT__version);
  StringRef Output = Parsed.getLastArgValue(OPT_o);
  if (wantsMergedOutput(Parsed))
    Result.MergedOutput = Output;

  std::vector<bool> Ours(Words.size());
  for (const opt::Arg *Option : Parsed) {
    unsigned Index = Option->getIndex();
    bool IsMergedOutput =
        Result.MergedOutput && Option->getOption().matches(OPT_o);
    auto Taken = takeOwnFlag(*Option, Words[Index], Output, Result);
    if (!Taken)
      return Taken.takeError();
    Ours[Index] = *Taken || IsMergedOutput;
    bool HasSeparateValue = Option->getNumValues() == 1 &&
                            Index + 1 < Words.size() &&
                            Option->getValue() == Words[Index + 1];
    if (Ours[Index] && HasSeparateValue)
      Ours[Index + 1] = true;
  }

  std::vector<std::string> &Clang = Result.ClangArguments;
  Clang = {Arguments.front()};
  if (sys::path::filename(Arguments.front()).contains("++"))
    Clang.emplace_back("--driver-mode=g++");
  cuda::Toolkit Found = cuda::Toolkit::find(Result.ToolkitPath);
  addSearchPaths(Result, Found);
  addGpus(Result);
  for (auto [Word, IsOurs] : zip(Words, Ours))
    if (!IsOurs)
      Clang.emplace_back(Word);
  if (Result.Catalogs) {
    if (Error E = Result.Catalogs->checkLibraries())
      return E;
    addCatalogs(Result);
  }
  if (Result.Cuda.LinksDriver)
    addDriverLibrary(Result, Found);
  return Result;
}

void printOwnHelp(raw_ostream &OS) {
  OS << R"(hetcc compiles programs whose kernels run on CPU threads, in BPF and on GPUs.

  --offload-arch=LIST   Targets of kernels: cpu, bpf, sm_NN, compute_NN or all.
                        The default is cpu and portable PTX
  -arch=sm_NN, -arch=native
                        Names the GPU and keeps cpu. nvcc's other flags work too
  --bpf-profile=NAME|FILE.json
                        The BPF device to generate code for: linux (the default),
                        v1 to v4, rfc9669, nfp, windows, or one of your own
  --bpf-groups=LIST     A BPF device with only these groups of RFC 9669: base64,
                        atomic32, atomic64, divmul32, divmul64, packet
  --cuda-path=DIR       Where the CUDA Toolkit is, for ptxas and libdevice
  -emit-llvm            With -c or -S: the one module, with every target in it
  -save-temps           Also leaves NAME.host.o and each target's object
  --kernel-catalog=FILE[:PRIORITY]
                        Adds kernels for het::call: JSON, a library or an object
  -fno-het-opt          No optimisation across the boundary

All other flags are clang's:

)";
}

} // namespace het
