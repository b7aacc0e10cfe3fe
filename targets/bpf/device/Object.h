// A BPF image in libbpf's hands.
#pragma once

#include "targets/bpf/device/MapHeap.h"

namespace het::runtime::bpf {

class Object {
public:
  /// Throws Error if \p Elf, which must outlive this, is not a BPF object.
  Object(const Libbpf &Api, std::string_view Elf);
  Object(const Object &) = delete;
  Object &operator=(const Object &) = delete;
  ~Object();

  /// Loads one program, and nothing else, for the heap as it is now. Returns
  /// why Linux refused, or "". May be called once.
  std::string load(std::string_view Name, const MapHeap::Pin &Memory);
  /// The descriptor of the loaded program.
  int program() const { return Program; }

private:
  bpf_map *findMap(std::string_view Name) const;

  const Libbpf &Api;
  /// Linux keeps the end of a log that does not fit.
  std::string Log = std::string(16 << 10, '\0');
  bpf_object *Handle;
  int Program = -1;
};

} // namespace het::runtime::bpf
