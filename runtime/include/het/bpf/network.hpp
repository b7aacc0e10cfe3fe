// XDP and tc programs, and their packets.
#ifndef HET_BPF_NETWORK_HPP
#define HET_BPF_NETWORK_HPP

#include <het/bpf/helpers.hpp>
#include <het/bpf/program.hpp>

#include <iterator>
#include <vector>

namespace het::bpf {

// An integer in the network's byte order, which converts both ways.
template <class T> class big_endian {
  static_assert(std::is_unsigned_v<T>);

public:
  big_endian() = default;
  constexpr big_endian(T value) : stored_(swap(value)) {}
  constexpr operator T() const { return swap(stored_); }

private:
  static constexpr T swap(T value) {
    return T(__builtin_bswap64(value) >> (64 - 8 * sizeof(T)));
  }

  T stored_;
};

using be16 = big_endian<std::uint16_t>;
using be32 = big_endian<std::uint32_t>;

constexpr be32 ipv4_address(std::uint8_t a, std::uint8_t b, std::uint8_t c,
                            std::uint8_t d) {
  return std::uint32_t(a) << 24 | std::uint32_t(b << 16 | c << 8 | d);
}

struct ethernet {
  std::array<std::uint8_t, 6> destination, source;
  be16 type;
};

struct ipv4 {
  static constexpr std::uint16_t ethernet_type = 0x0800;

  std::uint8_t version_and_length, service;
  be16 total_length, identification, fragment;
  std::uint8_t time_to_live, protocol;
  be16 checksum;
  be32 source, destination;

  // With its options.
  constexpr std::size_t size() const {
    return std::size_t(version_and_length & 15) * 4;
  }
  // If not, the next header is in an earlier fragment.
  constexpr bool is_first_fragment() const { return (fragment & 0x1fff) == 0; }
};

struct ipv6 {
  static constexpr std::uint16_t ethernet_type = 0x86dd;

  be32 version_and_flow;
  be16 payload_length;
  std::uint8_t protocol, hop_limit;
  std::array<be32, 4> source, destination;
};

struct udp {
  static constexpr std::uint8_t protocol = 17;

  be16 source, destination, length, checksum;
};

struct tcp {
  static constexpr std::uint8_t protocol = 6;

  be16 source, destination;
  be32 sequence, acknowledgement;
  std::uint8_t data_offset, flags;
  be16 window, checksum, urgent;

  // With its options.
  constexpr std::size_t size() const {
    return std::size_t(data_offset >> 4) * 4;
  }
};

// The bytes of a packet, from its Ethernet header on.
class packet {
public:
  packet(const packet &) = delete;
  packet &operator=(const packet &) = delete;

  std::size_t size() const {
    // Linux allows this difference, but not what algebra would make of it.
    return detail::to_word(
        __het_bpf_event_opaque(detail::from_word<void *>(end_ - begin_)));
  }

  // Null unless all of a T is there. It may be written.
  template <class T> HET_INLINE_ T *at(std::size_t offset) const {
    // Linux proves nothing about larger offsets.
    if (offset > 0xffff - sizeof(T))
      return nullptr;
    char *start = begin_ + offset;
    // Linux must see the check and the accesses use one register.
    if (!__builtin_constant_p(offset))
      start = static_cast<char *>(__het_bpf_event_opaque(start));
    if (start + sizeof(T) > end_)
      return nullptr;
    if (!start)
      __builtin_unreachable();
    return reinterpret_cast<T *>(start);
  }

  // Linux's xdp_md or __sk_buff, for a helper.
  void *native() const { return native_; }

protected:
  explicit packet(void *context) : native_(context) {}

  std::uint32_t word(int index) const {
    return static_cast<const volatile std::uint32_t *>(native_)[index];
  }
  void locate(int index) {
    begin_ = pointer(index);
    end_ = pointer(index + 1);
  }

private:
  char *pointer(int index) const {
    return static_cast<char *>(
        __het_bpf_event_opaque(detail::from_word<void *>(word(index))));
  }

