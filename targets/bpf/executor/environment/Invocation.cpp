#include "targets/bpf/executor/environment/Invocation.h"

#include "targets/bpf/bytecode/Format.h"
#include "targets/bpf/executor/environment/Helpers.h"

#include <bit>
#include <cstring>
#include <thread>

namespace het::runtime::bpf::executor {
namespace {

constexpr unsigned MapBits = 46, RecordBits = 32;
constexpr uint64_t LoansAt = uint64_t{1} << 40, RecordsAt = uint64_t{1} << 59;
constexpr size_t MaxReservations = 4096;

/// A map takes at most MapMemory::Most, so its cells are mostly gaps.
unsigned cellBits(const Map &Of) {
  return MapBits - std::bit_width(Of.Cells + 1);
}

uint64_t mapIndexAt(uint64_t Address) { return (Address >> MapBits) - 1; }

Region regionOf(uint64_t Start, std::span<std::byte> Host, bool IsWritable) {
  return {Start, Host.size(), Host.data(), IsWritable ? Host.size() : 0};
}

} // namespace

uint64_t mapAddress(size_t Index) { return (Index + uint64_t{1}) << MapBits; }

uint64_t cellAddress(size_t Index, const Map &Of, uint64_t Cell) {
  return mapAddress(Index) + ((Cell + 1) << cellBits(Of));
}

uint64_t Invocation::run() {
  if (Loaded.Kind == Context::Syscall)
    setWindow(ContextAt, Shared.ContextBytes);
  else
    setWindow(PacketAt, Shared.Data.linear());
  try {
    if (Loaded.Kind == Context::Memory) {
      uint64_t Size = Shared.Data.all().size();
      return finishRun(start(*Loaded.Translated, {Size ? PacketAt : 0, Size}));
    }
    return uint32_t(finishRun(start(*Loaded.Translated, {ContextAt})));
  } catch (const Stop &Why) {
    releaseAll();
    throw Error(Why.code(), Loaded.placeOf(Why.Slot) + ": " + Why.what());
  } catch (...) {
    releaseAll();
    throw;
  }
}

uint64_t Invocation::finishRun(uint64_t Result) const {
  if (HeldLock || !Reservations.empty())
    throw Stop(Stop::Reason::Helper,
               HeldLock ? "it ends while it holds a spin lock"
                        : "it ends without submitting or discarding a record");
  return Result;
}

void Invocation::releaseAll() {
  Loans.clear();
  if (HeldLock)
    std::atomic_ref(*std::exchange(HeldLock, nullptr)) = 0;
  for (auto &[Address, Each] : std::exchange(Reservations, {}))
    Each.Ring->finish(*Each.Held, true);
}

void Invocation::stop(std::string_view Why) const {
  throw Stop(Stop::Reason::Helper,
             formatText("the helper {} {}", helperAt(Helper).Name, Why));
}

uint64_t Invocation::callHelper(uint32_t Number, const Registers &With) {
  return helperAt(Helper = Number).Call(*this, With);
}

void Invocation::poll() {
  timespec Time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Time);
  double Now = Time.tv_sec + Time.tv_nsec * 1e-9;
  if (!Shared.Started)
    Shared.Started = Now;
  if (Now - *Shared.Started > Loaded.Options.Seconds)
    throw Stop(Stop::Reason::Interrupted,
               formatText("it is still running after {} s, so may never end; "
                          "HET_BPF_TIMEOUT sets that time",
                          Loaded.Options.Seconds));
}

Region Invocation::regionAt(uint64_t Address) {
  if (Address >= RecordsAt) {
    auto Found = Reservations.find(Address >> RecordBits << RecordBits);
    if (Found == Reservations.end())
      return {};
    return regionOf(
        Found->first,
        std::as_writable_bytes(std::span(Found->second.Held->Bytes)), true);
  }
  if (uint64_t Index = mapIndexAt(Address); Map *Owner = mapNumbered(Index)) {
    uint64_t Cell = ((Address - mapAddress(Index)) >> cellBits(*Owner)) - 1;
    if (Cell >= Owner->Cells)
      return {};
    return regionOf(cellAddress(Index, *Owner, Cell), Owner->cell(Cell),
                    !(Owner->Shape.Flags & BPF_F_RDONLY_PROG));
  }
  if (uint64_t Index = (Address - LoansAt) >> RecordBits; Index < Loans.size())
    return regionOf(LoansAt + (Index << RecordBits), Loans[Index], false);
  if (Address - ContextAt < Shared.ContextBytes.size())
    return regionOf(ContextAt, Shared.ContextBytes,
                    Shared.Kind != Context::Xdp &&
                        Shared.Kind != Context::Trace);
  std::span<std::byte> Metadata = Shared.Data.metadata();
  return regionOf(PacketAt - Metadata.size(), Metadata, true);
}

std::span<std::byte> Invocation::use(uint64_t Address, uint64_t Size,
                                     bool Writes) {
  // The fuel that a helper costs does not cover long copies.
  if (Size > 4096)
    poll();
  return memory(Address, Size, Writes);
}

