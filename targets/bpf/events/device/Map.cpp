#include "targets/bpf/events/device/Map.h"

#include "targets/bpf/events/device/UserSpace.h"
#include "targets/bpf/executor/environment/MapKinds.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <climits>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <vector>

namespace het::runtime::bpf::events {

/// Whether a call that returned \p Result did its work.
static bool done(int Result, const char *What) {
  if (Result == -ENOENT || Result == -EEXIST || Result == -E2BIG ||
      Result == -ENOSPC)
    return false;
  if (Result < 0)
    throw refusal(What, -Result);
  return true;
}

static std::string describe(het_bpf_map_shape Shape) {
  return "type " + std::to_string(Shape.type) + ", keys of " +
         std::to_string(Shape.key_size) + " bytes and values of " +
         std::to_string(Shape.value_size);
}

static Error wrongRecord() {
  return {HET_ERROR_INVALID,
          "a ring buffer's record is not of the declared size"};
}

/// Returns whether there are \p Bytes.
static bool copyOut(const std::optional<std::string> &Bytes, void *To) {
  if (Bytes)
    Bytes->copy(static_cast<char *>(To), Bytes->size());
  return Bytes.has_value();
}

void requireShape(const std::string &What, het_bpf_map_shape Found,
                  het_bpf_map_shape Declared) {
  if (describe(Found) != describe(Declared))
    throw Error(HET_ERROR_INVALID, What + " has " + describe(Found) +
                                       ", but is declared with " +
                                       describe(Declared));
}

Map::Map(het_bpf_map_shape Shape, uint64_t Capacity)
    : Shape(Shape), Capacity(Capacity) {
  if (!Capacity || Capacity > uint64_t{1} << 31)
    throw Error(HET_ERROR_INVALID, "a map's capacity must be from 1 to 2^31, "
                                   "not " +
                                       std::to_string(Capacity));
  if (Shape.type == BPF_MAP_TYPE_RINGBUF)
    this->Capacity = std::bit_ceil(std::max<uint64_t>(Capacity, getpagesize()));
}

Map::Map(het_bpf_map_shape Shape, const std::string &PinnedAt) : Shape(Shape) {
  requireLinux("open the pinned map '" + PinnedAt + "'");
  int Result = libbpf().bpf_obj_get(PinnedAt.c_str());
  if (Result < 0)
    throw refusal("open the pinned map '" + PinnedAt + "'", -Result);
  File = Descriptor(Result);
  char Kind[32]{};
  std::string Link = "/proc/self/fd/" + std::to_string(Result);
  if (readlink(Link.c_str(), Kind, sizeof Kind - 1) > 0 &&
      !std::string_view(Kind).ends_with("bpf-map"))
    throw Error(HET_ERROR_INVALID, "'" + PinnedAt + "' is not a map");
  bpf_map_info Info{};
  uint32_t Size = sizeof Info;
  done(libbpf().bpf_obj_get_info_by_fd(Result, &Info, &Size), "examine a map");
  requireShape("the pinned map '" + PinnedAt + "'",
               {Info.type, Info.key_size, Info.value_size, 0}, Shape);
}

Map::Map(het_bpf_map_shape Shape, int Existing)
    : Shape(Shape), File(fcntl(Existing, F_DUPFD_CLOEXEC, 0)) {
  if (!File)
    throw refusal("open a map", errno);
}

Map::Map(het_bpf_map_shape Shape, std::shared_ptr<executor::Map> Existing,
         Resource &Owner)
    : Shape(Shape), User(std::move(Existing)), Owner(share(Owner)) {}

Map::~Map() {
  if (Reader)
    libbpf().ring_buffer__free(Reader);
  if (auto *Holder = dynamic_cast<executor::MemberMap *>(User.get());
      Holder && !Owner)
    Holder->clear();
}

int Map::descriptor() {
  create();
  requireLinux("give a map's descriptor");
  return File.get();
}

const std::shared_ptr<executor::Map> &Map::inExecutor() {
  create();
  return User;
}

void Map::create() {
  std::call_once(Created, [&] {
    if (File || User)
      return;
    if (isPerCpu() && Shape.value_size > executor::MaxPerCpuBytes)
      throw Error(HET_ERROR_INVALID,
                  "a per-CPU map's value can have at most 32 KiB, not " +
                      std::to_string(Shape.value_size) + " bytes");
    if (inUserSpace())
      User = executor::Map::create({"het", Shape.type, Shape.key_size,
                                    Shape.value_size, Capacity, Shape.flags});
    else
      createInLinux();
  });
}

void Map::createInLinux() {
  bpf_map_create_opts Options{};
  Options.sz = sizeof Options;
  Options.map_flags = Shape.flags;
  int Result = libbpf().bpf_map_create(static_cast<bpf_map_type>(Shape.type),
                                       "het", Shape.key_size, Shape.value_size,
                                       Capacity, &Options);
  if (Result < 0)
    throw refusal("create a map of capacity " + std::to_string(Capacity) +
                      ", " + describe(Shape),
                  -Result);
  File = Descriptor(Result);
}

size_t Map::copies() {
  if (inExecutor())
    return User->Copies;
  int Count = isPerCpu() ? libbpf().libbpf_num_possible_cpus() : 1;
  if (Count < 0)
    throw refusal("count the processors", -Count);
  return Count;
}

bool Map::lookup(const void *Key, void *Values) {
  if (inExecutor())
    return copyOut(User->lookup(keyAt(Key)), Values);
  std::vector<std::byte> Spaced(copies() * stride());
  if (!done(libbpf().bpf_map_lookup_elem(descriptor(), Key, Spaced.data()),
            "read a map"))
    return false;
  for (size_t Index = 0; Index < copies(); ++Index)
    std::memcpy(static_cast<std::byte *>(Values) + Index * Shape.value_size,
                &Spaced[Index * stride()], Shape.value_size);
  return true;
}

bool Map::update(const void *Key, const void *Value, uint64_t Flags) {
  if (inExecutor())
    return done(
        User->update(keyAt(Key),
                     {static_cast<const char *>(Value), Shape.value_size},
                     Flags, {}),
        "write to a map");
  std::vector<std::byte> Spaced(copies() * stride());
  for (size_t Index = 0; Index < copies(); ++Index)
    std::memcpy(&Spaced[Index * stride()], Value, Shape.value_size);
  return done(
      libbpf().bpf_map_update_elem(descriptor(), Key, Spaced.data(), Flags),
      "write to a map");
}

bool Map::setProgram(uint32_t Index, Runnable &Code) {
  if (inExecutor())
    return done(
        dynamic_cast<executor::MemberMap &>(*User).set(
            executor::keyOf(Index), {static_cast<UserProgram &>(Code).Code}),
        "write to a map");
  int Number = Code.descriptor();
  return update(&Index, &Number, BPF_ANY);
}

bool Map::erase(const void *Key) {
  return done(inExecutor() ? User->erase(keyAt(Key))
                           : libbpf().bpf_map_delete_elem(descriptor(), Key),
              "erase from a map");
}

bool Map::nextKey(const void *Key, void *Next) {
  if (inExecutor())
    return copyOut(
        User->nextKey(Key ? std::optional(keyAt(Key)) : std::nullopt), Next);
  return done(libbpf().bpf_map_get_next_key(descriptor(), Key, Next),
              "list a map");
}

bool Map::pop(std::span<std::byte> Record, int64_t Milliseconds) {
  std::chrono::milliseconds Patience(
      std::clamp<int64_t>(Milliseconds, 0, INT_MAX));
  if (!inExecutor())
    return popFromLinux(Record, Patience);
  auto Oldest = dynamic_cast<executor::RecordMap &>(*User).pop(Patience);
  if (Oldest && Oldest->size() != Record.size())
    throw wrongRecord();
  return copyOut(Oldest, Record.data());
}

bool Map::popFromLinux(std::span<std::byte> Record,
                       std::chrono::milliseconds Patience) {
  // An error is the only way to stop libbpf after one record.
  constexpr int Taken = -ECANCELED, WrongSize = -EMSGSIZE;
  auto Take = [](void *Self, void *Data, size_t Size) {
    std::span<std::byte> Into = static_cast<Map *>(Self)->Wanted;
    if (Size != Into.size())
      return WrongSize;
    std::memcpy(Into.data(), Data, Size);
    return Taken;
  };
  auto TryOnce = [&] {
    std::scoped_lock Lock(ReaderMutex);
    if (!Reader)
      Reader = libbpf().ring_buffer__new(descriptor(), Take, this, nullptr);
    if (!Reader)
      throw refusal("map a ring buffer", errno);
    Wanted = Record;
    int Result = libbpf().ring_buffer__consume(Reader);
    if (Result == WrongSize)
      throw wrongRecord();
    return Result == Taken;
  };
  using Clock = std::chrono::steady_clock;
  auto Deadline = Clock::now() + Patience;
  pollfd Readable{descriptor(), POLLIN, 0};
  // The ring is readable also while its first record is being written, and
  // another thread may take that record.
  while (!TryOnce()) {
    auto Left =
        std::chrono::ceil<std::chrono::milliseconds>(Deadline - Clock::now());
    if (Left.count() <= 0 || poll(&Readable, 1, Left.count()) <= 0)
      return false;
  }
  return true;
}

} // namespace het::runtime::bpf::events
