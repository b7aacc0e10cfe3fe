// Open namespaces, and the requests that run on them.
//
// A descriptor's requests start in order, on a pool of threads. Reads run side
// by side, and one that changes the namespace runs alone.
#pragma once

#include "runtime/Handles.h"
#include "runtime/storage/Namespace.h"

#include <condition_variable>
#include <deque>

namespace het::runtime::storage {

struct Opened;

class Request {
public:
  using Body = std::function<uint64_t(Opened &, Request &)>;

  Request(Body Run, bool Changes) : Run(std::move(Run)), Changes(Changes) {}

  /// Returns its result, or throws its failure.
  uint64_t wait();
  /// Waits, and leaves a failure to be reported by the descriptor.
  void join() const { Finished.wait(false); }
  bool ready() const { return Finished; }
  void cancel();
  /// For its body, between steps.
  void stopIfCancelled() const;

  std::atomic<uint64_t> DoneBytes = 0, TotalBytes = 0;

private:
  friend struct Table;

  Body Run;
  const bool Changes;
  std::weak_ptr<Opened> Owner;
  std::atomic<bool> Cancelled = false, Finished = false, Reported = false;
  uint64_t Result = 0;
  std::optional<Error> Failure;
};

struct CloseHandle {
  void operator()(Handle *Device) const { Device->close(); }
};
/// A reference to \p Given, or with null a new handle to the default device.
using DeviceReference = std::unique_ptr<Handle, CloseHandle>;
DeviceReference referTo(Handle *Given);

struct Opened {
  DeviceReference Target;
  std::unique_ptr<Namespace> Store;
  bool IsWritable = false;

  /// Throws the first failed change that nobody has been told of.
  void reportLostChanges();

private:
  friend struct Table;
  friend class Request;

  std::deque<std::shared_ptr<Request>> Waiting;
  std::vector<std::shared_ptr<Request>> Running, Failed;
  size_t References = 1;
  bool IsQueued = false;
};

std::unique_ptr<Namespace>
openNamespace(Handle &Target, const std::string &Name, unsigned Access);
het_descriptor addDescriptor(DeviceReference Target,
                             std::unique_ptr<Namespace> Store, bool IsWritable);
het_descriptor openDescriptor(Handle *Target, const std::string &Name,
                              unsigned Access);

// These throw Error for a descriptor that is not open.
std::shared_ptr<Request> submit(het_descriptor Id, bool Changes,
                                Request::Body Run);
void closeDescriptor(het_descriptor Id, bool Cancel);

/// False if it is not open.
bool retainDescriptor(het_descriptor Id);
/// The last reference closes it.
void releaseDescriptor(het_descriptor Id);

} // namespace het::runtime::storage