void Invocation::put(uint64_t Address, uint64_t Size, std::string_view Bytes) {
  std::span<std::byte> Into = use(Address, Size, true);
  if (size_t Copied = std::min(Bytes.size(), Size)) {
    std::memmove(Into.data(), Bytes.data(), Copied);
    Into = Into.subspan(Copied);
  }
  std::ranges::fill(Into, std::byte());
}

uint32_t Invocation::putString(uint64_t Address, uint32_t Size,
                               std::string_view Text) {
  use(Address, Size, true);
  uint32_t Used = std::min<uint64_t>(Text.size() + 1, Size);
  put(Address, Used, Text.substr(0, Used - 1));
  return Used;
}

std::optional<std::string> Invocation::string(uint64_t Address,
                                              uint64_t Limit) {
  std::string Text;
  while (Text.size() < Limit) {
    std::optional<std::string_view> Next = tryRead(Address + Text.size(), 1);
    if (!Next)
      return std::nullopt;
    if (!Next->front())
      break;
    if (Text += *Next; Text.size() % 4096 == 0)
      poll();
  }
  return Text;
}

std::optional<std::string_view> Invocation::tryRead(uint64_t Address,
                                                    uint64_t Size) {
  try {
    return asText(memory(Address, Size, false));
  } catch (const Stop &) {
    return std::nullopt;
  }
}

uint64_t Invocation::lend(std::string Bytes,
                          const std::function<uint64_t(uint64_t)> &Use) {
  Loans.push_back(std::as_writable_bytes(std::span(Bytes)));
  uint64_t Result = Use(LoansAt + ((Loans.size() - 1) << RecordBits));
  Loans.pop_back();
  forgetRegions();
  return Result;
}

Map *Invocation::mapNumbered(uint64_t Index) const {
  if (Index < Loaded.Maps.size())
    return Loaded.Maps[Index].get();
  Index -= Loaded.Maps.size();
  return Index < InnerMaps.size() ? InnerMaps[Index].get() : nullptr;
}

Map &Invocation::map(uint64_t Address, bool Writes) const {
  Map *Found = mapNumbered(mapIndexAt(Address));
  if (!Found || Address != mapAddress(mapIndexAt(Address)))
    stop(formatText("is given {:#x}, which is not a map", Address));
  if (Writes && Found->Shape.Flags & BPF_F_RDONLY_PROG)
    stop("is given the read-only map '" + Found->Shape.Name + "'");
  return *Found;
}

uint64_t Invocation::addressOf(std::shared_ptr<Map> Inner) {
  size_t Index = 0;
  while (mapNumbered(Index) && mapNumbered(Index) != Inner.get())
    ++Index;
  if (Index == MaxMaps)
    stop("finds too many maps");
  if (!mapNumbered(Index))
    InnerMaps.push_back(std::move(Inner));
  return mapAddress(Index);
}

uint64_t Invocation::valueAddress(uint64_t MapAddress, uint64_t Slot,
                                  unsigned Processor) const {
  const Map &Owner = map(MapAddress);
  return cellAddress(mapIndexAt(MapAddress), Owner,
                     Owner.cellOf(Slot, Processor));
}

Packet &Invocation::packet(uint64_t Context) const {
  if (Context != ContextAt)
    stop("is not given the program's context");
  return Shared.Data;
}

void Invocation::packetChanged() {
  Shared.describePacket();
  setWindow(PacketAt, Shared.Data.linear());
}

uint64_t Invocation::reserve(RecordMap &Ring, uint64_t Size) {
  if (Reservations.size() == MaxReservations)
    stop("is called while too many records are reserved");
  RecordMap::Record *Held = Ring.reserve(Size);
  if (!Held)
    return 0;
  uint64_t Address = 0;
  do
    Address = RecordsAt + (++RecordsMade << RecordBits) % (RecordsAt / 2);
  while (!Reservations.try_emplace(Address, &Ring, Held).second);
  return Address;
}

void Invocation::finish(uint64_t Record, bool Discards) {
  auto Found = Reservations.extract(Record);
  if (!Found)
    stop("is not given a reserved record");
  forgetRegions();
  Found.mapped().Ring->finish(*Found.mapped().Held, Discards);
}

void Invocation::lock(uint64_t Address) {
  if (HeldLock)
    stop("is called while a lock is held");
  if (Address % 4 || !mapNumbered(mapIndexAt(Address)))
    stop("is not given an aligned lock in a map's value");
  auto *Word = reinterpret_cast<uint32_t *>(use(Address, 4, true).data());
  while (std::atomic_ref(*Word).exchange(1)) {
    poll();
    std::this_thread::yield();
  }
  HeldLock = Word;
}

void Invocation::unlock(uint64_t Address) {
  if (static_cast<void *>(use(Address, 4, true).data()) != HeldLock)
    stop("is not given the lock that is held");
  std::atomic_ref(*std::exchange(HeldLock, nullptr)) = 0;
}

} // namespace het::runtime::bpf::executor
