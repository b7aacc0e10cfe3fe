// The programs that one client has loaded, and their active kernels.
#pragma once

#include "targets/bpf/service/ClientDevice.h"

namespace het::runtime::service {

struct LoadedProgram;

struct ActiveKernel {
  std::shared_ptr<LoadedProgram> Parent;
  /// What Info points into.
  std::string Record;
  abi::KernelInfo Info;
  std::unique_ptr<LoadedKernel> Code;
  /// See ClientDevice::execute.
  double Cost = std::numeric_limits<double>::infinity();
};

/// Functions throw Error. One thread changes it, and another finds kernels.
class Programs {
public:
  Programs(Client &Owner, ClientDevice &Device)
      : Owner(Owner), Device(Device) {}

  /// Returns the reply to Opcode::Load.
  std::vector<uint64_t> load(std::string Record);
  uint32_t activate(uint32_t Program, std::string Record);
  void unload(uint32_t Program);
  /// Its program counts as running while the result lives.
  std::shared_ptr<ActiveKernel> find(uint32_t Kernel);

private:
  std::shared_ptr<LoadedProgram> programAt(uint32_t Id) const;

  Client &Owner;
  ClientDevice &Device;
  uint32_t LastId = 0;
  std::map<uint32_t, std::shared_ptr<LoadedProgram>> Loaded;
  std::mutex Mutex;
  std::unordered_map<uint32_t, std::shared_ptr<ActiveKernel>> Active;
};

} // namespace het::runtime::service
