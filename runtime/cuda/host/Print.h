// printf in kernels that run on host threads.
//
// As on a GPU, the text appears when the host next finds work finished, so it
// follows what the host printed after the launch.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace het::runtime::cudart {

/// \p Packed holds the promoted arguments, each at its own alignment. Returns
/// their number, or -1 for a null format.
int printFromKernel(const char *Format, const void *Packed);

/// The same, for a kernel whose addresses are not the host's. It appends to
/// \p Text, and throws what \p Read does.
int formatForKernel(uint64_t Format, uint64_t Packed,
                    const std::function<char(uint64_t)> &Read,
                    std::string &Text);
void addKernelOutput(const std::string &Text);

void flushKernelOutput();

} // namespace het::runtime::cudart
