// An event program that Linux has accepted.
#pragma once

#include "het/bpf/runtime.h"
#include "targets/bpf/events/device/LinuxObject.h"

namespace het::runtime::bpf::events {

/// A Program, or a UserProgram.
class Runnable : public Resource {
public:
  virtual void run(het_bpf_run &Test) = 0;
};

class Program final : public Runnable {
public:
  /// As het_bpf_program_load.
  Program(const void *Id, const void *Captures, const char *Target);
  /// One of an object that has been loaded.
  Program(LinuxObject &Owner, std::string_view Symbol);

  int descriptor() override { return libbpf().bpf_program__fd(Code); }
  const bpf_program *code() const { return Code; }
  bpf_prog_type type() const { return libbpf().bpf_program__type(Code); }

  void run(het_bpf_run &Test) override;

private:
  void aimAt(const std::string &Target);

  std::string Name;
  Reference Object;
  bpf_program *Code = nullptr;
};

} // namespace het::runtime::bpf::events
