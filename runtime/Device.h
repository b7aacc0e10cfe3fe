// What a target's device/ folder implements. Functions throw Error.
//
// The runtime has already checked shapes, IDs and signatures, skips empty
// launches, and keeps the table of allocations. A device lives until the
// process ends, so nothing of it runs during static destruction.
#pragma once

#include "runtime/Launch.h"

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace het::runtime {

namespace cudart {
struct Backend;
} // namespace cudart

/// The least that lies between two allocations, so that a pointer to the end of
/// one is never taken for a pointer into the next.
constexpr size_t AllocationGap = 1;

/// An image that has been loaded on a device. It is destroyed, with no launch
/// in flight, when its object is unloaded or the process ends.
class Program {
public:
  virtual ~Program() = default;

  /// Prepares the kernel that is the image's entry number \p Index.
  virtual std::unique_ptr<LoadedKernel> kernel(const abi::KernelInfo &Info,
                                               size_t Index) = 0;

  /// The address of the image's variable number \p Index.
  virtual void *variable(const abi::VariableInfo &Info, size_t /*Index*/) {
    throw Error(HET_ERROR_NO_IMAGE, "this device cannot hold variable '" +
                                        std::string(Info.Name) + "'");
  }
  /// Gives the variables their first values again, with no launch in flight.
  /// After false, the runtime loads the image anew instead.
  virtual bool restoreVariables() { return false; }
};

/// The runtime makes one call at a time to choose, load and a Program.
/// Everything else may be called from many threads at once.
class Device {
public:
  virtual ~Device() = default;

  /// One line for `het devices`.
  virtual std::string description() const = 0;

  /// The conformance groups that a BPF device has; see catalog::Entry::Groups.
  virtual uint8_t bpfGroups() const { return 0; }

  /// Zeroed memory, aligned to abi::MemoryAlign and followed by AllocationGap.
  /// \p Bytes is not zero.
  virtual void *allocate(size_t Bytes) = 0;
  virtual void release(void *Memory, size_t Bytes) = 0;
  /// All of them, or none.
  virtual std::vector<void *> allocateMany(std::span<const size_t> Sizes) {
    std::vector<void *> Made;
    try {
      for (Made.reserve(Sizes.size()); size_t Bytes : Sizes)
        Made.push_back(allocate(Bytes));
    } catch (...) {
      for (size_t Index = 0; Index < Made.size(); ++Index)
        release(Made[Index], Sizes[Index]);
      throw;
    }
    return Made;
  }

  /// The image that suits this device best, or null if it can run none.
  virtual const Image *choose(std::span<const Image *const> Images) const = 0;
  /// What to pass to --offload-arch to get an image for this device.
  virtual std::string offloadArch() const = 0;
  /// Throwing HET_ERROR_NO_IMAGE makes the runtime choose among the others.
  virtual std::unique_ptr<Program> load(const Image &Source) = 0;

  /// Whether the device would run \p Work. Asked before a launch is held back
  /// or fused, since its status is settled by then.
  virtual bool accepts(const Launch & /*Work*/) { return true; }
  /// Starts \p Work after all earlier launches, without waiting for it. Either
  /// throws, or calls Launch::finish once, in the order of submission.
  virtual void submit(const std::shared_ptr<Launch> &Work) = 0;
  /// Returns once \p Work has finished.
  virtual void wait(Launch &Work) = 0;
  /// Returns once everything submitted so far has finished.
  virtual void drain() = 0;
  /// For a device that only learns of finished launches by asking.
  virtual void poll() {}
  /// Whether opening it again would give a better one.
  virtual bool isLost() { return false; }
  /// Makes \p Work fail with HET_ERROR_CANCELLED, if it can still be stopped.
  virtual void cancel(Launch & /*Work*/) {}

  virtual het_counters counters() { return {}; }
  /// The host has read this much that the device put in the memory they share.
  virtual void countRead(size_t /*Bytes*/) {}

  /// What CUDA's runtime API needs, or null if the device cannot serve it.
  /// Called once, and the result is never destroyed.
  virtual cudart::Backend *createCudaBackend() { return nullptr; }
};

/// The devices of one target. Names are "FAMILY" or "FAMILY:DETAIL".
struct DeviceFamily {
  std::string_view Name;
  /// The present family with the highest rank gives the default device. Zero
  /// means never.
  int DefaultRank;
  /// The full names of this machine's devices, usable or not. Must be quick
  /// where there are none, since every program's start asks.
  std::vector<std::string> (*List)();
  /// The full name that the user's \p Name stands for: "cuda" is "cuda:0".
  std::string (*Resolve)(std::string_view Name);
  std::unique_ptr<Device> (*Open)(const std::string &FullName);
  /// A bit for each het_memory that the device from Open provides.
  unsigned Modes;
  /// Opens a device for any other mode. Null if there are none.
  std::unique_ptr<Device> (*OpenIn)(const std::string &FullName,
                                    het_memory Mode) = nullptr;
};

/// As HET_MEMORY has it.
std::string_view nameOf(het_memory Mode);

extern const DeviceFamily ServiceFamily;

#define HET_TARGET(Folder) extern const DeviceFamily Folder##Family;
#include "Targets.def"

} // namespace het::runtime
