// hetcc's C++ API, from C++17. See docs/api.md.
//
//   het::device dev;
//   int *data = dev.alloc<int>(n);
//   dev.launch(n, [=](size_t i) { data[i] = int(i); }).wait();
#ifndef HET_HET_HPP
#define HET_HET_HPP

#include <het/het.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#ifndef __cpp_exceptions
#include <cstdio>
#include <cstdlib>
#endif

#define HET_INLINE_ __attribute__((always_inline)) inline
#if defined(__clang__) && __clang_major__ >= 19
#define HET_DATA_SIZE_(T) __datasizeof(T)
#else
#define HET_DATA_SIZE_(T) sizeof(T)
#endif

namespace het {

class error : public std::runtime_error {
public:
  error(het_status code, const char *message, std::uintptr_t address = 0)
      : std::runtime_error(message), code_(code), address_(address) {}

  het_status code() const noexcept { return code_; }
  // Where a kernel faulted, or 0.
  std::uintptr_t address() const noexcept { return address_; }

private:
  het_status code_;
  std::uintptr_t address_;
};

namespace detail {

[[noreturn]] inline void raise([[maybe_unused]] het_status status) {
#ifdef __cpp_exceptions
  throw error(status, het_error_message(), het_error_address());
#else
  std::fprintf(stderr, "het: %s\n", het_error_message());
  std::abort();
#endif
}

inline void check(het_status status) {
  if (status != HET_OK)
    raise(status);
}

// One reference to an object of the C API.
template <class T, T *(*retain)(T *), void (*release)(T *)> class handle {
public:
  handle() = default;
  handle(const handle &other) noexcept : object_(retain(other.object_)) {}
  handle(handle &&other) noexcept
      : object_(std::exchange(other.object_, nullptr)) {}
  handle &operator=(handle other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~handle() { release(object_); }

  T *get() const noexcept { return object_; }
  T **out() noexcept { return &object_; }

private:
  T *object_ = nullptr;
};

union borrowed_device;

template <class T> struct identity {
  using type = T;
};
// Keeps a parameter out of template argument deduction.
template <class T> using same = typename identity<T>::type;
template <class> using count_of = std::size_t;

} // namespace detail

// A size in up to three dimensions.
struct extent {
  template <class X, class Y = int, class Z = int,
            class = decltype(std::uint64_t(std::declval<X>() + 0))>
  constexpr extent(X x_size, Y y_size = 1, Z z_size = 1)
      : x(std::uint64_t(x_size)), y(std::uint64_t(y_size)),
        z(std::uint64_t(z_size)) {}

  std::uint64_t x, y, z;
};

struct grid {
  constexpr grid(extent block_count, extent thread_count,
                 std::size_t dynamic_shared_bytes = 0)
      : blocks(block_count), threads(thread_count),
        shared_bytes(dynamic_shared_bytes) {}

  extent blocks, threads;
  std::size_t shared_bytes;
};

// A thread of a grid launch. `dim` is 0, 1 or 2.
class item {
public:
  HET_INLINE_ explicit item(het_item) {}
  HET_INLINE_ operator het_item() const { return nullptr; }

