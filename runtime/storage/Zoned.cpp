// Zoned namespaces: real drives, and files that follow the same rules.

#include "runtime/storage/Library.h"
#include "runtime/storage/Namespace.h"

#include <fcntl.h>
#include <format>
#include <libzbd/zbd.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace het::runtime::storage {
namespace {

/// The rules. A sequential zone is written only at its write pointer, in whole
/// blocks, and what lies past that reads as zeros.
class Zoned : public Namespace {
public:
  using Namespace::Namespace;

  het_namespace describe() override { return Facts; }

  het_zone report(uint64_t Zone) override {
    if (Zone >= Facts.zones)
      throw error(HET_ERROR_INVALID,
                  std::format("there is no zone {}, of {}", Zone, Facts.zones));
    return ask(Zone);
  }

  std::vector<abi::Extent> contents() override {
    std::vector<abi::Extent> Written;
    for (uint64_t Number = 0; Number < Facts.zones; ++Number)
      if (het_zone Zone = ask(Number); Zone.written) {
        if (Written.empty() || Written.back().End != Zone.start)
          Written.push_back({Zone.start, Zone.start});
        Written.back().End += Zone.written;
      }
    return Written;
  }

  size_t read(uint64_t Offset, Buffer Into) override {
    size_t Done = 0;
    while (Done < Into.size() && Offset < Facts.bytes) {
      het_zone Zone = ask(Offset / Facts.zone_bytes);
      uint64_t Within = Offset - Zone.start;
      Buffer Part = Into.subspan(
          Done, std::min(Into.size() - Done, Facts.zone_bytes - Within));
      size_t Held =
          std::min(Part.size(), Zone.written - std::min(Zone.written, Within));
      if (Held)
        fetch(Offset, Part.first(Held));
      std::ranges::fill(Part.subspan(Held), 0);
      Done += Part.size();
      Offset += Part.size();
    }
    return Done;
  }

  void write(uint64_t Offset, std::string_view Bytes) override {
    uint64_t Number = Offset / Facts.zone_bytes;
    het_zone Zone = report(Number);
    if ((Offset | Bytes.size()) % Facts.block_bytes)
      throw error(HET_ERROR_INVALID,
                  std::format("a write must be whole blocks of {} bytes",
                              Facts.block_bytes));
    if (Zone.sequential && Offset != Zone.start + Zone.written)
      throw error(
          HET_ERROR_INVALID,
          std::format(
              "zone {} must be written at its write pointer, {}, and not at {}",
              Number, Zone.start + Zone.written, Offset));
    requireRoom(Number, Zone.start + Zone.capacity - Offset, Bytes);
    store(Offset, Bytes);
  }

  uint64_t append(uint64_t Number, std::string_view Bytes) override {
    het_zone Zone = sequentialZone(Number);
    requireRoom(Number, Zone.capacity - Zone.written, Bytes);
    if (!Bytes.empty())
      write(Zone.start + Zone.written, Bytes);
    return Zone.start + Zone.written;
  }

  void reset(uint64_t Number) override { rewind(sequentialZone(Number).start); }

protected:
  virtual het_zone ask(uint64_t Zone) = 0;
  virtual void fetch(uint64_t Offset, Buffer Into) = 0;
  virtual void store(uint64_t Offset, std::string_view Bytes) = 0;
  virtual void rewind(uint64_t Start) = 0;

  het_namespace Facts{HET_NAMESPACE_ZONED, 0, 0, 0, 0};

private:
  het_zone sequentialZone(uint64_t Number) {
    het_zone Zone = report(Number);
    if (!Zone.sequential)
      throw error(HET_ERROR_INVALID,
                  std::format("zone {} has no write pointer", Number));
    return Zone;
  }

  void requireRoom(uint64_t Number, uint64_t Room,
                   std::string_view Bytes) const {
    if (Bytes.size() > Room)
      throw error(HET_ERROR_IO,
                  std::format("zone {} has room for {} bytes, and not for {}",
                              Number, Room, Bytes.size()));
  }
};

struct Libzbd : Library {
  Libzbd() : Library("libzbd.so.2") {}
  HET_LIBRARY_FUNCTION(Open, zbd_open);
  HET_LIBRARY_FUNCTION(Close, zbd_close);
  HET_LIBRARY_FUNCTION(Report, zbd_report_zones);
  HET_LIBRARY_FUNCTION(Operate, zbd_zones_operation);
};

/// Only direct I/O reaches a drive in the order in which it was written.
class ZonedDrive final : public Zoned {
public:
  ZonedDrive(const std::string &Path, unsigned Access) : Zoned(Path) {
    zbd_info Info{};
    if ((Number = Api.Open(Path.c_str(),
                           openFlags(Access & HET_OPEN_WRITE) | O_DIRECT,
                           &Info)) < 0)
      throw ioError("open", Path);
    File = Descriptor(fcntl(Number, F_DUPFD_CLOEXEC, 0));
    Facts = {HET_NAMESPACE_ZONED, std::max(Info.lblock_size, Info.pblock_size),
             Info.nr_sectors * 512, Info.nr_zones, Info.zone_size};
  }
  ~ZonedDrive() override { Api.Close(Number); }

