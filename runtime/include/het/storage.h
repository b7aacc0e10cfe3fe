/* Storage in C. See docs/storage.md.
 *
 * A call with a `het_request **` starts an operation and returns. With NULL
 * there, it waits instead. Buffers must stay valid until the operation ends;
 * names, keys and options are copied. */
#ifndef HET_STORAGE_H
#define HET_STORAGE_H

#include <het/het.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Requests ----------------------------------------------------------- */

typedef struct het_request het_request;

/* Waits, and reports its failure. `result` may be NULL. */
HET_API het_status het_request_wait(het_request *request, uint64_t *result);
HET_API int het_request_ready(het_request *request);
/* Asks it to stop. If it does, it fails with HET_ERROR_CANCELLED. */
HET_API void het_request_cancel(het_request *request);
/* The bytes that a scan has done, of how many; the total of a pipe is 0. */
HET_API void het_request_progress(het_request *request, uint64_t *done,
                                  uint64_t *total);
/* Waits, then frees it. */
HET_API void het_request_release(het_request *request);

/* ---- Descriptors -------------------------------------------------------- */

/* An open namespace. No value is used twice, and 0 is none. */
typedef uint64_t het_descriptor;

enum {
  HET_OPEN_READ = 0,
  HET_OPEN_WRITE = 1,
  HET_OPEN_CREATE = 3 /* For writing, and made if it is missing. */
};

typedef enum het_namespace_kind {
  HET_NAMESPACE_FILE,
  HET_NAMESPACE_BLOCK,
  HET_NAMESPACE_ZONED,
  HET_NAMESPACE_KEY_VALUE,
  HET_NAMESPACE_VALUE
} het_namespace_kind;

typedef struct het_namespace {
  het_namespace_kind kind;
  uint32_t block_bytes; /* Writes are whole blocks. */
  uint64_t bytes;
  uint64_t zones, zone_bytes;
} het_namespace;

/* Opens a path, "zoned:PATH" or "kv:FOLDER". Its kernels run on `target`, or
 * with NULL on the default device. */
HET_API het_status het_storage_open(het_device *target, const char *name,
                                    unsigned access, het_descriptor *opened);
/* Opens one value of a key-value store, as it is now, for reading. */
HET_API het_status het_storage_open_value(het_descriptor store, const void *key,
                                          size_t key_bytes,
                                          het_descriptor *opened);
/* Makes a file that "zoned:PATH" opens as a zoned device. */
HET_API het_status het_storage_create_zoned(const char *path, uint64_t zones,
                                            uint64_t zone_bytes);
/* Waits for what is in flight, which it first cancels if `cancel`. Reports a
 * failed write that nothing has. */
HET_API het_status het_storage_close(het_descriptor descriptor, int cancel);
HET_API het_status het_storage_describe(het_descriptor descriptor,
                                        het_namespace *facts);

/* The result is the bytes read, which are fewer only at the end. */
HET_API het_status het_storage_read(het_descriptor descriptor, uint64_t offset,
                                    void *buffer, size_t bytes,
                                    het_request **request);
HET_API het_status het_storage_write(het_descriptor descriptor, uint64_t offset,
                                     const void *buffer, size_t bytes,
                                     het_request **request);
/* Makes all earlier writes durable. */
HET_API het_status het_storage_flush(het_descriptor descriptor,
                                     het_request **request);

typedef struct het_zone {
  uint64_t start, capacity;
  uint64_t written; /* The write pointer is at start + written. */
  int sequential;   /* If not, it can be written anywhere. */
} het_zone;

/* The result is the offset at which the bytes were written. */
HET_API het_status het_zone_append(het_descriptor descriptor, uint64_t zone,
                                   const void *buffer, size_t bytes,
                                   het_request **request);
HET_API het_status het_zone_reset(het_descriptor descriptor, uint64_t zone,
                                  het_request **request);
HET_API het_status het_zone_report(het_descriptor descriptor, uint64_t first,
                                   het_zone *zones, size_t count,
                                   het_request **request);

typedef void het_visitor(void *context, const void *bytes, size_t count);

HET_API het_status het_value_put(het_descriptor store, const void *key,
                                 size_t key_bytes, const void *value,
                                 size_t bytes, het_request **request);
/* Calls `take` with the value, on another thread. */
HET_API het_status het_value_get(het_descriptor store, const void *key,
                                 size_t key_bytes, het_visitor *take,
                                 void *context, het_request **request);
/* The result is whether the key was there. */
HET_API het_status het_value_erase(het_descriptor store, const void *key,
                                   size_t key_bytes, het_request **request);
/* Calls `take` with each key in order, on another thread. */
HET_API het_status het_value_keys(het_descriptor store, het_visitor *take,
                                  void *context, het_request **request);

/* ---- Scans -------------------------------------------------------------- */

/* Records of `bytes` each, or if that is 0, ones that end in `delimiter`. */
typedef struct het_framing {
  uint32_t bytes;
  char delimiter;
} het_framing;

/* Whole records in the device's memory. Delimited ones end in their delimiter,
 * even the last. The 64 bytes after them may be read. */