  HET_INLINE_ std::size_t local(unsigned dim = 0) const {
    return het_item_local(this, dim);
  }
  HET_INLINE_ std::size_t block(unsigned dim = 0) const {
    return het_item_block(this, dim);
  }
  HET_INLINE_ std::size_t global(unsigned dim = 0) const {
    return het_item_global(this, dim);
  }
  HET_INLINE_ std::size_t block_size(unsigned dim = 0) const {
    return het_item_block_size(this, dim);
  }
  HET_INLINE_ std::size_t grid_size(unsigned dim = 0) const {
    return het_item_grid_size(this, dim);
  }
  // The block's grid::shared_bytes of shared memory.
  template <class T> HET_INLINE_ T *shared() const {
    return static_cast<T *>(het_item_shared(this));
  }
  // Waits for every thread of the block that has not returned.
  HET_INLINE_ void barrier() const { het_item_barrier(this); }
};

// These return the old value, and order no other access.
template <class T> HET_INLINE_ T atomic_add(T *p, detail::same<T> value) {
  return het_atomic_add(p, value);
}
template <class T> HET_INLINE_ T atomic_sub(T *p, detail::same<T> value) {
  return het_atomic_sub(p, value);
}
template <class T> HET_INLINE_ T atomic_and(T *p, detail::same<T> value) {
  return het_atomic_and(p, value);
}
template <class T> HET_INLINE_ T atomic_or(T *p, detail::same<T> value) {
  return het_atomic_or(p, value);
}
template <class T> HET_INLINE_ T atomic_xor(T *p, detail::same<T> value) {
  return het_atomic_xor(p, value);
}
#ifdef __clang__
template <class T> HET_INLINE_ T atomic_min(T *p, detail::same<T> value) {
  return het_atomic_min(p, value);
}
template <class T> HET_INLINE_ T atomic_max(T *p, detail::same<T> value) {
  return het_atomic_max(p, value);
}
#endif

// These acquire and release, so they can publish other data.
template <class T> HET_INLINE_ T atomic_load(const T *p) {
  return __atomic_load_n(p, __ATOMIC_ACQUIRE);
}
template <class T> HET_INLINE_ void atomic_store(T *p, detail::same<T> value) {
  __atomic_store_n(p, value, __ATOMIC_RELEASE);
}
template <class T> HET_INLINE_ T atomic_exchange(T *p, detail::same<T> value) {
  return __atomic_exchange_n(p, value, __ATOMIC_ACQ_REL);
}
// Stores `desired` if *p is `expected`. Returns the old value either way.
template <class T>
HET_INLINE_ T atomic_cas(T *p, detail::same<T> expected,
                         detail::same<T> desired) {
  __atomic_compare_exchange_n(p, &expected, desired, false, __ATOMIC_ACQ_REL,
                              __ATOMIC_ACQUIRE);
  return expected;
}

namespace detail {

// Index is size_t for a range and het_item for a grid.
template <class Index, class Body> void kernel(Index index, Body *body) {
  if constexpr (std::is_pointer_v<Index>)
    (void)(*body)(item(index));
  else
    (void)(*body)(Index(index));
}

template <class Index, class Body>
HET_INLINE_ het_status launch(het_device *on, const het_shape &shape,
                              het_event **done, const Body &body) {
  static_assert(std::is_class_v<Body>,
                "a kernel must be a lambda or a function object; call the "
                "function from a lambda");
  static_assert(!std::is_class_v<Body> ||
                    (std::is_trivially_copy_constructible_v<Body> &&
                     std::is_trivially_destructible_v<Body>),
                "a kernel's captures must be trivially copyable; capture "
                "pointers from device::alloc instead of containers");
  Body copy(body);
  return HET_LAUNCH_(on, done, (detail::kernel<Index, Body>), (shape),
                     (Index(), static_cast<Body *>(__het_by_value(
                                   &copy, HET_DATA_SIZE_(Body)))));
}

template <class Body>
het_status launch_range(het_device *on, std::size_t count, het_event **done,
                        const Body &body) {
  return launch<std::size_t>(on, {{count, 1, 1}, {1, 1, 1}, 0}, done, body);
}

} // namespace detail

// One launch. An empty event is always ready.
class event {
public:
  // Throws het::error if the launch failed.
  void wait() const { detail::check(het_event_wait(handle_.get())); }
  bool ready() const { return het_event_ready(handle_.get()) != 0; }
  // Asks the launch to stop. If it does, it fails with HET_ERROR_CANCELLED.
  void cancel() const { detail::check(het_event_cancel(handle_.get())); }

private:
  friend class device;
  detail::handle<het_event, het_event_retain, het_event_release> handle_;
};

// Copies of a device share one handle. Destroying one waits for all launches.
// How a device reaches memory; see het_memory.
enum class memory {
  dvm = HET_MEMORY_DVM,
  sva = HET_MEMORY_SVA,
  dma = HET_MEMORY_DMA,
  dma_serial = HET_MEMORY_DMA_SERIAL
};

class device {
public:
  device() : device(static_cast<const char *>(nullptr)) {}
  explicit device(const char *name) {
    detail::check(het_device_open(name, handle_.out()));
  }
  explicit device(const std::string &name) : device(name.c_str()) {}
  explicit device(het::memory mode) : device("", mode) {}
  device(const std::string &name, het::memory mode) {
    detail::check(het_device_open_with(
        name.c_str(), static_cast<het_memory>(mode), handle_.out()));
  }

  std::string name() const { return het_device_name(get()); }
  het_device *get() const noexcept { return handle_.get(); }

  // Zeroed memory that host and device reach at one address.
  template <class T> T *alloc(std::size_t count) const {
    static_assert(alignof(T) <= 256, "allocations are aligned to 256 bytes");
    void *memory = nullptr;
    detail::check(het_device_alloc(get(), count, sizeof(T), &memory));
    return static_cast<T *>(memory);
  }
  // Several allocations in one call, with a count for each type.
  template <class... T>
  std::tuple<T *...> alloc_many(detail::count_of<T>... counts) const {
    static_assert(((alignof(T) <= 256) && ...),
                  "allocations are aligned to 256 bytes");
    const std::size_t bytes[] = {
        (counts > SIZE_MAX / sizeof(T) ? SIZE_MAX : counts * sizeof(T))...};
    void *starts[sizeof...(T)], **next = starts;
    detail::check(het_device_alloc_many(get(), sizeof...(T), bytes, starts));
    return {static_cast<T *>(*next++)...};
  }
  void free(const volatile void *memory) const {
    detail::check(het_device_free(get(), const_cast<const void *>(memory)));
  }

  // Calls body(i) for each i below `count`.
  template <class Body>
  event launch(std::size_t count, const Body &body) const {
    return start<std::size_t>({{count, 1, 1}, {1, 1, 1}, 0}, body);
  }

  // Calls body(item) for each thread of each block.
  template <class Body> event launch(const grid &size, const Body &body) const {
    return start<het_item>({{size.blocks.x, size.blocks.y, size.blocks.z},
                            {size.threads.x, size.threads.y, size.threads.z},
                            size.shared_bytes},
                           body);
  }

  // Throws het::error for a launch whose failure nobody has been told of.
  void wait() const { detail::check(het_device_wait(get())); }

  het_counters counters() const {
    het_counters now;
    detail::check(het_device_counters(get(), &now));
    return now;
  }

private:
  friend union detail::borrowed_device;
  HET_INLINE_ device(std::nullptr_t, het_device *borrowed) {
    *handle_.out() = borrowed;
  }

  template <class Index, class Body>
  event start(const het_shape &shape, const Body &body) const {
    event done;
    detail::check(
        detail::launch<Index>(get(), shape, done.handle_.out(), body));
    return done;
  }

  detail::handle<het_device, het_device_retain, het_device_close> handle_;
};

} // namespace het

#endif