  void flush() override { syncFile(File, false, Name); }

private:
  static constexpr size_t BounceBytes = 4 << 20;

  het_zone ask(uint64_t Zone) override {
    zbd_zone Said{};
    unsigned Count = 1;
    if (Api.Report(Number, static_cast<off_t>(Zone * Facts.zone_bytes), 1,
                   ZBD_RO_ALL, &Said, &Count) ||
        !Count)
      throw ioError("report the zones of", Name);
    bool IsSequential = Said.type != ZBD_ZONE_TYPE_CNV;
    // A zone that cannot be written has no write pointer.
    uint64_t Written = Said.cond == ZBD_ZONE_COND_OFFLINE ? 0
                       : !IsSequential || Said.cond == ZBD_ZONE_COND_FULL ||
                               Said.cond == ZBD_ZONE_COND_READONLY
                           ? Said.capacity
                           : Said.wp - Said.start;
    return {Said.start, Said.capacity, Written, IsSequential};
  }

  /// Calls \p Move with aligned memory for each part of that many bytes.
  static void bounce(size_t Bytes, auto Move) {
    Mapping Memory(std::min(Bytes, BounceBytes), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS);
    for (size_t At = 0; At < Bytes; At += BounceBytes)
      Move(At, Buffer(reinterpret_cast<char *>(Memory.data()),
                      std::min(BounceBytes, Bytes - At)));
  }

  void fetch(uint64_t Offset, Buffer Into) override {
    size_t Block = Facts.block_bytes, Before = Offset % Block;
    bounce((Before + Into.size() + Block - 1) / Block * Block,
           [&](size_t At, Buffer Part) {
             if (readAt(File, Offset - Before + At, Part, Name) != Part.size())
               throw ioError("read", Name, EIO);
             size_t Skipped = At ? 0 : Before, To = At + Skipped - Before;
             std::copy_n(&Part[Skipped],
                         std::min(Part.size() - Skipped, Into.size() - To),
                         &Into[To]);
           });
  }

  void store(uint64_t Offset, std::string_view Bytes) override {
    if (!Bytes.empty())
      bounce(Bytes.size(), [&](size_t At, Buffer Part) {
        Bytes.copy(Part.data(), Part.size(), At);
        writeAt(File, Offset + At, {Part.data(), Part.size()}, Name);
      });
  }

  void rewind(uint64_t Start) override {
    if (Api.Operate(Number, ZBD_OP_RESET, static_cast<off_t>(Start),
                    static_cast<off_t>(Facts.zone_bytes)))
      throw ioError("reset a zone of", Name);
  }

  const Libzbd Api;
  int Number;
  Descriptor File;
};

/// The first block of the file. The next ones hold how much of each zone is
/// written, and then come the zones. Numbers are little-endian.
struct ZonedHeader {
  static constexpr uint64_t Expected = 0x53454e4f5a544548; // "HETZONES"
  static constexpr uint32_t Current = 1, BlockBytes = 4096;
  static constexpr uint64_t MaxZones = 1 << 20, MaxBytes = uint64_t{1} << 50;

  uint64_t Magic = Expected;
  uint64_t Version = Current;
  uint64_t Zones = 0, ZoneBytes = 0;

