// The calls of the test double that only CUDA's runtime API makes. Copies and
// fills happen at once.
#include "FakeState.h"

using namespace fake;
using std::to_string;

namespace {

std::string placeOf(int Handle) {
  require(Handle == -1 || Handle >= FirstHandle,
          "a location is a device's handle, or the host");
  return Handle == -1 ? "the host" : "GPU " + to_string(Handle - FirstHandle);
}

std::string kindOf(void *Address, size_t Bytes) {
  return find(Address, Bytes, Kind::Device) ? "device" : "host";
}

Status reported(const std::string &Text) {
  report(Text);
  return Ok;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Status cuLaunchKernel(Function *, unsigned, unsigned, unsigned, unsigned,
                      unsigned, unsigned, unsigned, Stream *, void **, void **);

Status cuDriverGetVersion(int *Version) {
  *Version = 12040;
  return Ok;
}

Status cuDeviceGetUuid_v2(char *Bytes, int Handle) {
  ENTER(false);
  std::memset(Bytes, Handle, 16);
  return Ok;
}

Status cuDeviceGetP2PAttribute(int *Value, int, int From, int To) {
  ENTER(false);
  *Value = placeOf(From) != placeOf(To);
  return Ok;
}

Status cuDevicePrimaryCtxSetFlags_v2(int Handle, unsigned Flags) {
  ENTER(false);
  return reported("flags " + to_string(Flags) + " for " + placeOf(Handle));
}

Status cuCtxSetCurrent(Context *Chosen) {
  ENTER(false);
  Stack[Depth] = Chosen;
  return reported("current " + to_string(Chosen->Ordinal));
}

Status cuCtxSynchronize() {
  ENTER(true);
  report("wait for GPU " + to_string(Stack[Depth]->Ordinal));
  auto Finish = [](Stream &Queue) {
    if (Queue.Owner == Stack[Depth])
      Queue.runTo(Queue.end());
  };
  for (auto &Entry : Fake.DefaultStreams)
    Finish(Entry.second);
  std::ranges::for_each(Fake.Streams, Finish);
  return Stack[Depth]->Sticky;
}

Status cuCtxSetCacheConfig(int Choice) {
  ENTER(true);
  return reported("cache " + to_string(Choice));
}

Status cuFuncSetCacheConfig(Function *F, int Choice) {
  ENTER(true);
  F->Parent->use();
  return reported("kernel's cache " + to_string(Choice));
}

Status cuCtxGetStreamPriorityRange(int *Least, int *Greatest) {
  ENTER(true);
  *Least = 0;
  *Greatest = -5;
  return Ok;
}

Status cuCtxEnablePeerAccess(Context *Peer, unsigned) {
  ENTER(true);
  return Stack[Depth]->Peers.insert(Peer).second ? Ok : PeerAlreadyEnabled;
}

Status cuCtxDisablePeerAccess(Context *Peer) {
  ENTER(true);
  return Stack[Depth]->Peers.erase(Peer) ? Ok : PeerNotEnabled;
}

Status cuProfilerStart() {
  ENTER(true);
  return reported("start profiling");
}

Status cuProfilerStop() {
  ENTER(true);
  return reported("stop profiling");
}

Status cuMemGetInfo_v2(size_t *Free, size_t *Total) {
  ENTER(true);
  *Free = size_t{6} << 30;
  *Total = size_t{8} << 30;
  return Ok;
}

Status cuMemHostRegister_v2(char *Start, size_t Bytes, unsigned) {
  ENTER(true);
  require(Fake.Memory.try_emplace(Start, Kind::Registered, Bytes).second,
          "memory is registered once");
  return Ok;
}

Status cuMemHostUnregister(char *Start) {
  ENTER(true);
  require(find(Start, 1, Kind::Registered) && Fake.Memory.erase(Start),
          "only registered memory is unregistered");
  return Ok;
}

Status cuMemHostGetDevicePointer_v2(void **Result, void *Address, unsigned) {
  ENTER(true);
  *Result = Address;
  return find(Address, 1, Kind::Pinned) || find(Address, 1, Kind::Registered)
             ? Ok
             : InvalidValue;
}

Status cuPointerGetAttributes(unsigned Count, const int *Wanted, int **Answers,
                              void *Address) {
  ENTER(true);
  std::map<int, int> Known{{2, 0}, {8, 0}, {9, -2}};
  for (Kind Where :
       {Kind::Device, Kind::Managed, Kind::Pinned, Kind::Registered})
    if (const Allocation *Found = find(Address, 1, Where))
      Known = {{2, Where <= Kind::Managed ? 2 : 1},
               {8, Where == Kind::Managed},
               {9, Found->Ordinal}};
  for (unsigned Index = 0; Index < Count; ++Index)
    *Answers[Index] = Known.at(Wanted[Index]);
  return Ok;
}

Status cuMemPrefetchAsync(void *Address, size_t Bytes, int Handle,
                          Stream *Queue) {
  ENTER(true);
  require(find(Address, Bytes, Kind::Managed), "only managed memory moves");
  return reported("prefetch to " + placeOf(Handle) + resolve(Queue)->where());
}

Status cuMemAdvise(void *Address, size_t Bytes, int Advice, int Handle) {
  ENTER(true);
  require(find(Address, Bytes, Kind::Managed), "only managed memory moves");
  return reported("advice " + to_string(Advice) + " for " + placeOf(Handle));
}

Status cuStreamAttachMemAsync(Stream *Queue, char *Start, size_t Bytes,
                              unsigned Flags) {
  ENTER(true);
  if (Bytes && Bytes != Fake.Memory.at(Start).Bytes)
    return InvalidValue;
  return reported("attach " + to_string(Flags) + resolve(Queue)->where());
}

Status cuMemcpyAsync(void *To, void *From, size_t Bytes, Stream *Queue) {
  ENTER(true);
  std::memcpy(To, From, Bytes);
  return reported("copy " + to_string(Bytes) + " bytes from " +
                  kindOf(From, Bytes) + " to " + kindOf(To, Bytes) +
                  resolve(Queue)->where());
}

Status cuMemsetD2D8Async(char *To, size_t Pitch, unsigned char Byte,
                         size_t Width, size_t Height, Stream *Queue) {
  ENTER(true);
  for (size_t Y = 0; Y < Height; ++Y)
    std::memset(To + Y * Pitch, Byte, Width);
  return reported("fill " + to_string(Height) + " rows" +
                  resolve(Queue)->where());
}

Status cuMemsetD8Async(char *To, unsigned char Byte, size_t Bytes,
                       Stream *Queue) {
  return cuMemsetD2D8Async(To, Bytes, Byte, Bytes, 1, Queue);
}

Status cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *Blocks,
                                                            Function *F,
                                                            int Threads, size_t,
                                                            unsigned) {
  ENTER(true);
  F->Parent->use();
  *Blocks = 1536 / Threads;
  return Ok;
}

Status cuLaunchCooperativeKernel(Function *F, unsigned GridX, unsigned GridY,
                                 unsigned GridZ, unsigned X, unsigned Y,
                                 unsigned Z, unsigned Shared, Stream *Queue,
                                 void **Parameters) {
  report("cooperative");
  return cuLaunchKernel(F, GridX, GridY, GridZ, X, Y, Z, Shared, Queue,
                        Parameters, nullptr);
}

Status cuStreamCreateWithPriority(Stream **Result, unsigned Flags,
                                  int Priority) {
  ENTER(true);
  *Result = &Fake.Streams.emplace_back();
  (*Result)->Name = "stream of flags " + to_string(Flags) + " and priority " +
                    to_string(Priority);
  return Ok;
}

Status cuStreamDestroy_v2(Stream *Queue) {
  ENTER(true);
  Queue->use();
  Queue->Live = false;
  return reported("destroy the " + Queue->Name);
}

Status cuStreamWaitEvent(Stream *Queue, Event *Mark, unsigned) {
  ENTER(true);
  require(Mark->Live, "a handle is not used after its release");
  return reported("follow an event" + resolve(Queue)->where());
}

Status cuStreamAddCallback(Stream *Queue, void (*Run)(Stream *, Status, void *),
                           void *Data, unsigned) {
  ENTER(true);
  Stream *Own = resolve(Queue);
  Own->Queue.push_back(
      {0, nullptr, nullptr, [=] { Run(Queue, Own->Owner->Sticky, Data); }});
  return Ok;
}

Status cuEventDestroy_v2(Event *Mark) {
  ENTER(true);
  Mark->use();
  Mark->Live = false;
  return Ok;
}

Status cuEventElapsedTime(float *Milliseconds, Event *Start, Event *End) {
  ENTER(true);
  Start->use();
  End->use();
  *Milliseconds = End->Count - Start->Count;
  return Ok;
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
