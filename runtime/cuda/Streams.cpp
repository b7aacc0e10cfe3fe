// Streams, and host functions in them.

#include "runtime/cuda/HandleTable.h"

#include <algorithm>

using namespace het::runtime::cudart;

static void callInOrder(cudaStream_t Stream,
                        std::function<void(cudaError_t)> Callback) {
  Context &Owner = ownerOf(Stream);
  Owner.Work.call(
      [&Owner, Callback = std::move(Callback)](cudaError_t Fault) {
        Owner.runCallback(Callback, Fault);
      },
      Stream);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *Stream, unsigned Flags,
                                         int Priority) {
  return guarded([&] {
    Context &Owner = Context::current();
    require(Stream && Flags <= cudaStreamNonBlocking);
    if (Flags & cudaStreamNonBlocking)
      Context::Concurrent = true;
    Priority = std::clamp(Priority, Owner.Work.greatestPriority(), 0);
    *Stream = Owner.Work.createStream(Flags, Priority);
    StreamTable::instance().add(*Stream, {&Owner, Flags, Priority});
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *Stream, unsigned Flags) {
  return cudaStreamCreateWithPriority(Stream, Flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *Stream) {
  return cudaStreamCreateWithFlags(Stream, cudaStreamDefault);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *Least, int *Greatest) {
  return guarded([&] {
    int Most = Context::current().Work.greatestPriority();
    if (Least)
      *Least = 0;
    if (Greatest)
      *Greatest = Most;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t Stream) {
  return guarded([&] { StreamTable::instance().destroy(Stream); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t Stream, unsigned *Flags) {
  return guarded([&] { required(Flags) = recordOf(Stream).Flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t Stream, int *Priority) {
  return guarded([&] { required(Priority) = recordOf(Stream).Priority; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t Stream, int *Device) {
  return guarded([&] { required(Device) = ownerOf(Stream).Ordinal; });
}

/// There is no call that starts a capture.
cudaError_t cudaStreamIsCapturing(cudaStream_t Stream,
                                  cudaStreamCaptureStatus *Status) {
  return guarded([&] {
    ownerOf(Stream);
    required(Status) = cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaStreamQuery(cudaStream_t Stream) {
  return guarded([&] {
    return ownerOf(Stream).done(Stream, /*Wait=*/false) ? cudaSuccess
                                                        : cudaErrorNotReady;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t Stream) {
  return guarded([&] { ownerOf(Stream).done(Stream, /*Wait=*/true); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t Stream, cudaEvent_t Event,
                                unsigned Flags) {
  return guarded([&] {
    Context &Owner = ownerOf(Stream);
    require(Flags <= cudaEventWaitExternal);
    if (EventTable::instance().find(Event).Recorded)
      Owner.Work.follow(Event, Stream);
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t Stream,
                                  cudaStreamCallback_t Function, void *Data,
                                  unsigned Flags) {
  return guarded([&] {
    require(Function && !Flags);
    callInOrder(Stream,
                [=](cudaError_t Status) { Function(Stream, Status, Data); });
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t Stream, cudaHostFn_t Function,
                               void *Data) {
  return guarded([&] {
    require(Function);
    callInOrder(Stream, [=](cudaError_t Status) {
      if (Status == cudaSuccess)
        Function(Data);
    });
  });
}
