// An ELF object in libbpf's hands.
#pragma once

#include "targets/bpf/events/device/Resource.h"

namespace het::runtime::bpf::events {

class LinuxObject final : public Resource {
public:
  /// \p Elf must last until the load. \p Name is for messages.
  LinuxObject(std::string_view Elf, std::string Name);
  ~LinuxObject() override;

  int descriptor() override { return -1; }
  bpf_object *get() const { return Handle; }
  /// These throw Error if there is none.
  bpf_map *map(std::string_view Symbol) const;
  bpf_program *program(std::string_view Symbol) const;

  /// Throws Error, which explains a rejection. May be called once.
  void load();

  const std::string Name;

private:
  std::unique_ptr<char[]> Log;
  bpf_object *Handle;
};

} // namespace het::runtime::bpf::events
