// A device that runs kernels in the user-space executor. The heap is the run's
// window, and the program has this process's addresses for it.
#pragma once

#include "targets/bpf/device/BpfDevice.h"
#include "targets/bpf/executor/Abi.h"

namespace het::runtime::bpf {

class ExecutorDevice : public BpfDevice {
public:
  std::unique_ptr<BpfKernel> createKernel() override;

  /// Where the translator is.
  virtual std::string_view
  libraryDirFor(const abi::bpf::Manifest &Image) const {
    return Image.LibraryDir;
  }
  /// The memory for an access that is not in the heap, or an empty region.
  virtual abi::executor::Region
  regionOutside(uint64_t /*Address*/, uint64_t /*Size*/, bool /*Writes*/) {
    return {};
  }
};

} // namespace het::runtime::bpf
