// The C ABI: het/het.h, and what compiled code calls.

#include "runtime/DeviceTable.h"
#include "runtime/Guarded.h"
#include "runtime/Handles.h"
#include "runtime/Registry.h"

#include <cstdio>
#include <cstdlib>

using namespace het;
using namespace het::runtime;

namespace {

/// Not a std::string, which would be gone when static destructors ask for it.
thread_local char LastError[4096];
thread_local uint64_t LastAddress;
thread_local het_status LastStatus;

Handle &unwrap(het_device *Device) {
  return required(reinterpret_cast<Handle *>(Device), "the device");
}
Event *unwrap(het_event *Done) { return reinterpret_cast<Event *>(Done); }

} // namespace

het_status runtime::fail(het_status Code, const char *Message,
                         uint64_t Address) {
  LastAddress = Address;
  LastStatus = Code;
  std::snprintf(LastError, sizeof LastError, "%s", Message);
  return Code;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

const char *het_error_message() { return LastError; }

uintptr_t het_error_address() { return LastAddress; }

HET_API het_status __het_last_status() { return LastStatus; }

het_status het_device_open(const char *name, het_device **device) {
  return het_device_open_with(name, HET_MEMORY_DEFAULT, device);
}

het_status het_device_open_with(const char *name, het_memory mode,
                                het_device **device) {
  return guarded([&] {
    required(device, "the place for the device") = nullptr;
    *device = reinterpret_cast<het_device *>(
        new Handle(openDevice(name ? name : "", mode)));
  });
}

het_device *het_device_retain(het_device *device) {
  if (device)
    unwrap(device).retain();
  return device;
}

void het_device_close(het_device *device) {
  if (device)
    unwrap(device).close();
}

const char *het_device_name(const het_device *device) {
  return device ? reinterpret_cast<const Handle *>(device)->name().c_str() : "";
}

het_status het_device_wait(het_device *device) {
  return guarded([&] { unwrap(device).wait(); });
}

het_status het_device_alloc(het_device *device, size_t count, size_t size,
                            void **memory) {
  return guarded([&] {
    required(memory, "the place for the memory") = nullptr;
    *memory = unwrap(device).device().allocate(count, size);
  });
}

het_status het_device_alloc_many(het_device *device, size_t count,
                                 const size_t *bytes, void **memory) {
  return guarded([&] {
    if (!count)
      return;
    std::fill_n(&required(memory, "the place for the memory"), count, nullptr);
    std::ranges::copy(unwrap(device).device().allocateMany(
                          {&required(bytes, "the list of sizes"), count}),
                      memory);
  });
}

het_status het_device_counters(het_device *device, het_counters *counters) {
  return guarded([&] {
    required(counters, "the place for the counters") =
        unwrap(device).device().Driver->counters();
  });
}

het_status het_device_free(het_device *device, const void *memory) {
  return guarded([&] { unwrap(device).device().release(memory); });
}

het_status het_device_list(void (*visit)(void *, const char *, int,
                                         const char *),
                           void *context) {
  return guarded([&] {
    for (const std::string &Name : listDevices()) {
      std::string Text;
      bool Usable = guarded([&] {
                      Text = openDevice(Name).Driver->description();
                    }) == HET_OK;
      required(visit, "the function")(context, Name.c_str(), Usable,
                                      Usable ? Text.c_str() : LastError);
    }
  });
}

het_status het_event_wait(het_event *event) {
  return event ? guarded([&] { unwrap(event)->wait(); }) : HET_OK;
}

int het_event_ready(het_event *event) {
  bool Ready = true; // If asking fails, so does waiting, at once.
  if (event)
    guarded([&] { Ready = unwrap(event)->ready(); });
  return Ready;
}

het_status het_event_cancel(het_event *event) {
  return event ? guarded([&] { unwrap(event)->cancel(); }) : HET_OK;
}

het_event *het_event_retain(het_event *event) {
  if (event)
    unwrap(event)->retain();
  return event;
}

void het_event_release(het_event *event) {
  if (event)
    unwrap(event)->release();
}

HET_API void __het_register(const abi::Unit *unit) {
  guarded([&] { Registry::instance().add(*unit); });
}

HET_API void __het_unregister(const abi::Unit *unit) {
  for (OpenDevice *Device : openedDevices())
    guarded([&] { Device->forget(*unit); });
  Registry::instance().remove(*unit);
  AllocationTable::forgetLookups(); // Fusion's verdicts name the unit's data.
}

/// The broker. \p signature is null if the compiler knew the kernel.
HET_API het_status __het_launch(const void *id, het_device *device,
                                het_event **event, const abi::Shape *shape,
                                const void *arguments, const char *signature) {
  if (event)
    *event = nullptr;
  return guarded([&] {
    Event *Done =
        required(reinterpret_cast<Launcher *>(device), "the device")
            .launch(id, *shape, arguments, signature, event != nullptr);
    if (event)
      *event = reinterpret_cast<het_event *>(Done);
  });
}

/// What a word of the device vocabulary becomes in host code.
[[noreturn]] HET_API void __het_not_in_kernel() {
  std::fputs("het: a function that uses a thread's index, shared memory or a "
             "barrier was called outside a kernel\n",
             stderr);
  std::abort();
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
