#include "targets/bpf/executor/environment/Helpers.h"

namespace het::runtime::bpf::executor {

static const std::vector<Helper> &allHelpers() {
  static const auto *All = [] {
    auto *Joined = new std::vector<Helper>;
    for (auto Group : {mapHelpers, packetHelpers, systemHelpers, textHelpers})
      Joined->append_range(Group());
    return Joined;
  }();
  return *All;
}

std::optional<uint32_t> findHelper(std::string_view Name) {
  auto Found = std::ranges::find(allHelpers(), Name, &Helper::Name);
  if (Found == allHelpers().end())
    return std::nullopt;
  return Found - allHelpers().begin();
}

uint32_t helperCount() { return allHelpers().size(); }

const Helper &helperAt(uint32_t Number) { return allHelpers().at(Number); }

bool suits(const Helper &Which, Context Kind) {
  switch (Which.For) {
  case Callers::Packets:
    return Kind == Context::Xdp || Kind == Context::Tc;
  case Callers::Xdp:
    return Kind == Context::Xdp;
  case Callers::Tc:
    return Kind == Context::Tc;
  case Callers::SocketBuffers:
    return Kind == Context::Tc || Kind == Context::Socket;
  case Callers::Any:
    break;
  }
  return true;
}

} // namespace het::runtime::bpf::executor
