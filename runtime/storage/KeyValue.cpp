// Key-value namespaces, which are LMDB environments.

#include "runtime/storage/Library.h"
#include "runtime/storage/Namespace.h"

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

/// LMDB's locks break if a process opens one twice, so it stays open.
struct Environment {
  static Environment &at(const std::string &Folder, unsigned Access) {
    static std::mutex Mutex;
    static auto *All =
        new std::map<std::tuple<pid_t, dev_t, ino_t>, Environment>;
    struct stat Facts{};
    if (Access == HET_OPEN_CREATE)
      mkdir(Folder.c_str(), 0777);
    if (stat(Folder.c_str(), &Facts))
      throw ioError("open", Folder);
    std::string Data = Folder + "/data.mdb";
    std::scoped_lock Lock(Mutex);
    if (!stat(Data.c_str(), &Facts))
      if (auto Known = All->find({getpid(), Facts.st_dev, Facts.st_ino});
          Known != All->end())
        return Known->second;
    if (Access != HET_OPEN_CREATE && access(Data.c_str(), F_OK))
      throw ioError("open", Data);
    Environment Made(Folder, Access || !access(Data.c_str(), W_OK));
    stat(Data.c_str(), &Facts);
    return All
        ->insert({{getpid(), Facts.st_dev, Facts.st_ino}, std::move(Made)})
        .first->second;
  }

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
    check(Result, "open");
  }

  void check(int Result, const char *Action) const {
    if (Result)
      throw Error(HET_ERROR_IO, std::format("cannot {} 'kv:{}': {}", Action,
                                            Folder, Api.Describe(Result)));
  }

  Lmdb Api;
  std::string Folder;
  MDB_env *Handle = nullptr;
  MDB_dbi Table = 0;
};

struct Transaction {
  Transaction(const Environment &Store, unsigned Flags) : Store(Store) {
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
  Value(const Environment &Store, std::string_view Key)
      : Namespace(std::format("kv:{}[{}]", Store.Folder, Key)),
        Snapshot(Store, MDB_RDONLY) {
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
  const Transaction Snapshot;
  std::string_view Bytes;
};

class KeyValue final : public Namespace {
public:
  KeyValue(const std::string &Folder, unsigned Access)
      : Namespace("kv:" + Folder), Store(Environment::at(Folder, Access)) {}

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
    return std::make_unique<Value>(Store, Key);
  }

private:
  const Environment &Store;
  const Lmdb &Api = Store.Api;
};

} // namespace

std::unique_ptr<Namespace> openKeyValue(const std::string &Folder,
                                        unsigned Access) {
  return std::make_unique<KeyValue>(Folder, Access);
}

} // namespace het::runtime::storage
