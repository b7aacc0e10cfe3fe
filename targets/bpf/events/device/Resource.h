// What maps, programs and attachments have in common.
#pragma once

#include "runtime/Error.h"
#include "runtime/Resources.h"
#include "targets/bpf/device/Libbpf.h"

#include <atomic>
#include <memory>

namespace het::runtime::bpf::events {

/// Throws Error if it cannot be had.
const Libbpf &libbpf();

/// Of those that event programs may need, as in "CAP_BPF, CAP_PERFMON".
std::string missingCapabilities();
/// Why Linux would answer this process with EPERM.
std::string whyForbidden();

/// The error for a call that failed with \p Number. \p What is as in "create a
/// map". It names a privilege that is lacking.
Error refusal(const std::string &What, int Number);

/// What a het_bpf_object is.
class Resource {
public:
  virtual ~Resource() = default;

  virtual int descriptor() = 0;
  virtual void pin(const std::string &Path);

  void retain() { ++References; }
  void release() {
    if (--References == 0)
      delete this;
  }

private:
  std::atomic<size_t> References = 1;
};

struct Release {
  void operator()(Resource *Held) const { Held->release(); }
};
using Reference = std::unique_ptr<Resource, Release>;

inline Reference share(Resource &Held) {
  Held.retain();
  return Reference(&Held);
}

} // namespace het::runtime::bpf::events
