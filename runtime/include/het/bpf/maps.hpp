// Maps and ring buffers. A member works on both sides unless it says otherwise.
#ifndef HET_BPF_MAPS_HPP
#define HET_BPF_MAPS_HPP

#include <het/bpf/helpers.hpp>

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

namespace het::bpf {

// Names a map that has been pinned, for a constructor to open.
struct pinned {
  std::string path;
};

// The first `bits` bits of an address, whose first byte matters most.
template <class Address>
struct __attribute__((packed, aligned(sizeof(Address) % 4 ? 1 : 4))) prefix {
  prefix() = default;
  constexpr prefix(Address start, std::uint32_t length = 8 * sizeof(Address))
      : bits(length), address(start) {}

  std::uint32_t bits;
  Address address;
};

} // namespace het::bpf

namespace het::detail {

// Linux's numbers.
enum class map_type : std::uint32_t {
  hash = 1,
  array = 2,
  programs = 3,
  per_cpu_hash = 5,
  per_cpu_array = 6,
  lru_hash = 9,
  trie = 11,
  ring = 27,
};

template <map_type type, std::uint32_t key_size, std::uint32_t value_size>
class untyped_map : public bpf::object {
public:
  // Linux is asked for the map when it is first used.
  explicit untyped_map(std::size_t capacity) {
    check(het_bpf_map_create(shape, capacity, out()));
  }
  explicit untyped_map(const bpf::pinned &file) {
    check(het_bpf_map_open(shape, file.path.c_str(), out()));
  }
  explicit untyped_map(const member_of &member) {
    check(het_bpf_file_map(member.file, member.name, shape, out()));
  }

  // In a program: the map as a helper takes it.
  void *native() const {
    return __het_bpf_event_map(handle(), shape.type, key_size, value_size,
                               shape.flags);
  }

protected:
  // On the host.
  template <class Function, class... Arguments>
  bool attempt(Function function, Arguments... arguments) const {
    int done = 0;
    check(function(handle(), arguments..., &done));
    return done;
  }

private:
  static constexpr std::uint32_t no_preallocation = 1;
  static constexpr het_bpf_map_shape shape{
      std::uint32_t(type), key_size, value_size,
      type == map_type::trie ? no_preallocation : 0};
};

template <map_type type, class Key, class Value>
class map : public untyped_map<type, sizeof(Key), sizeof(Value)> {
  static_assert(std::is_trivially_copyable_v<Value>,
                "a map's value must be trivially copyable");
  static_assert(std::has_unique_object_representations_v<Key>,
                "a map's key is compared by its bytes, so it must be trivially "
                "copyable, with no padding and no floating point");
  static constexpr bool per_cpu =
      type == map_type::per_cpu_hash || type == map_type::per_cpu_array;
  static constexpr bool has_every_key =
      type == map_type::array || type == map_type::per_cpu_array;
  static constexpr std::uint64_t only_if_absent = 1;

public:
  using untyped_map<type, sizeof(Key), sizeof(Value)>::untyped_map;

  // In a program: the value itself, or null.
  Value *find(Key key) const {
    return bpf::helper<map_lookup, Value *>(this->native(), &key);
  }

  std::optional<Value> get(Key key) const {
    static_assert(!per_cpu, "use find in a program, and values or sum on the "
                            "host");
    if (__het_on_bpf_event()) {
      if (const Value *found = find(key))
        return *found;
      return std::nullopt;
    }
    if (Value value{}; this->attempt(het_bpf_map_lookup, &key, &value))
      return value;
    return std::nullopt;
  }

  // False if there is no room. The host sets every processor's value.
  bool set(Key key, const Value &value) const { return update(key, value, 0); }
  // False also if the key is there already.
  bool insert(Key key, const Value &value) const {
    return update(key, value, only_if_absent);
  }
  // False if the key was absent.
  bool erase(Key key) const {
    static_assert(!has_every_key, "an array's elements cannot be erased");
    if (__het_on_bpf_event())
      return bpf::helper<map_delete>(this->native(), &key) == 0;
    return this->attempt(het_bpf_map_erase, &key);
  }

  // In a program: adds atomically, to zero if the key is new. False if there is
  // no room.
  bool add(Key key, Value amount) const {
    static_assert(std::is_integral_v<Value> && sizeof(Value) >= 4,
                  "add needs an integer of 32 or 64 bits");
    Value *found = find(key);
    if (!has_every_key && !found) {
      insert(key, Value());
      found = find(key);
    }
    if (found)
      __atomic_fetch_add(found, amount, __ATOMIC_RELAXED);
    return found;
  }

