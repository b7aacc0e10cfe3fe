// The C ABI of het/storage.h, and what compiled code calls.

#include "runtime/DeviceTable.h"
#include "runtime/Guarded.h"
#include "runtime/storage/Csv.h"
#include "runtime/storage/Scan.h"

#include <sys/stat.h>

using namespace het::runtime;
using namespace het::runtime::storage;

/// hetcc defines it in a file that calls het_read_csv.
extern "C" [[gnu::weak]] HET_API const char __het_library_dir[];

namespace {

using Handed = std::shared_ptr<Request>;

Request &unwrap(het_request *Given) {
  return *required(reinterpret_cast<Handed *>(Given), "the request");
}

/// \p Prepare checks the arguments, and gives the request's body.
het_status start(het_descriptor Id, bool Changes, het_request **Out,
                 auto Prepare) {
  if (Out)
    *Out = nullptr;
  return guarded([&] {
    auto Work = std::make_unique<Handed>();
    *Work = submit(Id, Changes, Prepare());
    if (Out)
      *Out = reinterpret_cast<het_request *>(Work.release());
    else
      (*Work)->wait();
  });
}

/// The same for a body that needs only the namespace, and may give nothing.
het_status startOn(het_descriptor Id, bool Changes, het_request **Out,
                   const void *Needed, auto Body) {
  return start(Id, Changes, Out, [&] {
    required(static_cast<const char *>(Needed), "the buffer");
    return [Body](Opened &From, Request &) -> uint64_t {
      if constexpr (std::is_void_v<decltype(Body(*From.Store))>)
        return Body(*From.Store), 0;
      else
        return Body(*From.Store);
    };
  });
}

/// What stands for a buffer in startOn: an empty one may be null.
const void *needed(const void *Start = nullptr, size_t Bytes = 0) {
  return Bytes ? Start : "";
}

std::string_view viewOf(const void *Start, size_t Bytes) {
  return {static_cast<const char *>(Start), Start ? Bytes : 0};
}

class UserScan final : public Scan {
public:
  UserScan(Opened &From, Request &Work, het_framing Framing,
           het_chunk_launcher &Launch, void *Context)
      : Scan(From, Work, Framing), Launch(Launch), Context(Context) {}

private:
  het_event *launch(const het_chunk &Chunk, unsigned) override {
    het_event *Done = nullptr;
    check(Launch(Context, device(), &Chunk, &Done));
    return Done;
  }

