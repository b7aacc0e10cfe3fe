/* hetcc's C API. See docs/api.md.
 *
 *   void scale(size_t i, float factor, float *x) { x[i] *= factor; }
 *
 *   het_device *dev;
 *   float *x;
 *   het_device_open(NULL, &dev);
 *   het_device_alloc(dev, n, sizeof *x, (void **)&x);
 *   het_launch(dev, n, NULL, scale, 2.0f, x);
 *   het_device_wait(dev);
 */
#ifndef HET_HET_H
#define HET_HET_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HET_API __attribute__((visibility("default")))

/* ---- Errors ------------------------------------------------------------- */

typedef enum het_status {
  HET_OK = 0,
  HET_ERROR_INVALID = 1,       /* The call's arguments are wrong. */
  HET_ERROR_NO_DEVICE = 2,     /* The device cannot be had. */
  HET_ERROR_OUT_OF_MEMORY = 3, /* The device's memory is used up. */
  HET_ERROR_NO_IMAGE = 4,      /* The kernel was not built for the device. */
  HET_ERROR_LAUNCH_FAILED = 5, /* A kernel started and did not finish. */
  HET_ERROR_DEVICE = 6,        /* The device or its driver failed. */
  HET_ERROR_CANCELLED = 7,     /* The program asked for it to stop. */
  /* From hetd: */
  HET_ERROR_FAULT = 8, /* A kernel used an address that is not its own. */
  HET_ERROR_BAD_DESCRIPTOR = 9, /* The service was sent nonsense. */
  HET_ERROR_MISSING_GROUP = 10, /* The device lacks a BPF conformance group. */
  HET_ERROR_QUOTA = 11,         /* The process has had its share. */
  /* From storage: */
  HET_ERROR_NOT_FOUND = 12, /* There is no such file or key. */
  HET_ERROR_IO = 13,        /* The system failed, or has no room. */
  HET_ERROR_DATA = 14       /* A file does not hold what it should. */
} het_status;

/* The cause of this thread's last error; valid until its next one. */
HET_API const char *het_error_message(void);
/* The address at which that error's kernel faulted, or 0. */
HET_API uintptr_t het_error_address(void);

/* ---- Devices and memory ------------------------------------------------- */

typedef struct het_device het_device;

/* Opens the device `name`. NULL or "" means HET_DEVICE, or else the default. */
HET_API het_status het_device_open(const char *name, het_device **device);

/* How a device reaches memory. See docs/service.md. */
typedef enum het_memory {
  HET_MEMORY_DEFAULT = 0,   /* HET_MEMORY, or else the device's own choice. */
  HET_MEMORY_DVM = 1,       /* Allocations are mapped on both sides. */
  HET_MEMORY_SVA = 2,       /* Kernels use any address of the process. */
  HET_MEMORY_DMA = 3,       /* The runtime copies, while kernels run. */
  HET_MEMORY_DMA_SERIAL = 4 /* It copies before and after. */
} het_memory;

/* Likewise, in one mode. Each mode of a device has allocations of its own. */
HET_API het_status het_device_open_with(const char *name, het_memory mode,
                                        het_device **device);
/* Adds a reference, which needs a het_device_close of its own. */
HET_API het_device *het_device_retain(het_device *device);
/* Waits, then drops a reference. A device's last handle frees its memory. */
HET_API void het_device_close(het_device *device);
HET_API const char *het_device_name(const het_device *device);
/* Waits for all launches, and reports one that failed, once. */
HET_API het_status het_device_wait(het_device *device);
/* Allocates `count` zeroed elements that host and device reach at one address,
 * aligned to 256 bytes. */
HET_API het_status het_device_alloc(het_device *device, size_t count,
                                    size_t size, void **memory);
/* Makes `count` allocations of `bytes[i]` each, or else none. */
HET_API het_status het_device_alloc_many(het_device *device, size_t count,
                                         const size_t *bytes, void **memory);
/* Waits for all launches, then frees `memory`. NULL is allowed. */
HET_API het_status het_device_free(het_device *device, const void *memory);

/* Since the process opened the device. What it does not count is zero. */
typedef struct het_counters {
  uint64_t bytes_to_device, bytes_from_device;
  uint64_t translation_misses;
  uint64_t faults;           /* Batches of page requests, and bad addresses. */
  uint64_t retries;          /* Submissions that found no room. */
  uint64_t descriptors;      /* Those of launches that have completed. */
  uint64_t idle_nanoseconds; /* In which it ran no process's kernel. */
  uint32_t pasid;            /* The service's number for this process. */
} het_counters;

HET_API het_status het_device_counters(het_device *device,
                                       het_counters *counters);

/* Calls `visit` for each device of this machine. `text` describes a usable one,
 * and says what is wrong with any other. */
HET_API het_status het_device_list(void (*visit)(void *context,
                                                 const char *name, int usable,
                                                 const char *text),
                                   void *context);

/* ---- Events ------------------------------------------------------------- */

typedef struct het_event het_event;

/* Waits for the event's launch, and reports its failure. */
HET_API het_status het_event_wait(het_event *event);
/* Whether het_event_wait would return at once. */
HET_API int het_event_ready(het_event *event);
/* Asks the launch to stop. If it does, it fails with HET_ERROR_CANCELLED. */
HET_API het_status het_event_cancel(het_event *event);
HET_API het_event *het_event_retain(het_event *event);
/* Drops a reference, without waiting. */
HET_API void het_event_release(het_event *event);

