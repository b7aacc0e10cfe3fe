/* The kernel catalog's C API, on which <het/catalog.hpp> is built. See
 * docs/catalog.md. */
#ifndef HET_CATALOG_H
#define HET_CATALOG_H

#include "het.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A type is two letters. The first is the shape: s for a scalar, a for an
 * array, o for a sorted one and m for a matrix, in upper case if it may be
 * written. The second is the element: b for bool; c, h, i and l for integers of
 * 8 to 64 bits, in upper case if unsigned; f and d for float and double; s for
 * a string. */

/* An argument or a result. */
typedef struct het_value {
  union {
    int64_t integer; /* Of any width or sign, or a bool. */
    double real;     /* A float too. */
    const void *data;
  } is;
  size_t rows, columns; /* An array has one column. */
  char element;         /* Of a result: its type's second letter, or 0. */
} het_value;

typedef struct het_query {
  const char *operation;
  const char *types; /* The arguments', in a string that is never changed. */
  const char *hint;  /* A kernel's name, or NULL. */
  char result;       /* The element that is wanted, '?' for any, 0 for none. */
} het_query;

/* Chooses a kernel and calls it. With a NULL `device`, it chooses that too. A
 * C++ exception from the kernel passes through. */
HET_API het_status het_catalog_call(const het_query *query, het_device *device,
                                    het_value *arguments, het_value *result);
/* Says which kernel that would call, and why. The text lasts until this thread
 * asks again. */
HET_API het_status het_catalog_explain(const het_query *query,
                                       het_device *device,
                                       const het_value *arguments,
                                       const char **text);

/* Adds a JSON catalog with its libraries, or a shared library's own entries. */
HET_API het_status het_catalog_load(const char *path, int priority);

typedef struct het_catalog_entry {
  const char *operation, *name, *signature, *devices, *library, *id;
  int priority;
  unsigned version;
} het_catalog_entry;

HET_API het_status
het_catalog_list(void (*visit)(void *context, const het_catalog_entry *entry),
                 void *context);

/* Times the kernels on this machine's devices, and keeps the costs for every
 * program of this user. `report`, which may be NULL, is told of each. */
HET_API het_status het_catalog_calibrate(void (*report)(void *context,
                                                        const char *line),
                                         void *context);

/* het_catalog_call with no checks, and no cast of the result. */
HET_API het_status het_catalog_call_packed(const het_query *query,
                                           het_device *device,
                                           const het_value *arguments,
                                           het_value *result);

/* ---- What hetcc replaces; not for direct use ---------------------------- */

typedef void het_thunk_(het_device *device, const het_value *arguments,
                        het_value *result);

typedef struct het_needs_ {
  double fixed_ns, item_ns; /* Negative if unknown. */
  uint64_t alignment, version;
  int64_t priority;
  const char *devices, *groups;
} het_needs_;

typedef struct het_entry_ {
  const char *operation, *name;
  /* 'd' if it takes a device, or else 'h'; the result's element or '-'; then
   * the arguments' types. */
  const char *signature;
  het_thunk_ *thunk;
  het_needs_ needs;
} het_entry_;

typedef struct het_site_ {
  const char *operation, *hint;
  /* Likewise, with '?' for any result. */
  const char *signature;
  /* The standard kernels for these types. */
  const het_entry_ *standard;
  size_t standard_count;
} het_site_;

het_status __het_call(const het_site_ *site, het_device *device,
                      het_value *arguments, het_value *result);

#ifdef __cplusplus
}
#endif

#endif
