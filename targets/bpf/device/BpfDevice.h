// What the devices bpf:kernel and bpf:user share. Each thread of the pool runs
// its share of a launch in slices, on a heap.
#pragma once

#include "runtime/PoolDevice.h"
#include "targets/bpf/Abi.h"
#include "targets/bpf/bytecode/Object.h"
#include "targets/bpf/bytecode/Profile.h"
#include "targets/bpf/device/Heap.h"

namespace het::runtime::bpf {

namespace bytecode = het::bpf::bytecode;

constexpr std::string_view TargetName = "bpf";

/// An image, read. Throws Error if it is damaged.
struct ImageContents {
  explicit ImageContents(const Image &Source);

  bytecode::Object File;
  abi::bpf::Manifest Manifest;
};

class BpfKernel : public LoadedKernel {
public:
  /// Loads it if need be, and returns the size of its context. Throws Error.
  virtual uint32_t prepare() = 0;
  /// Runs its program once, for \p Work.
  virtual void runSlice(const Launch &Work, abi::bpf::Context &State) = 0;

  // Set by the device.
  const ImageContents *Contents = nullptr;
  const abi::bpf::KernelPlan *Plan = nullptr;
  const std::byte *Constants = nullptr;

protected:
  /// Throws Error if its image needs something that \p Device lacks.
  void requireFit(const bytecode::Profile &Device) const;
};

class BpfDevice;

class BpfProgram final : public Program {
public:
  /// It refers to \p Source. Throws Error.
  BpfProgram(BpfDevice &Owner, const Image &Source);

  std::unique_ptr<LoadedKernel> kernel(const abi::KernelInfo &Info,
                                       size_t) override;
  void *variable(const abi::VariableInfo &, size_t Index) override {
    return &Constants[Contents.Manifest.Variables.at(Index)];
  }
  bool restoreVariables() override;

  const ImageContents Contents;
  const Heap::Block Constants;

private:
  BpfDevice &Owner;
};

class BpfDevice : public PoolDevice {
public:
  virtual Heap &heap() = 0;
  virtual std::unique_ptr<BpfKernel> createKernel() = 0;

  void *allocate(size_t Bytes) override { return heap().allocateZeroed(Bytes); }
  void release(void *Start, size_t Bytes) override {
    heap().release(Start, Bytes);
  }
  const Image *choose(std::span<const Image *const> Images) const override;
  std::string offloadArch() const override { return std::string(TargetName); }
  std::unique_ptr<Program> load(const Image &Source) override;
  bool accepts(const Launch &Work) override;
  uint8_t bpfGroups() const override;
  bool reachesHostMemory() const override { return false; }
  virtual const bytecode::Profile &profile() const = 0;

  // For kernels, by their own addresses. These may throw Error.

  /// Called between the slices of \p Work, and every millisecond or so.
  virtual void checkpoint(const Launch & /*Work*/) {}
  /// The host's address for a word that a kernel waits on.
  virtual uint32_t &wordAt(uint64_t Address) {
    return *std::bit_cast<uint32_t *>(Address);
  }
  virtual int print(uint64_t Format, uint64_t Packed);
  /// Returns 0 if there is no room.
  virtual uint64_t allocateForKernel(size_t Bytes);
  virtual void releaseForKernel(uint64_t Address);

protected:
  void run(const Launch &Work, uint64_t Begin, uint64_t End) override;
  /// Whether a pointer argument that is not in the heap is an error at once.
  virtual bool refusesForeignPointers() const { return true; }
  /// The end of a description.
  std::string describeSize(const Heap &Memory) const;

private:
  bool mayWait(const Launch &Work) const override;
  bool needsOneThread(const Launch &Work) const override;
  void check(const Launch &Work);
};

std::unique_ptr<Device> openKernelDevice();
std::unique_ptr<Device> openUserDevice();
/// Whether the executor has been asked to be some other device than Linux.
bool impersonates();

} // namespace het::runtime::bpf
