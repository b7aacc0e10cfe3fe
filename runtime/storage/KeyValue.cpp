// Key-value namespaces, which are LMDB environments.

#include "runtime/storage/Library.h"
#include "runtime/storage/Namespace.h"

#include <fcntl.h>
#include <format>
#include <lmdb.h>
#include <map>
#include <mutex>
#include <sys/stat.h>

namespace het::runtime::storage {
namespace {

/// Only addresses: the file grows as it fills. The map cannot grow later while
/// a value is open.
constexpr size_t MapBytes = size_t{1} << 39;
constexpr unsigned MaxReaders = 4096;

struct Lmdb : Library {
  Lmdb() : Library("liblmdb.so.0") {}
  HET_LIBRARY_FUNCTION(Create, mdb_env_create);
  HET_LIBRARY_FUNCTION(SetMapSize, mdb_env_set_mapsize);
  HET_LIBRARY_FUNCTION(SetMaxReaders, mdb_env_set_maxreaders);
  HET_LIBRARY_FUNCTION(Open, mdb_env_open);
  HET_LIBRARY_FUNCTION(Close, mdb_env_close);
  HET_LIBRARY_FUNCTION(GetFile, mdb_env_get_fd);
  HET_LIBRARY_FUNCTION(Sync, mdb_env_sync);
  HET_LIBRARY_FUNCTION(DropDeadReaders, mdb_reader_check);
  HET_LIBRARY_FUNCTION(Begin, mdb_txn_begin);
  HET_LIBRARY_FUNCTION(Commit, mdb_txn_commit);
  HET_LIBRARY_FUNCTION(Abort, mdb_txn_abort);
  HET_LIBRARY_FUNCTION(OpenTable, mdb_dbi_open);
  HET_LIBRARY_FUNCTION(Get, mdb_get);
  HET_LIBRARY_FUNCTION(Put, mdb_put);
  HET_LIBRARY_FUNCTION(Delete, mdb_del);
  HET_LIBRARY_FUNCTION(OpenCursor, mdb_cursor_open);
  HET_LIBRARY_FUNCTION(Advance, mdb_cursor_get);
  HET_LIBRARY_FUNCTION(CloseCursor, mdb_cursor_close);
  HET_LIBRARY_FUNCTION(Describe, mdb_strerror);
};

struct Environment {
  Environment(const std::string &Folder, bool IsWritable) : Folder(Folder) {
    check(Api.Create(&Handle), "open");
    Api.SetMapSize(Handle, MapBytes);
    Api.SetMaxReaders(Handle, MaxReaders);
    // A commit is safe from corruption, and durable once the next one or a
    // flush is.
    int Result =
        Api.Open(Handle, Folder.c_str(),
                 MDB_NOTLS | (IsWritable ? MDB_NOMETASYNC : MDB_RDONLY), 0666);
    MDB_txn *First = nullptr;
    if (!Result && !(Result = Api.Begin(Handle, nullptr, MDB_RDONLY, &First))) {
      Result = Api.OpenTable(First, nullptr, 0, &Table);
      Api.Commit(First);
      Api.DropDeadReaders(Handle, nullptr);
    }
    if (Result)
      Api.Close(Handle);
    check(Result, "open",
          Result == ENOMEM   ? " (an open store takes 512 GiB of addresses)"
          : Result == EACCES ? " (even a reader writes to its lock.mdb)"
                             : "");
    // LMDB leaves this one open across exec.
    if (int File = -1; !Api.GetFile(Handle, &File))
      fcntl(File, F_SETFD, FD_CLOEXEC);
  }
  Environment(const Environment &) = delete;
  Environment &operator=(const Environment &) = delete;
  ~Environment() {
    if (Opener == getpid())
      Api.Close(Handle);
  }

  void check(int Result, const char *Action, const char *Hint = "") const {
    if (Result)
      throw Error(HET_ERROR_IO,
                  std::format("cannot {} 'kv:{}': {}{}", Action, Folder,
                              Api.Describe(Result), Hint));
  }

  Lmdb Api;
  std::string Folder;
  MDB_env *Handle = nullptr;
  MDB_dbi Table = 0;
  const pid_t Opener = getpid();
};

/// A share in an environment. LMDB's locks break if a process has one open
/// twice, so it is opened and closed under one mutex.
class Share {
public:
  Share(const std::string &Folder, unsigned Access) {
    struct stat Facts{};
    if (Access == HET_OPEN_CREATE)
      mkdir(Folder.c_str(), 0777);
    if (stat(Folder.c_str(), &Facts))
      throw ioError("open", Folder);
    std::string Data = Folder + "/data.mdb";
    static auto *All = new std::map<std::tuple<pid_t, dev_t, ino_t>,
                                    std::weak_ptr<const Environment>>;
    std::scoped_lock Lock(Mutex);
    std::erase_if(*All, [](auto &Each) { return Each.second.expired(); });
    if (!stat(Data.c_str(), &Facts))
      if (auto Known = All->find({getpid(), Facts.st_dev, Facts.st_ino});
          Known != All->end()) {
        Store = Known->second.lock();
        return;
      }
    if (Access != HET_OPEN_CREATE && access(Data.c_str(), F_OK))
      throw ioError("open", Data);
    Store = std::make_shared<Environment>(
        Folder, Access || !access(Data.c_str(), W_OK));
    stat(Data.c_str(), &Facts);
    (*All)[{getpid(), Facts.st_dev, Facts.st_ino}] = Store;
  }
  Share(const Share &) = default;
  Share &operator=(const Share &) = delete;
  ~Share() {
    std::scoped_lock Lock(Mutex);
    Store.reset();
  }

