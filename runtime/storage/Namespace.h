// What each kind of namespace implements. Functions block, and throw Error.
//
// Many reads may run at once, but anything that changes a namespace runs alone.
#pragma once

#include "het/storage.h"
#include "runtime/Abi.h"
#include "runtime/Error.h"
#include "runtime/Resources.h"

#include <functional>
#include <memory>
#include <span>

namespace het::runtime {
class Device;
} // namespace het::runtime

namespace het::runtime::storage {

using Buffer = std::span<char>;
using Visitor = std::function<void(std::string_view)>;

class Namespace {
public:
  explicit Namespace(std::string Name) : Name(std::move(Name)) {}
  virtual ~Namespace() = default;

  const std::string Name;

  virtual het_namespace describe() = 0;
  /// What a scan covers, in order.
  virtual std::vector<abi::Extent> contents() { return {{0, UINT64_MAX}}; }
  /// Whether reads must come one at a time, and none before the last.
  virtual bool isPipe() const { return false; }

  /// Returns less than was asked for only at the end.
  virtual size_t read(uint64_t /*Offset*/, Buffer) { refuse("read by offset"); }
  /// The same, where the buffer is memory of the namespace's target. False if
  /// the bytes had to come through this process.
  virtual std::pair<size_t, bool> load(uint64_t Offset, Buffer Into) {
    return {read(Offset, Into), false};
  }
  virtual void write(uint64_t /*Offset*/, std::string_view) {
    refuse("write by offset");
  }
  virtual void flush() {}
  /// The file whose name is this one's and then \p Suffix, or null.
  virtual std::unique_ptr<Namespace> sibling(std::string_view /*Suffix*/) {
    return nullptr;
  }

  virtual uint64_t append(uint64_t /*Zone*/, std::string_view) {
    refuse("append to a zone");
  }
  virtual void reset(uint64_t /*Zone*/) { refuse("reset a zone"); }
  virtual het_zone report(uint64_t /*Zone*/) { refuse("report zones"); }

  virtual void put(std::string_view /*Key*/, std::string_view) {
    refuse("put a value");
  }
  virtual bool erase(std::string_view /*Key*/) { refuse("erase a value"); }
  virtual void keys(const Visitor &) { refuse("list keys"); }
  virtual std::unique_ptr<Namespace> value(std::string_view /*Key*/) {
    refuse("get a value");
  }

  Error error(het_status Code, const std::string &Text) const {
    return {Code, "'" + Name + "': " + Text};
  }

private:
  [[noreturn]] void refuse(const char *Action) const {
    throw error(HET_ERROR_INVALID,
                std::string("this kind of namespace cannot ") + Action);
  }
};

/// Throws Error if the request that this thread is running has been cancelled.
void stopIfCancelled();

/// "cannot ACTION 'NAME': CAUSE", for an errno.
Error ioError(const char *Action, const std::string &Name, int Number = errno);

/// Reads or writes all of \p Bytes, through io_uring where the system allows.
size_t readAt(const Descriptor &File, uint64_t Offset, Buffer Bytes,
              const std::string &Name);
void writeAt(const Descriptor &File, uint64_t Offset, std::string_view Bytes,
             const std::string &Name);
/// Makes the file durable, and its name too if \p IsNew.
void syncFile(const Descriptor &File, bool IsNew, const std::string &Name);

/// Flags for open, from those of het_storage_open.
int openFlags(unsigned Access);

/// A file, a pipe or a block device, zoned or not.
std::unique_ptr<Namespace> openPath(const std::string &Path, unsigned Access);
/// A file or a block device that is open already.
std::unique_ptr<Namespace> adoptFile(Descriptor File, const std::string &Name,
                                     unsigned Access);
std::unique_ptr<Namespace> openZonedDevice(const std::string &Path,
                                           unsigned Access);
std::unique_ptr<Namespace> openZonedFile(const std::string &Path,
                                         unsigned Access);
void createZonedFile(const std::string &Path, uint64_t Zones,
                     uint64_t ZoneBytes);
std::unique_ptr<Namespace> openKeyValue(const std::string &Folder,
                                        unsigned Access);
/// Null unless \p Target is a hetd that has a root.
std::unique_ptr<Namespace> openRemote(Device &Target, const std::string &Name,
                                      unsigned Access);

} // namespace het::runtime::storage
