#include "driver/libbpf/Command.h"
#include "targets/bpf/bytecode/Profile.h"

#include "clang/Options/Options.h"
#include "llvm/Option/ArgList.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace clang::options;

namespace het::libbpf {
namespace {

template <class... Ids> bool isAnyOf(const opt::Arg &Flag, Ids... Each) {
  return (Flag.getOption().matches(Each) || ...);
}

bool isInstructionSet(const opt::Arg &Flag) {
  return isAnyOf(Flag, OPT_mcpu_EQ) &&
         is_contained({"v1", "v2", "v3", "v4", "probe"},
                      StringRef(Flag.getValue()));
}

/// Whether a flag of a command with host inputs is meant for both sides.
bool isShared(const opt::Arg &Flag) {
  if (isAnyOf(Flag, OPT_std_EQ))
    return !StringRef(Flag.getValue()).contains("++");
  return !isAnyOf(Flag, OPT_M_Group, OPT_include_pch) &&
         isAnyOf(Flag, OPT_Preprocessor_Group, OPT_include, OPT_W_Group, OPT_w,
                 OPT_v, OPT__sysroot_EQ, OPT_ffile_prefix_map_EQ,
                 OPT_fdebug_prefix_map_EQ, OPT_fcolor_diagnostics,
                 OPT_fno_color_diagnostics, OPT_fdiagnostics_color_EQ,
                 OPT_ferror_limit_EQ, OPT_funsigned_char, OPT_fsigned_char,
                 OPT_fshort_enums, OPT_fpack_struct, OPT_fpack_struct_EQ,
                 OPT_fno_strict_aliasing, OPT_fwrapv);
}

/// Such flags are in many projects' CFLAGS.
bool describesHost(const opt::Arg &Flag) {
  return isAnyOf(Flag, OPT_march_EQ, OPT_mtune_EQ, OPT_fsanitize_EQ, OPT_m64,
                 OPT_fcf_protection_EQ, OPT_target, OPT_flto_EQ);
}

/// What libbpf's projects pass to clang. It follows the user's flags.
void addUsualFlags(std::vector<std::string> &Arguments) {
  append_range(
      Arguments,
      ArrayRef<const char *>{
          "--start-no-unused-arguments", "--target=bpf", "-O2", "-g",
          "-fno-stack-protector", "-D__TARGET_ARCH_x86",
          // Without it, the C library's headers describe a 32-bit machine.
          "-D__x86_64__", "-idirafter", "/usr/include/x86_64-linux-gnu",
          // Newer kernels' structs have anonymous members of named types.
          "-fms-extensions", "-Wno-microsoft-anon-tag",
          "--end-no-unused-arguments"});
}

} // namespace

StringRef nameOf(StringRef Input) {
  return sys::path::filename(Input).drop_back(StringRef(".bpf.c").size());
}

Command Command::take(Flags &Options) {
  std::vector<std::string> Given = Options.ClangArguments;
  SmallVector<const char *> Words;
  for (const std::string &Word : drop_begin(Given))
    Words.push_back(Word.c_str());
  unsigned MissingAt = 0, MissingCount = 0;
  opt::InputArgList Parsed = clang::getDriverOptTable().ParseArgs(
      Words, MissingAt, MissingCount, opt::Visibility(ClangOption));
  Command Result;
  if (MissingCount || Triple(Parsed.getLastArgValue(OPT_target)).isBPF())
    return Result;

  SmallPtrSet<const opt::Arg *, 4> Taken;
  for (const opt::Arg *Input : Parsed.filtered(OPT_INPUT)) {
    StringRef Path = Input->getValue();
    if (!Path.ends_with(".bpf.c") && !Path.ends_with(".bpf.o")) {
      Result.HasHostInputs = true;
      continue;
    }
    (Path.ends_with(".c") ? Result.Sources : Result.Objects).emplace_back(Path);
    Taken.insert(Input);
  }
  if (Result.empty())
    return Result;
  bool MakesNoCode = Parsed.hasArg(OPT_E, OPT_M, OPT_MM, OPT_fsyntax_only);
  Result.Links = !MakesNoCode && !Parsed.hasArg(OPT_c, OPT_S);
  Result.KeepsObjects =
      !MakesNoCode && Parsed.hasArg(OPT_c) && !Options.MergedOutput;
  Result.IsDryRun = Parsed.hasArg(OPT__HASH_HASH_HASH);

  std::vector<std::string> &Host = Options.ClangArguments;
  Host = Result.Arguments = {Given.front()};
  SmallVector<const opt::Arg *> All(Parsed.begin(), Parsed.end());
  for (auto [Index, Flag] : enumerate(All)) {
    size_t End =
        Index + 1 < All.size() ? All[Index + 1]->getIndex() : Words.size();
    ArrayRef Own = ArrayRef(Words).take_front(End).drop_front(Flag->getIndex());
    if (Taken.contains(Flag) && !Result.HasHostInputs)
      continue;
    if (!Taken.contains(Flag) && !isInstructionSet(*Flag))
      append_range(Host, Own);
    if (isAnyOf(*Flag, OPT_driver_mode) || describesHost(*Flag))
      continue;
    if (!Result.HasHostInputs || isShared(*Flag) || isInstructionSet(*Flag))
      append_range(Result.Arguments, Own);
  }
  addUsualFlags(Result.Arguments);
  if (Options.BpfProfile && Options.BpfProfile->BigEndian)
    Result.Arguments.emplace_back("--target=bpfeb");
  if (Result.Links && !Parsed.hasArg(OPT_r)) {
    Host.emplace_back("-lbpf");
    if (Parsed.hasArg(OPT_static, OPT_static_pie))
      Host.insert(Host.end(), {"-lelf", "-lz"});
  }
  return Result;
}

} // namespace het::libbpf
