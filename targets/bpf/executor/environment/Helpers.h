// The helpers, and the few kernel functions, that the executor has.
#pragma once

#include "targets/bpf/executor/environment/Invocation.h"

namespace het::runtime::bpf::executor {

/// Which programs may call a helper.
enum class Callers : uint8_t { Any, Packets, Xdp, Tc, SocketBuffers };

struct Helper {
  /// Linux's. A helper's has no "bpf_" in front, and a kernel function's does.
  std::string_view Name;
  int64_t (*Call)(Invocation &Run, const Registers &R);
  Callers For = Callers::Any;
};

/// Stands for a weak kernel function that the executor lacks.
constexpr std::string_view AbsentFunction = "(absent)";

/// Its number here, which is not Linux's.
std::optional<uint32_t> findHelper(std::string_view Name);
uint32_t helperCount();
const Helper &helperAt(uint32_t Number);
bool suits(const Helper &Which, Context Kind);

// Each is in a file of its own.
std::span<const Helper> mapHelpers();
std::span<const Helper> packetHelpers();
std::span<const Helper> systemHelpers();
std::span<const Helper> textHelpers();

} // namespace het::runtime::bpf::executor
