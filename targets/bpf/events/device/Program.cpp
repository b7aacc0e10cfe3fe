#include "targets/bpf/events/device/Program.h"

#include "targets/bpf/events/device/Embedded.h"
#include "targets/bpf/events/device/KernelTypes.h"

namespace het::runtime::bpf::events {

/// Keeps another program of the same object from being loaded.
static void omit(LinuxObject &From, const abi::events::ProgramPlan &Plan) {
  const Libbpf &Api = libbpf();
  Api.bpf_program__set_autoload(From.program(Plan.Entry), false);
  if (!Plan.Captures.empty())
    Api.bpf_map__set_autocreate(From.map(Plan.Captures), false);
  for (const abi::events::MapBinding &Binding : Plan.Maps)
    Api.bpf_map__set_autocreate(From.map(Binding.Symbol), false);
}

static void bind(LinuxObject &Into, const Embedded &Source,
                 const abi::events::ProgramPlan &Plan, const void *Captures) {
  const Libbpf &Api = libbpf();
  if (!Plan.Captures.empty() &&
      Api.bpf_map__set_initial_value(Into.map(Plan.Captures), Captures,
                                     Plan.CaptureBytes))
    throw damaged("room for its captures");
  for (const abi::events::MapBinding &Binding : Plan.Maps)
    if (int Result = Api.bpf_map__reuse_fd(
            Into.map(Binding.Symbol),
            Source.mapFor(Binding, Captures).descriptor()))
      throw refusal("give a map to " + Source.Name, -Result);
}

Program::Program(const void *Id, const void *Captures, const char *Target) {
  Embedded Source(Id);
  Name = Source.Name;
  const Libbpf &Api = libbpf();
  Libbpf::Silence Quiet(Api);
  auto *Opened = new LinuxObject(Source.Elf, Name);
  Object.reset(Opened);

  bpf_map *Section = Opened->map(abi::events::ManifestSection);
  Api.bpf_map__set_autocreate(Section, false);
  size_t Size = 0;
  const void *Bytes = Api.bpf_map__initial_value(Section, &Size);
  abi::events::Manifest All =
      Embedded::decode({static_cast<const char *>(Bytes), Size});
  for (const abi::events::ProgramPlan &Plan : All.Programs)
    if (Plan.Entry != Source.Entry)
      omit(*Opened, Plan);
  bind(*Opened, Source, Source.planIn(All), Captures);

  Code = Opened->program(Source.Entry);
  if (Target)
    aimAt(Target);
  Opened->load();
}

Program::Program(LinuxObject &Owner, std::string_view Symbol)
    : Name("program '" + std::string(Symbol) + "' of " + Owner.Name),
      Object(share(Owner)), Code(Owner.program(Symbol)) {}

void Program::aimAt(const std::string &Target) {
  requireKernelTypes();
  if (libbpf().bpf_program__set_attach_target(Code, 0, Target.c_str()))
    throw Error(HET_ERROR_INVALID,
                "this Linux has no tracepoint or function '" + Target +
                    "' for " + Name);
}

void Program::run(het_bpf_run &Test) {
  constexpr size_t EthernetHeader = 14;
  bpf_test_run_opts Options{};
  Options.sz = sizeof Options;
  if (type() == BPF_PROG_TYPE_RAW_TRACEPOINT) {
    Options.ctx_in = Test.input;
    Options.ctx_size_in = Test.input_size;
  } else if (Test.input_size < EthernetHeader || Test.output_size > INT32_MAX) {
    throw Error(HET_ERROR_INVALID,
                "a packet must have at least an Ethernet header's 14 bytes, "
                "and less than 2 GiB");
  } else {
    Options.data_in = Test.input;
    Options.data_size_in = Test.input_size;
    Options.data_out = Test.output;
    Options.data_size_out = Test.output_size;
    Options.repeat = Test.repeat;
  }
  if (int Result = libbpf().bpf_prog_test_run_opts(descriptor(), &Options))
    throw refusal("run " + Name + " on " + std::to_string(Test.input_size) +
                      " bytes",
                  -Result);
  Test.output_size = Options.data_size_out;
  Test.result = Options.retval;
  Test.nanoseconds = Options.duration;
}

} // namespace het::runtime::bpf::events
