#include "targets/bpf/events/device/LinuxObject.h"

#include "targets/bpf/device/Rejection.h"

namespace het::runtime::bpf::events {

/// A longer log loses its start.
constexpr size_t LogBytes = 16 << 20;

LinuxObject::LinuxObject(std::string_view Elf, std::string Name)
    : Name(std::move(Name)),
      Log(std::make_unique_for_overwrite<char[]>(LogBytes)) {
  Log[0] = '\0';
  bpf_object_open_opts Options{};
  Options.sz = sizeof Options;
  Options.object_name = "het";
  Options.kernel_log_buf = Log.get();
  Options.kernel_log_size = LogBytes;
  Handle = libbpf().bpf_object__open_mem(Elf.data(), Elf.size(), &Options);
  if (!Handle)
    throw refusal("open " + this->Name, errno);
}

LinuxObject::~LinuxObject() { libbpf().bpf_object__close(Handle); }

bpf_map *LinuxObject::map(std::string_view Symbol) const {
  std::string Terminated(Symbol);
  if (bpf_map *Found =
          libbpf().bpf_object__find_map_by_name(Handle, Terminated.c_str()))
    return Found;
  throw Error(HET_ERROR_INVALID,
              "libbpf finds no map '" + Terminated + "' for " + Name);
}

bpf_program *LinuxObject::program(std::string_view Symbol) const {
  std::string Terminated(Symbol);
  if (bpf_program *Found =
          libbpf().bpf_object__find_program_by_name(Handle, Terminated.c_str()))
    return Found;
  throw Error(HET_ERROR_INVALID,
              "libbpf finds no program '" + Terminated + "' for " + Name);
}

void LinuxObject::load() {
  int Number = -libbpf().bpf_object__load(Handle);
  // libbpf has no more use for the log.
  std::unique_ptr<char[]> Text = std::move(Log);
  if (Number && Number != EPERM && Text[0])
    throw Error(HET_ERROR_INVALID,
                "Linux rejects " + Name + ": " + explainRejection(Text.get()));
  if (Number)
    throw refusal("load " + Name, Number);
}

} // namespace het::runtime::bpf::events
