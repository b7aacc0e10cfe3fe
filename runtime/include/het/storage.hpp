// Computational storage, from C++17. See docs/storage.md.
//
//   namespace storage = het::storage;
//   storage::table<float> all = storage::read_csv<float>("x.csv");
//   storage::table<float> few =
//       storage::read_csv<float>("x.csv").filter([](auto &r) { return r[0] > 9;
//       });
#ifndef HET_STORAGE_HPP
#define HET_STORAGE_HPP

#include <het/storage/csv.hpp>
#include <het/storage/descriptor.hpp>

namespace het::storage {

// Logical names, each of which stands for copies of the same bytes.
class tiers {
public:
  tiers() {
    het_tiers *made = nullptr;
    detail::check(het_tiers_create(&made));
    handle_.reset(made, het_tiers_destroy);
  }

  void add(const std::string &logical, const target &where,
           const std::string &name, double cost) {
    detail::check(het_tiers_add(handle_.get(), logical.c_str(), where.get(),
                                name.c_str(), cost));
  }
  // The pinned copy, or else the cheapest that can be opened.
  descriptor open(const std::string &logical) const {
    het_descriptor opened = 0;
    detail::check(het_tiers_open(handle_.get(), logical.c_str(), &opened));
    return descriptor(opened);
  }
  void pin(const std::string &logical, const std::string &name) {
    detail::check(het_tiers_pin(handle_.get(), logical.c_str(), name.c_str()));
  }
  void unpin(const std::string &logical) {
    detail::check(het_tiers_pin(handle_.get(), logical.c_str(), nullptr));
  }
  // Makes one more copy, and flushes it.
  void copy(const std::string &logical, const target &where,
            const std::string &name, double cost) {
    detail::check(het_tiers_move(handle_.get(), logical.c_str(), nullptr,
                                 where.get(), name.c_str(), cost));
  }
  // The same, and then forgets the copy `from`, which it does not erase.
  void move(const std::string &logical, const std::string &from,
            const target &where, const std::string &name, double cost) {
    detail::check(het_tiers_move(handle_.get(), logical.c_str(), from.c_str(),
                                 where.get(), name.c_str(), cost));
  }

private:
  std::shared_ptr<het_tiers> handle_;
};

// Records that end in a delimiter, which the kernel does not see.
struct lines {
  char delimiter = '\n';
};
// Records of one size. The last may be shorter.
struct records {
  std::uint32_t bytes;
};

namespace detail {

template <class Kernel> struct scan_state {
  Kernel kernel;
  het_framing framing;
};

template <bool is_delimited, class Kernel>
het_status launch_scan(void *context, het_device *on, const het_chunk *given,
                       het_event **event) {
  const Kernel &kernel = static_cast<scan_state<Kernel> *>(context)->kernel;
  het_framing framing = static_cast<scan_state<Kernel> *>(context)->framing;
  het_chunk chunk = *given;
  uint64_t step = is_delimited ? 4096 : framing.bytes;
  return het::detail::launch_range(
      on, (chunk.bytes + step - 1) / step, event, [=](std::size_t item) {
        uint64_t begin = item * step,
                 end = begin + step < chunk.bytes ? begin + step : chunk.bytes;
        if constexpr (is_delimited) {
          for (const char *
                   p = first_line(chunk.data, begin, end, framing.delimiter),
                  *stop;
               p < chunk.data + end; p = stop + 1) {
            stop = find(p, framing.delimiter);
            kernel(span<const char>(p, std::size_t(stop - p)),
                   chunk.offset + uint64_t(p - chunk.data));
          }
        } else {
          kernel(span<const char>(chunk.data + begin, end - begin),
                 chunk.offset + begin);
        }
      });
}

template <bool is_delimited, class Kernel>
pending<uint64_t> scan(const descriptor &from, het_framing framing,
                       const Kernel &kernel) {
  auto state =
      std::make_shared<scan_state<Kernel>>(scan_state<Kernel>{kernel, framing});
  return start(
      [&](het_request **request) {
        return het_storage_scan(from.get(), framing,
                                launch_scan<is_delimited, Kernel>, state.get(),
                                request);
      },
      state);
}

} // namespace detail

// Calls kernel(record, offset) on the descriptor's device, for each record in
// any order. Gives the bytes scanned.
template <class Kernel>
pending<std::uint64_t> scan(const descriptor &from, lines framing,
                            const Kernel &kernel) {
  return detail::scan<true>(from, {0, framing.delimiter}, kernel);
}
template <class Kernel>
pending<std::uint64_t> scan(const descriptor &from, records framing,
                            const Kernel &kernel) {
  // A size of zero is refused as too large.
  return detail::scan<false>(from, {framing.bytes ? framing.bytes : ~0U, 0},
                             kernel);
}

} // namespace het::storage

#endif
