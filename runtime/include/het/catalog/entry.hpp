// Registering a kernel for an operation. Include <het/catalog.hpp>.
#ifndef HET_CATALOG_ENTRY_HPP
#define HET_CATALOG_ENTRY_HPP

#include <het/catalog/values.hpp>

// At namespace scope: makes `function` a kernel for `operation`. What follows
// is a chain of het::needs' members, as in
//
//   HET_CATALOG("sum", fast_sum, .cost(200, 0.1).aligned(64));
#define HET_CATALOG(operation, ...) HET_CATALOG_(operation, __VA_ARGS__, )
#define HET_CATALOG_(operation, function, ...)                                 \
  HET_ENTRY_(::het::detail::make_entry<function>(                              \
      operation, #function, HET_FIRST_(::het::needs() __VA_ARGS__, )))
#ifdef __clang__
#define HET_ENTRY_(...)                                                        \
  _Pragma("clang diagnostic push")                                             \
      _Pragma("clang diagnostic ignored \"-Wunknown-warning-option\"")         \
          _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"")             \
              HET_NUMBERED_(__COUNTER__, __VA_ARGS__)                          \
                  _Pragma("clang diagnostic pop")
#else
#define HET_ENTRY_(...) HET_NUMBERED_(__COUNTER__, __VA_ARGS__)
#endif
#define HET_NUMBERED_(number, ...)                                             \
  __attribute__((used, annotate("het.entry"))) static constexpr het_entry_     \
  HET_JOIN_(het_entry_, number) = __VA_ARGS__
#define HET_JOIN_(first, second) first##second
#define HET_FIRST_(first, ...) first

namespace het {

class needs {
  template <class T> constexpr needs with(T het_needs_::*field, T value) const {
    needs copy = *this;
    copy.all.*field = value;
    return copy;
  }

public:
  // Nanoseconds on the CPU, for a call and for each element of its largest
  // array.
  constexpr needs cost(double fixed, double item) const {
    return with(&het_needs_::fixed_ns, fixed).with(&het_needs_::item_ns, item);
  }
  // Of every array, in bytes.
  constexpr needs aligned(std::uint64_t bytes) const {
    return with(&het_needs_::alignment, bytes);
  }
  // Some of "cpu,cuda,bpf".
  constexpr needs on(const char *devices) const {
    return with(&het_needs_::devices, devices);
  }
  // What a BPF device must have, as in "atomic64,divmul32".
  constexpr needs bpf_groups(const char *groups) const {
    return with(&het_needs_::groups, groups);
  }
  constexpr needs priority(std::int64_t number) const {
    return with(&het_needs_::priority, number);
  }
  constexpr needs version(std::uint64_t number) const {
    return with(&het_needs_::version, number);
  }

  het_needs_ all = {-1, -1, 1, 1, 0, "", ""};
};

namespace detail {

// A device that neither retains its handle nor waits when it goes.
union borrowed_device {
  HET_INLINE_ explicit borrowed_device(het_device *handle)
      : dev(nullptr, handle) {}
  HET_INLINE_ ~borrowed_device() {}
  device dev;
};

template <class R> constexpr char result_code() {
  if constexpr (std::is_void_v<R>)
    return '-';
  else if constexpr (std::is_same_v<R, result>)
    return '?';
  else
    return element_code<R>();
}

template <auto function, bool launches, class R, class... Types>
struct adapter {
  static constexpr const char *text = signature_of < launches ? 'd' : 'h',
                              result_code<R>(), Types... >.text;

  template <std::size_t... i>
  HET_INLINE_ static R call([[maybe_unused]] het_device *handle,
                            [[maybe_unused]] const het_value *values,
                            std::index_sequence<i...>) {
    if constexpr (launches) {
      borrowed_device borrowed(handle);
      return function(borrowed.dev, carrier<Types>::unpack(values[i])...);
    } else {
      // The host may touch an array only while no launch can.
      if (((carrier<Types>::shape != 's') || ...) && handle)
        check(het_device_wait(handle));
      return function(carrier<Types>::unpack(values[i])...);
    }
  }

  static void thunk(het_device *handle, const het_value *values,
                    [[maybe_unused]] het_value *out) {
    if constexpr (std::is_void_v<R>)
      call(handle, values, std::index_sequence_for<Types...>());
    else
      *out = carrier<R>::pack(
          call(handle, values, std::index_sequence_for<Types...>()));
  }
};

template <auto function, class R, class... Types>
adapter<function, false, R, std::decay_t<Types>...> adapt(R (*)(Types...));
template <auto function, class R, class... Types>
adapter<function, true, R, std::decay_t<Types>...> adapt(R (*)(device &,
                                                               Types...));
template <auto function, class R, class... Types>
adapter<function, true, R, std::decay_t<Types>...> adapt(R (*)(const device &,
                                                               Types...));
template <auto function, class R, class... Types>
adapter<function, true, R, std::decay_t<Types>...> adapt(R (*)(device,
                                                               Types...));

template <auto function>
constexpr het_entry_ make_entry(const char *operation, const char *name,
                                needs all) {
  using made = decltype(adapt<function>(function));
  return {operation, name, made::text, made::thunk, all.all};
}

} // namespace detail
} // namespace het

#endif
