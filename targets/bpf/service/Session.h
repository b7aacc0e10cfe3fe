// Serving one client's rings, each on a thread of its own.
#pragma once

#include "targets/bpf/service/Programs.h"
#include "targets/bpf/service/Root.h"

namespace het::runtime::service {

class Session {
public:
  /// Throws std::system_error.
  Session(const Settings &Given, WorkQueue &Queue, uint32_t Pasid,
          const Hello &Greeting);

  Welcome welcome() const;
  const Descriptor &file() const { return Owner.File; }

  /// These return after end, or once the client has broken the ring's rules.
  void serveWork();
  void serveControl();
  /// Stops its kernels, and both threads.
  void end();

private:
  template <class RingType>
  uint32_t awaitDescriptors(RingType &Shared, uint64_t Taken);
  template <class Handler>
  void complete(const WorkDescriptor &Work, uint64_t Number, Handler Handle);
  std::span<std::byte> sourceOf(const WorkDescriptor &Work) const;

  std::string work(const WorkDescriptor &Work, uint64_t Number);
  void execute(const WorkDescriptor &Work, uint64_t Number);
  std::string control(const WorkDescriptor &Work);
  uint64_t transfer(const WorkDescriptor &Work);
  std::vector<uint64_t> allocate(std::span<const std::byte> Sizes);

  Client Owner;
  ClientDevice Device;
  Programs Code{Owner, Device};
  Root Files{Owner.Given};
  bool ChainHasFailed = false;
};

} // namespace het::runtime::service
