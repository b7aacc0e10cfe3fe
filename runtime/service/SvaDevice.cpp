// The mode sva. Allocations are ordinary memory of the process, and a thread
// answers the service's requests for pages.

#include "runtime/Pages.h"
#include "runtime/Threads.h"
#include "runtime/Trace.h"
#include "runtime/service/Changes.h"
#include "runtime/service/ServiceDevice.h"

#include <sys/resource.h>
#include <sys/syscall.h>

namespace het::runtime::service {
namespace {

class SvaDevice final : public ServiceDevice {
public:
  explicit SvaDevice(const std::string &Path)
      : ServiceDevice(Path, HET_MEMORY_SVA) {
    if (rlimit Size{};
        !getrlimit(RLIMIT_FSIZE, &Size) && Size.rlim_cur < FileBytes)
      throw Error(
          HET_ERROR_NO_DEVICE,
          "the mode sva uses a sparse file; run 'ulimit -f unlimited' first");
    startThread("het-pages", [this] { serve(); }).detach();
  }

  bool reachesHostMemory() const override { return true; }

  void *allocate(size_t Size) override { return allocateZeroed(Size); }
  std::vector<void *> allocateMany(std::span<const size_t> Sizes) override {
    return Device::allocateMany(Sizes); // NOLINT(bugprone-parent-virtual-call)
  }
  void release(void *Memory, size_t Size) override {
    releaseZeroed(Memory, Size);
  }

private:
  void serve() {
    PageChannel &Pages = Link.portal().Pages;
    for (uint32_t Seen = 0;;) {
      uint32_t Now = Pages.Asked.await(Seen, 10 * Patience);
      if (Now == Seen && Link.isLost())
        return;
      if (Now == std::exchange(Seen, Now))
        continue;
      synchronize();
      for (PageRequest &Each : std::span(Pages.Batch, Pages.Count))
        Each.Bytes = answer(Each);
      synchronize();
      Pages.Answered.set(Now);
    }
  }

  /// Linux does what could fault, so a bad address only gives a short count.
  uint64_t answer(const PageRequest &Asked) {
    auto *Start = std::bit_cast<std::byte *>(Asked.Address);
    double Began = Trace::now();
    switch (Asked.What) {
    case PageRequest::Kind::Fetch: {
      // Not pwrite, for a sanitizer would object to the rest of the pages.
      long Size = std::max(0L, syscall(SYS_pwrite64, Link.file().get(), Start,
                                       Asked.Bytes, PagesAt + Asked.Address));
      count(/*ToDevice=*/true, Size, Began);
      return Size;
    }
    case PageRequest::Kind::MayWrite:
      for (uint64_t Size : {Asked.Bytes, uint64_t(getpagesize())})
        if (!madvise(Start, Size, MADV_POPULATE_WRITE))
          return Size;
      return 0;
    case PageRequest::Kind::WriteBack:
      for (uint64_t Done = 0; Done < Asked.Bytes; Done += Now.size()) {
        size_t Size = std::min(Now.size(), Asked.Bytes - Done);
        auto Read = [&](Buffer &Into, uint64_t Area) {
          return std::cmp_equal(
              Size, pread(Link.file().get(), Into.data(), Size,
                          static_cast<off_t>(Area + Asked.Address + Done)));
        };
        if (!Read(Now, PagesAt) || !Read(Before, OriginalsAt))
          return Done;
        mergeChanges(Start + Done, Now.data(), Before.data(), Size);
      }
      count(/*ToDevice=*/false, Asked.Bytes, Began);
      return Asked.Bytes;
    }
    return 0;
  }

  using Buffer = std::array<std::byte, 64 << 10>;
  Buffer Now, Before;
};

} // namespace

std::unique_ptr<Device> openSvaDevice(const std::string &Path) {
  return std::make_unique<SvaDevice>(Path);
}

} // namespace het::runtime::service
