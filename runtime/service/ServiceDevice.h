// The device unix:PATH, in the mode dvm. The other modes are subclasses.
#pragma once

#include "runtime/OrderedDevice.h"
#include "runtime/service/Channel.h"

namespace het::runtime::service {

class ServiceDevice : public OrderedDevice {
public:
  ServiceDevice(const std::string &Path, het_memory Mode);

  std::string description() const override;
  uint8_t bpfGroups() const override { return Link.welcome().BpfGroups; }
  unsigned threadCount() const override { return Link.welcome().Threads; }
  bool reachesHostMemory() const override { return false; }
  het_counters counters() override;

  void *allocate(size_t Size) override {
    return allocateMany({&Size, 1}).front();
  }
  std::vector<void *> allocateMany(std::span<const size_t> Sizes) override;
  void release(void *Memory, size_t Size) override;

  const Image *choose(std::span<const Image *const> Images) const override;
  std::string offloadArch() const override { return Link.welcome().Target; }
  std::unique_ptr<Program> load(const Image &Source) override;

  bool accepts(const Launch &Work) override;
  void submit(const std::shared_ptr<Launch> &Work) override;
  void wait(Launch &Work) override;
  void poll() override;
  void cancel(Launch &Work) override;
  void post(uint64_t Units, bool Short,
            std::function<void(uint64_t, uint64_t)> Body) override;
  void stamp(const std::shared_ptr<Time> &Noted) override;
  void freeKernelHeap() override { ServiceDevice::release(nullptr, 0); }
  bool isLost() override { return Link.isLost(); }
  uint64_t ticket() const override { return Launches.submitted(); }
  bool reached(uint64_t Ticket) override;
  void waitFor(uint64_t Ticket) override;

  void countRead(size_t Size) override { BytesOut += Size; }
  /// Counts a copy, and traces it if \p Start is a time by Trace's clock.
  void count(bool ToDevice, uint64_t Size, double Start = 0);

  Connection Link;
  const het_memory Mode;
  Control Calls{Link};

protected:
  /// Submits some items or blocks, and returns their ticket. A failure goes to
  /// \p Outcome, unless that has one. Without it, they finish the launch.
  uint64_t execute(const std::shared_ptr<Launch> &Work, uint64_t First,
                   uint64_t End, std::optional<Error> *Outcome);

  /// Whether such an \p Outcome, which other threads may set, has a failure.
  bool hasFailed(const std::optional<Error> &Outcome) {
    std::scoped_lock Lock(Mutex);
    return Outcome.has_value();
  }

  /// Orders the calling thread with those that launch and wait. The service
  /// does so already, but ThreadSanitizer cannot see through another process.
  void synchronize() { std::scoped_lock Lock(Mutex); }

  /// Told of the memory that holds a program's variables, where it has any.
  virtual void loaded(abi::Extent /*Variables*/) {}
  virtual void unloaded(abi::Extent /*Variables*/) {}
  static abi::Extent variablesOf(const LoadedKernel &Kernel);

private:
  class RemoteProgram;
  class RemoteKernel;
  struct Pending {
    std::shared_ptr<Launch> Work;
    std::optional<Error> *Outcome;
    /// In place of those, for Opcode::Stamp.
    std::shared_ptr<Time> Noted;
  };

  uint64_t enqueue(WorkDescriptor Order, std::initializer_list<Bytes> Source,
                   Pending Entry);
  std::optional<uint64_t> numberOf(const Launch &Work) const;
  void collect();
  void takeOutput();

  std::mutex Mutex;
  Channel<WorkRing> Launches{Link, Link.portal().Work};
  std::array<Pending, WorkRing::Slots> InFlight{};
  std::chrono::steady_clock::time_point NextProbe;
  std::atomic<uint64_t> Retries = 0, BytesIn = 0, BytesOut = 0;
};

std::unique_ptr<Device> openDmaDevice(const std::string &Path, het_memory Mode);
std::unique_ptr<Device> openSvaDevice(const std::string &Path);

} // namespace het::runtime::service
