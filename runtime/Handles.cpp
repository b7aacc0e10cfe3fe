#include "runtime/Handles.h"
#include "runtime/Trace.h"

#include <algorithm>

namespace het::runtime {
namespace {

OpenDevice &usable(OpenDevice &Device) {
  if (Device.Inherited)
    throw Error(HET_ERROR_INVALID,
                "this handle to device '" + Device.Name +
                    "' belongs to the parent process; open the device again "
                    "after fork");
  return Device;
}

/// Whether there is anything to run. Throws if there is too much.
bool checkShape(const abi::Shape &Shape, const LoadedKernel &Kernel) {
  if (std::ranges::count(Shape.Grid, 0) || std::ranges::count(Shape.Block, 0))
    return false;
  auto Refuse = [&](const uint64_t (&Sizes)[3], const std::string &Text) {
    std::string Count = std::to_string(static_cast<int64_t>(Sizes[0]));
    if (Sizes[1] != 1 || Sizes[2] != 1)
      for (uint64_t Size : {Sizes[1], Sizes[2]})
        Count += " x " + std::to_string(static_cast<int64_t>(Size));
    throw Kernel.error(HET_ERROR_INVALID,
                       "cannot be launched with " + Count + " " + Text);
  };
  int64_t Total = 1;
  for (uint64_t Size : Shape.Block)
    if (__builtin_mul_overflow(Total, Size, &Total) ||
        Total > static_cast<int64_t>(abi::MaxBlockThreads))
      Refuse(Shape.Block, "threads in a block; the limit is " +
                              std::to_string(abi::MaxBlockThreads));
  for (uint64_t Size : Shape.Grid)
    if (__builtin_mul_overflow(Total, Size, &Total))
      Refuse(Shape.Grid, std::string(Kernel.Info->Kind == abi::KernelKind::Range
                                         ? "items"
                                         : "blocks") +
                             "; a launch has from 0 to 2^63 - 1 items");
  return true;
}

} // namespace

FailureLog::~FailureLog() {
  for (const Entry &Failed : Entries)
    if (Failed.Told.empty())
      std::fprintf(stderr, "het: %s (nothing waited for this launch)\n",
                   Failed.Cause.what());
}

void FailureLog::add(const std::shared_ptr<Event> &Failed, const Error &Cause) {
  std::scoped_lock Lock(Mutex);
  Entries.push_back({Failed, Failed->Number, Failed->Launcher, Cause, {}});
  Empty = false;
}

void FailureLog::report(const Event *Waited) {
  std::optional<Error> Own = Waited ? Waited->failure() : std::nullopt;
  if (Empty && !Own)
    return;
  std::thread::id Me = std::this_thread::get_id();
  auto IsForMe = [&](const Entry &Failed) {
    if (!Waited)
      return std::ranges::count(Failed.Told, Me) == 0;
    if (Failed.Number >= Waited->Number)
      return Failed.Number == Waited->Number;
    std::shared_ptr<Event> Source = Failed.Source.lock();
    return Failed.Launcher == Me && !(Source && Source->held());
  };

  std::optional<Error> First;
  std::scoped_lock Lock(Mutex);
  std::vector<Entry> Kept;
  for (Entry &Failed : Entries) {
    if (IsForMe(Failed)) {
      if (!First)
        First = Failed.Cause;
      if (Waited || Failed.Launcher == Me)
        continue;
      Failed.Told.push_back(Me);
    }
    Kept.push_back(std::move(Failed));
  }
  Entries = std::move(Kept);
  Empty = Entries.empty();
  if (First)
    throw Error(*First);
  if (Own)
    throw Error(*Own);
}

Handle::Handle(OpenDevice &Device) : Device(Device) {
  Trace::instance();
  EverOpened = true;
  Device.addHandle();
}

OpenDevice &Handle::device() const { return usable(Device); }

Event *Handle::launch(const void *Id, const abi::Shape &Shape,
                      const void *Packed, const char *Signature,
                      bool WantEvent) {
  LoadedKernel &Kernel = device().kernel(Id);
  if (Signature && Kernel.Info->Signature != Signature)
    throw Kernel.error(HET_ERROR_INVALID,
                       "is " + std::string(Kernel.Info->Signature) +
                           ", but was launched as " + Signature);
  if (!checkShape(Shape, Kernel))
    return nullptr;

  auto Work =
      std::make_shared<Event>(chooseVersion(Kernel, Shape, Packed, Device),
                              Shape, Packed, Device, Failures, ++Launched);
  submit(Work);
  if (!WantEvent)
    return nullptr;
  Event *Result = Work.get();
  Result->hold(std::move(Work));
  return Result;
}

void Handle::start(const std::shared_ptr<Launch> &Work, void *,
                   std::span<const std::shared_ptr<Launch>> Parts) {
  auto &Started = static_cast<Event &>(*Work);
  Started.carry(Parts);
  try {
    Device.Driver->submit(Work);
  } catch (...) {
    Started.carry({});
    throw;
  }
}

void Handle::startLate(const std::shared_ptr<Launch> &Work, void *) noexcept {
  try {
    Device.Driver->submit(Work);
  } catch (const Error &Cause) {
    Work->finish(Cause);
  } catch (const std::exception &Cause) {
    Work->finish(Error(HET_ERROR_DEVICE, Cause.what()));
  }
}

void Handle::wait() {
  device().Driver->drain();
  Failures->report(nullptr);
}

void Handle::close() noexcept {
  if (Device.Inherited)
    return;
  auto Try = [](auto Step) {
    try {
      Step();
    } catch (const std::exception &E) {
      std::fprintf(stderr, "het: %s\n", E.what());
    }
  };
  Try([&] { Device.Driver->drain(); });
  if (--References)
    return;
  if (Trace *Log = Trace::instance())
    Try([&] { Log->count(Device.Driver->counters(), Device.Name); });
  Try([&] { Device.dropHandle(); });
  delete this;
}

Event::Event(LoadedKernel &Kernel, const abi::Shape &Shape, const void *Packed,
             OpenDevice &Device, std::shared_ptr<FailureLog> Failures,
             uint64_t Number)
    : Launch(Kernel, Shape, Packed, *this), Number(Number), Device(Device),
      Failures(std::move(Failures)) {}

void Event::carry(std::span<const std::shared_ptr<Launch>> Others) {
  for (const std::shared_ptr<Launch> &Part : Parts)
    static_cast<Event &>(*Part).Carrier = nullptr;
  Parts.assign(Others.begin(), Others.end());
  for (const std::shared_ptr<Launch> &Part : Parts)
    static_cast<Event &>(*Part).Carrier = shared_from_this();
}

void Event::finished(Launch &) {
  if (failure() && Parts.empty())
    Failures->add(std::static_pointer_cast<Event>(shared_from_this()),
                  *failure());
  if (Trace *Log = Trace::instance(); Log && !Carrier)
    Log->record(*this, Device.Name);
  for (const std::shared_ptr<Launch> &Part : std::exchange(Parts, {}))
    Part->finish(failure());
}

void Event::wait() {
  if (!finished())
    usable(Device).Driver->wait(Carrier ? *Carrier : *this);
  Failures->report(this);
}

bool Event::ready() {
  if (!finished())
    usable(Device).Driver->poll();
  return finished();
}

void Event::cancel() {
  // A launch that has been fused cannot stop alone.
  if (!finished() && !Carrier)
    usable(Device).Driver->cancel(*this);
}

void Event::hold(std::shared_ptr<Event> This) {
  Self = std::move(This);
  References.store(1, std::memory_order_relaxed);
}

void Event::release() {
  if (--References == 0)
    const std::shared_ptr<Event> Last = std::move(Self);
}

} // namespace het::runtime
