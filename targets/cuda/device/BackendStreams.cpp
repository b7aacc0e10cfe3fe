// A launch is one call to the driver, and nothing keeps track of it. In CUDA
// the first failure ends all work, so a status word for each kernel is enough
// to say what failed.
#include "runtime/Trace.h"
#include "targets/cuda/device/Backend.h"
#include "targets/cuda/device/Module.h"

#include <algorithm>

namespace het::runtime::cuda {

struct StatusWord {
  const Kernel &Reporter;
  LaunchStatus *Site;
};

namespace {

class GpuStreams final : public cudart::Streams, BackendPart {
public:
  explicit GpuStreams(const Gpu &Owner) : BackendPart(Owner) {
    void *Words = nullptr;
    demand(Api.memHostAlloc, &Words, MaxKernels * sizeof *Sites + sizeof *Log,
           HostAllocDeviceMap);
    Sites = static_cast<LaunchStatus *>(Words);
    Log = new (Sites + MaxKernels) FailureLog();
  }

  int greatestPriority() const override {
    int Least = 0, Greatest = 0;
    demand(Api.ctxGetStreamPriorityRange, &Least, &Greatest);
    return Greatest;
  }

  cudaStream_t createStream(unsigned Flags, int Priority) override {
    StreamHandle Made = nullptr;
    demand(Api.streamCreateWithPriority, &Made, Flags, Priority);
    return reinterpret_cast<cudaStream_t>(Made);
  }

  cudaEvent_t createEvent(unsigned Flags) override {
    EventHandle Made = nullptr;
    demand(Api.eventCreate, &Made, Flags);
    return reinterpret_cast<cudaEvent_t>(Made);
  }

  void destroy(cudaStream_t Stream) override {
    demand(Api.streamDestroy, unwrap(Stream));
  }
  void destroy(cudaEvent_t Event) override {
    demand(Api.eventDestroy, unwrap(Event));
  }

  void launch(const std::shared_ptr<Launch> &Work,
              cudaStream_t Stream) override {
    auto &Entry = static_cast<Kernel &>(Work->Kernel);
    cudart::require(Work->Shape.threads() <= Entry.maxThreads(),
                    cudaErrorLaunchOutOfResources);
    ContextScope Current(Owner);
    if (Entry.needsBuffer()) {
      startWithBuffer(Entry, *Work, unwrap(Stream));
      // The driver may read the arguments until then.
      call([Work](cudaError_t) {}, Stream);
    } else {
      succeed(Entry.start(*Work, siteOf(Entry), 0, unwrap(Stream)));
    }
    if (Trace::instance() &&
        Api.streamSynchronize(unwrap(Stream)) == Result::Success)
      Work->finish(takeFailure());
  }

  void copy(const cudart::Copy &Work, cudaStream_t Stream) override {
    if (!Work.To.Array && !Work.From.Array && Work.Height == 1)
      return demand(Api.memcpyAsync, toDevice(Work.To.Start),
                    toDevice(Work.From.Start), Work.Width, unwrap(Stream));
    // The driver's 2D copy may refuse pitches that it did not choose.
    Copy3D Slice{sideOf(Work.From, Work.Height), sideOf(Work.To, Work.Height),
                 Work.Width, Work.Height, 1};
    demand(Api.memcpy3DAsync, &Slice, unwrap(Stream));
  }

  void fill(cudart::Rows To, unsigned char Byte, size_t Width, size_t Height,
            cudaStream_t Stream) override {
    if (Height == 1)
      demand(Api.memsetAsync, toDevice(To.Start), Byte, Width, unwrap(Stream));
    else
      demand(Api.memset2DAsync, toDevice(To.Start), To.Pitch, Byte, Width,
             Height, unwrap(Stream));
  }

  void call(Callback Function, cudaStream_t Stream) override {
    auto *Held = new Callback(std::move(Function));
    auto Run = [](StreamHandle, Result Status, void *Data) {
      (*std::unique_ptr<Callback>(static_cast<Callback *>(Data)))(
          static_cast<cudaError_t>(Status));
    };
    Result Code = attempt(Api.streamAddCallback, unwrap(Stream), Run, Held, 0);
    if (Code != Result::Success)
      delete Held;
    succeed(Code);
  }

  void record(cudaEvent_t Event, cudaStream_t Stream) override {
    demand(Api.eventRecord, unwrap(Event), unwrap(Stream));
  }
  void follow(cudaEvent_t Event, cudaStream_t Stream) override {
    demand(Api.streamWaitEvent, unwrap(Stream), unwrap(Event), 0);
  }

