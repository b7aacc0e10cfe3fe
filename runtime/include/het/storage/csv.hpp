// read_csv. Include <het/storage.hpp>.
#ifndef HET_STORAGE_CSV_HPP
#define HET_STORAGE_CSV_HPP

#include <het/catalog/values.hpp>
#include <het/storage/descriptor.hpp>
#include <het/storage/rows.hpp>

namespace het::storage {

// A dense matrix in the host's memory, row after row.
template <class T> class table {
public:
  table() = default;
  table(table &&other) noexcept : raw_(std::exchange(other.raw_, {})) {}
  table &operator=(table other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~table() { het_table_free(&raw_); }

  std::size_t rows() const { return raw_.rows; }
  std::size_t columns() const { return raw_.columns; }
  std::size_t size() const { return rows() * columns(); }
  T *data() const { return static_cast<T *>(raw_.data); }
  T &operator()(std::size_t row, std::size_t column) const {
    return data()[row * columns() + column];
  }
  // From the header, or else "".
  const char *name(std::size_t column) const { return raw_.names[column]; }
  matrix<T> view() const { return {data(), rows(), columns()}; }

  het_table *get() { return &raw_; }

private:
  het_table raw_{};
};

namespace detail {

template <class T> constexpr het_value_type type_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8 &&
                    !std::is_same_v<T, bool>,
                "read_csv gives float, double or integers of up to 64 bits");
  if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? HET_F32 : HET_F64;
  else
    return het_value_type((std::is_signed_v<T> ? HET_I8 : HET_U8) +
                          __builtin_ctz(sizeof(T)));
}

template <class First, class Second> struct both {
  First first;
  Second second;
  template <class Row> bool operator()(const Row &cells) const {
    return first(cells) && second(cells);
  }
};

struct plus {
  template <class T> T operator()(const T &a, const T &b) const {
    return a + b;
  }
};

} // namespace detail

// A read that has not started. What is applied to it runs inside its scan.
template <class T, class Keep = detail::every_row>
class [[nodiscard]] csv_read {
public:
  explicit csv_read(descriptor from, Keep keep = {})
      : from_(std::move(from)), keep_(keep) {}

  // Only the rows for which `wanted(row)` holds. It sees the file's columns.
  template <class Wanted> auto filter(Wanted wanted) const {
    csv_read<T, detail::both<Keep, Wanted>> next(from_, {keep_, wanted});
    next.options_ = options_;
    next.columns_ = columns_;
    return next;
  }
  // Only these of the file's columns, in this order.
  csv_read select(std::vector<std::uint32_t> columns) const {
    return with([&](csv_read &next) { next.columns_ = std::move(columns); });
  }
  // These settle what is otherwise found out from the file.
  csv_read separator(char c) const {
    return with([&](csv_read &next) { next.options_.separator = c; });
  }
  csv_read decimal(char c) const {
    return with([&](csv_read &next) { next.options_.decimal = c; });
  }
  csv_read skip(int lines) const {
    return with([&](csv_read &next) { next.options_.skip = lines + 1; });
  }
  csv_read empty_is_zero() const {
    return with([&](csv_read &next) { next.options_.empty_is_zero = 1; });
  }

  pending<table<T>> start() const {
    using as = std::conditional_t<std::is_same_v<Keep, detail::every_row>,
                                  detail::kind_of<T>, T>;
    struct state {
      detail::reader<as, Keep> work;
      table<T> result;
    };
    auto own = std::make_shared<state>(state{{keep_}, {}});
    return run(detail::kernel_for(own->work), own, own->result.get(),
               &own->result);
  }
  table<T> get() const { return start().get(); }
  operator table<T>() const { return get(); }

  // Starts combining `first` and each `value(row)`, in the file's order.
  // `combine` must be associative.
  template <class Total, class Value, class Combine = detail::plus>
  pending<Total> reduce(Total first, Value value, Combine combine = {}) const {
    static_assert(std::is_trivially_copyable_v<Total>,
                  "a total must be trivially copyable");
    using work = detail::reducer<T, Keep, Total, Value, Combine>;
    struct state : work {
      Total total;
    };
    auto own = std::make_shared<state>(state{{keep_, value, combine}, first});
    het_csv_kernel_ kernel = detail::kernel_for<work>(*own);
    kernel.total_bytes = sizeof(Total);
    kernel.fold = [](void *context, const void *piece) {
      auto &self = static_cast<state &>(*static_cast<work *>(context));
      self.total = self.combine(self.total, *static_cast<const Total *>(piece));
    };
    return run(kernel, own, nullptr, &own->total);
  }

private:
  template <class, class> friend class csv_read;

  template <class Change> csv_read with(Change change) const {
    csv_read next(*this);
    change(next);
    return next;
  }

  template <class Result>
  pending<Result> run(const het_csv_kernel_ &kernel, std::shared_ptr<void> own,
                      het_table *into, Result *result) const {
    het_csv_options options = options_;
    options.columns = columns_.empty() ? nullptr : columns_.data();
    options.column_count = columns_.size();
    return detail::start(
        [&](het_request **request) {
          return __het_read_csv(from_.get(), detail::type_of<T>(), &options,
                                &kernel, into, request);
        },
        std::move(own), result);
  }

  descriptor from_;
  Keep keep_;
  het_csv_options options_{};
  std::vector<std::uint32_t> columns_;
};

template <class T = double> csv_read<T> read_csv(descriptor from) {
  return csv_read<T>(std::move(from));
}

// The compiler opens and closes the file.
template <class T = double> HET_INLINE_ csv_read<T> read_csv(const char *name) {
  het_descriptor opened = __het_storage_named(name);
  if (!opened)
    het::detail::raise(__het_last_status());
  return csv_read<T>(descriptor(opened));
}
template <class T = double>
HET_INLINE_ csv_read<T> read_csv(const std::string &name) {
  return read_csv<T>(name.c_str());
}

} // namespace het::storage

#endif
