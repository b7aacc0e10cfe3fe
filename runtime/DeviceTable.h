// The process's devices, by name.
#pragma once

#include "runtime/OpenDevice.h"

namespace het::runtime {

/// The device called \p Name, opened at its first use. An empty name means
/// HET_DEVICE, or else the default.
OpenDevice &openDevice(std::string_view Name,
                       het_memory Mode = HET_MEMORY_DEFAULT);

/// The full names of this machine's devices, usable or not.
std::vector<std::string> listDevices();

/// The full name of HET_DEVICE, or else of the default.
std::string defaultDevice();

/// The full names of the devices of \p Name's family.
std::vector<std::string> listFamily(std::string_view Name);

/// The devices opened so far.
std::vector<OpenDevice *> openedDevices();
/// Goes up whenever that list changes.
inline std::atomic<uint64_t> OpenedCount = 0;

} // namespace het::runtime