  const Environment &operator*() const { return *Store; }

private:
  static inline std::mutex Mutex;
  std::shared_ptr<const Environment> Store;
};

struct Transaction {
  Transaction(const Environment &Store, unsigned Flags) : Store(Store) {
    // A reader that died would keep all later changes from reusing pages.
    if (Flags != MDB_RDONLY)
      Store.Api.DropDeadReaders(Store.Handle, nullptr);
    Store.check(Store.Api.Begin(Store.Handle, nullptr, Flags, &Handle),
                Flags ? "read" : "write");
  }
  Transaction(const Transaction &) = delete;
  Transaction &operator=(const Transaction &) = delete;
  ~Transaction() {
    if (Handle)
      Store.Api.Abort(Handle);
  }
  void commit() {
    Store.check(Store.Api.Commit(std::exchange(Handle, nullptr)), "write");
  }

  const Environment &Store;
  MDB_txn *Handle = nullptr;
};

MDB_val toLmdb(std::string_view Bytes) {
  return {Bytes.size(), const_cast<char *>(Bytes.data())};
}
std::string_view fromLmdb(MDB_val Value) {
  return {static_cast<const char *>(Value.mv_data), Value.mv_size};
}

MDB_val keyOf(std::string_view Key) {
  constexpr size_t MaxKeyBytes = 511;
  if (Key.empty() || Key.size() > MaxKeyBytes)
    throw Error(HET_ERROR_INVALID,
                std::format("a key has from 1 to {} bytes, and not {}",
                            MaxKeyBytes, Key.size()));
  return toLmdb(Key);
}

class Value final : public Namespace {
public:
  Value(const Share &Whole, std::string_view Key)
      : Namespace(std::format("kv:{}[{}]", (*Whole).Folder, Key)), Held(Whole),
        Snapshot(*Held, MDB_RDONLY) {
    const Environment &Store = *Held;
    MDB_val Wanted = keyOf(Key), Found{};
    int Result = Store.Api.Get(Snapshot.Handle, Store.Table, &Wanted, &Found);
    if (Result == MDB_NOTFOUND)
      throw error(HET_ERROR_NOT_FOUND, "there is no such key");
    Store.check(Result, "read");
    Bytes = fromLmdb(Found);
  }

  het_namespace describe() override {
    return {HET_NAMESPACE_VALUE, 1, Bytes.size(), 0, 0};
  }
  size_t read(uint64_t Offset, Buffer Into) override {
    return Bytes.copy(Into.data(), Into.size(), std::min(Offset, Bytes.size()));
  }

private:
  const Share Held;
  const Transaction Snapshot;
  std::string_view Bytes;
};

class KeyValue final : public Namespace {
public:
  KeyValue(const std::string &Folder, unsigned Access)
      : Namespace("kv:" + Folder), Held(Folder, Access) {}

  het_namespace describe() override {
    return {HET_NAMESPACE_KEY_VALUE, 1, 0, 0, 0};
  }
  void flush() override { Store.check(Api.Sync(Store.Handle, 1), "flush"); }

  void put(std::string_view Key, std::string_view Bytes) override {
    MDB_val Where = keyOf(Key), What = toLmdb(Bytes);
    Transaction Change(Store, 0);
    Store.check(Api.Put(Change.Handle, Store.Table, &Where, &What, 0), "write");
    Change.commit();
  }

  bool erase(std::string_view Key) override {
    MDB_val Where = keyOf(Key);
    Transaction Change(Store, 0);
    int Result = Api.Delete(Change.Handle, Store.Table, &Where, nullptr);
    if (Result == MDB_NOTFOUND)
      return false;
    Store.check(Result, "write");
    Change.commit();
    return true;
  }

  void keys(const Visitor &Take) override {
    Transaction Snapshot(Store, MDB_RDONLY);
    MDB_cursor *Opened = nullptr;
    Store.check(Api.OpenCursor(Snapshot.Handle, Store.Table, &Opened), "read");
    const std::unique_ptr<MDB_cursor, decltype(Api.CloseCursor)> Cursor(
        Opened, Api.CloseCursor);
    MDB_val Key{};
    int Result = 0;
    while (!(Result = Api.Advance(Opened, &Key, nullptr, MDB_NEXT)))
      Take(fromLmdb(Key));
    Store.check(Result == MDB_NOTFOUND ? 0 : Result, "read");
  }

  std::unique_ptr<Namespace> value(std::string_view Key) override {
    return std::make_unique<Value>(Held, Key);
  }

private:
  const Share Held;
  const Environment &Store = *Held;
  const Lmdb &Api = Store.Api;
};

} // namespace

std::unique_ptr<Namespace> openKeyValue(const std::string &Folder,
                                        unsigned Access) {
  return std::make_unique<KeyValue>(Folder, Access);
}

} // namespace het::runtime::storage
