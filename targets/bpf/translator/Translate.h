// The translator as a whole.
#pragma once

#include "targets/bpf/executor/Abi.h"

namespace het::bpf::translator {

/// Returns an encoded abi::executor::Reply.
std::string translate(const abi::executor::Request &Program);

} // namespace het::bpf::translator
