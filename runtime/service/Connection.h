// A client's socket to hetd, and the memory that it was given.
#pragma once

#include "runtime/Resources.h"
#include "runtime/service/Protocol.h"

#include <optional>

namespace het::runtime::service {

/// How long a waiter sleeps before it asks whether the service is still there.
constexpr std::chrono::milliseconds Patience(100);

class Connection {
public:
  /// In a dma mode, the heap's addresses are the client's own private memory,
  /// and the service's memory is mapped elsewhere. Throws Error.
  Connection(const std::string &Path, het_memory Mode);
  ~Connection();

  const Welcome &welcome() const { return Given; }
  const Descriptor &file() const { return File; }
  Portal &portal() const { return *reinterpret_cast<Portal *>(Shared->data()); }

  /// Where the service's memory at \p Address is for this process.
  std::byte *at(uint64_t Address) const {
    return Shared->data() + (Address - Given.Base);
  }
  uint64_t addressOf(const void *Place) const {
    return Given.Base +
           (static_cast<const std::byte *>(Place) - Shared->data());
  }

  /// Asks Linux, unless it is known.
  bool isLost();
  bool wasLost() const { return Lost; }
  Error loss() const;

  /// For the child of a fork. The service would not see the parent end while
  /// the socket is open, and the child's writes must not reach the parent.
  void disown();

private:
  void greet(het_memory Mode);
  void map(het_memory Mode);

  const std::string Path;
  Descriptor Socket, File;
  Welcome Given{};
  std::optional<Mapping> Shared, Private;
  std::atomic<bool> Lost = false;
};

} // namespace het::runtime::service
