#include "targets/cuda/device/Gpu.h"

#include <algorithm>
#include <array>

namespace het::runtime::cuda {

Gpu::Gpu(int Ordinal) {
  Api.check(Api.deviceGet(&Handle, Ordinal), "find the GPU");
  auto Ask = [&](DeviceAttribute Attribute) {
    int Value = 0;
    Api.check(Api.deviceGetAttribute(&Value, Attribute, Handle),
              "query the GPU");
    return static_cast<unsigned>(Value);
  };

  std::array<char, 256> Text{};
  Api.check(Api.deviceGetName(Text.data(), Text.size() - 1, Handle),
            "query the GPU");
  Name = Text.data();
  Api.check(Api.deviceTotalMem(&MemoryBytes, Handle), "query the GPU");
  Capability = 10 * Ask(DeviceAttribute::CapabilityMajor) +
               Ask(DeviceAttribute::CapabilityMinor);
  Multiprocessors = Ask(DeviceAttribute::Multiprocessors);
  SharedBytes = std::max(Ask(DeviceAttribute::SharedBytes),
                         Ask(DeviceAttribute::SharedBytesOptIn));
  Integrated = Ask(DeviceAttribute::Integrated);
  PageableMemoryAccess = Ask(DeviceAttribute::PageableMemoryAccess);
  ConcurrentManagedAccess = Ask(DeviceAttribute::ConcurrentManagedAccess);
  if (!Ask(DeviceAttribute::UnifiedAddressing))
    throw Error(HET_ERROR_NO_DEVICE,
                Name + " cannot share an address space with the host");

  Api.check(Api.primaryCtxRetain(&Context, Handle),
            "create a context on " + Name);
}

} // namespace het::runtime::cuda
