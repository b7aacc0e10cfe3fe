// The C ABI: het/catalog.h, and what compiled calls use.

#include "runtime/Guarded.h"
#include "runtime/Handles.h"
#include "runtime/catalog/Calibrate.h"
#include "runtime/catalog/Call.h"

using namespace het;
using namespace het::catalog;
using namespace het::runtime;

namespace {

Handle *unwrap(het_device *Device) {
  return reinterpret_cast<Handle *>(Device);
}

const het_query &checked(const het_query *Asked) {
  required(required(Asked, "the query").operation, "the operation");
  required(Asked->types, "the query's types");
  return *Asked;
}

/// Unlike guarded, it lets a kernel's own exceptions through.
het_status call(const auto &What, het_device *Device,
                const het_value *Arguments, het_value *Result) try {
  het_value Unwanted;
  (Result ? *Result : Unwanted) = {};
  Call::of(What(), unwrap(Device))
      .run(unwrap(Device), Arguments, Result ? *Result : Unwanted);
  return HET_OK;
} catch (const Error &Cause) {
  return fail(Cause.code(), Cause.what());
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

het_status het_catalog_call_packed(const het_query *query, het_device *device,
                                   const het_value *arguments,
                                   het_value *result) {
  return call([&]() -> auto & { return checked(query); }, device, arguments,
              result);
}

het_status het_catalog_call(const het_query *query, het_device *device,
                            het_value *arguments, het_value *result) {
  het_status Status = guarded([&] {
    for (size_t Index = 0; Type Each : typesOf(checked(query).types))
      (&required(arguments, "the list of arguments"))[Index++].element =
          Each.Element;
  });
  if (Status == HET_OK)
    Status = het_catalog_call_packed(query, device, arguments, result);
  if (Status == HET_OK && result)
    castResult(*result, query->result);
  return Status;
}

het_status het_catalog_explain(const het_query *query, het_device *device,
                               const het_value *arguments, const char **text) {
  thread_local char Last[8192];
  return guarded([&] {
    if (*checked(query).types)
      required(arguments, "the list of arguments");
    Last[Call::of(checked(query), unwrap(device))
             .explain(arguments)
             .copy(Last, sizeof Last - 1)] = '\0';
    required(text, "the place for the text") = Last;
  });
}

het_status het_catalog_load(const char *path, int priority) {
  return guarded([&] { load(&required(path, "the path"), priority); });
}

het_status het_catalog_list(void (*visit)(void *, const het_catalog_entry *),
                            void *context) {
  return guarded([&] {
    std::shared_ptr<const Snapshot> Entries = snapshot();
    for (const Entry *Each : Entries->All) {
      std::string Signature = Each->signature(), Devices = Each->devices();
      // Each of these views ends at a NUL.
      het_catalog_entry Seen{Each->Operation.data(), Each->Name.data(),
                             Signature.c_str(),      Devices.c_str(),
                             Each->Library.data(),   Each->Symbol.data(),
                             int(Each->Priority),    Each->Version};
      required(visit, "the function")(context, &Seen);
    }
  });
}

het_status het_catalog_calibrate(void (*report)(void *, const char *),
                                 void *context) {
  return guarded([&] {
    calibrate([&](const std::string &Line) {
      if (report)
        report(context, Line.c_str());
    });
  });
}

HET_API void __het_register_catalog(const Unit *unit) {
  guarded([&] { addUnit(*unit); });
}

HET_API void __het_unregister_catalog(const Unit *unit) { removeUnit(*unit); }

/// One of catalog::Devices, or zero for null.
HET_API uint32_t __het_device_kind(het_device *device) {
  return device ? kindOf(unwrap(device)->name()) : 0;
}

/// The number of the entry to call, or -1 to leave it to __het_call_among.
HET_API int32_t __het_choose(const Unit *site, het_device *device,
                             uint64_t elements, uint64_t address_bits) {
  int32_t Number = -1;
  guarded([&] {
    Call &Own = Call::of(*site, unwrap(device));
    if (const Option *Best = Own.choose(elements, address_bits & -address_bits))
      Number = int32_t(Own.indexOf(*Best->Kernel));
  });
  return Number;
}

HET_API het_status __het_call_among(const Unit *site, het_device *device,
                                    het_value *arguments, het_value *result) {
  return call([&]() -> auto & { return *site; }, device, arguments, result);
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
