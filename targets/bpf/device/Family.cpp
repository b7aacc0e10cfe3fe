// The names of the BPF devices.

#include "targets/bpf/device/BpfDevice.h"
#include "targets/bpf/device/Libbpf.h"

namespace het::runtime {
namespace bpf {
namespace {

constexpr const char *InLinux = "bpf:kernel", *InProcess = "bpf:user";

std::vector<std::string> list() { return {InLinux, InProcess}; }

bool linuxPermits() try {
  checkLinuxSupport(Libbpf());
  return true;
} catch (const Error &) {
  return false;
}

std::string resolve(std::string_view Name) {
  if (Name != TargetName)
    return std::string(Name);
  static const bool Permitted = !impersonates() && linuxPermits();
  return Permitted ? InLinux : InProcess;
}

std::unique_ptr<Device> open(const std::string &Name) try {
  if (Name == InLinux)
    return openKernelDevice();
  if (Name == InProcess)
    return openUserDevice();
  throw Error(HET_ERROR_NO_DEVICE,
              "there is no such device; use bpf:kernel or bpf:user");
} catch (const std::system_error &Cause) {
  throw Error(HET_ERROR_NO_DEVICE,
              std::string("cannot reserve addresses for the heap: ") +
                  Cause.what());
}

} // namespace
} // namespace bpf

const DeviceFamily bpfFamily = {"bpf",        0,         bpf::list,
                                bpf::resolve, bpf::open, 1 << HET_MEMORY_DVM};

} // namespace het::runtime
