// What CUDA's runtime API keeps for each device, and which is the current one.
//
// A kernel's failure is noted when it happens. The program learns of it when it
// next finds some work finished, as on a GPU, and from then on it is sticky:
// every use of the device fails with it until cudaDeviceReset.
#pragma once

#include "runtime/Sequence.h"
#include "runtime/cuda/Errors.h"

namespace het::runtime::cudart {

class Context final : public LaunchObserver,
                      public Queue,
                      public AllocationTable {
public:
  /// Whether there has been a second thread or device, or a stream that the
  /// legacy stream does not wait for.
  static inline std::atomic<bool> Concurrent = false;

  /// The devices are those of the default device's family.
  static int count();
  /// Opens the device at its first use.
  static Context &at(int Ordinal);
  static int currentOrdinal();
  static void makeCurrent(int Ordinal);
  /// The calling thread's device, whatever state it is in.
  static Context &selected();
  /// The same, for work.
  static Context &current() { return selected().usable(); }
  /// Opens no device.
  static cudaError_t currentStickyError();

  Context(int Ordinal, OpenDevice &Device, Backend &Parts);

  /// What those below point into. A leak checker looks for it.
  const Backend &Whole;

  const int Ordinal;
  OpenDevice &Device;
  Hardware &Facts;
  Memory &Store;
  Streams &Work;
  Textures &Texels;

  /// Zero if the device does not know it.
  int attribute(cudaDeviceAttr Which) const {
    return Facts.attribute(Which).value_or(0);
  }
  /// The shared memory of a block: without asking for more, and at most.
  const size_t DefaultSharedBytes, MaxSharedBytes;

  // Hints, kept so that they can be read back.
  std::atomic<unsigned> Flags = 0;
  std::atomic<cudaFuncCache> Cache = cudaFuncCachePreferNone;

  /// Throws the sticky error.
  Context &usable();
  /// Whether \p What has finished. Throws if it has, and a kernel has failed.
  template <class StreamOrEvent> bool done(StreamOrEvent What, bool Wait) {
    return settle([&] { return Work.done(What, Wait); });
  }
  void waitForAll();
  /// Runs one of the program's callbacks, in which the API may not be used.
  void runCallback(const std::function<void(cudaError_t)> &Callback,
                   cudaError_t Fault);
  /// Waits for all work, failed or not.
  void stop();
  /// Forgets failures and settings. No work may be under way.
  void reset();

  LoadedKernel &kernel(const void *Id);
  std::span<char> variable(const void *Id);

private:
  OpenDevice &device() const override { return Device; }
  AllocationTable &allocations() override { return *this; }
  void start(const std::shared_ptr<Launch> &Next, void *Stream,
             std::span<const std::shared_ptr<Launch>>) override;
  void startLate(const std::shared_ptr<Launch> &Next,
                 void *Stream) noexcept override;

  void finished(Launch &Done) override;
  bool cancelled() const override { return Failed != cudaSuccess; }
  bool cancelsOnFailure() const override { return true; }

  const void *allocationOf(const void *Address) override;

  void requireAccess() const;
  bool settle(const std::function<bool()> &Finished);
  void note(const std::optional<Error> &Cause);
  void restoreVariables();

  std::mutex Mutex;
  std::atomic<cudaError_t> Failed = cudaSuccess, Sticky = cudaSuccess;
  /// Most programs reset only to end, so variables wait for their next use.
  std::atomic<bool> StaleVariables = false;
};

} // namespace het::runtime::cudart
