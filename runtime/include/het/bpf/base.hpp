// What the other parts of <het/bpf.hpp> rest on.
#ifndef HET_BPF_BASE_HPP
#define HET_BPF_BASE_HPP

#include <het/bpf/runtime.h>
#include <het/het.hpp>

// hetcc replaces these; docs/module.md says by what. The bodies are the host's.
extern "C" {
const void *__het_pinned_kernel(const void *body, const char *target) noexcept;

inline bool __het_on_bpf_event() noexcept { return false; }
inline void __het_bpf_event_describe(const char * /*section*/,
                                     const char * /*license*/,
                                     std::size_t /*capture_bytes*/,
                                     int /*failure*/) noexcept {}
inline void *__het_bpf_event_map(const het_bpf_object *, std::uint32_t /*type*/,
                                 std::uint32_t /*key_size*/,
                                 std::uint32_t /*value_size*/,
                                 std::uint32_t /*flags*/) noexcept {
  return nullptr;
}
inline void *__het_bpf_event_opaque(void *pointer) noexcept { return pointer; }
}

namespace het::detail {

// A global that holds one of these can be named by an event program.
struct bound {
  het_bpf_object *object = nullptr;
};

// Names a map or a program of an object_file, for a constructor to open.
struct member_of {
  het_bpf_object *file;
  const char *name;
};

template <class T> std::uint64_t to_word(T value) {
  static_assert(!std::is_floating_point_v<T>,
                "Linux takes only integers and pointers");
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>)
    return reinterpret_cast<std::uint64_t>(value);
  else
    return static_cast<std::uint64_t>(value);
}

template <class T> T from_word(std::uint64_t word) {
  static_assert(
      (std::is_integral_v<T> || std::is_enum_v<T> || std::is_pointer_v<T>) &&
          sizeof(T) <= sizeof word,
      "a traced argument or result is an integer or a pointer");
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<T>(word);
  else if constexpr (std::is_same_v<T, bool>)
    return static_cast<std::uint8_t>(word) != 0;
  else
    return static_cast<T>(word);
}

} // namespace het::detail

namespace het::bpf {

// Calls the helper that Linux numbers `id`, as in BPF_FUNC_ktime_get_ns.
template <int id, class Result = long, class... Arguments>
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
Result helper(Arguments... arguments) {
  static_assert(sizeof...(Arguments) <= 5, "a helper has at most 5 arguments");
  static_assert((std::is_scalar_v<Arguments> && ...),
                "a helper takes only integers and pointers");
  if (!__het_on_bpf_event())
    detail::raise(het_bpf_outside_event());
  return reinterpret_cast<Result (*)(Arguments...)>(id)(arguments...);
}

// A map, a program or an attachment. Copies refer to the same one, which lasts
// until the last is destroyed.
class object {
public:
  object(const object &other) noexcept : handle_{other.handle_.object} {
    if (!__het_on_bpf_event())
      het_bpf_retain(handle_.object);
  }
  object &operator=(object other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~object() {
    if (!__het_on_bpf_event())
      het_bpf_release(handle_.object);
  }

  // Keeps it alive, as a file in a BPF file system, until that is removed.
  void pin(const std::string &path) const {
    detail::check(het_bpf_pin(handle(), path.c_str()));
  }
  // For libbpf and bpf(2). The object still owns it.
  int descriptor() const {
    int number = -1;
    detail::check(het_bpf_descriptor(handle(), &number));
    return number;
  }

protected:
  object() = default;
  het_bpf_object *handle() const noexcept { return handle_.object; }
  static het_bpf_object *handle_of(const object &other) noexcept {
    return other.handle();
  }
  het_bpf_object **out() noexcept { return &handle_.object; }

private:
  detail::bound handle_;
};

} // namespace het::bpf

#endif
