// The objects behind het_device and het_event, and who is told of a failure.
//
// A failed launch is always reported by its own event. If that event has been
// dropped, the launching thread's next wait for a later event reports it. A
// wait for the device reports any failure that its thread has not heard of. One
// that nobody ever hears of is printed.
#pragma once

#include "runtime/Sequence.h"

#include <thread>

namespace het::runtime {

class Event;

/// The unreported failures of one handle's launches.
class FailureLog {
public:
  ~FailureLog();

  void add(const std::shared_ptr<Event> &Failed, const Error &Cause);
  /// Throws what a wait for \p Waited, or for the device if null, reports.
  void report(const Event *Waited);

private:
  struct Entry {
    std::weak_ptr<Event> Source;
    uint64_t Number;
    std::thread::id Launcher;
    Error Cause;
    std::vector<std::thread::id> Told;
  };

  std::mutex Mutex;
  std::vector<Entry> Entries;
  std::atomic<bool> Empty = true;
};

/// What compiled code passes to __het_launch as the device.
class Launcher {
public:
  /// Returns the launch's event if \p WantEvent, and null for an empty launch.
  /// \p Signature is null where the compiler has checked it.
  virtual Event *launch(const void *Id, const abi::Shape &Shape,
                        const void *Packed, const char *Signature,
                        bool WantEvent) = 0;

protected:
  ~Launcher() = default;
};

class Handle final : public Launcher, private Queue {
public:
  static inline std::atomic<bool> EverOpened = false;

  explicit Handle(OpenDevice &Device);

  /// Throws in the child of a fork.
  OpenDevice &device() const override;
  OpenDevice &unchecked() const { return Device; }
  const std::string &name() const { return Device.Name; }

  Event *launch(const void *Id, const abi::Shape &Shape, const void *Packed,
                const char *Signature, bool WantEvent) override;
  void wait();

  void retain() { ++References; }
  void close() noexcept;

private:
  void start(const std::shared_ptr<Launch> &Work, void *,
             std::span<const std::shared_ptr<Launch>> Parts) override;
  void startLate(const std::shared_ptr<Launch> &Work, void *) noexcept override;

  OpenDevice &Device;
  std::shared_ptr<FailureLog> Failures = std::make_shared<FailureLog>();
  std::atomic<uint64_t> Launched = 0;
  std::atomic<size_t> References = 1;
};

class Event final : private LaunchObserver, public Launch {
public:
  Event(LoadedKernel &Kernel, const abi::Shape &Shape, const void *Packed,
        OpenDevice &Device, std::shared_ptr<FailureLog> Failures,
        uint64_t Number);

  const uint64_t Number; ///< Among its handle's launches.
  const std::thread::id Launcher = std::this_thread::get_id();

  void wait();
  bool ready();
  void cancel();

  /// Makes this the launch that does the work of \p Others, and no longer that
  /// of any earlier ones. Its outcome is theirs.
  void carry(std::span<const std::shared_ptr<Launch>> Others);

  /// Gives the user the first reference.
  void hold(std::shared_ptr<Event> This);
  void retain() { ++References; }
  void release();
  bool held() const { return References != 0; }

private:
  using Launch::finished;
  void finished(Launch &) override;

  OpenDevice &Device;
  std::shared_ptr<FailureLog> Failures;
  std::shared_ptr<Event> Self;
  std::shared_ptr<Launch> Carrier;
  std::vector<std::shared_ptr<Launch>> Parts;
  std::atomic<size_t> References = 0;
};

} // namespace het::runtime
