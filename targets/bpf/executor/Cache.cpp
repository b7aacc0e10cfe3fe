#include "targets/bpf/executor/Cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <format>
#include <map>
#include <sys/stat.h>
#include <vector>

namespace het::runtime::bpf::executor {

constexpr size_t MaxCacheBytes = 128 << 20;
/// One store in so many looks at the whole folder.
constexpr size_t StoresPerEviction = 16;

static size_t hashOf(std::string_view Bytes) {
  return std::hash<std::string_view>()(Bytes);
}

static std::string checksumOf(std::string_view Value) {
  return std::format("{:016x}", hashOf(Value));
}

static bool isPrivate(const Descriptor &File,
                      mode_t Forbidden = S_IWGRP | S_IWOTH) {
  struct stat About{};
  return !fstat(File.get(), &About) && About.st_uid == geteuid() &&
         !(About.st_mode & Forbidden);
}

static Descriptor openFolder() {
  std::vector<const char *> Steps = {"hetcc", "bpf"};
  const char *Root = secure_getenv("XDG_CACHE_HOME");
  if (!Root || Root[0] != '/') {
    Root = secure_getenv("HOME");
    Steps.insert(Steps.begin(), ".cache");
  } else {
    mkdir(Root, S_IRWXU);
  }
  Descriptor Folder(Root ? open(Root, O_DIRECTORY | O_CLOEXEC) : -1);
  for (const char *Step : Steps) {
    // Under sudo, root must leave nothing in the user's own folders.
    if (isPrivate(Folder, /*Forbidden=*/0))
      mkdirat(Folder.get(), Step, S_IRWXU);
    Folder = Descriptor(openat(Folder.get(), Step, O_DIRECTORY | O_CLOEXEC));
  }
  return isPrivate(Folder) ? std::move(Folder) : Descriptor();
}

std::string readAll(const Descriptor &File) {
  struct stat About{};
  if (fstat(File.get(), &About))
    return "";
  std::string Bytes(About.st_size, '\0');
  return pread(File.get(), Bytes.data(), Bytes.size(), 0) == About.st_size
             ? Bytes
             : "";
}

bool writeAll(const Descriptor &File, std::string_view Bytes) {
  return pwrite(File.get(), Bytes.data(), Bytes.size(), 0) == std::ssize(Bytes);
}

Cache::Cache(std::string Key)
    : Key(std::move(Key)), Name(checksumOf(this->Key)), Folder(openFolder()) {}

std::string Cache::load() const {
  Descriptor File(openat(Folder.get(), Name.c_str(),
                         O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!isPrivate(File))
    return "";
  std::string Bytes = readAll(File);
  if (Bytes.size() < Key.size() + Name.size() || !Bytes.starts_with(Key))
    return "";
  std::string Value = Bytes.substr(Key.size() + Name.size());
  return Bytes.substr(Key.size(), Name.size()) == checksumOf(Value) ? Value
                                                                    : "";
}

void Cache::store(std::string_view Value) const {
  std::string Draft = std::format("{}.{}", Name, gettid());
  Descriptor File(openat(Folder.get(), Draft.c_str(),
                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         S_IRUSR | S_IWUSR));
  if (!File)
    return;
  if (!writeAll(File, Key + checksumOf(Value) + std::string(Value)) ||
      renameat(Folder.get(), Draft.c_str(), Folder.get(), Name.c_str()))
    unlinkat(Folder.get(), Draft.c_str(), 0);
  if (hashOf(Key) % StoresPerEviction == 0)
    evict();
}

/// Keeps the files that were used last.
void Cache::evict() const {
  dirent **Entries = nullptr;
  int Count = scandirat(Folder.get(), ".", &Entries, nullptr, nullptr);
  std::multimap<time_t, std::pair<std::string, size_t>, std::greater<>> Files;
  for (int Index = 0; Index < Count; ++Index) {
    if (struct stat About{}; !fstatat(Folder.get(), Entries[Index]->d_name,
                                      &About, AT_SYMLINK_NOFOLLOW))
      Files.emplace(About.st_atime,
                    std::pair(Entries[Index]->d_name, About.st_blocks * 512));
    free(Entries[Index]);
  }
  free(static_cast<void *>(Entries));
  size_t Total = 0;
  for (const auto &[Used, File] : Files)
    if ((Total += File.second) > MaxCacheBytes)
      unlinkat(Folder.get(), File.first.c_str(), 0);
}

} // namespace het::runtime::bpf::executor
