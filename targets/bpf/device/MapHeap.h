// The heap of kernels inside Linux: one BPF map, which the host maps at a fixed
// address. It is an arena where Linux grants one, and otherwise an array.
//
// Linux commits an array's memory at once, so the heap starts small. It grows
// by copying itself into a larger map at the same address, while other threads
// wait behind a Curtain and kernels wait between two slices.
#pragma once

#include "runtime/Resources.h"
#include "targets/bpf/device/Heap.h"
#include "targets/bpf/device/Libbpf.h"

#include <functional>
#include <shared_mutex>

namespace het::runtime::bpf {

class MapHeap final : public Heap {
public:
  /// \p WantsArena is asked only where Linux grants one. \p Replaced is called,
  /// with no Pin alive, when the map has changed.
  MapHeap(const Libbpf &Api, bool (*WantsArena)(),
          std::function<void()> Replaced);

  /// Keeps the heap from growing. Its holder must not allocate.
  struct Pin {
    std::shared_lock<std::shared_mutex> Held;
    int Map;
    size_t Size;
    bool IsArena;
  };
  Pin pin();

private:
  size_t nextSize(size_t Wanted) const override;
  void grow(size_t NewSize) override;
  void growArray(size_t NewSize);
  void growArena(size_t NewSize);

  const Libbpf &Api;
  std::function<void()> Replaced;
  Descriptor Map;
  const bool IsArena;
  Mapping Range;
  std::shared_mutex Pins;
};

} // namespace het::runtime::bpf
