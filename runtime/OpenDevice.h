// What the runtime keeps for each device: its allocations and loaded code.
#pragma once

#include "runtime/Device.h"
#include "runtime/Registry.h"
#include "runtime/Versions.h"

#include <map>
#include <mutex>
#include <unordered_map>

namespace het::runtime {

class OpenDevice final : public AllocationTable {
public:
  OpenDevice(std::string Name, het_memory Mode, std::unique_ptr<Device> Driver)
      : Name(std::move(Name)), Mode(Mode), Driver(std::move(Driver)) {}

  const std::string Name;
  const het_memory Mode;
  const std::unique_ptr<Device> Driver;
  /// Set in the child of a fork, which has none of the device's threads and
  /// must not touch memory that it may share with its parent.
  bool Inherited = false;

  void addHandle();
  /// Dropping the last handle frees all memory.
  void dropHandle();

  void *allocate(size_t Count, size_t Size);
  std::vector<void *> allocateMany(std::span<const size_t> Sizes);
  void release(const void *Memory);

  /// Loads the kernel at its first use.
  LoadedKernel &kernel(const void *Id);
  /// Likewise for a variable. The bytes are in the device's memory.
  std::span<char> variable(const void *Id);
  /// Gives all variables their first values again, with no launch in flight.
  void restoreVariables();
  /// The allocation that holds \p Address, or nothing.
  std::span<char> allocationAt(const void *Address);
  const void *allocationOf(const void *Address) override {
    return allocationAt(Address).data();
  }
  /// The variable of a loaded unit that holds \p Address, or nothing.
  std::span<char> variableAt(const void *Address);
  /// Waits for all launches, then unloads \p Unit's images.
  void forget(const abi::Unit &Unit);

private:
  struct UnitState {
    std::map<const Image *, std::unique_ptr<Program>> Programs;
    std::map<const void *, std::unique_ptr<LoadedKernel>> Kernels;
    std::vector<const void *> VariableIds;
  };

  /// Where a kernel or variable is, in a loaded image.
  template <class Description> struct Place {
    UnitState &State;
    Program &Loaded;
    const Image *Source;
    const Registered<Description> &Copy;
    size_t Index;
  };

  template <class Description>
  Place<Description> load(const std::vector<Registered<Description>> &Copies);
  const Image *loadBest(UnitState &State, std::vector<const Image *> Images);

  std::mutex MemoryMutex;
  std::map<void *, size_t> Allocations;
  size_t Handles = 0;

  std::mutex CodeMutex;
  std::unordered_map<const abi::Unit *, UnitState> Units;
  std::unordered_map<const void *, LoadedKernel *> KernelsById;
  std::unordered_map<const void *, std::span<char>> VariablesById;
};

} // namespace het::runtime
