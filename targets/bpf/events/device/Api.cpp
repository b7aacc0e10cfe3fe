// The C ABI of het/bpf/runtime.h.

#include "runtime/Guarded.h"
#include "targets/bpf/events/device/Attach.h"
#include "targets/bpf/events/device/Foreign.h"
#include "targets/bpf/events/device/KernelTypes.h"
#include "targets/bpf/events/device/Map.h"
#include "targets/bpf/events/device/UserSpace.h"

#include <sys/stat.h>

using namespace het::runtime;
using namespace het::runtime::bpf::events;

namespace {

template <class Kind = Resource> Kind &unwrap(het_bpf_object *Object) {
  return static_cast<Kind &>(required(reinterpret_cast<Resource *>(Object),
                                      "the map, program or attachment"));
}

het_bpf_object *wrap(Resource *Made) {
  return reinterpret_cast<het_bpf_object *>(Made);
}

template <class... Parameters>
het_status attach(auto How, het_bpf_object *Code, het_bpf_object **Made,
                  Parameters... Where) {
  return guarded([&] {
    requireLinux("attach a program");
    *Made = wrap(How(unwrap<Program>(Code), Where...).release());
  });
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

het_bpf_object *het_bpf_retain(het_bpf_object *object) {
  if (object)
    unwrap(object).retain();
  return object;
}

void het_bpf_release(het_bpf_object *object) {
  if (object)
    unwrap(object).release();
}

het_status het_bpf_descriptor(het_bpf_object *object, int *descriptor) {
  return guarded([&] { *descriptor = unwrap(object).descriptor(); });
}

het_status het_bpf_pin(het_bpf_object *object, const char *path) {
  return guarded([&] {
    requireLinux("pin a map or a program");
    unwrap(object).pin(path);
  });
}

het_status het_bpf_outside_event() {
  return fail(HET_ERROR_INVALID,
              "the host called what only an event program can: a helper, or a "
              "member such as find, add or push");
}

het_status het_bpf_map_create(het_bpf_map_shape shape, uint64_t capacity,
                              het_bpf_object **map) {
  return guarded([&] { *map = wrap(new Map(shape, capacity)); });
}

het_status het_bpf_map_open(het_bpf_map_shape shape, const char *path,
                            het_bpf_object **map) {
  return guarded([&] { *map = wrap(new Map(shape, path)); });
}

het_status het_bpf_map_copies(het_bpf_object *map, size_t *count) {
  return guarded([&] { *count = unwrap<Map>(map).copies(); });
}

het_status het_bpf_map_lookup(het_bpf_object *map, const void *key,
                              void *values, int *done) {
  return guarded([&] { *done = unwrap<Map>(map).lookup(key, values); });
}

het_status het_bpf_map_update(het_bpf_object *map, const void *key,
                              const void *value, uint64_t flags, int *done) {
  return guarded([&] { *done = unwrap<Map>(map).update(key, value, flags); });
}

het_status het_bpf_map_set_program(het_bpf_object *map, uint32_t index,
                                   het_bpf_object *program, int *done) {
  return guarded([&] {
    *done = unwrap<Map>(map).setProgram(index, unwrap<Runnable>(program));
  });
}

het_status het_bpf_map_erase(het_bpf_object *map, const void *key, int *done) {
  return guarded([&] { *done = unwrap<Map>(map).erase(key); });
}

het_status het_bpf_map_next_key(het_bpf_object *map, const void *key,
                                void *next, int *done) {
  return guarded([&] { *done = unwrap<Map>(map).nextKey(key, next); });
}

het_status het_bpf_ring_pop(het_bpf_object *ring, void *record, size_t size,
                            int64_t milliseconds, int *done) {
  return guarded([&] {
    *done = unwrap<Map>(ring).pop({static_cast<std::byte *>(record), size},
                                  milliseconds);
  });
}

het_status het_bpf_program_load(const void *id, const void *captures,
                                const char *target, het_bpf_object **program) {
  return guarded([&] {
    *program = inUserSpace() ? wrap(new UserProgram(id, captures))
                             : wrap(new Program(id, captures, target));
  });
}

het_status het_bpf_program_run(het_bpf_object *program, het_bpf_run *run) {
  return guarded([&] { unwrap<Runnable>(program).run(*run); });
}

het_status het_bpf_file_open(const char *path, const char *header,
                             het_bpf_object **file) {
  return guarded([&] { *file = wrap(new Foreign(path, header)); });
}

het_status het_bpf_file_map(het_bpf_object *file, const char *name,
                            het_bpf_map_shape shape, het_bpf_object **map) {
  return guarded(
      [&] { *map = wrap(unwrap<Foreign>(file).map(name, shape).release()); });
}

het_status het_bpf_file_program(het_bpf_object *file, const char *name,
                                const char *section, het_bpf_object **program) {
  return guarded([&] {
    *program = wrap(unwrap<Foreign>(file).program(name, section).release());
  });
}

het_status het_bpf_file_variable(het_bpf_object *file, const char *name,
                                 void *value, size_t size, int writes) {
  return guarded([&] {
    unwrap<Foreign>(file).copyVariable(
        name, {static_cast<std::byte *>(value), size}, writes);
  });
}

het_status het_bpf_attach_interface(het_bpf_object *program, const char *name,
                                    uint32_t hook,
                                    het_bpf_object **attachment) {
  return attach(attachToInterface, program, attachment, name, hook);
}

het_status het_bpf_attach_kernel(het_bpf_object *program, const char *name,
                                 int on_return, het_bpf_object **attachment) {
  return attach(attachToKernel, program, attachment, name, on_return);
}

het_status het_bpf_attach_symbol(het_bpf_object *program, const char *file,
                                 const char *symbol, int process, int on_return,
                                 het_bpf_object **attachment) {
  return attach(attachToSymbol, program, attachment, file, symbol, process,
                on_return);
}

het_status het_bpf_attach_address(het_bpf_object *program, const void *address,
                                  int on_return, het_bpf_object **attachment) {
  return attach(attachToAddress, program, attachment, address, on_return);
}

het_status het_bpf_attach_counter(het_bpf_object *program, uint32_t type,
                                  uint64_t config, uint64_t period, int thread,
                                  int processor, het_bpf_object **attachment) {
  return attach(attachToCounter, program, attachment, type, config, period,
                thread, processor);
}

het_status het_bpf_find_field(const char *type, const char *member, size_t size,
                              uint32_t *offset, int *exists) {
  return guarded([&] {
    required(type, "the type's name");
    required(member, "the member's name");
    std::optional<uint32_t> Found = findField(type, member, size);
    *offset = Found.value_or(0);
    if (exists)
      *exists = Found.has_value();
    else if (!Found)
      throw Error(HET_ERROR_INVALID,
                  std::string("this Linux has no ") + type + "." + member);
  });
}

het_status het_bpf_pid_namespace(uint64_t *device, uint64_t *inode) {
  return guarded([&] {
    struct stat Namespace{};
    if (stat("/proc/self/ns/pid", &Namespace))
      throw refusal("examine /proc/self/ns/pid", errno);
    *device = Namespace.st_dev;
    *inode = Namespace.st_ino;
  });
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