typedef struct het_chunk {
  const char *data;
  uint64_t bytes;
  uint64_t offset; /* In the namespace. */
} het_chunk;

/* Launches a kernel on the chunk, and gives its event. */
typedef het_status het_chunk_launcher(void *context, het_device *device,
                                      const het_chunk *chunk,
                                      het_event **event);

/* Calls `launch` for each chunk in order, on another thread. The result is the
 * bytes scanned. */
HET_API het_status het_storage_scan(het_descriptor descriptor,
                                    het_framing framing,
                                    het_chunk_launcher *launch, void *context,
                                    het_request **request);

/* ---- CSV ---------------------------------------------------------------- */

typedef enum het_value_type {
  HET_F64,
  HET_F32,
  HET_I8,
  HET_I16,
  HET_I32,
  HET_I64,
  HET_U8,
  HET_U16,
  HET_U32,
  HET_U64
} het_value_type;

/* What is zero is found out from the file. */
typedef struct het_csv_options {
  char separator;    /* A space means any run of spaces and tabs. */
  char decimal;      /* '.' or ','. */
  int skip;          /* One more than the lines above the data. */
  int empty_is_zero; /* Else an empty cell is NaN, or an error in integers. */
  const uint32_t *columns; /* Those to read, from 0; NULL means all. */
  size_t column_count;
} het_csv_options;

/* A dense matrix in the host's memory, row after row. */
typedef struct het_table {
  void *data;
  size_t rows, columns;
  const char *const *names; /* One for each column; "" without a header. */
  void *owner_;
} het_table;

/* `options` may be NULL. The result is the number of rows. */
HET_API het_status het_read_csv(het_descriptor descriptor, het_value_type type,
                                const het_csv_options *options,
                                het_table *table, het_request **request);
HET_API void het_table_free(het_table *table);

/* ---- Tiers -------------------------------------------------------------- */

/* Logical names, each of which stands for copies of the same bytes. */
typedef struct het_tiers het_tiers;

HET_API het_status het_tiers_create(het_tiers **tiers);
HET_API void het_tiers_destroy(het_tiers *tiers);
/* Says that `name` on `target` is a copy, and what reading it costs. */
HET_API het_status het_tiers_add(het_tiers *tiers, const char *logical,
                                 het_device *target, const char *name,
                                 double cost);
/* Opens the pinned copy, or else the cheapest that can be opened. */
HET_API het_status het_tiers_open(het_tiers *tiers, const char *logical,
                                  het_descriptor *opened);
/* A NULL `name` undoes it. */
HET_API het_status het_tiers_pin(het_tiers *tiers, const char *logical,
                                 const char *name);
/* Copies the bytes to `name`, which must be new or empty, flushes it and adds
 * it. If `instead_of` names a copy, that is then forgotten, but not erased. */
HET_API het_status het_tiers_move(het_tiers *tiers, const char *logical,
                                  const char *instead_of, het_device *target,
                                  const char *name, double cost);

/* ---- For <het/storage.hpp>; not for direct use -------------------------- */

/* A descriptor closes when its last reference goes. */
HET_API het_descriptor __het_storage_retain(het_descriptor descriptor);
HET_API void __het_storage_release(het_descriptor descriptor);
/* Opens a file for one read, or gives 0. hetcc may share it between calls. */
HET_API __attribute__((nothrow)) het_descriptor
__het_storage_named(const char *name);
/* The status of this thread's last error. */
HET_API het_status __het_last_status(void);

/* The lines that start in one piece of a chunk. */
typedef struct het_csv_piece_ {
  uint32_t first;       /* Where they start, and so the place of their cells. */
  uint32_t lines, rows; /* Before any problem. */
  uint32_t kept;
  uint32_t problem, at, column;
} het_csv_piece_;

typedef struct het_csv_job_ {
  const char *text;
  char *cells;
  het_csv_piece_ *pieces;
  const int32_t *places; /* For each column: its place in a row, or -1. */
  uint32_t bytes, piece_bytes, columns, width;
  het_value_type type;
  char separator, decimal, line_end;
  char empty_is_zero, keeps_empty_rows;
} het_csv_job_;

typedef struct het_csv_kernel_ {
  het_status (*launch)(void *context, het_device *device,
                       const het_csv_job_ *job, het_event **event);
  /* Does one piece again on the host, after any problem. */
  void (*redo)(void *context, const het_csv_job_ *job, size_t piece);
  /* For a reduction: takes a piece's total, which is of that size. */
  void (*fold)(void *context, const void *total);
  size_t total_bytes;
  void *context;
} het_csv_kernel_;

/* Reads any cell as a float, a double or 64 bits, and gives its problem. */
HET_API uint32_t __het_csv_parse(const het_csv_job_ *job, const char *cell,
                                 const char **end, void *value);

HET_API het_status __het_read_csv(het_descriptor descriptor,
                                  het_value_type type,
                                  const het_csv_options *options,
                                  const het_csv_kernel_ *kernel,
                                  het_table *table, het_request **request);

#ifdef __cplusplus
}
#endif

#endif
