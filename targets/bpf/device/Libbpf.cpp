#include "targets/bpf/device/Libbpf.h"

#include "runtime/Error.h"
#include "runtime/Resources.h"
#include "runtime/SharedLibrary.h"

namespace het::runtime::bpf {

static void *findFunction(void *Library, const char *Name) {
  if (void *Function = dlsym(Library, Name))
    return Function;
  throw Error(HET_ERROR_NO_DEVICE, std::string("libbpf.so.1 lacks ") + Name +
                                       "; install libbpf 1.1 or newer");
}

Libbpf::Libbpf() {
  std::string Why;
  void *Library = openSharedLibrary("libbpf.so.1", RTLD_NOW, Why);
  if (!Library)
    throw Error(HET_ERROR_NO_DEVICE,
                "cannot load libbpf (Debian's package libbpf1): " + Why);
#define HET_FIND(Name)                                                         \
  Name = reinterpret_cast<decltype(Name)>(findFunction(Library, #Name));
  HET_LIBBPF_FUNCTIONS(HET_FIND)
#undef HET_FIND
}

int Libbpf::note(libbpf_print_level Level, const char *Format, va_list Values) {
  return Level == LIBBPF_WARN && !Warning[0]
             ? vsnprintf(Warning, sizeof Warning, Format, Values)
             : 0;
}

std::string Libbpf::describe(int Number) const {
  char Text[128] = "";
  libbpf_strerror(Number, Text, sizeof Text);
  std::string Line(Warning, strcspn(Warning, "\n"));
  return Line.empty() ? Text : Text + (" (" + Line + ")");
}

/// Loads a program that runs \p Probe and returns. Returns the error number.
static int tryInstruction(const Libbpf &Api, bpf_insn Probe) {
  const bpf_insn Exit{BPF_JMP | BPF_EXIT, 0, 0, 0, 0};
  const bpf_insn Clear{BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 0};
  const bpf_insn Keep{BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_0, BPF_REG_0, 0, 0};
  // Linux 6.12 wants a may_goto to skip something.
  const bpf_insn Code[] = {Clear, Probe, Keep, Exit};
  bpf_prog_load_opts Options{};
  Options.sz = sizeof Options;
  Options.prog_flags = BPF_F_SLEEPABLE;
  int Result = Api.bpf_prog_load(BPF_PROG_TYPE_SYSCALL, "het_probe", "", Code,
                                 std::size(Code), &Options);
  return Descriptor(Result) ? 0 : -Result;
}

void checkLinuxSupport(const Libbpf &Api) {
  constexpr uint8_t ConditionalPseudoJump = 0xe0;
  const bpf_insn MayGoto{BPF_JMP | ConditionalPseudoJump, 0, 0, 1, 0};
  const bpf_insn ReturnPointer{BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_0,
                               BPF_REG_10, 0, 0};

  Libbpf::Silence Quiet(Api);
  // Only a holder of CAP_PERFMON may return a pointer, or compute one freely.
  int Number = tryInstruction(Api, ReturnPointer);
  if (Number == EPERM || Number == EACCES)
    throw Error(HET_ERROR_NO_DEVICE,
                "loading BPF programs needs root, or CAP_BPF and CAP_PERFMON");
  if (Number)
    throw Error(HET_ERROR_NO_DEVICE,
                "this Linux cannot load BPF syscall programs: " +
                    errorText(Number));
  if (tryInstruction(Api, MayGoto))
    throw Error(HET_ERROR_NO_DEVICE, "this Linux lacks BPF's may_goto "
                                     "instruction, which came with 6.9");
}

} // namespace het::runtime::bpf
