/* The runtime's side of <het/bpf.hpp>. Use that header instead. */
#ifndef HET_BPF_RUNTIME_H
#define HET_BPF_RUNTIME_H

#include <het/het.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A map, a program, an attachment or an object file. */
typedef struct het_bpf_object het_bpf_object;

HET_API het_bpf_object *het_bpf_retain(het_bpf_object *object);
HET_API void het_bpf_release(het_bpf_object *object);
HET_API het_status het_bpf_descriptor(het_bpf_object *object, int *descriptor);
HET_API het_status het_bpf_pin(het_bpf_object *object, const char *path);
/* Always fails, saying that only an event program can do this. */
HET_API het_status het_bpf_outside_event(void);

/* The type and the flags are Linux's. */
typedef struct het_bpf_map_shape {
  uint32_t type, key_size, value_size, flags;
} het_bpf_map_shape;

HET_API het_status het_bpf_map_create(het_bpf_map_shape shape,
                                      uint64_t capacity, het_bpf_object **map);
HET_API het_status het_bpf_map_open(het_bpf_map_shape shape, const char *path,
                                    het_bpf_object **map);
/* How many values a key has: one, or one for each processor. */
HET_API het_status het_bpf_map_copies(het_bpf_object *map, size_t *count);
/* `*done` is zero if the key is absent, is in the way or finds no room. */
HET_API het_status het_bpf_map_lookup(het_bpf_object *map, const void *key,
                                      void *values, int *done);
HET_API het_status het_bpf_map_update(het_bpf_object *map, const void *key,
                                      const void *value, uint64_t flags,
                                      int *done);
HET_API het_status het_bpf_map_set_program(het_bpf_object *map, uint32_t index,
                                           het_bpf_object *program, int *done);
HET_API het_status het_bpf_map_erase(het_bpf_object *map, const void *key,
                                     int *done);
HET_API het_status het_bpf_map_next_key(het_bpf_object *map, const void *key,
                                        void *next, int *done);
HET_API het_status het_bpf_ring_pop(het_bpf_object *ring, void *record,
                                    size_t size, int64_t milliseconds,
                                    int *done);

/* `target` is what a program that Linux checks against BTF is for, or NULL. */
HET_API het_status het_bpf_program_load(const void *id, const void *captures,
                                        const char *target,
                                        het_bpf_object **program);

typedef struct het_bpf_run {
  const void *input; /* A packet, or a raw tracepoint's arguments. */
  size_t input_size;
  void *output;
  size_t output_size; /* The room, and afterwards what was used. */
  uint32_t repeat, result, nanoseconds;
} het_bpf_run;

HET_API het_status het_bpf_program_run(het_bpf_object *program,
                                       het_bpf_run *run);

/* Anyone's ELF object. `header` is the path of <het/bpf/file.hpp>, which leads
 * to the user-space executor's translator. */
HET_API het_status het_bpf_file_open(const char *path, const char *header,
                                     het_bpf_object **file);
HET_API het_status het_bpf_file_map(het_bpf_object *file, const char *name,
                                    het_bpf_map_shape shape,
                                    het_bpf_object **map);
/* It must be of the type that libbpf gives to `section`. */
HET_API het_status het_bpf_file_program(het_bpf_object *file, const char *name,
                                        const char *section,
                                        het_bpf_object **program);
HET_API het_status het_bpf_file_variable(het_bpf_object *file, const char *name,
                                         void *value, size_t size, int writes);

/* `hook` is one of Linux's attach types. */
HET_API het_status het_bpf_attach_interface(het_bpf_object *program,
                                            const char *name, uint32_t hook,
                                            het_bpf_object **attachment);
/* To a tracepoint or a function of Linux's, as suits the program. */
HET_API het_status het_bpf_attach_kernel(het_bpf_object *program,
                                         const char *name, int on_return,
                                         het_bpf_object **attachment);
HET_API het_status het_bpf_attach_symbol(het_bpf_object *program,
                                         const char *file, const char *symbol,
                                         int process, int on_return,
                                         het_bpf_object **attachment);
/* To code of this process. */
HET_API het_status het_bpf_attach_address(het_bpf_object *program,
                                          const void *address, int on_return,
                                          het_bpf_object **attachment);
HET_API het_status het_bpf_attach_counter(het_bpf_object *program,
                                          uint32_t type, uint64_t config,
                                          uint64_t period, int thread,
                                          int processor,
                                          het_bpf_object **attachment);

/* Where the running kernel keeps a member of `size` bytes. With `exists`, a
 * missing one is no error. */
HET_API het_status het_bpf_find_field(const char *type, const char *member,
                                      size_t size, uint32_t *offset,
                                      int *exists);
HET_API het_status het_bpf_pid_namespace(uint64_t *device, uint64_t *inode);

#ifdef __cplusplus
}
#endif
#endif
