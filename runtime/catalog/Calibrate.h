// Measures what kernels cost on this machine.
#pragma once

#include <functional>
#include <string>

namespace het::catalog {

/// Times each kernel that takes arrays on each device that can run it, and
/// saves the costs. \p Report is given a line for each.
void calibrate(const std::function<void(const std::string &)> &Report);

} // namespace het::catalog
