// The part of an Object that comes from its BTF.
#pragma once

#include "targets/bpf/bytecode/Object.h"

namespace het::bpf::bytecode {

/// Adds the maps of .maps, and the source lines. Throws Malformed.
void readBtf(Object &Into);

} // namespace het::bpf::bytecode
