#include "targets/bpf/bytecode/Host.h"
#include "runtime/Error.h"
#include "targets/bpf/device/Libbpf.h"

#include <sys/syscall.h>
#include <sys/utsname.h>
#include <system_error>
#include <unistd.h>

#include <cstring>

namespace het::bpf::bytecode {
namespace {

constexpr Instruction Clear{0xb7, 0, 0, 0, 0};

/// Returns errno, or zero.
int tryCommand(bpf_cmd Command, bpf_attr &Attributes) {
  long File = syscall(SYS_bpf, Command, &Attributes, sizeof Attributes);
  if (File < 0)
    return errno;
  close(int(File));
  return 0;
}

struct Verdict {
  int Problem;
  std::string Log;
};

/// Loads \p Sample where r0, r1 and the top word of the stack are zero.
Verdict load(Instruction Sample) {
  const Instruction Program[] = {
      Clear, {0xb7, 1, 0, 0, 0}, {0x7b, FramePointer, 0, -8, 0}, Sample,
      Clear, {0x95, 0, 0, 0, 0}};
  char Log[4096] = "";
  bpf_attr Attributes;
  std::memset(&Attributes, 0, sizeof Attributes);
  Attributes.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
  Attributes.insns = reinterpret_cast<uintptr_t>(Program);
  Attributes.insn_cnt = std::size(Program);
  Attributes.license = reinterpret_cast<uintptr_t>("GPL");
  Attributes.log_buf = reinterpret_cast<uintptr_t>(Log);
  Attributes.log_size = sizeof Log;
  Attributes.log_level = 1;
  return {tryCommand(BPF_PROG_LOAD, Attributes), Log};
}

bool grantsArena() {
  constexpr uint32_t ArenaMap = 33;
  bpf_attr Attributes;
  std::memset(&Attributes, 0, sizeof Attributes);
  Attributes.map_type = ArenaMap;
  Attributes.max_entries = 1;
  Attributes.map_flags = BPF_F_MMAPABLE;
  return !tryCommand(BPF_MAP_CREATE, Attributes);
}

ProfileOrError probeInstructions() {
  if (int Problem = load(Clear).Problem)
    return std::unexpected("cannot load a BPF program to probe Linux with: " +
                           std::generic_category().message(Problem));
  // The newest instruction of each version stands for the rest.
  Profile Result = *findProfile("v1");
  for (auto [Version, Sample] :
       {std::pair<const char *, Instruction>{"v2", {0xa5, 1, 0, 0, 0}},
        {"v3", {0xdb, FramePointer, 1, -8, Fetch}},
        {"v4", {0xbf, 0, 1, 8, 0}}})
    if (!load(Sample).Problem)
      Result = *findProfile(Version);

  // These two are valid only in a longer program, so the complaint decides.
  auto IsKnown = [](Instruction Sample) {
    std::string Log = load(Sample).Log;
    return !Log.contains("unknown opcode") && !Log.contains("reserved fields");
  };
  bool HasOrder = !load({0xdb, 1, FramePointer, -8, LoadAcquire}).Problem;
  for (auto [Prefix, IsThere] :
       {std::pair{"callx", IsKnown({0x8d, 1, 0, 0, 0})},
        {"gotox", IsKnown({0x0d, 1, 0, 0, 0})},
        {"may_goto", !load({0xe5, 0, 0, 1, 0}).Problem},
        {"addr_space_cast", grantsArena()},
        {"load_acquire", HasOrder},
        {"store_release", HasOrder}})
    for (const Form &Each : allForms())
      if (Each.Name.starts_with(Prefix))
        Result.set(Each, IsThere);

  utsname System{};
  uname(&System);
  Result.Name = std::string("Linux ") + System.release;
  Result.Description = "Probed by het devices";
  return Result;
}

void keepOnly(FeatureSet &Set, auto IsThere) {
  std::span Names = linuxNames(Set.Of);
  Set.Listed.emplace();
  for (uint32_t Number = 1; Number < Names.size(); ++Number)
    if (IsThere(Number))
      Set.Listed->emplace(Number, Names[Number]);
  if (Set.Listed->size() + 1 == Names.size())
    Set.Listed.reset();
}

} // namespace

const ProfileOrError &impersonatedProfile() {
  static const ProfileOrError &Chosen = *new ProfileOrError([] {
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    const char *Text = std::getenv("HET_BPF_PROFILE");
    return findProfile(Text && *Text ? Text : "linux")
        .transform_error(
            [](const std::string &Why) { return "HET_BPF_PROFILE: " + Why; });
  }());
  return Chosen;
}

const ProfileOrError &kernelProfile() {
  static const ProfileOrError &Probed =
      *new ProfileOrError(probeInstructions());
  return Probed;
}

ProfileOrError probeWholeKernel() try {
  ProfileOrError Result = kernelProfile();
  if (!Result)
    return Result;
  runtime::bpf::Libbpf Api;
  runtime::bpf::Libbpf::Silence Quiet(Api);
  // Which of its helpers a program may call depends on the program's type.
  keepOnly(Result->Helpers, [](uint32_t Number) {
    return !load({0x85, 0, 0, 0, int32_t(Number)}).Log.contains("invalid func");
  });
  // What libbpf is too old to probe is left for Linux to refuse.
  keepOnly(Result->MapKinds, [&](uint32_t Number) {
    if (linuxNames(Feature::MapKind)[Number] == "arena")
      return grantsArena();
    return Api.libbpf_probe_bpf_map_type(bpf_map_type(Number), nullptr) != 0;
  });
  keepOnly(Result->ProgramTypes, [&](uint32_t Number) {
    return Api.libbpf_probe_bpf_prog_type(bpf_prog_type(Number), nullptr) != 0;
  });
  return Result;
} catch (const runtime::Error &Problem) {
  return std::unexpected(Problem.what());
}

} // namespace het::bpf::bytecode
