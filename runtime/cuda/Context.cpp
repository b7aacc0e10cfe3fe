#include "runtime/cuda/Context.h"
#include "runtime/DeviceTable.h"
#include "runtime/Trace.h"
#include "runtime/cuda/Allocations.h"

#include <algorithm>

namespace het::runtime::cudart {
namespace {

struct ContextTable {
  ContextTable() {
    std::string Wanted = defaultDevice();
    Names = listFamily(Wanted);
    Default = std::ranges::find(Names, Wanted) - Names.begin();
    if (std::cmp_equal(Default, Names.size())) {
      openDevice(Wanted); // Says why it cannot be had, if it cannot.
      Names = {Wanted};
      Default = 0;
    }
    Opened.resize(Names.size());
  }

  std::vector<std::string> Names;
  int Default;
  std::mutex Mutex;
  std::vector<Context *> Opened;
};

ContextTable &table() {
  static auto *Table = new ContextTable;
  return *Table;
}

std::atomic<bool> EverUsed;
thread_local Context *Current, *LastUsed;
thread_local bool InCallback;

/// Whether a GPU's driver refuses all further work after \p Code.
bool isFault(cudaError_t Code) {
  return Code == cudaErrorIllegalAddress || Code == cudaErrorLaunchTimeout ||
         Code == cudaErrorAssert || Code == cudaErrorECCUncorrectable ||
         (Code >= cudaErrorHardwareStackError &&
          Code <= cudaErrorLaunchFailure);
}

} // namespace

int Context::count() { return table().Names.size(); }

Context &Context::at(int Ordinal) {
  require(Ordinal >= 0 && Ordinal < count(), cudaErrorInvalidDevice);
  std::scoped_lock Lock(table().Mutex);
  Context *&Slot = table().Opened[Ordinal];
  if (Slot)
    return *Slot;
  Trace::instance();
  OpenDevice &Device = openDevice(table().Names[Ordinal]);
  Backend *Parts = Device.Driver->createCudaBackend();
  if (!Parts)
    throw Error(HET_ERROR_NO_DEVICE,
                "device '" + Device.Name + "' cannot run CUDA programs");
  return *(Slot = new Context(Ordinal, Device, *Parts));
}

int Context::currentOrdinal() {
  return Current ? Current->Ordinal : table().Default;
}

void Context::makeCurrent(int Ordinal) {
  Context &Chosen = at(Ordinal);
  Chosen.Facts.select();
  Current = &Chosen;
}

Context &Context::selected() {
  if (!Current)
    makeCurrent(table().Default);
  return *Current;
}

cudaError_t Context::currentStickyError() {
  return Current ? Current->Sticky.load() : cudaSuccess;
}

Context::Context(int Ordinal, OpenDevice &Device, Backend &Parts)
    : Whole(Parts), Ordinal(Ordinal), Device(Device), Facts(*Parts.Facts),
      Store(*Parts.Store), Work(*Parts.Work), Texels(*Parts.Texels),
      DefaultSharedBytes(attribute(cudaDevAttrMaxSharedMemoryPerBlock)),
      MaxSharedBytes(std::max<size_t>(
          DefaultSharedBytes,
          attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin))) {}

void Context::requireAccess() const {
  require(!InCallback, cudaErrorNotPermitted);
  require(!Device.Inherited, cudaErrorInitializationError);
}

Context &Context::usable() {
  requireAccess();
  if (std::exchange(LastUsed, this) != this && EverUsed.exchange(true))
    Concurrent = true;
  if (cudaError_t Code = Sticky)
    throw Failure{Code};
  return *this;
}

void Context::waitForAll() {
  settle([&] { return Work.waitForAll(), true; });
}

bool Context::settle(const std::function<bool()> &Finished) {
  try {
    if (!Finished())
      return false;
  } catch (const Failure &Cause) {
    if (isFault(Cause.Code))
      Sticky = Failed = Cause.Code;
    throw;
  }
  note(Work.takeFailure());
  if (cudaError_t Code = Failed)
    throw Failure{Sticky = Code};
  return true;
}

void Context::note(const std::optional<Error> &Cause) {
  if (!Cause)
    return;
  cudaError_t None = cudaSuccess;
  Failed.compare_exchange_strong(None, reportKernelFailure(*Cause));
}

void Context::start(const std::shared_ptr<Launch> &Next, void *Stream,
                    std::span<const std::shared_ptr<Launch>>) {
  Work.launch(Next, static_cast<cudaStream_t>(Stream));
}

void Context::startLate(const std::shared_ptr<Launch> &Next,
                        void *Stream) noexcept {
  guarded([&] { start(Next, Stream, {}); });
}

void Context::finished(Launch &Done) {
  note(Done.failure());
  if (Trace *Log = Trace::instance())
    Log->record(Done, Device.Name);
}

void Context::runCallback(const std::function<void(cudaError_t)> &Callback,
                          cudaError_t Fault) {
  note(Work.takeFailure());
  InCallback = true;
  cudaError_t Own = Failed;
  Callback(Own ? Own : Fault);
  InCallback = false;
}

void Context::stop() {
  requireAccess();
  Work.waitForAll();
  note(Work.takeFailure());
}

void Context::reset() {
  Facts.reset();
  Flags = 0;
  Cache = cudaFuncCachePreferNone;
  StaleVariables = true;
  Sticky = Failed = cudaSuccess;
}

void Context::restoreVariables() {
  if (!StaleVariables)
    return;
  std::scoped_lock Lock(Mutex);
  if (StaleVariables)
    Device.restoreVariables();
  StaleVariables = false;
}

/// \p Find's result, or \p Code if its ID is not one.
template <class Function>
static decltype(auto) byId(Function Find, cudaError_t Code) {
  try {
    return Find();
  } catch (const UnknownId &) {
    throw Failure{Code};
  }
}

LoadedKernel &Context::kernel(const void *Id) {
  restoreVariables();
  return *byId([&] { return &Device.kernel(Id); },
               cudaErrorInvalidDeviceFunction);
}

/// Registered memory may be one part of a larger array.
const void *Context::allocationOf(const void *Address) {
  if (std::optional<Allocation> Found = Allocations::instance().find(Address))
    return Found->Kind == MemoryKind::Registered ? nullptr : Found->Start;
  return Device.allocationOf(Address);
}

std::span<char> Context::variable(const void *Id) {
  restoreVariables();
  return byId([&] { return Device.variable(Id); }, cudaErrorInvalidSymbol);
}

} // namespace het::runtime::cudart
