// The service's socket: it greets clients, and sees them go.
#pragma once

#include "targets/bpf/service/Client.h"

namespace het::runtime::service {

/// Serves until SIGINT, SIGTERM or SIGHUP, and then ends the process. Throws
/// Error if it cannot start.
[[noreturn]] void serve(const Settings &Given);

} // namespace het::runtime::service
