// The files that one client has open under the service's root.
#pragma once

#include "runtime/storage/Namespace.h"
#include "targets/bpf/service/Client.h"

#include <map>

namespace het::runtime::service {

/// Functions throw Error.
class Root {
public:
  explicit Root(const Settings &Given) : Given(Given) {}

  /// No name or link leads outside the root.
  uint32_t open(const std::string &Name, unsigned Access);
  storage::Namespace &operator[](uint32_t Id) const;
  void close(uint32_t Id) { Files.erase(Id); }

private:
  const Settings &Given;
  uint32_t LastId = 0;
  std::map<uint32_t, std::unique_ptr<storage::Namespace>> Files;
};

} // namespace het::runtime::service
