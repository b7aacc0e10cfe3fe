// CUDA's runtime API on a device whose kernels run on host threads, in the
// host's memory.
#pragma once

#include "runtime/OrderedDevice.h"
#include "runtime/cuda/Backend.h"

namespace het::runtime::cudart {

std::unique_ptr<Hardware> createHostHardware(OrderedDevice &Pool);
std::unique_ptr<Streams> createHostStreams(OrderedDevice &Pool);
std::unique_ptr<Textures> createHostTextures(Streams &Work, Device &Source);

} // namespace het::runtime::cudart
