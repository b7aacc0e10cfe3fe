// For the mode sva: the client's pages that a launch has asked for.
//
// Each lies in the client's file at PagesAt plus its address, so neighbours
// stay neighbours. They are valid for one launch, since the host may write
// between two.
#pragma once

#include "targets/bpf/executor/Abi.h"
#include "targets/bpf/service/Client.h"

namespace het::runtime::service {

class PageCache {
public:
  explicit PageCache(Client &Owner);
  ~PageCache();

  /// A region that holds the access, or else one that shows why it faults.
  /// Called on many threads at once.
  abi::executor::Region translate(uint64_t Address, uint64_t Size, bool Writes);
  /// Adds the calling thread's calls of that to Misses.
  void countMisses();

  // With no kernel running:

  /// Gives the client what has been written, and forgets every page.
  void endLaunch();
  /// Frees the memory too.
  void release();

  std::atomic<uint64_t> Misses = 0, Faults = 0;

private:
  struct Segment;

  Segment *segmentOf(uint64_t Address) const;
  bool has(uint64_t Address, bool Writable) const;
  uint64_t missingFrom(uint64_t Page, bool Writable, uint64_t Most) const;
  void mark(uint64_t Page, uint64_t Size, bool Writable);
  void obtain(uint64_t Page, bool Writes);
  void ask(std::span<PageRequest> Batch);

  Client &Owner;
  const uint64_t PageBytes = getpagesize();
  /// A pointer to each Segment, by its number.
  const Mapping Directory;

  std::mutex Mutex;
  std::vector<std::unique_ptr<Segment>> Segments;
  /// What has been marked in this launch.
  std::vector<PageRequest> Fetched, Dirty;
  /// What has been charged for this launch, and fetched since the last release.
  uint64_t Charged = 0, Retained = 0;
  uint32_t Asked = 0;
};

} // namespace het::runtime::service
