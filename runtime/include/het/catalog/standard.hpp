// The standard catalog's kernels. Include <het/catalog.hpp>.
//
// Each operation has `host`, which runs on the calling thread, and `launch`,
// which runs on any device. Both give the same bits: numbers are combined in an
// order that only the size decides.
#ifndef HET_CATALOG_STANDARD_HPP
#define HET_CATALOG_STANDARD_HPP

#include <het/catalog/entry.hpp>

#include <limits>

namespace het::standard {
namespace detail {

using std::size_t;

// A block takes one tile, and its threads take every 64th element.
constexpr size_t lanes = 64, tile = lanes * 256;

constexpr size_t least(size_t x, size_t y) { return x < y ? x : y; }
constexpr size_t tiles_of(size_t count, size_t each = tile) {
  return (count + each - 1) / each;
}

inline void require(bool holds, [[maybe_unused]] const char *otherwise) {
  if (holds)
    return;
#ifdef __cpp_exceptions
  throw error(HET_ERROR_INVALID, otherwise);
#else
  std::fprintf(stderr, "het: %s\n", otherwise);
  std::abort();
#endif
}

template <class T> bool apart(span<const T> x, span<const T> y) {
  auto at = [](const T *pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
  };
  return at(x.end()) <= at(y.begin()) || at(y.end()) <= at(x.begin());
}

template <class T> struct scratch {
  scratch(const device &owner, size_t count)
      : dev(owner), data(owner.alloc<T>(count)) {}
  scratch(const scratch &) = delete;
  scratch &operator=(const scratch &) = delete;
  ~scratch() { het_device_free(dev.get(), data); }

  const device &dev;
  T *const data;
};

// What a sum of T is, and what it is worked out in. Integers wrap round.
template <class T>
using total = std::conditional_t<
    std::is_floating_point_v<T>, T,
    std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;
template <class T>
using wrapping =
    std::conditional_t<std::is_floating_point_v<T>, T, std::uint64_t>;

struct plus {
  template <class T> T operator()(T x, T y) const { return x + y; }
};

// Combines term(i) for each i below `count`, as Lane within a lane of a tile
// and as Whole from there on.
template <class Whole, class Lane, class Term, class Combine>
Whole reduce(size_t count, Lane zero, Term term, Combine combine) {
  Whole all = zero;
  if (count <= lanes) {
    for (size_t i = 0; i < count; ++i)
      all = combine(all, Whole(term(i)));
    return all;
  }
  for (size_t first = 0; first < count; first += tile) {
    size_t end = least(first + tile, count), row = first;
    Lane parts[lanes];
    for (Lane &part : parts)
      part = zero;
    for (; row + lanes <= end; row += lanes)
      for (size_t lane = 0; lane < lanes; ++lane)
        parts[lane] = combine(parts[lane], term(row + lane));
    for (size_t lane = 0; row + lane < end; ++lane)
      parts[lane] = combine(parts[lane], term(row + lane));
    Whole own = zero;
    for (Lane part : parts)
      own = combine(own, Whole(part));
    all = combine(all, own);
  }
  return all;
}

template <class Whole, class Lane, class Term, class Combine>
Whole reduce(const device &dev, size_t count, Lane zero, Term term,
             Combine combine) {
  scratch<Whole> of_tiles(dev, tiles_of(count));
  dev.launch(grid{tiles_of(count), lanes},
             [=, out = of_tiles.data](item it) {
               HET_SHARED Lane parts[lanes];
               size_t first = it.block() * tile,
                      size = least(tile, count - first);
               Lane part = zero;
               for (size_t row = 0; row < size / lanes; ++row)
                 part = combine(part, term(first + row * lanes + it.local()));
               if (it.local() < size % lanes)
                 part = combine(
                     part, term(first + size / lanes * lanes + it.local()));
               parts[it.local()] = part;
               it.barrier();
               if (it.local() == 0) {
                 Whole own = zero;
                 for (Lane each : parts)
                   own = combine(own, Whole(each));
                 out[it.block()] = own;
               }
             })
      .wait();
  Whole all = zero;
  for (size_t i = 0; i < tiles_of(count); ++i)
    all = combine(all, of_tiles.data[i]);
  return all;
}

template <class T>
using whole =
    std::conditional_t<std::is_floating_point_v<T>, double, std::uint64_t>;

// Calls body(i) for each i below `count`: here, or on a device.
struct here {
  template <class Body> void operator()(size_t count, const Body &body) const {
    for (size_t i = 0; i < count; ++i)
      body(i);
  }
};
struct there {
  const device &dev;
  template <class Body> void operator()(size_t count, const Body &body) const {
    dev.launch(count, body).wait();
  }
};

template <class T, bool smallest> struct extreme {
  using limits = std::numeric_limits<T>;
  static constexpr T top =
      limits::has_infinity ? limits::infinity() : limits::max();
  static constexpr T bottom = limits::has_infinity ? T(-top) : limits::min();

  template <class... Where> static T run(span<const T> x, const Where &...dev) {
    return reduce<T>(
        dev..., x.size(), smallest ? top : bottom,
        [=](size_t i) { return x[i]; },
        [](T best, T next) {
          return (smallest ? next < best : next > best) ? next : best;
        });
  }
  static T host(span<const T> x) { return run(x); }
  static T launch(const device &dev, span<const T> x) { return run(x, dev); }
};

// Prefix sums and filters work on shorter pieces, one to an item.
constexpr size_t piece = 4096;

constexpr needs host_needs(double item) { return needs().cost(10, item); }
constexpr needs launch_needs(double item) {
  return needs().cost(10000, item / 2);
}

} // namespace detail

template <class T> struct sum {
  using total = detail::total<T>;
  template <class... Where>
  static total run(span<const T> x, const Where &...dev) {
    using lane = detail::wrapping<T>;
    return total(detail::reduce<detail::whole<T>>(
        dev..., x.size(), lane(0), [=](std::size_t i) { return lane(x[i]); },
        detail::plus()));
  }
  static total host(span<const T> x) { return run(x); }
  static total launch(const device &dev, span<const T> x) {
    return run(x, dev);
  }
};

template <class T> struct dot {
  using total = detail::total<T>;
  template <class... Where>
  static total run(span<const T> x, span<const T> y, const Where &...dev) {
    detail::require(x.size() == y.size(), "dot: the arrays differ in size");
    using lane = detail::wrapping<T>;
    return total(detail::reduce<detail::whole<T>>(
        dev..., x.size(), lane(0),
        [=](std::size_t i) {
          lane term = lane(x[i]) * lane(y[i]);
          return term;
        },
        detail::plus()));
  }
  static total host(span<const T> x, span<const T> y) { return run(x, y); }
  static total launch(const device &dev, span<const T> x, span<const T> y) {
    return run(x, y, dev);
  }
};

// These pass over NaNs.
template <class T> struct min : detail::extreme<T, true> {};
template <class T> struct max : detail::extreme<T, false> {};

// y = a * x + y.
template <class T> struct axpy {
  template <class Loop>
  static void run(Loop loop, T a, span<const T> x, span<T> y) {
    detail::require(x.size() == y.size(), "axpy: the arrays differ in size");
    detail::require(x.data() == y.data() || detail::apart<T>(x, y),
                    "axpy: the arrays partly overlap");
    using number = detail::wrapping<T>;
    loop(x.size(), [=](std::size_t i) {
      number product = number(a) * number(x[i]);
      y[i] = T(product + number(y[i]));
    });
  }
  static void host(T a, span<const T> x, span<T> y) {
    run(detail::here(), a, x, y);
  }
  static void launch(const device &dev, T a, span<const T> x, span<T> y) {
    run(detail::there{dev}, a, x, y);
  }
};

// Counts the values from `low` up to, but not including, `high` in equal bins.
template <class T> struct histogram {
  using counts = span<std::uint64_t>;

  struct binner {
    binner(T from, T to, std::size_t count) : low(from), high(to), bins(count) {
      detail::require(
          low < high && bins && bins <= std::uint64_t(1) << 31 &&
              width(low, high) < 1e308,
          "histogram: it needs a finite low < high, and from 1 to 2^31 bins");
    }
    static double width(T from, T to) {
      using number = detail::whole<T>;
      return double(number(to) - number(from));
    }
    void add(span<const T> x, std::size_t first, std::size_t end,
             std::uint64_t *to) const {
      // The scale keeps the product finite, and changes no digit.
      double scale = width(low, high) > 1e290 ? 0x1p-64 : 1;
      double range = width(low, high) * scale, count = double(bins) * scale;
      for (std::size_t i = first; i < end; ++i)
        if (x[i] >= low && x[i] < high)
          ++to[detail::least(std::uint32_t(width(low, x[i]) * count / range),
                             bins - 1)];
    }
    T low, high;
    std::size_t bins;
  };

  static void host(span<const T> x, T low, T high, counts out) {
    binner bins(low, high, out.size());
    for (std::uint64_t &each : out)
      each = 0;
    bins.add(x, 0, x.size(), out.data());
  }
  // Each item has bins of its own, so no atomics are needed.
  static void launch(const device &dev, span<const T> x, T low, T high,
                     counts out) {
    binner bins(low, high, out.size());
    std::size_t each = detail::tile + 16 * out.size(),
                items = detail::tiles_of(x.size(), each);
    detail::scratch<std::uint64_t> own(dev, items * out.size());
    std::uint64_t *all = own.data;
    dev.launch(items, [=](std::size_t i) {
      bins.add(x, i * each, detail::least(i * each + each, x.size()),
               all + i * out.size());
    });
    dev.launch(out.size(),
               [=](std::size_t bin) {
                 std::uint64_t count = 0;
                 for (std::size_t i = 0; i < items; ++i)
                   count += all[i * out.size() + bin];
                 out[bin] = count;
               })
        .wait();
  }
};

// Copies the values from `low` to `high`, in order, and returns how many.
template <class T> struct filter {
  static std::size_t copy(span<const T> x, std::size_t first, std::size_t end,
                          T low, T high, span<T> out, std::size_t next) {
    for (std::size_t i = first; i < end; ++i)
      if ((x[i] >= low) & (x[i] <= high)) {
        if (next < out.size())
          out[next] = x[i];
        ++next;
      }
    return next;
  }
  static void check(span<const T> x, span<T> out) {
    detail::require(detail::apart<T>(x, out),
                    "filter: the output overlaps the input");
  }

  // The count may exceed the output's size; the rest is then not copied.
  static std::uint64_t host(span<const T> x, T low, T high, span<T> out) {
    check(x, out);
    return copy(x, 0, x.size(), low, high, out, 0);
  }
  static std::uint64_t launch(const device &dev, span<const T> x, T low, T high,
                              span<T> out) {
    using detail::least, detail::piece;
    check(x, out);
    std::size_t pieces = detail::tiles_of(x.size(), piece), count = 0;
    detail::scratch<std::size_t> own(dev, pieces);
    std::size_t *starts = own.data;
    dev.launch(pieces,
               [=](std::size_t p) {
                 std::size_t kept = 0;
                 for (std::size_t i = p * piece;
                      i < least(p * piece + piece, x.size()); ++i)
                   kept += (x[i] >= low) & (x[i] <= high);
                 starts[p] = kept;
               })
        .wait();
    for (std::size_t p = 0; p < pieces; ++p)
      count += std::exchange(starts[p], count);
    dev.launch(pieces,
               [=](std::size_t p) {
                 copy(x, p * piece, least(p * piece + piece, x.size()), low,
                      high, out, starts[p]);
               })
        .wait();
    return count;
  }
};

// out[i] = x[0] + ... + x[i]. The two may be one array.
template <class T> struct prefix_sum {
  using number = detail::whole<T>;

  // Returns the sum of piece `p`.
  template <bool writes>
  static number scan(span<const T> x, span<T> out, std::size_t p,
                     number before) {
    number own = 0;
    for (std::size_t i = p * detail::piece,
                     end = detail::least(i + detail::piece, x.size());
         i < end; ++i) {
      own += number(x[i]);
      if constexpr (writes)
        out[i] = T(before + own);
    }
    return own;
  }
  static std::size_t pieces_of(span<const T> x, span<T> out) {
    detail::require(x.size() == out.size(),
                    "prefix_sum: the arrays differ in size");
    detail::require(x.data() == out.data() || detail::apart<T>(x, out),
                    "prefix_sum: the arrays partly overlap");
    return detail::tiles_of(x.size(), detail::piece);
  }

  static void host(span<const T> x, span<T> out) {
    number before = 0;
    for (std::size_t p = 0, pieces = pieces_of(x, out); p < pieces; ++p)
      before += scan<true>(x, out, p, before);
  }
  static void launch(const device &dev, span<const T> x, span<T> out) {
    std::size_t pieces = pieces_of(x, out);
    detail::scratch<number> own(dev, pieces);
    number *sums = own.data, before = 0;
    dev.launch(pieces,
               [=](std::size_t p) { sums[p] = scan<false>(x, out, p, 0); })
        .wait();
    for (std::size_t p = 0; p < pieces; ++p)
      before += std::exchange(sums[p], before);
    dev.launch(pieces, [=](std::size_t p) { scan<true>(x, out, p, sums[p]); })
        .wait();
  }
};

// c = a * b.
template <class T> struct matmul {
  using number = std::conditional_t<sizeof(T) <= 4 && std::is_integral_v<T>,
                                    std::uint32_t, detail::wrapping<T>>;

  static void check(matrix<const T> a, matrix<const T> b, matrix<T> c) {
    detail::require(a.columns == b.rows && c.rows == a.rows &&
                        c.columns == b.columns,
                    "matmul: the matrices' sizes do not fit");
    detail::require(!c.rows || !c.columns ||
                        (c.data != a.data && c.data != b.data),
                    "matmul: the output is also an input");
  }
  HET_INLINE_ static number add(number so_far, T x, T y) {
    number product = number(x) * number(y);
    return so_far + product;
  }

  static void host(matrix<const T> a, matrix<const T> b, matrix<T> c) {
    check(a, b, c);
    for (std::size_t i = 0; i < c.rows; ++i) {
      for (std::size_t j = 0; j < c.columns; ++j)
        c(i, j) = 0;
      for (std::size_t k = 0; k < a.columns; ++k) {
        T factor = a(i, k);
        for (std::size_t j = 0; j < c.columns; ++j)
          c(i, j) = T(add(number(c(i, j)), factor, b(k, j)));
      }
    }
  }
  // A thread has one column of several rows, which share each element of b.
  static void launch(const device &dev, matrix<const T> a, matrix<const T> b,
                     matrix<T> c) {
    constexpr std::size_t rows = 4;
    check(a, b, c);
    std::size_t bands = detail::tiles_of(c.rows, rows);
    dev.launch(grid{bands * detail::tiles_of(c.columns, detail::lanes),
                    detail::lanes},
               [=](item it) {
                 std::size_t top = it.block() % bands * rows,
                             j = it.block() / bands * detail::lanes +
                                 it.local();
                 if (j >= c.columns)
                   return;
                 number sums[rows] = {};
                 for (std::size_t k = 0; k < a.columns; ++k)
                   for (std::size_t i = 0; i < rows; ++i)
                     sums[i] =
                         add(sums[i], a(detail::least(top + i, c.rows - 1), k),
                             b(k, j));
                 for (std::size_t i = 0; i < rows; ++i)
                   if (top + i < c.rows)
                     c(top + i, j) = T(sums[i]);
               })
        .wait();
  }
};

// X(operation, nanoseconds for each element on the host).
#define HET_STANDARD_OPERATIONS_(X)                                            \
  X(sum, 0.2)                                                                  \
  X(min, 0.2)                                                                  \
  X(max, 0.2)                                                                  \
  X(dot, 0.3)                                                                  \
  X(axpy, 0.3) X(histogram, 2) X(filter, 1) X(prefix_sum, 1) X(matmul, 10)
#define HET_STANDARD_ENTRY_(op, T, form, item)                                 \
  ::het::detail::make_entry<::het::standard::op<T>::form>(                     \
      #op, #op "_" #form, ::het::standard::detail::form##_needs(item))

} // namespace het::standard

#endif
