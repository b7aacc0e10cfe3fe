#include "targets/bpf/events/device/UserSpace.h"

#include "targets/bpf/bytecode/Host.h"
#include "targets/bpf/events/device/Embedded.h"
#include "targets/bpf/executor/environment/Event.h"
#include "targets/bpf/executor/environment/Instance.h"

#include <cstring>

namespace het::runtime::bpf::events {

const std::string &whyInUserSpace() {
  static const auto *Why = new std::string([]() -> std::string {
    const char *Asked = secure_getenv("HET_DEVICE");
    std::string_view Device = Asked ? Asked : "";
    if (Device == "bpf:user")
      return "HET_DEVICE is bpf:user";
    if (Device == "bpf:kernel")
      return "";
    if (missingCapabilities().contains("CAP_BPF"))
      return whyForbidden();
    const auto &Kernel = het::bpf::bytecode::kernelProfile();
    return Kernel ? "" : Kernel.error();
  }());
  return *Why;
}

bool inUserSpace() { return !whyInUserSpace().empty(); }

void requireLinux(const std::string &What) {
  if (inUserSpace())
    throw Error(HET_ERROR_NO_DEVICE,
                "cannot " + What + ": BPF runs in user space here, because " +
                    whyInUserSpace());
}

UserProgram::UserProgram(const void *Id, const void *Captures) {
  Embedded Source(Id);
  auto File = std::make_shared<executor::ObjectFile>(std::string(Source.Elf),
                                                     Source.Name);
  const auto *Section = File->Parsed.findSection(abi::events::ManifestSection);
  auto Manifest = Source.decode(Section ? Section->Bytes : "");
  const abi::events::ProgramPlan &Plan = Source.planIn(Manifest);

  executor::Instance Loaded(
      File,
      {.LibraryDir = std::string(Manifest.LibraryDir), .ReadsProcess = true});
  for (const abi::events::MapBinding &Binding : Plan.Maps) {
    Map &Bound = Source.mapFor(Binding, Captures);
    Loaded.replace(File->map(Binding.Symbol), Bound.inExecutor());
    Kept.push_back(share(Bound));
  }
  if (!Plan.Captures.empty()) {
    std::span Room = Loaded.map(File->map(Plan.Captures))->cell(0);
    if (Room.size() != Plan.CaptureBytes)
      throw damaged("room for its captures");
    std::memcpy(Room.data(), Captures, Room.size());
  }
  try {
    Code = Loaded.program(File->program(Plan.Entry));
  } catch (const Error &Why) {
    throw Error(Why.code(), "cannot load " + Source.Name + ": " + Why.what() +
                                " (BPF runs in user space here, because " +
                                whyInUserSpace() + ")");
  }
}

UserProgram::UserProgram(std::shared_ptr<const executor::Program> Code,
                         Resource &Owner)
    : Code(std::move(Code)) {
  Kept.push_back(share(Owner));
}

int UserProgram::descriptor() {
  requireLinux("give a program's descriptor");
  return -1;
}

void UserProgram::run(het_bpf_run &Test) {
  std::string_view Input(static_cast<const char *>(Test.input),
                         Test.input_size);
  executor::TestInput Given{.Repeat = Test.repeat};
  (hasPacket(Code->Kind) ? Given.Packet : Given.Context) = Input;
  executor::TestOutput Output = testRun(*Code, Given);
  if (Output.Packet.size() > Test.output_size)
    throw Error(HET_ERROR_DEVICE, "the packet has outgrown the room for it");
  Test.output_size =
      Output.Packet.copy(static_cast<char *>(Test.output), Test.output_size);
  Test.result = Output.Result;
  Test.nanoseconds = Output.Nanoseconds;
}

} // namespace het::runtime::bpf::events
