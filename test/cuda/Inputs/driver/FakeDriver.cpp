// A test double of libcuda.so.1. It runs no kernel. It aborts on a call that
// breaks one of the driver API's documented rules, and reports on standard
// output, in lines that start with "cuda:". Work stays in flight until it is
// waited for, or has been asked about twice.
//
// The environment describes the machine and injects faults:
//   FAKE_GPUS, FAKE_CAPABILITY, FAKE_INTEGRATED, FAKE_CONCURRENT
//   FAKE_MAX_THREADS      what registers allow each kernel
//   FAKE_NO_CUBINS=1      as a driver that is older than the toolkit
//   FAKE_cuNAME=CODE      that function returns CODE
//   FAKE_FAIL=N           launch N, from 1, reports failure site 1
//   FAKE_FAULT=N          launch N touches an illegal address
//   FAKE_QUIET=1          only the summary at exit is printed
//
// FakeRuntimeCalls.cpp has the calls that only CUDA's runtime API makes.
//
// It shares no declaration with the runtime, so as not to share its mistakes.
#include "FakeState.h"

using namespace fake;

namespace {

/// The real driver, too, shuts down from an exit handler of cuInit's.
void shutDown() {
  std::scoped_lock Lock(Fake.Mutex);
  Fake.Stopped = true;
  size_t Left = 0;
  for (auto [Base, Held] : Fake.Memory) {
    Left += Held.Where == Kind::Managed;
    if (Held.Where != Kind::Registered)
      munmap(Base, Held.Bytes);
  }
  require(Depth == 0, "every pushed context is popped");
  std::printf("cuda: exit after %d launches and %d event records, with %zu "
              "managed allocations\n",
              Fake.Launches, Fake.Records, Left);
}

std::string join(std::initializer_list<unsigned> Sizes) {
  std::string Text;
  for (unsigned Size : Sizes)
    Text += (Text.empty() ? "" : "x") + std::to_string(Size);
  return Text;
}

/// The size, and the first and last 32-bit words.
std::string describe(const void *Start, size_t Bytes) {
  uint32_t First = 0, Last = 0;
  size_t Word = std::min(Bytes, sizeof First);
  std::memcpy(&First, Start, Word);
  std::memcpy(&Last, static_cast<const char *>(Start) + Bytes - Word, Word);
  return std::to_string(Bytes) + " bytes " + std::to_string(First) + ".." +
         std::to_string(Last);
}

unsigned maxThreads(const Function &F) {
  return std::min<unsigned>(F.Entry.MaxThreads, setting("MAX_THREADS", 1024));
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Status cuInit(unsigned Flags) {
  require(Flags == 0, "cuInit's flags are zero");
  if (int Code = setting("cuInit"))
    return static_cast<Status>(Code);
  if (!setting("GPUS", 1))
    return NoDevice;
  if (!Fake.Started)
    std::atexit(shutDown);
  Fake.Started = true;
  return Ok;
}

Status cuGetErrorName(Status Code, const char **Name) {
  *Name = Code == OutOfMemory      ? "CUDA_ERROR_OUT_OF_MEMORY"
          : Code == IllegalAddress ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                   : nullptr;
  return *Name ? Ok : InvalidValue;
}

Status cuGetErrorString(Status, const char **Text) {
  *Text = "injected";
  return Ok;
}

Status cuDeviceGetCount(int *Count) {
  ENTER(false);
  *Count = setting("GPUS", 1);
  return Ok;
}

Status cuDeviceGet(int *Handle, int Ordinal) {
  ENTER(false);
  require(Ordinal >= 0 && Ordinal < setting("GPUS", 1), "the GPU exists");
  *Handle = FirstHandle + Ordinal;
  return Ok;
}

Status cuDeviceGetName(char *Name, int Size, int Handle) {
  ENTER(false);
  std::snprintf(Name, Size, "Fake GPU %d", Handle - FirstHandle);
  return Ok;
}

Status cuDeviceTotalMem_v2(size_t *Bytes, int) {
  ENTER(false);
  *Bytes = size_t{8} << 30;
  return Ok;
}

Status cuDeviceGetAttribute(int *Value, int Attribute, int Handle) {
  ENTER(false);
  require(Handle >= FirstHandle, "a device's handle comes from cuDeviceGet");
  int Capability = setting("CAPABILITY", 86);
  std::map<int, int> Known{{8, SharedBytes},
                           {10, 32},
                           {14, TextureAlignment},
                           {16, 10},
                           {33, Handle - FirstHandle + 1},
                           {18, setting("INTEGRATED")},
                           {41, 1},
                           {75, Capability / 10},
                           {76, Capability % 10},
                           {88, setting("PAGEABLE")},
                           {89, setting("CONCURRENT", 1)},
                           {97, SharedBytesOptIn}};
  if (!Known.contains(Attribute))
    return InvalidValue;
  *Value = Known.at(Attribute);
  return Ok;
}

Status cuDevicePrimaryCtxRetain(Context **Result, int Handle) {
  ENTER(false);
  *Result = &Fake.Contexts.try_emplace(Handle, Context{Handle - FirstHandle})
                 .first->second;
  return Ok;
}

Status cuCtxPushCurrent_v2(Context *Pushed) {
  ENTER(false);
  require(Pushed && Depth < 8, "every pushed context is popped");
  Stack[++Depth] = Pushed;
  return Ok;
}

Status cuCtxPopCurrent_v2(Context **Popped) {
  require(Depth > 0, "only a pushed context is popped");
  *Popped = Stack[Depth--];
  return Ok;
}

Status cuCtxGetLimit(size_t *Value, int Limit) {
  ENTER(true);
  *Value = Stack[Depth]->StackBytes;
  return Limit == 0 ? Ok : InvalidValue;
}

Status cuCtxSetLimit(int Limit, size_t Value) {
  ENTER(true);
  report("stack of " + std::to_string(Value) + " bytes");
  Stack[Depth]->StackBytes = Value;
  return Limit == 0 ? Ok : InvalidValue;
}

Status cuMemAlloc_v2(void **Result, size_t Bytes) {
  ENTER(true);
  return allocate(Result, Bytes, Kind::Device);
}

Status cuMemAllocManaged(void **Result, size_t Bytes, unsigned Flags) {
  ENTER(true);
  require(Flags == 1 || Flags == 2, "managed memory has one attachment");
  require(setting("CONCURRENT", 1),
          "the host can touch managed memory while kernels run");
  return allocate(Result, Bytes, Kind::Managed);
}

Status cuMemHostAlloc(void **Result, size_t Bytes, unsigned Flags) {
  ENTER(true);
  require(Flags & 2, "pinned memory that kernels use is mapped");
  return allocate(Result, Bytes, Kind::Pinned);
}

Status cuMemFree_v2(void *Address) {
  ENTER(true);
  return release(Address, false);
}

Status cuMemFreeHost(void *Address) {
  ENTER(true);
  report("free pinned memory");
  return release(Address, true);
}

Status cuMemcpyHtoDAsync_v2(void *To, const void *From, size_t Bytes,
                            Stream *Queue) {
  ENTER(true);
  Queue = resolve(Queue);
  require(find(To, Bytes, Kind::Device), "a copy stays within its allocation");
  report("copy " + describe(From, Bytes));
  return Ok;
}

Status cuModuleLoadDataEx(Module **Result, const void *Bytes, unsigned Count,
                          const int *Options, void **Values) {
  std::map<int, void *> Given;
  for (unsigned Index = 0; Index < Count; ++Index)
    Given[Options[Index]] = Values[Index];
  if (setting(__func__) && Given[5])
    std::snprintf(static_cast<char *>(Given[5]),
                  reinterpret_cast<size_t>(Given[6]), "the JIT's log");
  ENTER(true);
  FakeImage Image(Bytes);
  require(Image.runsOn(setting("CAPABILITY", 86)), "the image suits the GPU");
  report(std::string("load ") + (Image.IsCubin ? "cubin" : "ptx") + " sm_" +
         std::to_string(Image.Architecture) + (Image.Exact ? "a" : ""));
  if (Image.IsCubin && setting("NO_CUBINS"))
    return InvalidImage;
  *Result = &Fake.Modules.emplace_back(Module{{}, Image});
  return Ok;
}

Status cuModuleUnload(Module *Loaded) {
  ENTER(true);
  Loaded->use();
  require(!Loaded->InFlight, "a module is not unloaded while it runs");
  report("unload");
  Loaded->Live = false;
  return Ok;
}

Status cuModuleGetFunction(Function **Result, Module *Loaded,
                           const char *Name) {
  ENTER(true);
  Loaded->use();
  require(Loaded->Image.Entries.contains(Name), "the image has the entry");
  *Result = &Fake.Functions.emplace_back(
      Function{Loaded, Loaded->Image.Entries.at(Name)});
  return Ok;
}

Status cuModuleGetGlobal_v2(void **Result, size_t *, Module *Loaded,
                            const char *Name) {
  ENTER(true);
  Loaded->use();
  if (!Loaded->Image.Variables.contains(Name))
    return NotFound;
  void *&Address = Loaded->Globals[Name];
  constexpr size_t Bytes = 4096;
  if (!Address && allocate(&Address, Bytes, Kind::Device) == Ok)
    std::memset(Address, 0, Bytes);
  *Result = Address;
  return Address ? Ok : OutOfMemory;
}

Status cuFuncGetAttribute(int *Value, int Attribute, Function *F) {
  ENTER(true);
  F->Parent->use();
  *Value = Attribute == 0 ? static_cast<int>(maxThreads(*F)) : 0;
  return Ok;
}

Status cuFuncSetAttribute(Function *F, int Attribute, int Value) {
  ENTER(true);
  F->Parent->use();
  if (Attribute == 9)
    return report("carveout " + std::to_string(Value)), Ok;
  require(Attribute == 8 && Value <= SharedBytesOptIn,
          "a kernel asks for no more shared memory than there is");
  F->DynamicSharedBytes = Value;
  return Ok;
}

Status cuLaunchKernel(Function *F, unsigned GridX, unsigned GridY,
                      unsigned GridZ, unsigned X, unsigned Y, unsigned Z,
                      unsigned Shared, Stream *Queue, void **Parameters,
                      void **Extra) {
  ENTER(true);
  F->Parent->use();
  Queue = resolve(Queue);
  require(GridX - 1 < (1U << 31) - 1 && GridY - 1 < 65535 && GridZ - 1 < 65535,
          "the grid is within the limits");
  require(X - 1 < 1024 && Y - 1 < 1024 && Z - 1 < 64 &&
              X * Y * Z <= maxThreads(*F),
          "the block is within the limits");
  require(Shared <= static_cast<unsigned>(F->DynamicSharedBytes),
          "dynamic shared memory is within the kernel's limit");
  require(Parameters && !Extra, "parameters are passed one way only");

  const std::vector<size_t> &Sizes = F->Entry.ParameterBytes;
  require(Sizes.size() >= 2 && Sizes.size() <= 3 && Sizes[0] == 8 &&
              Sizes[1] == 8 && Sizes.back() <= 4096 - 16,
          "the entry has the parameters that are passed, in 4 KiB");
  auto *StatusWord = *static_cast<uint32_t **>(Parameters[0]);
  require(find(StatusWord, 4, Kind::Pinned) && *StatusWord == 0,
          "the status word is zeroed, mapped memory");
  std::string Arguments =
      Sizes.size() == 3 ? describe(Parameters[2], Sizes[2]) : "none";
  if (Sizes.size() == 3 && Sizes[2] == 8 &&
      find(*static_cast<void **>(Parameters[2]), 1, Kind::Device))
    Arguments = "in device memory";
  report("launch on " + std::to_string(Queue->Owner->Ordinal) + " grid " +
         join({GridX, GridY, GridZ}) + " block " + join({X, Y, Z}) +
         " shared " + std::to_string(Shared) + " count " +
         std::to_string(*static_cast<uint64_t *>(Parameters[1])) +
         " arguments " + Arguments + Queue->where());
  ++F->Parent->InFlight;
  Queue->Queue.push_back({++Fake.Launches, F->Parent, StatusWord});
  return Ok;
}

Status cuStreamCreate(Stream **Result, unsigned Flags) {
  ENTER(true);
  *Result = &Fake.Streams.emplace_back();
  return Flags <= 1 ? Ok : InvalidValue;
}

Status cuStreamQuery(Stream *Queue) {
  ENTER(true);
  Queue = resolve(Queue);
  return Queue->ask(Queue->end());
}

Status cuStreamSynchronize(Stream *Queue) {
  ENTER(true);
  Queue = resolve(Queue);
  report("wait for the " + Queue->Name);
  return Queue->runTo(Queue->end());
}

Status cuEventCreate(Event **Result, unsigned Flags) {
  ENTER(true);
  *Result = &Fake.Events.emplace_back();
  return Flags <= 3 ? Ok : InvalidValue;
}

Status cuEventRecord(Event *Mark, Stream *Queue) {
  ENTER(true);
  Mark->use();
  Queue = resolve(Queue);
  Mark->Source = Queue;
  Mark->Count = Queue->end();
  ++Fake.Records;
  return Ok;
}

Status cuEventQuery(Event *Mark) {
  ENTER(true);
  require(Mark->Source, "an event is recorded before it is asked about");
  return Mark->Source->ask(Mark->Count);
}

Status cuEventSynchronize(Event *Mark) {
  ENTER(true);
  require(Mark->Source, "an event is recorded before it is waited for");
  report("wait for " + std::to_string(Mark->Count) + " launches");
  return Mark->Source->runTo(Mark->Count);
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
