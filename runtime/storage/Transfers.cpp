// Reading and writing open files.

#include "runtime/storage/Library.h"
#include "runtime/storage/Namespace.h"

#include <filesystem>
#include <liburing.h>

namespace het::runtime::storage {
namespace {

/// A large transfer is this many parts at a time, all in flight together.
constexpr size_t Parts = 8, PartBytes = 1 << 20;

struct Liburing : Library {
  Liburing() : Library("liburing.so.2") {}
  HET_LIBRARY_FUNCTION(Start, io_uring_queue_init);
  HET_LIBRARY_FUNCTION(Stop, io_uring_queue_exit);
  HET_LIBRARY_FUNCTION(Submit, io_uring_submit_and_wait);
};

/// One thread's ring.
class Ring {
public:
  /// Null where the system has no io_uring, or forbids it.
  static Ring *own() {
    static const Liburing *const Loaded = []() -> const Liburing * {
      try {
        return new Liburing;
      } catch (const Error &) {
        return nullptr;
      }
    }();
    if (IsGone)
      return nullptr;
    thread_local Ring Own(Loaded);
    // The child of a fork shares its parent's.
    return Own.Api && Own.Owner == getpid() ? &Own : nullptr;
  }

  /// As pread or pwrite, but with -errno for a failure.
  ssize_t transfer(bool Writes, int File, uint64_t Offset, Buffer Bytes) {
    unsigned Count =
        std::min(Parts, (Bytes.size() + PartBytes - 1) / PartBytes);
    for (size_t Part = 0; Part < Count; ++Part) {
      size_t At = Part * PartBytes;
      io_uring_sqe *Entry = io_uring_get_sqe(&Queue);
      io_uring_prep_rw(Writes ? IORING_OP_WRITE : IORING_OP_READ, Entry, File,
                       &Bytes[At], std::min(PartBytes, Bytes.size() - At),
                       Offset + At);
      io_uring_sqe_set_data64(Entry, Part);
      // A short write ends the chain, so it leaves no hole, and zones get
      // theirs in order.
      Entry->flags = Writes && Part + 1 < Count ? IOSQE_IO_LINK : 0;
    }
    // The buffers are the kernel's until every part has completed.
    while (io_uring_cq_ready(&Queue) < Count)
      if (int Result = Api->Submit(&Queue, Count);
          Result < 0 && io_uring_sq_ready(&Queue) == Count &&
          Result != -EINTR) {
        std::exchange(Api, nullptr)->Stop(&Queue);
        return -EINTR;
      }
    ssize_t Results[Parts]{};
    unsigned Head = 0;
    const io_uring_cqe *Done = nullptr;
    io_uring_for_each_cqe(&Queue, Head, Done) Results[Done->user_data] =
        Done->res;
    io_uring_cq_advance(&Queue, Count);
    ssize_t Sum = 0;
    for (size_t Part = 0;
         Part < Count && std::cmp_equal(Sum, Part * PartBytes) &&
         Results[Part] > 0;
         ++Part)
      Sum += Results[Part];
    return Sum ? Sum : Results[0];
  }

  Ring(const Ring &) = delete;
  Ring &operator=(const Ring &) = delete;
  ~Ring() {
    IsGone = true;
    if (Api)
      Api->Stop(&Queue);
  }

private:
  explicit Ring(const Liburing *Loaded) : Api(Loaded) {
    if (Api && Api->Start(Parts, &Queue, 0))
      Api = nullptr;
  }

  /// Static destructors, which may close files, run after the thread's own.
  static inline thread_local bool IsGone = false;
  const Liburing *Api;
  const pid_t Owner = getpid();
  io_uring Queue{};
};

size_t transfer(bool Writes, const Descriptor &File, uint64_t Offset,
                Buffer Bytes, const std::string &Name) {
  const char *Action = Writes ? "write" : "read";
  if (Offset > INT64_MAX - Bytes.size())
    throw ioError(Action, Name, EOVERFLOW);
  size_t Done = 0;
  while (Done < Bytes.size()) {
    Buffer Rest = Bytes.subspan(Done);
    auto At = static_cast<off_t>(Offset + Done);
    ssize_t Moved = 0;
    if (Ring *Own = Ring::own())
      Moved = Own->transfer(Writes, File.get(), At, Rest);
    else if ((Moved =
                  Writes ? pwrite(File.get(), Rest.data(), Rest.size(), At)
                         : pread(File.get(), Rest.data(), Rest.size(), At)) < 0)
      Moved = -errno;
    if (!Moved && !Writes)
      break;
    if (Moved <= 0 && Moved != -EINTR)
      throw ioError(Action, Name, Moved ? static_cast<int>(-Moved) : ENOSPC);
    Done += std::max<ssize_t>(Moved, 0);
  }
  return Done;
}

} // namespace

Error ioError(const char *Action, const std::string &Name, int Number) {
  return {Number == ENOENT ? HET_ERROR_NOT_FOUND : HET_ERROR_IO,
          std::string("cannot ") + Action + " '" + Name +
              "': " + errorText(Number)};
}

size_t readAt(const Descriptor &File, uint64_t Offset, Buffer Bytes,
              const std::string &Name) {
  return transfer(false, File, Offset, Bytes, Name);
}

void writeAt(const Descriptor &File, uint64_t Offset, std::string_view Bytes,
             const std::string &Name) {
  transfer(true, File, Offset, {const_cast<char *>(Bytes.data()), Bytes.size()},
           Name);
}

void syncFile(const Descriptor &File, bool IsNew, const std::string &Name) {
  if (fdatasync(File.get()))
    throw ioError("flush", Name);
  std::error_code Unknown;
  if (!IsNew)
    return;
  auto Path = std::filesystem::read_symlink(
      "/proc/self/fd/" + std::to_string(File.get()), Unknown);
  if (Descriptor Folder(open(Path.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
      Folder && fsync(Folder.get()))
    throw ioError("flush the folder of", Name);
}

} // namespace het::runtime::storage