  bool isSound() const {
    return Zones && Zones <= MaxZones && ZoneBytes &&
           ZoneBytes % BlockBytes == 0 && ZoneBytes <= MaxBytes / Zones;
  }
  uint64_t dataStart() const {
    return (2 * BlockBytes - 1 + Zones * sizeof(uint64_t)) / BlockBytes *
           BlockBytes;
  }
};

template <class T> Buffer bytesOf(std::span<T> Values) {
  return {reinterpret_cast<char *>(Values.data()), Values.size_bytes()};
}

/// The write pointers reach the file only after the data that they cover, so
/// after a crash each zone holds at least what was flushed, and nothing else.
class ZonedFile final : public Zoned {
public:
  ZonedFile(const std::string &Path, unsigned Access)
      : Zoned(Path),
        File(open(Path.c_str(), openFlags(Access & HET_OPEN_WRITE))) {
    if (!File)
      throw ioError("open", Path);
    if (flock(File.get(), (Access ? LOCK_EX : LOCK_SH) | LOCK_NB))
      throw error(HET_ERROR_IO,
                  "it is open elsewhere, and a writer must have it alone");
    if (readAt(File, 0, bytesOf(std::span(&Header, 1)), Name) !=
            sizeof Header ||
        Header.Magic != ZonedHeader::Expected)
      throw error(HET_ERROR_DATA,
                  "it is not a zoned file; create_zoned makes one");
    if (Header.Version != ZonedHeader::Current)
      throw error(
          HET_ERROR_DATA,
          std::format(
              "it has version {} of the zoned format, and this hetcc reads {}",
              Header.Version, ZonedHeader::Current));
    Written.resize(Header.isSound() ? Header.Zones : 0);
    Buffer Table = bytesOf(std::span(Written));
    if (Written.empty() ||
        readAt(File, ZonedHeader::BlockBytes, Table, Name) != Table.size() ||
        std::ranges::max(Written) > Header.ZoneBytes)
      throw error(HET_ERROR_DATA, "its table of zones is damaged");
    Facts = {HET_NAMESPACE_ZONED, ZonedHeader::BlockBytes,
             Header.Zones * Header.ZoneBytes, Header.Zones, Header.ZoneBytes};
  }

  void flush() override {
    if (!IsDirty)
      return;
    syncFile(File, false, Name);
    Buffer Table = bytesOf(std::span(Written));
    writeAt(File, ZonedHeader::BlockBytes, {Table.data(), Table.size()}, Name);
    syncFile(File, false, Name);
    IsDirty = false;
  }

private:
  het_zone ask(uint64_t Zone) override {
    return {Zone * Facts.zone_bytes, Facts.zone_bytes, Written[Zone], true};
  }

  void fetch(uint64_t Offset, Buffer Into) override {
    if (readAt(File, Header.dataStart() + Offset, Into, Name) != Into.size())
      throw error(HET_ERROR_DATA, "it has been cut short");
  }

  void store(uint64_t Offset, std::string_view Bytes) override {
    writeAt(File, Header.dataStart() + Offset, Bytes, Name);
    Written[Offset / Facts.zone_bytes] += Bytes.size();
    IsDirty = true;
  }

  /// Durable at once, or an old pointer could come to cover new data.
  void rewind(uint64_t Start) override {
    Written[Start / Facts.zone_bytes] = 0;
    IsDirty = true;
    flush();
    fallocate(File.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              static_cast<off_t>(Header.dataStart() + Start),
              static_cast<off_t>(Facts.zone_bytes));
  }

  const Descriptor File;
  ZonedHeader Header;
  std::vector<uint64_t> Written;
  bool IsDirty = false;
};

} // namespace

std::unique_ptr<Namespace> openZonedDevice(const std::string &Path,
                                           unsigned Access) {
  return std::make_unique<ZonedDrive>(Path, Access);
}

std::unique_ptr<Namespace> openZonedFile(const std::string &Path,
                                         unsigned Access) {
  if (struct stat Facts{};
      !stat(Path.c_str(), &Facts) && S_ISBLK(Facts.st_mode))
    return openZonedDevice(Path, Access);
  return std::make_unique<ZonedFile>(Path, Access);
}

void createZonedFile(const std::string &Path, uint64_t Zones,
                     uint64_t ZoneBytes) {
  ZonedHeader Header{.Zones = Zones, .ZoneBytes = ZoneBytes};
  if (!Header.isSound())
    throw Error(HET_ERROR_INVALID,
                std::format("a zoned file has from 1 to {} zones, each a "
                            "multiple of {} bytes, and at most 1 PiB",
                            ZonedHeader::MaxZones, ZonedHeader::BlockBytes));
  Descriptor File(
      open(Path.c_str(), openFlags(HET_OPEN_CREATE) | O_EXCL, 0666));
  if (!File)
    throw ioError("create", Path);
  std::string Start(Header.dataStart(), '\0');
  std::memcpy(Start.data(), &Header, sizeof Header);
  try {
    writeAt(File, 0, Start, Path);
    syncFile(File, true, Path);
  } catch (...) {
    unlink(Path.c_str());
    throw;
  }
}

} // namespace het::runtime::storage
