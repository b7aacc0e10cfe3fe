// Files, block devices and pipes.

#include "runtime/storage/Namespace.h"

#include <fcntl.h>
#include <format>
#include <linux/blkzoned.h>
#include <linux/fs.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

namespace het::runtime::storage {
namespace {

class PlainFile final : public Namespace {
public:
  PlainFile(Descriptor Opened, const std::string &Name, bool MayBeNew)
      : Namespace(Name), File(std::move(Opened)), MayBeNew(MayBeNew) {}

  het_namespace describe() override {
    struct stat Facts{};
    if (fstat(File.get(), &Facts))
      throw ioError("examine", Name);
    return {HET_NAMESPACE_FILE, 1, static_cast<uint64_t>(Facts.st_size), 0, 0};
  }
  size_t read(uint64_t Offset, Buffer Into) override {
    return readAt(File, Offset, Into, Name);
  }
  void write(uint64_t Offset, std::string_view Bytes) override {
    writeAt(File, Offset, Bytes, Name);
  }
  void flush() override {
    syncFile(File, MayBeNew, Name);
    MayBeNew = false;
  }
  std::unique_ptr<Namespace> sibling(std::string_view Suffix) override {
    std::string Path = Folder + Name + std::string(Suffix);
    return access(Path.c_str(), F_OK) ? nullptr : openPath(Path, HET_OPEN_READ);
  }

private:
  /// The program may change its folder later.
  const std::string Folder = [&]() -> std::string {
    char Path[PATH_MAX];
    return Name.starts_with('/') || !getcwd(Path, sizeof Path)
               ? ""
               : std::string(Path) + '/';
  }();
  const Descriptor File;
  bool MayBeNew;
};

class BlockDevice final : public Namespace {
public:
  BlockDevice(Descriptor Opened, const std::string &Name)
      : Namespace(Name), File(std::move(Opened)) {
    if (ioctl(File.get(), BLKSSZGET, &Facts.block_bytes) ||
        ioctl(File.get(), BLKGETSIZE64, &Facts.bytes))
      throw ioError("examine", Name);
  }

  het_namespace describe() override { return Facts; }
  size_t read(uint64_t Offset, Buffer Into) override {
    return readAt(File, Offset, Into, Name);
  }
  void write(uint64_t Offset, std::string_view Bytes) override {
    if ((Offset | Bytes.size()) % Facts.block_bytes)
      throw error(HET_ERROR_INVALID,
                  std::format("a write must be whole blocks of {} bytes",
                              Facts.block_bytes));
    if (Offset > Facts.bytes || Bytes.size() > Facts.bytes - Offset)
      throw ioError("write", Name, ENOSPC);
    writeAt(File, Offset, Bytes, Name);
  }
  void flush() override { syncFile(File, false, Name); }

private:
  const Descriptor File;
  het_namespace Facts{HET_NAMESPACE_BLOCK, 0, 0, 0, 0};
};

/// It keeps what has come since the start of the last read.
class Pipe final : public Namespace {
public:
  Pipe(Descriptor Opened, const std::string &Name)
      : Namespace(Name), File(std::move(Opened)) {}

  het_namespace describe() override { return {HET_NAMESPACE_FILE, 1, 0, 0, 0}; }
  bool isPipe() const override { return true; }

  size_t read(uint64_t Offset, Buffer Into) override {
    if (Offset < Start || Offset - Start > Kept.size())
      throw error(HET_ERROR_INVALID,
                  "a pipe can be read only once, and in order");
    Kept.erase(0, Offset - std::exchange(Start, Offset));
    for (char More[64 << 10]; !HasEnded && Kept.size() < Into.size();) {
      for (pollfd Watched{File.get(), POLLIN, 0}; poll(&Watched, 1, 50) == 0;)
        stopIfCancelled();
      ssize_t Count = TEMP_FAILURE_RETRY(::read(File.get(), More, sizeof More));
      if (Count < 0)
        throw ioError("read", Name);
      Kept.append(More, Count);
      HasEnded = !Count;
    }
    return Kept.copy(Into.data(), Into.size());
  }

private:
  const Descriptor File;
  uint64_t Start = 0;
  std::string Kept;
  bool HasEnded = false;
};

mode_t typeOf(const Descriptor &File, const std::string &Name) {
  struct stat Facts{};
  if (fstat(File.get(), &Facts))
    throw ioError("examine", Name);
  if (S_ISDIR(Facts.st_mode))
    throw ioError("open", Name, EISDIR);
  return Facts.st_mode;
}

bool isZoned(const Descriptor &Disk) {
  uint32_t Sectors = 0;
  return !ioctl(Disk.get(), BLKGETZONESZ, &Sectors) && Sectors;
}

} // namespace

int openFlags(unsigned Access) {
  if (Access != HET_OPEN_READ && Access != HET_OPEN_WRITE &&
      Access != HET_OPEN_CREATE)
    throw Error(HET_ERROR_INVALID, "there is no such kind of access");
  return O_CLOEXEC | O_NOCTTY | (Access ? O_RDWR : O_RDONLY) |
         (Access == HET_OPEN_CREATE ? O_CREAT : 0);
}

std::unique_ptr<Namespace> adoptFile(Descriptor File, const std::string &Name,
                                     unsigned Access) {
  mode_t Type = typeOf(File, Name);
  if (S_ISBLK(Type) && !isZoned(File))
    return std::make_unique<BlockDevice>(std::move(File), Name);
  if (!S_ISREG(Type))
    throw Error(HET_ERROR_INVALID,
                "'" + Name + "' is not a file or a plain block device");
  posix_fadvise(File.get(), 0, 0, POSIX_FADV_SEQUENTIAL);
  return std::make_unique<PlainFile>(std::move(File), Name,
                                     Access == HET_OPEN_CREATE);
}

std::unique_ptr<Namespace> openPath(const std::string &Path, unsigned Access) {
  Descriptor File(open(Path.c_str(), openFlags(Access), 0666));
  if (!File)
    throw ioError("open", Path);
  mode_t Type = typeOf(File, Path);
  if (S_ISBLK(Type) && isZoned(File))
    return openZonedDevice(Path, Access);
  if (S_ISBLK(Type) || S_ISREG(Type))
    return adoptFile(std::move(File), Path, Access);
  return std::make_unique<Pipe>(std::move(File), Path);
}

} // namespace het::runtime::storage
