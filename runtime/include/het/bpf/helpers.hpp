// What an event program can ask of Linux.
#ifndef HET_BPF_HELPERS_HPP
#define HET_BPF_HELPERS_HPP

#include <het/bpf/base.hpp>

#include <array>

namespace het::detail {

// Linux's numbers, which never change.
enum bpf_helper {
  map_lookup = 1,
  map_update = 2,
  map_delete = 3,
  ktime_get_ns = 5,
  get_prandom_u32 = 7,
  get_smp_processor_id = 8,
  tail_call = 12,
  get_current_pid_tgid = 14,
  get_current_uid_gid = 15,
  get_current_comm = 16,
  redirect = 23,
  get_current_task = 35,
  skb_pull_data = 39,
  xdp_adjust_head = 44,
  xdp_adjust_tail = 65,
  probe_read_user = 112,
  probe_read_kernel = 113,
  probe_read_user_str = 114,
  probe_read_kernel_str = 115,
  get_ns_current_pid_tgid = 120,
  ringbuf_output = 130,
  ringbuf_reserve = 131,
  ringbuf_submit = 132,
  trace_vprintk = 177,
};

template <int id, class T> T probe(const void *address) {
  static_assert(std::is_trivially_copyable_v<T>);
  T value;
  bpf::helper<id>(&value, sizeof value, address);
  return value;
}

template <int id, std::size_t size>
long probe_string(char (&into)[size], const void *address) {
  long length = bpf::helper<id>(into, size, address) - 1;
  // So that Linux can prove that a loop over the string ends.
  into[size - 1] = 0;
  return length;
}

} // namespace het::detail

namespace het::bpf {

// The nanoseconds of CLOCK_MONOTONIC.
inline std::uint64_t now() {
  return helper<detail::ktime_get_ns, std::uint64_t>();
}
inline std::uint32_t random() {
  return helper<detail::get_prandom_u32, std::uint32_t>();
}
inline std::uint32_t processor() {
  return helper<detail::get_smp_processor_id, std::uint32_t>();
}

// These describe the running thread, as the outermost namespaces see it.
inline int process_id() {
  return int(helper<detail::get_current_pid_tgid>() >> 32);
}
inline int thread_id() { return int(helper<detail::get_current_pid_tgid>()); }
inline std::uint32_t user_id() {
  return std::uint32_t(helper<detail::get_current_uid_gid>());
}
inline std::array<char, 16> command() {
  std::array<char, 16> name;
  helper<detail::get_current_comm>(name.data(), name.size());
  name.back() = 0; // As in probe_string.
  return name;
}
inline const void *current_task() {
  return helper<detail::get_current_task, const void *>();
}

// The PID namespace of the process that constructs it.
class pid_namespace {
public:
  pid_namespace() { detail::check(het_bpf_pid_namespace(&device_, &inode_)); }

  // What getpid() gives the running thread; 0 if it is in another namespace.
  int process_id() const {
    int ids[2];
    helper<detail::get_ns_current_pid_tgid>(device_, inode_, ids, sizeof ids);
    return ids[1];
  }

private:
  std::uint64_t device_ = 0, inode_ = 0;
};

// Memory that cannot be read gives zeros.
template <class T> T read_kernel(const void *address) {
  return detail::probe<detail::probe_read_kernel, T>(address);
}
template <class T> T read_user(const void *address) {
  return detail::probe<detail::probe_read_user, T>(address);
}

// These cut a string short to fit, end it with a NUL, and return its length, or
// less than zero if it cannot be read.
template <std::size_t size>
long read_kernel_string(char (&into)[size], const void *address) {
  return detail::probe_string<detail::probe_read_kernel_str>(into, address);
}
template <std::size_t size>
long read_user_string(char (&into)[size], const void *address) {
  return detail::probe_string<detail::probe_read_user_str>(into, address);
}

// Writes a line to tracefs's trace_pipe.
template <std::size_t size, class... Values>
long printk(const char (&format)[size], Values... values) {
  static_assert(sizeof...(Values) <= 12, "printk takes at most 12 values");
  std::uint64_t words[] = {detail::to_word(values)..., 0};
  return helper<detail::trace_vprintk>(format, size, words,
                                       sizeof...(Values) * sizeof *words);
}

// A member of one of Linux's structs. The host finds it in the running kernel's
// BTF, and a program that captures it can read it.
template <class T> class field {
public:
  // `member` may have dots, as in "se.vruntime".
  field(const char *type, const char *member) {
    detail::check(
        het_bpf_find_field(type, member, sizeof(T), &offset_, nullptr));
  }
  static bool exists(const char *type, const char *member) {
    std::uint32_t offset = 0;
    int found = 0;
    detail::check(het_bpf_find_field(type, member, sizeof(T), &offset, &found));
    return found;
  }

  T operator()(const void *owner) const {
    return read_kernel<T>(static_cast<const char *>(owner) + offset_);
  }

private:
  std::uint32_t offset_ = 0;
};

} // namespace het::bpf

#endif
