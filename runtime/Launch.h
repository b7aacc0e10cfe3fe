// One launch, from its submission to its outcome.
#pragma once

#include "runtime/Abi.h"
#include "runtime/Error.h"

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

namespace het::runtime {

struct Image : abi::ImageRecord {
  const void *Code = nullptr; ///< See abi::ImageRef.
  /// One for each of Variables.
  std::vector<const abi::VariableInfo *> VariableInfos{};
};

/// A device's own state for one kernel.
class LoadedKernel {
public:
  virtual ~LoadedKernel() = default;

  /// Set by the runtime.
  const abi::KernelInfo *Info = nullptr;
  const Image *Source = nullptr;
  /// Its specialised versions, in the order in which they are tried.
  std::vector<std::unique_ptr<LoadedKernel>> Versions;
  /// From cudaFuncSetAttribute; negative until then.
  std::atomic<int> DynamicSharedLimit = -1, SharedCarveout = -1;

  /// The error for a kernel that reported failure site \p Site (from 1).
  /// \p Detail is appended to the site's message.
  Error failure(uint32_t Site, std::string_view Detail = {}) const;
  /// The same, naming the thread if the site is an assertion in CUDA.
  Error failure(uint32_t Site, const abi::Position &Where) const;
  /// "kernel 'NAME'" and then \p Text.
  Error error(het_status Code, std::string_view Text) const;
  Error cancellation() const {
    return error(HET_ERROR_CANCELLED, "was cancelled");
  }
};

class Launch;

/// Told when a launch finishes, on whichever thread finished it.
class LaunchObserver {
public:
  virtual ~LaunchObserver() = default;
  virtual void finished(Launch &Work) = 0;
  /// Whether launches that have not started yet may be skipped.
  virtual bool cancelled() const { return false; }
  /// Whether a failure of one of its launches makes that true.
  virtual bool cancelsOnFailure() const { return false; }
};

class Launch : public std::enable_shared_from_this<Launch> {
public:
  Launch(LoadedKernel &Kernel, const abi::Shape &Shape, const void *Packed,
         LaunchObserver &Observer);

  LoadedKernel &Kernel;
  const abi::Shape Shape;
  /// When it was made, if there is a trace.
  const double Submitted;
  /// Whether all blocks must run at once. Set before it is submitted.
  bool Cooperative = Kernel.Info->Cooperative;
  /// Set by a device when one part has failed, so that the others give up.
  mutable std::atomic<bool> Abandoned = false;
  /// The device's own.
  bool CancelAsked = false;

  /// A copy of the packed arguments, aligned to abi::ArgumentAlign.
  const std::byte *arguments() const {
    return LargeArguments ? LargeArguments.get() : SmallArguments;
  }

  /// Holds up a block of a cooperative launch, which has a host thread to
  /// itself, until the top bit of \p Word differs from \p Old's. False if
  /// abandoned. \p Meanwhile is called again and again.
  bool awaitFlip(uint32_t &Word, uint32_t Old,
                 const std::function<void()> &Meanwhile = {}) const;

  bool cancelled() const { return Observer.cancelled(); }
  bool cancelsOnFailure() const { return Observer.cancelsOnFailure(); }
  void finish(std::optional<Error> Outcome = std::nullopt);
  bool finished() const { return Finished.load(std::memory_order_acquire); }
  /// Valid once finished.
  const std::optional<Error> &failure() const { return Failure; }

private:
  alignas(abi::ArgumentAlign) std::byte SmallArguments[64];
  std::unique_ptr<std::byte[]> LargeArguments;
  LaunchObserver &Observer;
  std::optional<Error> Failure;
  std::atomic<bool> Finished = false;
};

} // namespace het::runtime
