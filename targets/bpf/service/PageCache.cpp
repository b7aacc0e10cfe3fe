#include "targets/bpf/service/PageCache.h"
#include "runtime/Pages.h"

#include <fcntl.h>

namespace het::runtime::service {
namespace {

constexpr uint64_t SegmentBytes = 1 << 30;
/// An access may end in the next segment, whose start is mapped twice for that.
constexpr uint64_t Overhang = 64 << 10;
constexpr size_t MaxSegments = 1024;
/// How much one fault asks for, if the page before was asked for too, or not.
constexpr uint64_t InSequence = 1 << 20, AtRandom = 64 << 10;

/// An atomic addition would cost more than the rest of a miss.
thread_local uint64_t Uncounted = 0;

} // namespace

struct PageCache::Segment {
  Segment(const Client &Owner, uint64_t Start, size_t Pages)
      : Start(Start), Memory(SegmentBytes + Overhang, PROT_READ | PROT_WRITE,
                             MAP_SHARED, Owner.File.get(), PagesAt + Start),
        Bits{Words(Pages / 64), Words(Pages / 64)} {}

  using Words = std::vector<std::atomic<uint64_t>>;
  const uint64_t Start;
  const Mapping Memory;
  /// For each page: whether it is here, and whether it may be written.
  Words Bits[2];
};

PageCache::PageCache(Client &Owner)
    : Owner(Owner),
      Directory(AddressLimit / SegmentBytes * sizeof(void *),
                PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS) {}

PageCache::~PageCache() = default;

static std::atomic_ref<void *> entryOf(const Mapping &Directory,
                                       uint64_t Address) {
  return std::atomic_ref(
      reinterpret_cast<void **>(Directory.data())[Address / SegmentBytes]);
}

PageCache::Segment *PageCache::segmentOf(uint64_t Address) const {
  return Address < AddressLimit
             ? static_cast<Segment *>(entryOf(Directory, Address).load())
             : nullptr;
}

bool PageCache::has(uint64_t Address, bool Writable) const {
  const Segment *Holder = segmentOf(Address);
  uint64_t Page = Address % SegmentBytes >> std::countr_zero(PageBytes);
  return Holder && Holder->Bits[Writable][Page / 64] >> Page % 64 & 1;
}

void PageCache::countMisses() { Misses += std::exchange(Uncounted, 0); }

abi::executor::Region PageCache::translate(uint64_t Address, uint64_t Size,
                                           bool Writes) {
  ++Uncounted;
  if (Address >= AddressLimit - Overhang || Size > PageBytes)
    return {};
  uint64_t First = Address & -PageBytes,
           Last = (Address + Size - 1) & -PageBytes;
  for (uint64_t Page : {First, Last})
    if (!has(Page, Writes))
      obtain(Page, Writes);
  if (!has(First, false) || !has(Last, false))
    return {};

  const Segment &Holder = *segmentOf(First);
  bool Writable = has(First, true) && has(Last, true);
  uint64_t Page = (First - Holder.Start) >> std::countr_zero(PageBytes);
  uint64_t Word = Holder.Bits[Writable][Page / 64];
  uint64_t Begin = First + PageBytes -
                   std::countl_one(Word << (63 - Page % 64)) * PageBytes,
           End =
               std::max(Last + PageBytes,
                        First + std::countr_one(Word >> Page % 64) * PageBytes);
  return {Begin, End - Begin, Holder.Memory.data() + (Begin - Holder.Start),
          Writable ? End - Begin : 0};
}

/// How many bytes from \p Page lack that right, within its segment.
uint64_t PageCache::missingFrom(uint64_t Page, bool Writable,
                                uint64_t Most) const {
  Most = std::min(Most, SegmentBytes - Page % SegmentBytes);
  uint64_t Size = 0;
  while (Size < Most && !has(Page + Size, Writable))
    Size += PageBytes;
  return Size;
}

void PageCache::mark(uint64_t Page, uint64_t Size, bool Writable) {
  if (!Size)
    return;
  if (!Writable) {
    Owner.charge(Size);
    Charged += Size;
  }
  Retained += Size;
  if (!segmentOf(Page)) {
    if (Segments.size() == MaxSegments)
      throw Error(HET_ERROR_QUOTA,
                  "a launch has used too many distant addresses");
    Segments.push_back(std::make_unique<Segment>(Owner, Page & -SegmentBytes,
                                                 SegmentBytes / PageBytes));
    entryOf(Directory, Page) = Segments.back().get();
  }
  Segment &Holder = *segmentOf(Page);
  uint64_t Offset = Page - Holder.Start;
  if (Writable &&
      std::cmp_not_equal(Size,
                         pwrite(Owner.File.get(), Holder.Memory.data() + Offset,
                                Size, static_cast<off_t>(OriginalsAt + Page))))
    throw std::bad_alloc();
  (Writable ? Dirty : Fetched)
      .push_back({PageRequest::Kind::WriteBack, Page, Size});
  for (uint64_t Each = Offset / PageBytes; Each < (Offset + Size) / PageBytes;
       ++Each)
    Holder.Bits[Writable][Each / 64] |= uint64_t{1} << Each % 64;
}

void PageCache::obtain(uint64_t Page, bool Writes) {
  // A client that does not answer must not keep an engine.
  WorkQueue::Break Waiting(Owner.Queue);
  std::scoped_lock Lock(Mutex);
  if (has(Page, Writes))
    return;
  ++Faults;
  uint64_t Most = has(Page - 1, Writes) ? InSequence : AtRandom;
  PageRequest Batch[] = {
      {PageRequest::Kind::Fetch, Page, missingFrom(Page, false, Most)},
      {PageRequest::Kind::MayWrite, Page, missingFrom(Page, true, Most)}};
  ask(std::span(Batch, Writes ? 2 : 1));
  mark(Page, Batch[0].Bytes, false);
  uint64_t Size = 0;
  while (Writes && Size < Batch[1].Bytes && has(Page + Size, false))
    Size += PageBytes;
  mark(Page, Size, true);
}

void PageCache::ask(std::span<PageRequest> Batch) {
  PageChannel &Pages = Owner.portal().Pages;
  std::ranges::copy(Batch, Pages.Batch);
  Pages.Count = Batch.size();
  Pages.Asked.set(Asked = (Asked + 1) & Signal::Mask);
  for (uint32_t Seen = Pages.Answered.value(); Seen != Asked;
       Seen = Pages.Answered.await(Seen, std::chrono::milliseconds(100)))
    Owner.requirePresent();
  for (size_t Index = 0; Index < Batch.size(); ++Index) {
    uint64_t Granted = std::atomic_ref(Pages.Batch[Index].Bytes);
    Batch[Index].Bytes = std::min(Batch[Index].Bytes, Granted) & -PageBytes;
  }
}

void PageCache::endLaunch() {
  if (Fetched.empty() && !Charged)
    return;
  WorkQueue::Break Waiting(Owner.Queue);
  for (auto [What, Page, Size] : std::exchange(Fetched, {}))
    for (Segment::Words &Words : segmentOf(Page)->Bits)
      for (uint64_t At = Page; At < Page + Size; At += PageBytes)
        Words[At % SegmentBytes / PageBytes / 64].store(
            0, std::memory_order_relaxed);
  Owner.refund(std::exchange(Charged, 0));
  std::vector<PageRequest> Written = std::exchange(Dirty, {});
  for (std::span Left(Written); !Left.empty();) {
    size_t Count = std::min(Left.size(), std::size(Owner.portal().Pages.Batch));
    ask(Left.first(Count));
    Left = Left.subspan(Count);
  }
  // The next launch is likely to want the same pages, and new ones are dear.
  static const uint64_t Machine = totalHostBytes();
  if (Retained >
          (Owner.Given.MemoryLimit ? Owner.Given.MemoryLimit : Machine / 4) ||
      Segments.size() > MaxSegments / 8)
    release();
}

void PageCache::release() {
  if (!std::exchange(Retained, 0))
    return;
  for (const auto &Each : std::exchange(Segments, {}))
    entryOf(Directory, Each->Start) = nullptr;
  fallocate(Owner.File.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            PagesAt, OutputAt - PagesAt);
}

} // namespace het::runtime::service
