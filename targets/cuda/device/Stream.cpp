#include "targets/cuda/device/Stream.h"

#include <algorithm>
#include <utility>

namespace het::runtime::cuda {

Stream::Stream(const Gpu &Owner) : Owner(Owner), Api(Owner.Api) {
  ContextScope Current(Owner);
  Api.check(Api.streamCreate(&Handle, StreamNonBlocking), "create a stream");
  void *Words = nullptr;
  Api.check(Api.memHostAlloc(&Words, Capacity * sizeof(LaunchStatus),
                             HostAllocDeviceMap),
            "allocate pinned memory");
  StatusWords = static_cast<LaunchStatus *>(Words);
  std::fill_n(StatusWords, Capacity, LaunchStatus{});
}

void Stream::submit(const std::shared_ptr<Launch> &Work) {
  ContextScope Current(Owner);
  Lock Held(Mutex);
  while (Pending.size() == Capacity)
    await(Held, Retired + 1);
  if (!Pending.empty() &&
      (Pending.back().use_count() > 1 || submitted() % MarkerInterval == 0))
    markEnd();

  LaunchStatus *Status = &StatusWords[submitted() % Capacity];
  Pending.push_back(Work);
  try {
    start(*Work, Status);
  } catch (...) {
    Pending.pop_back();
    throw;
  }
}

void Stream::move(abi::Extent Bytes, bool ToDevice) {
  constexpr int Host = -1;
  ContextScope Current(Owner);
  // If this fails, the pages move when they are touched.
  Api.memPrefetchAsync(Bytes.Begin, Bytes.End - Bytes.Begin,
                       ToDevice ? Owner.Handle : Host, Handle);
}

void Stream::markEnd() {
  if (!Markers.empty() && Markers.back().Count == submitted())
    return;
  // Without the marker a wait only takes longer, and if the GPU has failed, the
  // launch that follows says so.
  EventHandle Event = nullptr;
  if (SpareEvents.empty() &&
      Api.eventCreate(&Event, EventDisableTiming) == Result::Success)
    SpareEvents.push_back(Event);
  if (!SpareEvents.empty() &&
      Api.eventRecord(SpareEvents.back(), Handle) == Result::Success) {
    Markers.push_back({submitted(), SpareEvents.back()});
    SpareEvents.pop_back();
  }
}

void Stream::start(const Launch &Work, LaunchStatus *Status) {
  const auto &Entry = static_cast<const Kernel &>(Work.Kernel);
  auto Check = [&](Result Code) {
    if (Code != Result::Success)
      Api.check(Code, "launch kernel '" + std::string(Entry.Info->Name) + "'");
  };
  if (Entry.needsBuffer() && !LargeArguments)
    Check(Api.memAlloc(&LargeArguments, abi::MaxArgumentBytes));
  Check(Entry.start(Work, Status, LargeArguments, Handle));
}

void Stream::wait(const Launch &Work) {
  Lock Held(Mutex);
  auto Found = std::ranges::find(Pending.rbegin(), Pending.rend(), &Work,
                                 &std::shared_ptr<Launch>::get);
  await(Held, Retired + (Pending.rend() - Found));
}

void Stream::drain() {
  Lock Held(Mutex);
  await(Held, submitted());
}

/// Returns once the first \p Count launches have finished. Other threads can
/// submit and wait meanwhile.
void Stream::await(Lock &Held, uint64_t Count) {
  if (Count <= Retired)
    return;
  auto Next = std::ranges::lower_bound(Markers, Count, {}, &Marker::Count);
  Marker Goal = Next == Markers.end() ? Marker{submitted(), nullptr} : *Next;
  Held.unlock();
  ContextScope Current(Owner);
  Result Code = Goal.Event ? Api.eventSynchronize(Goal.Event)
                           : Api.streamSynchronize(Handle);
  Held.lock();
  retire(Goal.Count, Code);
}

void Stream::poll() {
  Lock Held(Mutex);
  ContextScope Current(Owner);
  while (!Pending.empty()) {
    Marker Goal =
        Markers.empty() ? Marker{submitted(), nullptr} : Markers.front();
    Result Code =
        Goal.Event ? Api.eventQuery(Goal.Event) : Api.streamQuery(Handle);
    if (Code == Result::NotReady)
      return;
    retire(Goal.Count, Code);
  }
}

/// Finishes the first \p Count launches, of which the driver said \p Code.
void Stream::retire(uint64_t Count, Result Code) {
  for (; !Markers.empty() && Markers.front().Count <= Count;
       Markers.pop_front())
    SpareEvents.push_back(Markers.front().Event);
  for (; Retired < Count; ++Retired, Pending.pop_front())
    Pending.front()->finish(outcome(*Pending.front(), Code));
}

/// How \p Work, the oldest launch, went. Leaves its status word zero.
std::optional<Error> Stream::outcome(const Launch &Work, Result Code) const {
  // The status words went with the driver.
  if (Code == Result::Deinitialized)
    return Work.Kernel.error(HET_ERROR_DEVICE,
                             "was in flight when NVIDIA's driver shut down");

  uint32_t Site = std::exchange(StatusWords[Retired % Capacity].Site, 0);
  if (Code == Result::Success)
    return Site ? std::optional(Work.Kernel.failure(Site)) : std::nullopt;
  // Such errors are sticky, and the driver does not say whose they are.
  std::string Fault =
      Api.describe(Code) + "; this process cannot use the GPU any more";
  if (Site)
    return Work.Kernel.failure(Site, "; then the GPU reported " + Fault);
  return Work.Kernel.error(HET_ERROR_LAUNCH_FAILED,
                           "or another in flight with it failed: " + Fault);
}

} // namespace het::runtime::cuda
