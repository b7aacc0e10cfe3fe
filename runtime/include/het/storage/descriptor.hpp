// Namespaces and their operations. Include <het/storage.hpp>.
#ifndef HET_STORAGE_DESCRIPTOR_HPP
#define HET_STORAGE_DESCRIPTOR_HPP

#include <het/het.hpp>
#include <het/storage.h>

#include <memory>
#include <string_view>
#include <vector>

namespace het::storage {

// An operation in flight. Its destructor waits.
template <class T> class pending {
public:
  // `value` is where the operation leaves what it gives, unless that is a
  // count.
  pending(het_request *request, std::shared_ptr<void> kept, T *value)
      : kept_(std::move(kept)), value_(value), request_(request) {}
  pending(pending &&) noexcept = default;
  pending &operator=(pending other) noexcept {
    std::swap(kept_, other.kept_);
    std::swap(value_, other.value_);
    std::swap(request_, other.request_);
    return *this;
  }

  // Throws het::error if it failed.
  void wait() const {
    het::detail::check(het_request_wait(request_.get(), nullptr));
  }
  // Waits, and hands over the result.
  T get() {
    std::uint64_t count = 0;
    het::detail::check(het_request_wait(request_.get(), &count));
    if constexpr (std::is_arithmetic_v<T>)
      return value_ ? *value_ : T(count);
    else if constexpr (!std::is_void_v<T>)
      return std::move(*value_);
  }
  bool ready() const { return het_request_ready(request_.get()) != 0; }
  void cancel() const { het_request_cancel(request_.get()); }
  // For a scan: the bytes done, and their total.
  std::pair<std::uint64_t, std::uint64_t> progress() const {
    std::uint64_t done = 0, total = 0;
    het_request_progress(request_.get(), &done, &total);
    return {done, total};
  }

private:
  struct release {
    void operator()(het_request *request) const {
      het_request_release(request);
    }
  };
  std::shared_ptr<void> kept_;
  T *value_;
  std::unique_ptr<het_request, release> request_;
};

namespace detail {

using het::detail::check;

template <class T = std::uint64_t, class Call>
pending<T> start(Call call, std::shared_ptr<void> kept = {},
                 T *value = nullptr) {
  het_request *request = nullptr;
  check(call(&request));
  return {request, std::move(kept), value};
}

} // namespace detail

// An open namespace of any kind. Copies share it, and the last closes it.
class descriptor {
public:
  descriptor() = default;
  // Takes over one from the C API.
  explicit descriptor(het_descriptor opened) : id_(opened) {}
  descriptor(const descriptor &other) : id_(__het_storage_retain(other.id_)) {}
  descriptor(descriptor &&other) noexcept : id_(std::exchange(other.id_, 0)) {}
  descriptor &operator=(descriptor other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~descriptor() { __het_storage_release(id_); }

  het_descriptor get() const noexcept { return id_; }

  het_namespace describe() const {
    het_namespace facts;
    detail::check(het_storage_describe(id_, &facts));
    return facts;
  }
  // Both wait for what is in flight, and close it for every copy.
  void close() const { detail::check(het_storage_close(id_, 0)); }
  void cancel_and_close() const { detail::check(het_storage_close(id_, 1)); }

  // Gives the bytes read, which are fewer only at the end.
  pending<std::uint64_t> read(std::uint64_t offset, void *buffer,
                              std::size_t bytes) const {
    return detail::start([&](auto out) {
      return het_storage_read(id_, offset, buffer, bytes, out);
    });
  }
  pending<void> write(std::uint64_t offset, const void *buffer,
                      std::size_t bytes) const {
    return detail::start<void>([&](auto out) {
      return het_storage_write(id_, offset, buffer, bytes, out);
    });
  }
  pending<void> flush() const {
    return detail::start<void>(
        [&](auto out) { return het_storage_flush(id_, out); });
  }

  // Gives the offset at which the bytes were written.
  pending<std::uint64_t> append(std::uint64_t zone, const void *buffer,
                                std::size_t bytes) const {
    return detail::start([&](auto out) {
      return het_zone_append(id_, zone, buffer, bytes, out);
    });
  }
  pending<void> reset(std::uint64_t zone) const {
    return detail::start<void>(
        [&](auto out) { return het_zone_reset(id_, zone, out); });
  }
  pending<std::vector<het_zone>> report() const {
    auto zones = std::make_shared<std::vector<het_zone>>(describe().zones);
    return detail::start(
        [&](auto out) {
          return het_zone_report(id_, 0, zones->data(), zones->size(), out);
        },
        zones, zones.get());
  }

  pending<void> put(std::string_view key, std::string_view value) const {
    auto copy = std::make_shared<std::string>(value);
    return detail::start<void>(
        [&](auto out) {
          return het_value_put(id_, key.data(), key.size(), copy->data(),
                               copy->size(), out);
        },
        copy);
  }
  pending<std::string> get(std::string_view key) const {
    auto value = std::make_shared<std::string>();
    het_visitor *take = [](void *to, const void *bytes, std::size_t count) {
      static_cast<std::string *>(to)->assign(static_cast<const char *>(bytes),
                                             count);
    };
    return detail::start(
        [&](auto out) {
          return het_value_get(id_, key.data(), key.size(), take, value.get(),
                               out);
        },
        value, value.get());
  }
  // Gives whether the key was there.
  pending<bool> erase(std::string_view key) const {
    return detail::start<bool>([&](auto out) {
      return het_value_erase(id_, key.data(), key.size(), out);
    });
  }
  pending<std::vector<std::string>> keys() const {
    auto all = std::make_shared<std::vector<std::string>>();
    het_visitor *take = [](void *to, const void *bytes, std::size_t count) {
      static_cast<std::vector<std::string> *>(to)->emplace_back(
          static_cast<const char *>(bytes), count);
    };
    return detail::start(
        [&](auto out) { return het_value_keys(id_, take, all.get(), out); },
        all, all.get());
  }

private:
  het_descriptor id_ = 0;
};

// Where a namespace's kernels run, and with hetd --root, where its files are.
using target = device;

enum class access : unsigned {
  read = HET_OPEN_READ,
  write = HET_OPEN_WRITE,
  create = HET_OPEN_CREATE
};

inline descriptor open(const std::string &name, access wanted = access::read) {
  het_descriptor opened = 0;
  detail::check(
      het_storage_open(nullptr, name.c_str(), unsigned(wanted), &opened));
  return descriptor(opened);
}
inline descriptor open(const target &on, const std::string &name,
                       access wanted = access::read) {
  het_descriptor opened = 0;
  detail::check(
      het_storage_open(on.get(), name.c_str(), unsigned(wanted), &opened));
  return descriptor(opened);
}
// One value of a key-value store, as it is now.
inline descriptor open(const descriptor &store, std::string_view key) {
  het_descriptor opened = 0;
  detail::check(
      het_storage_open_value(store.get(), key.data(), key.size(), &opened));
  return descriptor(opened);
}

// Makes a file that "zoned:PATH" opens as a zoned device.
inline void create_zoned(const std::string &path, std::uint64_t zones,
                         std::uint64_t zone_bytes) {
  detail::check(het_storage_create_zoned(path.c_str(), zones, zone_bytes));
}

} // namespace het::storage

#endif