  het_chunk_launcher &Launch;
  void *Context;
};

/// One name's file, while a function shares it among its reads.
struct SharedFile {
  het_descriptor Id = 0;
  std::string Name, Device;
  std::tuple<dev_t, ino_t, time_t, long> Identity;
};

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

het_status het_request_wait(het_request *request, uint64_t *result) {
  return guarded([&] {
    uint64_t Result = unwrap(request).wait();
    if (result)
      *result = Result;
  });
}

int het_request_ready(het_request *request) {
  return !request || unwrap(request).ready();
}

void het_request_cancel(het_request *request) {
  guarded([&] { unwrap(request).cancel(); });
}

void het_request_progress(het_request *request, uint64_t *done,
                          uint64_t *total) {
  if (done)
    *done = request ? unwrap(request).DoneBytes.load() : 0;
  if (total)
    *total = request ? unwrap(request).TotalBytes.load() : 0;
}

void het_request_release(het_request *request) {
  if (request)
    unwrap(request).join();
  delete reinterpret_cast<Handed *>(request);
}

het_status het_storage_open(het_device *target, const char *name,
                            unsigned access, het_descriptor *opened) {
  return guarded([&] {
    required(opened, "the place for the descriptor") = 0;
    *opened = openDescriptor(reinterpret_cast<Handle *>(target),
                             &required(name, "the name"), access);
  });
}

het_status het_storage_open_value(het_descriptor store, const void *key,
                                  size_t key_bytes, het_descriptor *opened) {
  return start(store, false, nullptr, [&] {
    required(opened, "the place for the descriptor") = 0;
    return [&](Opened &From, Request &) {
      std::unique_ptr<Namespace> Value =
          From.Store->value(viewOf(key, key_bytes));
      return *opened = addDescriptor(referTo(From.Target.get()),
                                     std::move(Value), false);
    };
  });
}

het_status het_storage_create_zoned(const char *path, uint64_t zones,
                                    uint64_t zone_bytes) {
  return guarded(
      [&] { createZonedFile(&required(path, "the path"), zones, zone_bytes); });
}

het_status het_storage_close(het_descriptor descriptor, int cancel) {
  return guarded([&] { closeDescriptor(descriptor, cancel); });
}

het_status het_storage_describe(het_descriptor descriptor,
                                het_namespace *facts) {
  return startOn(descriptor, false, nullptr, facts,
                 [=](Namespace &Store) { *facts = Store.describe(); });
}

het_status het_storage_read(het_descriptor descriptor, uint64_t offset,
                            void *buffer, size_t bytes, het_request **request) {
  return start(descriptor, false, request, [&] {
    required(static_cast<const char *>(needed(buffer, bytes)), "the buffer");
    return [=](Opened &From, Request &Work) {
      constexpr size_t StepBytes = 32 << 20;
      Work.TotalBytes = bytes;
      for (Buffer Rest(static_cast<char *>(buffer), bytes);;
           Rest = Rest.subspan(StepBytes)) {
        size_t Count =
            From.Store->read(offset + Work.DoneBytes,
                             Rest.first(std::min(StepBytes, Rest.size())));
        if (Work.DoneBytes += Count; Count < StepBytes)
          return Work.DoneBytes.load();
        Work.stopIfCancelled();
      }
    };
  });
}

het_status het_storage_write(het_descriptor descriptor, uint64_t offset,
                             const void *buffer, size_t bytes,
                             het_request **request) {
  return startOn(
      descriptor, true, request, needed(buffer, bytes),
      [=](Namespace &Store) { Store.write(offset, viewOf(buffer, bytes)); });
}

het_status het_storage_flush(het_descriptor descriptor, het_request **request) {
  return start(descriptor, true, request, [] {
    return [](Opened &From, Request &) {
      From.Store->flush();
      From.reportLostChanges();
      return 0;
    };
  });
}

het_status het_zone_append(het_descriptor descriptor, uint64_t zone,
                           const void *buffer, size_t bytes,
                           het_request **request) {
  return startOn(descriptor, true, request, needed(buffer, bytes),
                 [=](Namespace &Store) {
                   return Store.append(zone, viewOf(buffer, bytes));
                 });
}

het_status het_zone_reset(het_descriptor descriptor, uint64_t zone,
                          het_request **request) {
  return startOn(descriptor, true, request, needed(),
                 [=](Namespace &Store) { Store.reset(zone); });
}

het_status het_zone_report(het_descriptor descriptor, uint64_t first,
                           het_zone *zones, size_t count,
                           het_request **request) {
  return startOn(descriptor, false, request, needed(zones, count),
                 [=](Namespace &Store) {
                   if (!count)
                     Store.report(0); // It may have no zones at all.
                   for (size_t Index = 0; Index < count; ++Index)
                     zones[Index] = Store.report(first + Index);
                 });
}

het_status het_value_put(het_descriptor store, const void *key,
                         size_t key_bytes, const void *value, size_t bytes,
                         het_request **request) {
  return startOn(
      store, true, request, needed(value, bytes),
      [=, Key = std::string(viewOf(key, key_bytes))](Namespace &Store) {
        Store.put(Key, viewOf(value, bytes));
      });
}

het_status het_value_get(het_descriptor store, const void *key,
                         size_t key_bytes, het_visitor *take, void *context,
                         het_request **request) {
  return startOn(
      store, false, request, reinterpret_cast<void *>(take),
      [=, Key = std::string(viewOf(key, key_bytes))](Namespace &Store) {
        std::unique_ptr<Namespace> Value = Store.value(Key);
        std::string Bytes(Value->describe().bytes, '\0');
        take(context, Bytes.data(), Value->read(0, Bytes));
        return Bytes.size();
      });
}

het_status het_value_erase(het_descriptor store, const void *key,
                           size_t key_bytes, het_request **request) {
  return startOn(store, true, request, needed(),
                 [Key = std::string(viewOf(key, key_bytes))](Namespace &Store) {
                   return Store.erase(Key);
                 });
}

het_status het_value_keys(het_descriptor store, het_visitor *take,
                          void *context, het_request **request) {
  return startOn(store, false, request, reinterpret_cast<void *>(take),
                 [=](Namespace &Store) {
                   Store.keys([&](std::string_view Key) {
                     take(context, Key.data(), Key.size());
                   });
                 });
}

het_status het_storage_scan(het_descriptor descriptor, het_framing framing,
                            het_chunk_launcher *launch, void *context,
                            het_request **request) {
  return start(descriptor, false, request, [&] {
    required(launch, "the function");
    return [=](Opened &From, Request &Work) {
      return UserScan(From, Work, framing, *launch, context).run(0);
    };
  });
}

het_status het_read_csv(het_descriptor descriptor, het_value_type type,
                        const het_csv_options *options, het_table *table,
                        het_request **request) {
  return start(descriptor, false, request, [&] {
    required(table, "the place for the table") = {};
    het_csv_kernel_ Kernel =
        standardCsvKernel(type, &__het_library_dir ? __het_library_dir : "");
    return csvReader(type, options ? *options : het_csv_options(), Kernel,
                     table);
  });
}

het_status __het_read_csv(het_descriptor descriptor, het_value_type type,
                          const het_csv_options *options,
                          const het_csv_kernel_ *kernel, het_table *table,
                          het_request **request) {
  return start(descriptor, false, request,
               [&] { return csvReader(type, *options, *kernel, table); });
}

void het_table_free(het_table *table) {
  if (table)
    freeTable(*table);
}

het_descriptor __het_storage_retain(het_descriptor descriptor) {
  retainDescriptor(descriptor);
  return descriptor;
}

void __het_storage_release(het_descriptor descriptor) {
  if (descriptor && guarded([&] { releaseDescriptor(descriptor); }) != HET_OK)
    std::fprintf(stderr, "het: %s\n", het_error_message());
}

het_descriptor __het_storage_named(const char *name) noexcept {
  het_descriptor Opened = 0;
  het_storage_open(nullptr, name, HET_OPEN_READ, &Opened);
  return Opened;
}

/// What hetcc turns that into, with a slot that starts null. The file is opened
/// again unless the name still leads to it.
HET_API het_descriptor __het_storage_share(const char *name, void **slot) {
  het_descriptor Opened = 0;
  guarded([&] {
    auto &Last =
        *static_cast<SharedFile *>(*slot ? *slot : *slot = new SharedFile);
    struct stat Facts{};
    std::string Device = defaultDevice();
    // What the name means to hetd, or after a prefix, only opening it tells.
    bool IsKnown =
        !stat(&required(name, "the name"), &Facts) && S_ISREG(Facts.st_mode) &&
        !Device.starts_with(ServiceFamily.Name) && !std::strchr(name, ':');
    SharedFile Now{Last.Id,
                   name,
                   Device,
                   {Facts.st_dev, Facts.st_ino, Facts.st_ctim.tv_sec,
                    Facts.st_ctim.tv_nsec}};
    if (!IsKnown || Now.Name != Last.Name || Now.Device != Last.Device ||
        Now.Identity != Last.Identity || !retainDescriptor(Last.Id)) {
      releaseDescriptor(std::exchange(Last, {}).Id);
      retainDescriptor(Now.Id = openDescriptor(nullptr, name, HET_OPEN_READ));
      Last = Now;
    }
    Opened = Last.Id;
  });
  return Opened;
}

HET_API void __het_storage_unshare(void **slot) {
  if (std::unique_ptr<SharedFile> Last{static_cast<SharedFile *>(*slot)})
    __het_storage_release(Last->Id);
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
