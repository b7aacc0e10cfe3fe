// Hash maps, and the kinds that are one with a rule added: forgetting, longest
// prefixes, and indices that may be unset.

#include "targets/bpf/executor/environment/MapKinds.h"

#include <cstring>
#include <list>
#include <unordered_map>
#include <vector>

namespace het::runtime::bpf::executor {
namespace {

/// Of a key's two copies, beyond their bytes.
constexpr uint64_t Bookkeeping = 128;

/// A prefix's key is its length in bits, and then the address.
std::string cutPrefix(std::string_view Key, uint32_t Bits) {
  std::string Cut = keyOf(Bits).append(Key.substr(sizeof Bits, (Bits + 7) / 8));
  if (Bits % 8)
    Cut.back() &= 0xff00 >> Bits % 8;
  return Cut;
}

class HashMap final : public Map {
public:
  explicit HashMap(const MapShape &Shape)
      : Map(Shape, Shape.Capacity + uint64_t{1},
            2 * uint64_t{Shape.KeySize} + Bookkeeping) {}

  std::optional<uint64_t> find(std::string_view Key) override {
    std::scoped_lock Lock(Mutex);
    auto Found = IsTrie ? longestPrefix(Key) : Index.find(Key);
    if (Found == Index.end())
      return std::nullopt;
    return Found->second->Slot;
  }

  void touch(std::string_view Key) override {
    if (!Forgets)
      return;
    std::scoped_lock Lock(Mutex);
    if (auto Found = Index.find(Key); Found != Index.end())
      Entries.splice(Entries.end(), Entries, Found->second);
  }

  int update(std::string_view Key, std::string_view Value, uint64_t Flags,
             std::optional<unsigned> Processor) override {
    std::optional<std::string> Name = nameOf(Key);
    if (Flags > BPF_EXIST || !Name)
      return -EINVAL;
    if (IsIndexed && indexOf(Key) >= Shape.Capacity)
      return -E2BIG;
    std::scoped_lock Lock(Mutex);
    if (auto Found = Index.find(*Name); Found != Index.end()) {
      if (Flags == BPF_NOEXIST)
        return -EEXIST;
      replace(Found->second, Value, Processor);
      return 0;
    }
    if (Flags == BPF_EXIST)
      return -ENOENT;
    if (Index.size() == Shape.Capacity) {
      if (!Forgets)
        return IsTrie ? -ENOSPC : -E2BIG;
      remove(Index.find(Entries.front().Key));
    }
    if (IsTrie)
      ++Lengths[indexOf(*Name)];
    Entry Made{IsTrie ? std::string(Key) : *Name, fill(Value, Processor)};
    Index.emplace(std::move(*Name),
                  Entries.insert(Entries.end(), std::move(Made)));
    return 0;
  }

  int erase(std::string_view Key) override {
    std::optional<std::string> Name = nameOf(Key);
    if (!Name)
      return -EINVAL;
    std::scoped_lock Lock(Mutex);
    auto Found = Index.find(*Name);
    if (Found == Index.end())
      return -ENOENT;
    remove(Found);
    return 0;
  }

  std::optional<std::string>
  nextKey(std::optional<std::string_view> Key) override {
    std::optional<std::string> Name = Key ? nameOf(*Key) : std::nullopt;
    std::scoped_lock Lock(Mutex);
    auto Next = Name ? Index.find(*Name) : Index.end();
    Next = Next == Index.end() ? Index.begin() : std::next(Next);
    if (Next == Index.end())
      return std::nullopt;
    return Next->second->Key;
  }

private:
  struct Entry {
    std::string Key;
    uint64_t Slot;
  };
  using Place = std::list<Entry>::iterator;
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Table = std::unordered_map<std::string, Place, Hash, std::equal_to<>>;

  uint32_t addressBits() const { return 8 * (Shape.KeySize - 4); }

  /// What Index calls a key. Nothing for a prefix that is too long.
  std::optional<std::string> nameOf(std::string_view Key) const {
    if (!IsTrie)
      return std::string(Key);
    uint32_t Bits = indexOf(Key);
    if (Bits > addressBits())
      return std::nullopt;
    return cutPrefix(Key, Bits);
  }

  Table::iterator longestPrefix(std::string_view Key) {
    if (uint32_t Bits = indexOf(Key); Bits <= addressBits())
      for (auto It = Lengths.lower_bound(Bits); It != Lengths.end(); ++It)
        if (auto Found = Index.find(cutPrefix(Key, It->first));
            Found != Index.end())
          return Found;
    return Index.end();
  }

  /// Returns a free slot that now has \p Value.
  uint64_t fill(std::string_view Value, std::optional<unsigned> Processor) {
    uint64_t Slot = Free.empty() ? UsedSlots++ : Free.back();
    if (!Free.empty())
      Free.pop_back();
    store(Slot, Value, Processor);
    for (unsigned Each = 0; Processor && Each < Copies; ++Each)
      if (cellOf(Slot, Each) != cellOf(Slot, *Processor))
        std::memset(cell(cellOf(Slot, Each)).data(), 0, Shape.ValueSize);
    return Slot;
  }

  /// As in Linux, a pointer from before still shows the old value, unless the
  /// map is per CPU.
  void replace(Place Old, std::string_view Value,
               std::optional<unsigned> Processor) {
    if (isPerCpu(Shape.Type))
      store(Old->Slot, Value, Processor);
    else
      Free.push_back(std::exchange(Old->Slot, fill(Value, Processor)));
    Entries.splice(Entries.end(), Entries, Old);
  }

  void remove(Table::iterator Which) {
    if (IsTrie && !--Lengths[indexOf(Which->first)])
      Lengths.erase(indexOf(Which->first));
    Free.push_back(Which->second->Slot);
    Entries.erase(Which->second);
    Index.erase(Which);
  }

  const bool IsTrie = Shape.Type == BPF_MAP_TYPE_LPM_TRIE,
             Forgets = Shape.Type == BPF_MAP_TYPE_LRU_HASH ||
                       Shape.Type == BPF_MAP_TYPE_LRU_PERCPU_HASH,
             IsIndexed = Shape.Type == BPF_MAP_TYPE_DEVMAP ||
                         Shape.Type == BPF_MAP_TYPE_CPUMAP ||
                         Shape.Type == BPF_MAP_TYPE_XSKMAP;
  std::mutex Mutex;
  /// The least recently used is first.
  std::list<Entry> Entries;
  Table Index;
  /// How many prefixes have each length.
  std::map<uint32_t, uint64_t, std::greater<>> Lengths;
  std::vector<uint64_t> Free;
  uint64_t UsedSlots = 0;
};

} // namespace

std::shared_ptr<Map> createHashMap(const MapShape &Shape) {
  return std::make_shared<HashMap>(Shape);
}

} // namespace het::runtime::bpf::executor