  // On the host: each processor's value, or the only one. None if absent.
  std::vector<Value> values(Key key) const {
    std::size_t count = 0;
    check(het_bpf_map_copies(this->handle(), &count));
    // A vector of bool has no array to fill.
    auto all = std::make_unique<Value[]>(count);
    if (!this->attempt(het_bpf_map_lookup, &key, all.get()))
      return {};
    return std::vector<Value>(all.get(), all.get() + count);
  }
  // On the host.
  Value sum(Key key) const {
    Value total{};
    for (const Value &each : values(key))
      total += each;
    return total;
  }
  // On the host. A key may repeat if another is erased meanwhile.
  std::vector<Key> keys() const {
    std::vector<Key> all;
    for (Key next{}; this->attempt(het_bpf_map_next_key,
                                   all.empty() ? nullptr : &all.back(), &next);)
      all.push_back(next);
    return all;
  }
  // On the host. Processors' values are summed.
  std::vector<std::pair<Key, Value>> items() const {
    std::vector<std::pair<Key, Value>> all;
    for (const Key &key : keys())
      if constexpr (per_cpu)
        all.emplace_back(key, sum(key));
      else if (std::optional<Value> value = get(key))
        all.emplace_back(key, *value);
    return all;
  }

private:
  bool update(Key key, const Value &value, std::uint64_t flags) const {
    if (__het_on_bpf_event())
      return bpf::helper<map_update>(this->native(), &key, &value, flags) == 0;
    return this->attempt(het_bpf_map_update, &key, &value, flags);
  }
};

} // namespace het::detail

namespace het::bpf {

template <class Value>
using array = detail::map<detail::map_type::array, std::uint32_t, Value>;
template <class Value>
using per_cpu_array =
    detail::map<detail::map_type::per_cpu_array, std::uint32_t, Value>;
template <class Key, class Value>
using hash_map = detail::map<detail::map_type::hash, Key, Value>;
template <class Key, class Value>
using per_cpu_hash_map =
    detail::map<detail::map_type::per_cpu_hash, Key, Value>;
// When full, it forgets the keys that were used least recently.
template <class Key, class Value>
using lru_map = detail::map<detail::map_type::lru_hash, Key, Value>;
// A lookup finds the longest prefix that matches.
template <class Address, class Value>
using prefix_map = detail::map<detail::map_type::trie, prefix<Address>, Value>;

// A queue from programs to the host. Its capacity is in bytes, and is rounded
// up to a power of two.
template <class Record>
class ring_buffer : public detail::untyped_map<detail::map_type::ring, 0, 0> {
  static_assert(std::is_trivially_copyable_v<Record>,
                "a ring buffer's record must be trivially copyable");

public:
  using untyped_map::untyped_map;

  // In a program. False if there is no room.
  bool push(const Record &record) const {
    return helper<detail::ringbuf_output>(native(), &record, sizeof record,
                                          0L) == 0;
  }
  // Likewise, but calls `fill` on a zeroed record in the buffer, which takes no
  // stack.
  template <class Fill> bool emplace(const Fill &fill) const {
    auto *record =
        helper<detail::ringbuf_reserve, Record *>(native(), sizeof(Record), 0L);
    if (!record)
      return false;
    __builtin_memset(__builtin_assume_aligned(record, 8), 0, sizeof(Record));
    fill(*record);
    helper<detail::ringbuf_submit, void>(record, 0L);
    return true;
  }

  // On the host: the oldest record, if one comes within `patience`. A
  // handled signal ends the wait.
  std::optional<Record> pop(std::chrono::milliseconds patience = {}) const {
    if (Record record{};
        attempt(het_bpf_ring_pop, &record, sizeof record, patience.count()))
      return record;
    return std::nullopt;
  }
};

// Programs of one type, for tail calls.
template <class Program>
class program_array
    : public detail::untyped_map<detail::map_type::programs, 4, 4> {
public:
  using untyped_map::untyped_map;

  // On the host. False if the index is past the end.
  bool set(std::uint32_t index, const Program &program) const {
    return attempt(het_bpf_map_set_program, index, handle_of(program));
  }
  // On the host. False if there was none.
  bool erase(std::uint32_t index) const {
    return attempt(het_bpf_map_erase, &index);
  }

  // In a program: continues in another, and returns only if there is none.
  void jump(const typename Program::context &context,
            std::uint32_t index) const {
    helper<detail::tail_call>(context.native(), native(), index);
  }
};

} // namespace het::bpf

#endif