  bool done(cudaStream_t Stream, bool Wait) override {
    return isDone(attempt(Wait ? Api.streamSynchronize : Api.streamQuery,
                          unwrap(Stream)));
  }
  bool done(cudaEvent_t Event, bool Wait) override {
    return isDone(
        attempt(Wait ? Api.eventSynchronize : Api.eventQuery, unwrap(Event)));
  }
  void waitForAll() override { demand(Api.ctxSynchronize); }

  float elapsed(cudaEvent_t Start, cudaEvent_t End) override {
    float Milliseconds = 0;
    demand(Api.eventElapsedTime, &Milliseconds, unwrap(Start), unwrap(End));
    return Milliseconds;
  }

  std::optional<Error> takeFailure() override {
    std::scoped_lock Lock(StatusMutex);
    std::optional<Error> First;
    for (size_t Index = 0; Index < Users.size(); ++Index) {
      if (!Sites[Index].Site)
        continue;
      uint32_t Site = std::exchange(Sites[Index].Site, 0);
      if (std::shared_ptr<StatusWord> User = Users[Index].lock();
          User && !First)
        First = User->Reporter.failure(Site);
    }
    if (!First)
      return std::nullopt;
    std::string Lines = takeLog();
    return Lines.empty() ? First : Error(First->code(), Lines);
  }

private:
  static constexpr size_t MaxKernels = 1 << 16;

  static Copy3D::Side sideOf(const cudart::Rows &Given, size_t Height) {
    if (!Given.Array)
      return {.Start = toDevice(Given.Start),
              .Pitch = Given.Pitch,
              .Height = Height};
    return {.X = Given.At.x,
            .Y = Given.At.y,
            .Z = Given.At.z,
            .Type = MemoryType::Array,
            .Array = unwrap(Given.Array)};
  }

  static bool isDone(Result Code) {
    if (Code != Result::NotReady)
      succeed(Code);
    return Code == Result::Success;
  }

  /// A line for each logged failure, without repeats of those that name no
  /// thread.
  std::string takeLog() {
    uint32_t Count = std::exchange(Log->Count, 0);
    std::string Lines, Last;
    for (FailureLog::Record &Each :
         std::span(Log->Records, std::min(Count, FailureLog::Capacity))) {
      uint32_t Site = std::atomic_ref(Each.Site).exchange(0);
      if (!Site)
        continue;
      size_t Index = Each.Reporter - Sites;
      std::shared_ptr<StatusWord> User =
          Index < Users.size() ? Users[Index].lock() : nullptr;
      if (!User)
        continue;
      std::string Line = User->Reporter.failure(Site, Each.Where).what();
      if (std::exchange(Last, Line) != Line)
        Lines += (Lines.empty() ? "" : "\n") + Line;
    }
    return Lines;
  }

  LaunchStatus *siteOf(Kernel &Entry) {
    std::scoped_lock Lock(StatusMutex);
    if (Entry.Reports)
      return Entry.Reports->Site;
    size_t Index =
        std::ranges::find_if(Users, &std::weak_ptr<StatusWord>::expired) -
        Users.begin();
    cudart::require(Index < MaxKernels, cudaErrorLaunchOutOfResources);
    Users.resize(std::max(Users.size(), Index + 1));
    Users[Index] = Entry.Reports =
        std::make_shared<StatusWord>(Entry, &Sites[Index]);
    return &(Sites[Index] = {0, Log});
  }

  /// There is one buffer, so such launches run in turn, whatever their streams.
  void startWithBuffer(Kernel &Entry, const Launch &Work, StreamHandle Stream) {
    std::scoped_lock Lock(BufferMutex);
    if (!Buffer)
      succeed(Api.memAlloc(&Buffer, abi::MaxArgumentBytes));
    if (BufferIsFree)
      succeed(Api.streamWaitEvent(Stream, BufferIsFree, 0));
    else
      succeed(Api.eventCreate(&BufferIsFree, EventDisableTiming));
    succeed(Entry.start(Work, siteOf(Entry), Buffer, Stream));
    succeed(Api.eventRecord(BufferIsFree, Stream));
  }

  /// Callbacks take it, so it is never held across a call to the driver.
  std::mutex StatusMutex;
  /// In host memory that the GPU can write: one for each of Users.
  LaunchStatus *Sites = nullptr;
  FailureLog *Log = nullptr;
  std::vector<std::weak_ptr<StatusWord>> Users;

  std::mutex BufferMutex;
  DevicePointer Buffer = 0;
  EventHandle BufferIsFree = nullptr;
};

} // namespace

std::unique_ptr<cudart::Streams> createStreams(const Gpu &Owner) {
  return std::make_unique<GpuStreams>(Owner);
}

} // namespace het::runtime::cuda
