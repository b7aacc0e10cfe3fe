// Calling kernels by operation. See docs/catalog.md.
//
//   double total = het::call<"sum">(dev, het::span(x, n));      // C++20
//   double again = het::catalog::call<double>("sum", dev, het::span(x, n));
#ifndef HET_CATALOG_HPP
#define HET_CATALOG_HPP

#include <het/catalog/standard.hpp>

#include <string_view>
#include <vector>

namespace het {
namespace detail {

template <class... Types> struct arguments {
  HET_INLINE_ explicit arguments(Types... each)
      : values{carrier<Types>::pack(each)..., {}} {}

  // The result comes last.
  HET_INLINE_ het_value *out() { return values + sizeof...(Types); }
  template <class R> HET_INLINE_ R finish(het_status status) {
    if (status != HET_OK)
      raise(status);
    if constexpr (std::is_same_v<R, result>)
      return result(*out());
    else if constexpr (!std::is_void_v<R>)
      return result(*out()).as<R>();
  }

  het_value values[sizeof...(Types) + 1];
};

template <class... Types>
constexpr bool names_no_device =
    (!std::is_same_v<std::decay_t<Types>, device> && ...);

} // namespace detail

// ---- Choosing at run time --------------------------------------------------

namespace catalog {
// The runtime has names of its own in this namespace.
inline namespace api {

// An operation's name, and perhaps that of the one kernel to use.
struct operation {
  operation(const char *operation_name, const char *kernel_name = nullptr)
      : name(operation_name), hint(kernel_name) {}
  operation(const std::string &operation_name)
      : operation(operation_name.c_str()) {}

  template <class R, class... Types> het_query query() const {
    constexpr char wanted = detail::result_code<R>();
    return {name, detail::signature_of<'d', '-', Types...>.text + 2, hint,
            wanted == '-' ? '\0' : wanted};
  }

  const char *name, *hint;
};

// A device, or none, which lets the costs choose.
class where {
public:
  where(std::nullptr_t) {}
  where(const device &dev) : handle(dev.get()) {}
  het_device *handle = nullptr;
};

template <class R = result, class... Types>
R call(operation what, where dev, Types &&...values) {
  detail::arguments<detail::passed_as<Types>...> packed(values...);
  het_query query = what.query<R, detail::passed_as<Types>...>();
  return packed.template finish<R>(
      het_catalog_call_packed(&query, dev.handle, packed.values, packed.out()));
}

// The name of the kernel that `call` would use, and on further lines the
// reasons.
template <class R = result, class... Types>
std::string explain(operation what, where dev, Types &&...values) {
  detail::arguments<detail::passed_as<Types>...> packed(values...);
  het_query query = what.query<R, detail::passed_as<Types>...>();
  const char *text = "";
  detail::check(het_catalog_explain(&query, dev.handle, packed.values, &text));
  return text;
}

inline void load(const std::string &path, int priority = 0) {
  detail::check(het_catalog_load(path.c_str(), priority));
}

struct entry {
  std::string operation, name, signature, devices, library, id;
  int priority;
  unsigned version;
};

inline std::vector<entry> entries() {
  std::vector<entry> all;
  detail::check(het_catalog_list(
      [](void *list, const het_catalog_entry *e) {
        static_cast<std::vector<entry> *>(list)->push_back(
            {e->operation, e->name, e->signature, e->devices, e->library, e->id,
             e->priority, e->version});
      },
      &all));
  return all;
}

inline void calibrate() {
  detail::check(het_catalog_calibrate(nullptr, nullptr));
}

} // namespace api
} // namespace catalog

// ---- Choosing at compile time ----------------------------------------------

#if __cplusplus >= 202002L
namespace detail {

template <std::size_t size> struct name {
  constexpr name(const char (&literal)[size]) {
    for (std::size_t i = 0; i < size; ++i)
      text[i] = literal[i];
  }
  constexpr bool operator==(std::string_view other) const {
    return other == text;
  }
  char text[size]{};
};

// The standard kernels of an operation, for elements of each of Types. Only the
// chosen ones stay in the program. The last type holds any of their results.
template <name op, class... Types> struct offer {
  static constexpr const het_entry_ *entries = nullptr;
  static constexpr std::size_t count = 0;
  using returns = result;
};
#define HET_OFFER_(op, item)                                                   \
  template <class T, class... Wider> struct offer<#op, T, Wider...> {          \
    static constexpr het_entry_ entries[] = {                                  \
        HET_STANDARD_ENTRY_(op, T, host, item),                                \
        HET_STANDARD_ENTRY_(op, T, launch, item),                              \
        HET_STANDARD_ENTRY_(op, Wider, host, item)...,                         \
        HET_STANDARD_ENTRY_(op, Wider, launch, item)...};                      \
    static constexpr std::size_t count = 2 + 2 * sizeof...(Wider);             \
    using returns = decltype(result_of(                                        \
        standard::op<typename last<T, Wider...>::type>::host));                \
  };
template <class T, class... Rest> struct last : last<Rest...> {};
template <class T> struct last<T> : identity<T> {};
template <class R, class... Types> R result_of(R (*)(Types...));
HET_STANDARD_OPERATIONS_(HET_OFFER_)
#undef HET_OFFER_

// The element of the first array, or void.
template <class... Types> struct first_element : identity<void> {};
template <class T, class... Rest>
struct first_element<T, Rest...>
    : std::conditional_t<carrier<T>::shape == 's', first_element<Rest...>,
                         identity<typename carrier<T>::element>> {};

template <name op, class... Types> constexpr auto offer_for() {
  using T = typename first_element<Types...>::type;
  if constexpr (std::is_void_v<T> || std::is_same_v<T, bool>)
    return offer<op>();
  else if constexpr (((std::is_same_v<typename carrier<Types>::element, T> ||
                       (op == "histogram" && carrier<Types>::shape != 's')) &&
                      ...))
    return offer<op, T>();
  else if constexpr ((std::is_floating_point_v<
                          typename carrier<Types>::element> ||
                      ...))
    return offer<op, T, double>();
  else if constexpr (std::is_same_v<T, std::uint64_t>)
    return offer<op, T>();
  else
    return offer<op, T, std::int64_t>();
}

struct automatic;

template <name op, name hint, char where, class Wanted, class... Types>
struct site {
  using offered = decltype(offer_for<op, Types...>());
  static constexpr bool is_automatic = std::is_same_v<Wanted, automatic>;
  using R = std::conditional_t<is_automatic, typename offered::returns, Wanted>;
  static constexpr char wanted = !is_automatic       ? result_code<R>()
                                 : std::is_void_v<R> ? '-'
                                                     : '?';

  static constexpr het_site_ constant = {
      op.text, hint.text, signature_of<where, wanted, Types...>.text,
      offered::entries, offered::count};

  HET_INLINE_ static R call(het_device *handle, Types... values) {
    arguments<Types...> packed(values...);
    return packed.template finish<R>(
        __het_call(&constant, handle, packed.values, packed.out()));
  }
};

} // namespace detail

// Calls the best kernel for `op`, or the one called `hint`, as an R.
template <detail::name op, class R = detail::automatic, detail::name hint = "",
          class... Types>
HET_INLINE_ auto call(const device &dev, Types &&...values) {
  return detail::site<op, hint, 'd', R, detail::passed_as<Types>...>::call(
      dev.get(), values...);
}

// The same on whichever device costs least.
template <detail::name op, class R = detail::automatic, detail::name hint = "",
          class... Types>
  requires detail::names_no_device<Types...>
HET_INLINE_ auto call(Types &&...values) {
  return detail::site<op, hint, 'h', R, detail::passed_as<Types>...>::call(
      nullptr, values...);
}
#else
extern const int call __attribute__((unavailable(
    "het::call needs -std=c++20; without it, use het::catalog::call")));
#endif

} // namespace het

#endif