/* ---- Launches ----------------------------------------------------------- */

/* Blocks in the grid, threads in a block and bytes of dynamic shared memory. */
typedef struct het_shape {
  uint64_t grid[3];
  uint64_t block[3];
  uint64_t shared_bytes;
} het_shape;

/* A thread of a grid launch. */
typedef struct het_thread *het_item;

/* Calls `kernel(i, ...)` for each i below `n`, and returns a het_status.
 * `event` is a `het_event **` that receives the launch's event, or NULL. */
#define het_launch(device, n, event, kernel, ...)                              \
  HET_LAUNCH_(device, event, kernel, ({{(uint64_t)(n), 1, 1}, {1, 1, 1}, 0}),  \
              ((size_t)1, ##__VA_ARGS__))

/* Calls `kernel(item, ...)` for each of `threads` threads in `blocks` blocks.
 */
#define het_launch_grid(device, blocks, threads, event, kernel, ...)           \
  HET_LAUNCH_(device, event, kernel,                                           \
              ({{(uint64_t)(blocks), 1, 1}, {(uint64_t)(threads), 1, 1}, 0}),  \
              ((het_item)0, ##__VA_ARGS__))

/* The same for any het_shape. */
#define het_launch_shape(device, shape, event, kernel, ...)                    \
  HET_LAUNCH_(device, event, kernel, ((shape)), ((het_item)0, ##__VA_ARGS__))

/* ---- Inside kernels ----------------------------------------------------- */

#ifdef __clang__
/* On a definition: kernels in other files may call this function. */
#define HET_DEVICE_FUNCTION __attribute__((annotate("het.export")))
/* On a definition: this kernel may be launched through a function pointer. */
#define HET_KERNEL __attribute__((annotate("het.kernel")))
/* On a local variable: the threads of a block share it. It starts undefined. */
#define HET_SHARED                                                             \
  static __attribute__((annotate("het.shared"), loader_uninitialized))
#else
#define HET_DEVICE_FUNCTION
#define HET_KERNEL
#define HET_SHARED static
#endif

/* `dim` is 0, 1 or 2. */
#define het_item_local(item, dim)                                              \
  ((void)(item), (size_t)__het_thread_index(dim))
#define het_item_block(item, dim) ((void)(item), (size_t)__het_block_index(dim))
#define het_item_block_size(item, dim)                                         \
  ((void)(item), (size_t)__het_block_size(dim))
#define het_item_grid_size(item, dim)                                          \
  ((void)(item), (size_t)__het_grid_size(dim))
#define het_item_global(item, dim)                                             \
  (het_item_block(item, dim) * __het_block_size(dim) + __het_thread_index(dim))
#define het_item_shared(item) ((void)(item), __het_dynamic_shared())
#define het_item_barrier(item) ((void)(item), __het_barrier())

/* Each returns the old value, and orders no other access. */
#define het_atomic_add(p, value) __atomic_fetch_add(p, value, __ATOMIC_RELAXED)
#define het_atomic_sub(p, value) __atomic_fetch_sub(p, value, __ATOMIC_RELAXED)
#define het_atomic_and(p, value) __atomic_fetch_and(p, value, __ATOMIC_RELAXED)
#define het_atomic_or(p, value) __atomic_fetch_or(p, value, __ATOMIC_RELAXED)
#define het_atomic_xor(p, value) __atomic_fetch_xor(p, value, __ATOMIC_RELAXED)
#define het_atomic_min(p, value) __atomic_fetch_min(p, value, __ATOMIC_RELAXED)
#define het_atomic_max(p, value) __atomic_fetch_max(p, value, __ATOMIC_RELAXED)

/* ---- What hetcc replaces; not for direct use ---------------------------- */

uint32_t __het_thread_index(unsigned dim);
uint64_t __het_block_index(unsigned dim);
uint32_t __het_block_size(unsigned dim);
uint64_t __het_grid_size(unsigned dim);
void *__het_dynamic_shared(void);
void __het_barrier(void);

/* A call through the result is a launch of `kernel`. Going through a call gets
 * the arguments checked and converted by the language's own rules. */
typedef void (*het_function_)(void);
__attribute__((nothrow)) het_function_ __het_launch_site(het_function_ kernel,
                                                         het_device *device,
                                                         het_event **event,
                                                         const het_shape *shape,
                                                         het_status *status);
/* As an argument of a launch: the kernel gets a copy of this local variable.
 * What lies past `size` is padding. */
__attribute__((nothrow)) void *__het_by_value(void *variable, size_t size);

#define HET_UNWRAP_(...) __VA_ARGS__
#define HET_LAUNCH_(device, event, kernel, shape, arguments)                   \
  __extension__({                                                              \
    het_status het_status_;                                                    \
    const het_shape het_shape_ = HET_UNWRAP_ shape;                            \
    ((__typeof__(&*(kernel)))__het_launch_site((het_function_)(kernel),        \
                                               (device), (event), &het_shape_, \
                                               &het_status_)) arguments;       \
    het_status_;                                                               \
  })

#ifdef __cplusplus
}
#endif

#endif
