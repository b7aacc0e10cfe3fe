// What the parts of the service know of one client.
#pragma once

#include "runtime/Resources.h"
#include "runtime/service/Protocol.h"
#include "targets/bpf/bytecode/Profile.h"
#include "targets/bpf/service/WorkQueue.h"

#include <span>

namespace het::runtime::service {

struct Settings {
  std::string Socket;
  unsigned SocketMode = 0600;
  size_t QueueDepth = 4096;
  /// For each client.
  uint64_t MemoryLimit = 0;
  /// Where the translator is. A client's image has no say in that.
  std::string LibraryDir;
  const het::bpf::bytecode::Profile *Profile = nullptr;
  /// Empty unless it serves files.
  Descriptor Root;
  /// The root's absolute paths, each with a slash at its end.
  std::vector<std::string> RootPaths;
};

inline Error badDescriptor(const std::string &Why) {
  return {HET_ERROR_BAD_DESCRIPTOR, "hetd refuses a descriptor: " + Why};
}

/// The client can change any of its file at any time. So the service reads a
/// value once, and checks its own copy.
class Client {
public:
  /// Throws std::system_error.
  Client(const Settings &Given, WorkQueue &Queue, uint32_t Pasid);

  const Settings &Given;
  WorkQueue &Queue;
  const uint32_t Pasid;
  const Descriptor File;
  /// The portal and the heap.
  const uint64_t Bytes;
  /// Set once it has hung up.
  std::atomic<bool> Gone = false;

  Portal &portal() const { return *reinterpret_cast<Portal *>(Shared.data()); }
  uint64_t base() const { return reinterpret_cast<uintptr_t>(Shared.data()); }
  /// Null unless all of it is the client's.
  std::byte *find(uint64_t Address, uint64_t Size) const {
    uint64_t Offset = Address - base();
    return Offset <= Bytes && Size <= Bytes - Offset ? Shared.data() + Offset
                                                     : nullptr;
  }

  /// Counts memory against its limit. Throws Error past that.
  void charge(uint64_t Size);
  void refund(uint64_t Size) { Charged -= Size; }
  /// Throws Error once it is gone.
  void requirePresent() const {
    if (Gone.load(std::memory_order_relaxed))
      throw Error(HET_ERROR_CANCELLED, "the client has gone");
  }

private:
  const Mapping Shared;
  std::atomic<uint64_t> Charged = 0;
};

} // namespace het::runtime::service
