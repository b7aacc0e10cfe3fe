// libbpf, opened at run time so that programs start and run without it.
#pragma once

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include <mutex>
#include <string>

namespace het::runtime::bpf {

#define HET_LIBBPF_FUNCTIONS(X)                                                \
  X(bpf_link__destroy)                                                         \
  X(bpf_link__disconnect)                                                      \
  X(bpf_link__fd)                                                              \
  X(bpf_link_create)                                                           \
  X(bpf_map__fd)                                                               \
  X(bpf_map__initial_value)                                                    \
  X(bpf_map__reuse_fd)                                                         \
  X(bpf_map__set_autocreate)                                                   \
  X(bpf_map__set_initial_value)                                                \
  X(bpf_map_create)                                                            \
  X(bpf_map_delete_elem)                                                       \
  X(bpf_map_get_next_key)                                                      \
  X(bpf_map_lookup_elem)                                                       \
  X(bpf_map_update_elem)                                                       \
  X(bpf_obj_get)                                                               \
  X(bpf_obj_get_info_by_fd)                                                    \
  X(bpf_obj_pin)                                                               \
  X(bpf_object__close)                                                         \
  X(bpf_object__find_map_by_name)                                              \
  X(bpf_object__find_program_by_name)                                          \
  X(bpf_object__load)                                                          \
  X(bpf_object__next_map)                                                      \
  X(bpf_object__next_program)                                                  \
  X(bpf_object__open_mem)                                                      \
  X(bpf_prog_load)                                                             \
  X(bpf_prog_test_run_opts)                                                    \
  X(bpf_program__attach_kprobe)                                                \
  X(bpf_program__attach_perf_event)                                            \
  X(bpf_program__attach_raw_tracepoint)                                        \
  X(bpf_program__attach_trace)                                                 \
  X(bpf_program__attach_tracepoint)                                            \
  X(bpf_program__attach_uprobe_opts)                                           \
  X(bpf_program__fd)                                                           \
  X(bpf_program__set_attach_target)                                            \
  X(bpf_program__set_autoload)                                                 \
  X(bpf_program__type)                                                         \
  X(btf__find_by_name_kind)                                                    \
  X(btf__load_vmlinux_btf)                                                     \
  X(btf__name_by_offset)                                                       \
  X(btf__resolve_size)                                                         \
  X(btf__type_by_id)                                                           \
  X(libbpf_num_possible_cpus)                                                  \
  X(libbpf_probe_bpf_map_type)                                                 \
  X(libbpf_probe_bpf_prog_type)                                                \
  X(libbpf_set_print)                                                          \
  X(libbpf_strerror)                                                           \
  X(ring_buffer__consume)                                                      \
  X(ring_buffer__free)                                                         \
  X(ring_buffer__new)

struct Libbpf {
  /// Throws Error if the library is missing or too old.
  Libbpf();

  // The members have libbpf's names.
  // NOLINTBEGIN(bugprone-*,readability-identifier-naming)
#define HET_DECLARE(Name) decltype(&::Name) Name;
  HET_LIBBPF_FUNCTIONS(HET_DECLARE)
#undef HET_DECLARE
  // NOLINTEND(bugprone-*,readability-identifier-naming)

  /// An error number, which may be libbpf's own, and the first warning of this
  /// thread's Silence.
  std::string describe(int Number) const;

  /// Keeps libbpf from printing. The program may use libbpf too, so its own
  /// printer is put back afterwards.
  class Silence {
  public:
    explicit Silence(const Libbpf &Api)
        : Api(Api), Held(PrinterMutex), Printer(Api.libbpf_set_print(note)) {}
    ~Silence() {
      Api.libbpf_set_print(Printer);
      Warning[0] = '\0';
    }

  private:
    const Libbpf &Api;
    std::lock_guard<std::mutex> Held;
    libbpf_print_fn_t Printer;
  };

private:
  static int note(libbpf_print_level Level, const char *Format, va_list Values);

  static inline std::mutex PrinterMutex;
  static inline thread_local char Warning[256];
};

/// Throws Error, naming the privilege or feature that kernels need and lack.
void checkLinuxSupport(const Libbpf &Api);

} // namespace het::runtime::bpf
