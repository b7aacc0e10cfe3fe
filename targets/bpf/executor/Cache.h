// Translated programs on disk. They are run as they are, so the folder must be
// the user's alone. A file holds its whole key and a checksum, and one that
// does not match is ignored. Where there is no such folder, nothing is kept.
#pragma once

#include "runtime/Resources.h"

namespace het::runtime::bpf::executor {

/// The place for one key's value.
class Cache {
public:
  explicit Cache(std::string Key);

  /// The value, or "".
  std::string load() const;
  void store(std::string_view Value) const;

private:
  void evict() const;

  std::string Key, Name;
  Descriptor Folder;
};

/// From the file's start. Returns "" on failure.
std::string readAll(const Descriptor &File);
bool writeAll(const Descriptor &File, std::string_view Bytes);

} // namespace het::runtime::bpf::executor
