// A program's run as its helpers see it: its addresses, and what it holds.
#pragma once

#include "targets/bpf/executor/Run.h"
#include "targets/bpf/executor/environment/Event.h"
#include "targets/bpf/executor/environment/MapKinds.h"

namespace het::runtime::bpf::executor {

// A map's address is its index and nothing else, so translations can be cached.
// Its cells follow it, far apart, so an overrun reaches none of the others.
constexpr size_t MaxMaps = 4096;
uint64_t mapAddress(size_t Index);
uint64_t cellAddress(size_t Index, const Map &Of, uint64_t Cell);

/// Whatever is wrong with a helper's arguments throws Stop.
class Invocation final : public Run {
public:
  Invocation(const Program &Loaded, Event &Shared)
      : Loaded(Loaded), Shared(Shared) {}

  /// Throws Error, which names the place, if the run stops.
  uint64_t run();

  /// Ends the run, blaming the helper that has been called.
  [[noreturn]] void stop(std::string_view Why) const;
  std::string_view read(uint64_t Address, uint64_t Size) {
    return asText(use(Address, Size, false));
  }
  std::optional<std::string_view> tryRead(uint64_t Address, uint64_t Size);
  /// Copies \p Bytes to \p Address, and fills up to \p Size with zeros.
  void put(uint64_t Address, uint64_t Size, std::string_view Bytes);
  /// Cuts \p Text short to fit with its NUL, and returns the bytes of both.
  uint32_t putString(uint64_t Address, uint32_t Size, std::string_view Text);
  /// At most \p Limit bytes, up to a NUL. Nothing if it runs outside memory.
  std::optional<std::string> string(uint64_t Address, uint64_t Limit);
  /// Lets the program read \p Bytes during \p Use, which gets their address.
  uint64_t lend(std::string Bytes,
                const std::function<uint64_t(uint64_t)> &Use);
  using Run::callBack;
  void poll() override;

  Map &map(uint64_t Address, bool Writes = false) const;
  template <class Kind> Kind &mapAs(uint64_t Address) const {
    if (auto *Found = dynamic_cast<Kind *>(&map(Address)))
      return *Found;
    stop("is given the wrong kind of map");
  }
  /// For a map that has been found in another.
  uint64_t addressOf(std::shared_ptr<Map> Inner);
  uint64_t valueAddress(uint64_t MapAddress, uint64_t Slot,
                        unsigned Processor) const;

  /// The packet, if \p Context is its context.
  Packet &packet(uint64_t Context) const;
  void packetChanged();

  /// Returns the record's address, or zero.
  uint64_t reserve(RecordMap &Ring, uint64_t Size);
  void finish(uint64_t Record, bool Discards);
  void lock(uint64_t Address);
  void unlock(uint64_t Address);

  const Program &Loaded;
  Event &Shared;

private:
  Region regionAt(uint64_t Address) override;
  uint64_t callHelper(uint32_t Number, const Registers &With) override;
  std::span<std::byte> use(uint64_t Address, uint64_t Size, bool Writes);
  uint64_t finishRun(uint64_t Result) const;
  Map *mapNumbered(uint64_t Index) const;
  void releaseAll();

  struct Reservation {
    RecordMap *Ring;
    RecordMap::Record *Held;
  };

  std::vector<std::shared_ptr<Map>> InnerMaps;
  /// By address. None is used twice, so a stale pointer faults.
  std::map<uint64_t, Reservation> Reservations;
  std::vector<std::span<std::byte>> Loans;
  uint64_t RecordsMade = 0;
  uint32_t *HeldLock = nullptr;
  uint32_t Helper = 0;
};

} // namespace het::runtime::bpf::executor
