// A catalog's entries, as they are in memory and in an object's records.
#pragma once

#include "runtime/Abi.h"
#include "runtime/catalog/Type.h"
#include "runtime/include/het/catalog.h"

#include <memory>
#include <memory_resource>
#include <span>

namespace het::catalog {

/// The kinds of device, as bits.
enum Devices : uint8_t { Cpu = 1, Cuda = 2, Bpf = 4, Fpga = 8 };
struct Backend {
  std::string_view Name, Device;
  Devices Bit;
};
constexpr Backend Backends[] = {{"CPP", "cpu", Cpu},
                                {"CUDA", "cuda", Cuda},
                                {"BPF", "bpf", Bpf},
                                {"FPGAOPENCL", "fpga", Fpga}};

enum class Convention : uint8_t {
  Daphne, ///< void f(results..., arguments..., int kernel_id, DaphneContext *)
  Host,   ///< A het_thunk_ that runs on the calling thread.
  Launch, ///< A het_thunk_ that needs a device.
};

constexpr size_t MaxArguments = 32;
constexpr uint64_t UnknownCost = ~uint64_t{0};

struct Entry {
  std::string_view Operation, Name;
  /// The symbol whose address is its ID.
  std::string_view Symbol;
  /// Pairs of letters; see Type.
  std::string_view Arguments, Results;
  Convention How = Convention::Daphne;
  uint8_t Runs = Cpu;
  /// A bit for each bpf::bytecode::Group that it needs on a BPF device.
  uint8_t Groups = 0;
  uint32_t Alignment = 1, Version = 1;
  int64_t Priority = 0;
  uint64_t FixedPicoseconds = UnknownCost, ItemPicoseconds = 0;

  // These are not in a record.
  std::string_view Library{};
  /// A function, once its library is loaded.
  void *Code = nullptr;

  void fields(auto &Visit) {
    Visit(Operation, Name, Symbol, Arguments, Results, How, Runs, Groups,
          Alignment, Version, Priority, FixedPicoseconds, ItemPicoseconds);
  }

  bool isValid() const;
  /// DAPHNE's matrices are its own classes, so its kernels can take only
  /// scalars.
  bool isCallable() const;
  bool takesArrays() const;
  /// Whether arguments of these types need a cast before they go to it.
  bool needsCopies(std::string_view Given) const;
  std::string_view backend() const;
  /// "cpu,bpf".
  std::string devices() const;
  /// "(double, double) -> double".
  std::string signature() const;
};

struct CatalogRecord {
  static constexpr abi::RecordKind Kind = abi::RecordKind::Catalog;
  std::vector<Entry> Entries;
  /// Where the compiler has the standard catalog.
  std::string_view LibraryDir;

  void fields(auto &Visit) { Visit(Entries, LibraryDir); }
};

/// What an object passes to __het_register_catalog.
struct Unit {
  const char *Record;
  void *const *Thunks;
};

/// A call whose candidates the compiler has settled.
struct SiteRecord {
  static constexpr abi::RecordKind Kind = abi::RecordKind::Catalog;
  std::string_view Operation, Hint, Arguments;
  char Result = 0;
  std::vector<Entry> Entries;

  void fields(auto &Visit) {
    Visit(Operation, Hint, Arguments, Result, Entries);
  }
};

/// The entries of one file.
struct Catalog {
  std::string_view keep(std::string_view Text) {
    auto *Copy = static_cast<char *>(Memory.allocate(Text.size() + 1, 1));
    Copy[Text.copy(Copy, Text.size())] = '\0';
    return {Copy, Text.size()};
  }

  std::string Path;
  std::vector<Entry> Entries;
  std::pmr::monotonic_buffer_resource Memory;
};

/// In the compiler's own folder.
constexpr std::string_view StandardLibrary = "libhet_standard.so";

/// A kernel may be listed by several objects, and by a JSON file too. This
/// keeps the entry with the highest priority, in the place of the first.
void dropRepeats(std::vector<const Entry *> &Entries);

/// "cpu,bpf" as bits. The error is a whole message.
std::expected<uint8_t, std::string> parseDevices(std::string_view List);
std::expected<uint8_t, std::string> parseGroups(std::string_view List);
std::string describeGroups(uint8_t Groups);
/// The kind of the device called \p Name.
Devices kindOf(std::string_view Name);

} // namespace het::catalog
