// The arguments and results of catalog kernels. Include <het/catalog.hpp>.
#ifndef HET_CATALOG_VALUES_HPP
#define HET_CATALOG_VALUES_HPP

#include <het/catalog.h>
#include <het/het.hpp>

#include <limits>

namespace het {

// A view of an array. A kernel may write it unless T is const.
template <class T> class span {
public:
  using value_type = std::remove_const_t<T>;

  constexpr span() = default;
  constexpr span(T *data, std::size_t size) : data_(data), size_(size) {}
  template <class Range, class = std::enable_if_t<std::is_convertible_v<
                             decltype(std::declval<Range &>().data()), T *>>>
  constexpr span(Range &&range) : span(range.data(), range.size()) {}

  constexpr T *data() const { return data_; }
  constexpr std::size_t size() const { return size_; }
  constexpr T *begin() const { return data_; }
  constexpr T *end() const { return data_ + size_; }
  constexpr T &operator[](std::size_t i) const { return data_[i]; }

private:
  T *data_ = nullptr;
  std::size_t size_ = 0;
};
template <class Range>
span(Range &&)
    -> span<std::remove_pointer_t<decltype(std::declval<Range &>().data())>>;

// An array that the caller promises is in ascending order. As a kernel's
// parameter, it takes no other.
template <class T> struct sorted : span<const T> {
  explicit constexpr sorted(span<const T> values) : span<const T>(values) {}
};
template <class Range>
sorted(const Range &) -> sorted<typename Range::value_type>;

// A view of a dense matrix, row after row.
template <class T> struct matrix {
  constexpr matrix(T *first, std::size_t row_count, std::size_t column_count)
      : data(first), rows(row_count), columns(column_count) {}
  template <class U, class = std::enable_if_t<std::is_same_v<const U, T>>>
  constexpr matrix(const matrix<U> &other)
      : matrix(other.data, other.rows, other.columns) {}

  constexpr T &operator()(std::size_t row, std::size_t column) const {
    return data[row * columns + column];
  }

  T *data;
  std::size_t rows, columns;
};

namespace detail {

template <class T> constexpr char element_code() {
  static_assert(std::is_same_v<T, const char *> ||
                    (std::is_arithmetic_v<T> && sizeof(T) <= 8),
                "a catalog kernel takes numbers of up to 64 bits, spans and "
                "matrices of them, and C strings");
  if constexpr (std::is_same_v<T, const char *>)
    return 's';
  else if constexpr (std::is_same_v<T, bool>)
    return 'b';
  else if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? 'f' : 'd';
  else
    return (std::is_signed_v<T> ? " ch i   l" : " CH I   L")[sizeof(T)];
}

// A cast to an integer that gives the nearest end for what is out of range, and
// zero for a NaN.
template <class To, class From> HET_INLINE_ To nearest(From x) {
  using limits = std::numeric_limits<To>;
  if constexpr (std::is_floating_point_v<From>)
    return __builtin_isnan(x)         ? To(0)
           : x <= From(limits::min()) ? limits::min()
           : x >= From(limits::max()) ? limits::max()
                                      : To(x);
  else if (x > 0)
    return std::uint64_t(x) > std::uint64_t(limits::max()) ? limits::max()
                                                           : To(x);
  else
    return std::int64_t(x) < std::int64_t(limits::min()) ? limits::min()
                                                         : To(x);
}

// How a T travels as a het_value.
template <class T> struct carrier {
  using element = T;
  static constexpr char shape = 's';

  HET_INLINE_ static het_value pack(T scalar) {
    het_value value{{0}, 0, 0, element_code<T>()};
    if constexpr (std::is_pointer_v<T>)
      value.is.data = scalar;
    else if constexpr (std::is_floating_point_v<T>)
      value.is.real = double(scalar);
    else
      value.is.integer = std::int64_t(scalar);
    return value;
  }
  HET_INLINE_ static T unpack(const het_value &value) {
    if constexpr (std::is_pointer_v<T>)
      return value.element == 's' ? static_cast<T>(value.is.data) : nullptr;
    else if (value.element == 'f' || value.element == 'd')
      return static_cast<T>(value.is.real);
    else if (value.element == 'L' || value.element == 'z')
      return static_cast<T>(std::uint64_t(value.is.integer));
    else
      return static_cast<T>(value.is.integer);
  }
};

template <class T, char if_const, char if_not> struct view_carrier {
  using element = std::remove_const_t<T>;
  static constexpr char shape = std::is_const_v<T> ? if_const : if_not;

  HET_INLINE_ static het_value make(T *data, std::size_t rows,
                                    std::size_t columns) {
    het_value value{{0}, rows, columns, element_code<element>()};
    value.is.data = data;
    return value;
  }
  HET_INLINE_ static T *data_of(const het_value &value) {
    return static_cast<T *>(const_cast<void *>(value.is.data));
  }
};

template <class T> struct carrier<span<T>> : view_carrier<T, 'a', 'A'> {
  HET_INLINE_ static het_value pack(span<T> x) {
    return carrier::make(x.data(), x.size(), 1);
  }
  HET_INLINE_ static span<T> unpack(const het_value &value) {
    return {carrier::data_of(value), value.rows};
  }
};

template <class T> struct carrier<sorted<T>> : carrier<span<const T>> {
  static constexpr char shape = 'o';
  HET_INLINE_ static sorted<T> unpack(const het_value &value) {
    return sorted<T>(carrier<span<const T>>::unpack(value));
  }
};

template <class T> struct carrier<matrix<T>> : view_carrier<T, 'm', 'M'> {
  HET_INLINE_ static het_value pack(matrix<T> x) {
    return carrier::make(x.data, x.rows, x.columns);
  }
  HET_INLINE_ static matrix<T> unpack(const het_value &value) {
    return {carrier::data_of(value), value.rows, value.columns};
  }
};

// What an argument is passed as. Any container is a span.
template <class T, class = void> struct passed {
  using type = std::conditional_t<std::is_same_v<std::decay_t<T>, char *>,
                                  const char *, std::decay_t<T>>;
};
template <class T> struct is_sorted : std::false_type {};
template <class T> struct is_sorted<sorted<T>> : std::true_type {};
template <class T>
struct passed<
    T, std::enable_if_t<!is_sorted<std::decay_t<T>>::value,
                        std::void_t<decltype(std::declval<T &>().data())>>> {
  using type =
      span<std::remove_pointer_t<decltype(std::declval<T &>().data())>>;
};
template <class T> using passed_as = typename passed<T>::type;

// See het_entry_::signature.
template <char where, char result, class... Types> struct signature {
  constexpr signature() : text{where, result} {
    [[maybe_unused]] char *next = text + 2;
    ((*next++ = carrier<Types>::shape,
      *next++ = element_code<typename carrier<Types>::element>()),
     ...);
  }
  char text[2 * sizeof...(Types) + 3];
};
template <char where, char result, class... Types>
inline constexpr signature<where, result, Types...> signature_of{};

} // namespace detail

// A kernel's result, where the call does not name its type. It converts to any
// number, and to an integer that is too small as its nearest value.
class result {
public:
  HET_INLINE_ explicit result(const het_value &value) : value_(value) {}

  bool empty() const { return value_.element == 0; }
  template <class T> HET_INLINE_ T as() const {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
      return value_.element == 'f' || value_.element == 'd'
                 ? detail::nearest<T>(value_.is.real)
             : value_.element == 'L' || value_.element == 'z'
                 ? detail::nearest<T>(std::uint64_t(value_.is.integer))
                 : detail::nearest<T>(value_.is.integer);
    else
      return detail::carrier<T>::unpack(value_);
  }
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  HET_INLINE_ operator T() const {
    return as<T>();
  }

private:
  het_value value_;
};

} // namespace het

#endif