  void *native_;
  char *begin_ = nullptr, *end_ = nullptr;
};

enum class xdp_verdict { aborted, drop, pass, transmit, redirect };
enum class tc_verdict { next = -1, pass = 0, drop = 2, redirect = 7 };

class xdp_packet : public packet {
public:
  explicit xdp_packet(void *context) : packet(context) { locate(0); }

  std::uint32_t interface() const { return word(3); }
  xdp_verdict redirect(std::uint32_t to_interface) const {
    return helper<detail::redirect, xdp_verdict>(to_interface, 0L);
  }
  // These move an end forward by `bytes`, and void what `at` has returned.
  bool move_start(int bytes) { return move<detail::xdp_adjust_head>(bytes); }
  bool move_end(int bytes) { return move<detail::xdp_adjust_tail>(bytes); }

private:
  template <int id> bool move(int bytes) {
    bool moved = helper<id>(native(), bytes) == 0;
    locate(0);
    return moved;
  }
};

class tc_packet : public packet {
public:
  explicit tc_packet(void *context) : packet(context) { locate(data); }

  // With the bytes that `at` cannot reach until they are pulled.
  std::uint32_t length() const { return word(0); }
  std::uint32_t interface() const { return word(10); }
  tc_verdict redirect(std::uint32_t to_interface) const {
    return helper<detail::redirect, tc_verdict>(to_interface, 0L);
  }
  // Brings the first `bytes` within reach, and voids what `at` has returned.
  bool pull(std::uint32_t bytes) {
    bool pulled = helper<detail::skb_pull_data>(native(), bytes) == 0;
    locate(data);
    return pulled;
  }

private:
  static constexpr int data = 19;
};

template <class Verdict> struct run_result {
  Verdict verdict;
  std::vector<std::uint8_t> packet;
  std::uint32_t nanoseconds; // The mean of the runs.
};

template <class Verdict> class packet_program : public program {
public:
  // Runs it on a copy of `bytes`, which is any contiguous container.
  template <class Bytes>
  run_result<Verdict> run(const Bytes &bytes, std::uint32_t repeat = 1) const {
    constexpr std::size_t growth = 4096;
    std::size_t size = std::size(bytes) * sizeof *std::data(bytes);
    std::vector<std::uint8_t> after(size + growth);
    het_bpf_run test{
        std::data(bytes), size, after.data(), after.size(), repeat, 0, 0};
    detail::check(het_bpf_program_run(handle(), &test));
    after.resize(test.output_size);
    return {Verdict(test.result), std::move(after), test.nanoseconds};
  }

protected:
  using program::program;
};

class xdp : public packet_program<xdp_verdict> {
public:
  using context = xdp_packet;
  static constexpr const char *section = "xdp";
  static constexpr xdp_verdict failure = xdp_verdict::aborted,
                               drop = xdp_verdict::drop,
                               pass = xdp_verdict::pass,
                               transmit = xdp_verdict::transmit;

  template <class Body>
  explicit xdp(const Body &body) : packet_program(detail::list<xdp>(), body) {}

  attachment attach(const std::string &interface) const {
    constexpr std::uint32_t hook = 37;
    return attach_by(het_bpf_attach_interface, interface.c_str(), hook);
  }
};

class tc : public packet_program<tc_verdict> {
public:
  using context = tc_packet;
  static constexpr const char *section = "tc";
  static constexpr tc_verdict failure = tc_verdict::drop,
                              drop = tc_verdict::drop, pass = tc_verdict::pass,
                              next = tc_verdict::next;
  enum direction : std::uint32_t { ingress = 46, egress = 47 };

  template <class Body>
  explicit tc(const Body &body) : packet_program(detail::list<tc>(), body) {}

  attachment attach(const std::string &interface, direction hook) const {
    return attach_by(het_bpf_attach_interface, interface.c_str(), hook);
  }
};

} // namespace het::bpf

#endif
