// Anyone's BPF object, in Linux or in user space.
#pragma once

#include "targets/bpf/events/device/LinuxObject.h"
#include "targets/bpf/executor/environment/Instance.h"

#include "het/bpf/runtime.h"

namespace het::runtime::bpf::events {

/// The operations are those of het/bpf/runtime.h. The first map or program that
/// is asked for loads it.
class Foreign final : public Resource {
public:
  Foreign(const std::string &Path, std::string_view Header);

  int descriptor() override;

  Reference map(std::string_view Name, het_bpf_map_shape Declared);
  Reference program(std::string_view Name, std::string_view Section);
  void copyVariable(std::string_view Name, std::span<std::byte> Value,
                    bool Writes);

private:
  LinuxObject &inLinux() { return static_cast<LinuxObject &>(*Linux); }
  void load();

  std::mutex Mutex;
  /// For Linux, it only holds the variables until the load.
  executor::Instance Own;
  Reference Linux;
  std::string Path;
  bool IsLoaded = false;
};

} // namespace het::runtime::bpf::events
