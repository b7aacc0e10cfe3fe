// What the compiler writes into an object and the runtime reads from it.
//
// An object with kernels holds one Unit, which a constructor passes to
// __het_register. A Unit points at records: self-describing byte strings with
// no pointers in them, so that tools can read them from any ELF file without
// applying relocations. docs/object-format.md describes the bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace het::abi {

/// The version of every structure and record in this file.
constexpr uint32_t Version = 1;

/// The section that holds an object's records, each padded to RecordAlign.
constexpr std::string_view RecordSection = "het_records";
constexpr size_t RecordAlign = 8;

constexpr uint64_t MaxBlockThreads = 1024;
constexpr uint64_t MaxArgumentBytes = 64 << 10;
/// The alignment of a launch's packed arguments. A kernel copies an argument
/// that needs more.
constexpr size_t ArgumentAlign = 16;
constexpr size_t MemoryAlign = 256;

/// Marks the failure message of an assertion in CUDA, at the place where the
/// block and thread belong.
constexpr std::string_view CudaAssertion = "Assertion `";

/// One thread of a grid launch.
struct Position {
  uint32_t Block[3];
  uint32_t Thread[3];
};

enum class KernelKind : uint32_t {
  Range, ///< One call for each index below Grid[0].
  Grid,  ///< Blocks of threads, with shared memory and barriers.
};

/// The size of a launch. A range launch sets only Grid[0]; the rest are ones.
struct Shape {
  uint64_t Grid[3];
  uint64_t Block[3];
  uint64_t SharedBytes;

  uint64_t blocks() const { return Grid[0] * Grid[1] * Grid[2]; }
  uint64_t threads() const { return Block[0] * Block[1] * Block[2]; }
  bool operator==(const Shape &) const = default;
};

/// The addresses from Begin up to End.
struct Extent {
  uint64_t Begin = 0, End = 0;

  bool empty() const { return Begin >= End; }
  bool overlaps(Extent Other) const {
    return std::max(Begin, Other.Begin) < std::min(End, Other.End);
  }
  bool operator==(const Extent &) const = default;
};

/// Host and device memory that hold the same bytes.
struct Mirror {
  Extent Host, Device;

  bool operator==(const Mirror &) const = default;
};

struct ImageRef {
  const char *Record; ///< An ImageRecord; null ends the list.
  const void *Code;   ///< The table of an image that is linked into the host.
};

struct Unit {
  uint32_t Version;
  const char *Kernels;    ///< A KernelsRecord.
  const void *const *Ids; ///< Of the record's kernels, then its variables.
  const ImageRef *Images;
};

enum class RecordKind : uint32_t {
  Kernels = 1,
  Image = 2,
  Link = 3,
  Catalog = 4
};

/// Where one argument is among the packed ones.
struct ArgumentPlace {
  uint32_t Offset = 0, Size = 0;

  void fields(auto &Visit) { Visit(Offset, Size); }
};

/// One test of a launch. An offset counts through the launch's Shape, and then
/// through its packed arguments.
struct Condition {
  enum Test : uint32_t {
    Within,  ///< In Operand bits, the number less Low is at most Span.
    Aligned, ///< The pointer is a multiple of Operand.
    Apart,   ///< It and the pointer at offset Operand share no allocation.
  } Kind = Within;
  uint32_t Offset = 0, Operand = 0;
  uint64_t Low = 0, Span = 0;

  void fields(auto &Visit) { Visit(Kind, Offset, Operand, Low, Span); }
};

struct KernelInfo {
  std::string_view Name;      ///< For people.
  std::string_view Entry;     ///< A C identifier, unique within the unit.
  std::string_view IdSymbol;  ///< The symbol whose address is the ID.
  std::string_view Signature; ///< As in "range(f32, ptr, ptr)".
  KernelKind Kind = KernelKind::Range;
  uint32_t ArgumentBytes = 0;
  /// Where the packed arguments hold pointers.
  std::vector<uint32_t> PointerOffsets;
  /// For a CUDA kernel, one for each parameter in the source.
  std::vector<ArgumentPlace> Arguments;
  /// The static shared memory that it reaches.
  uint32_t SharedBytes = 0;
  /// From __launch_bounds__, or 0.
  uint32_t MaxThreads = 0;
  /// The __CUDA_ARCH__ of its first image, in tens, or 0.
  uint32_t PtxVersion = 0;
  /// Whether it waits for other blocks, so that all must run at once.
  bool Cooperative = false;
  /// Why a target that was not asked for has no image of it, or "".
  std::string_view Unavailable;
  /// If there are any, this is a version of the kernel that has the same ID and
  /// none. A launch runs the first version whose conditions it meets.
  std::vector<Condition> Conditions;
  /// All that it reads and writes, as the AccessSteps of runtime/Footprint.h up
  /// to an EndLaunch. Empty if that is not known.
  std::string_view Accesses;
  /// Where the inputs of Accesses are, with offsets as in a Condition.
  std::vector<ArgumentPlace> Inputs;

  void fields(auto &Visit) {
    Visit(Name, Entry, IdSymbol, Signature, Kind, ArgumentBytes, PointerOffsets,
          Arguments, SharedBytes, MaxThreads, PtxVersion, Cooperative,
          Unavailable, Conditions, Accesses, Inputs);
  }
};

/// A variable that lives on the device, which the host reaches by its ID.
struct VariableInfo {
  std::string_view Name;  ///< For people.
  std::string_view Entry; ///< A C identifier, unique within the unit.
  uint64_t Size = 0;

  void fields(auto &Visit) { Visit(Name, Entry, Size); }
};

struct KernelsRecord {
  static constexpr RecordKind Kind = RecordKind::Kernels;
  std::string_view UnitKey; ///< Ties the records of one unit together.
  std::string_view Source;
  std::vector<KernelInfo> Kernels;
  std::vector<VariableInfo> Variables;

  void fields(auto &Visit) { Visit(UnitKey, Source, Kernels, Variables); }
};

struct ImageRecord {
  static constexpr RecordKind Kind = RecordKind::Image;
  std::string_view UnitKey;
  std::string_view Target;                 ///< "cpu", "bpf", "sm_90".
  std::string_view Format;                 ///< "native", "elf", "ptx", "cubin".
  std::vector<std::string_view> Entries;   ///< The kernels that it holds.
  std::vector<std::string_view> Variables; ///< Likewise, by their entries.
  /// What went wrong when a kernel reports failure site N + 1.
  std::vector<std::string_view> Failures;
  std::string_view Bytes; ///< Aligned to RecordAlign, and followed by a NUL.

  void fields(auto &Visit) {
    Visit(UnitKey, Target, Format, Entries, Variables, Failures, Bytes);
  }
};

struct DeviceCode {
  std::string_view Target;
  std::string_view Bitcode; ///< The target's view, before lowering.

  void fields(auto &Visit) { Visit(Target, Bitcode); }
};

enum class LinkWork : uint32_t {
  None,  ///< The unit has its images.
  Own,   ///< The link must make them.
  Joint, ///< The link must make one unit of all such, which may share
         ///< variables.
};

/// Device code that the link needs: a unit that exports device functions, or
/// one whose images wait for functions from other units.
struct LinkRecord {
  static constexpr RecordKind Kind = RecordKind::Link;
  std::string_view UnitKey;
  std::string_view Source;
  LinkWork Work = LinkWork::None;
  uint32_t OptLevel = 0;
  std::vector<std::string_view> Exports;
  std::vector<DeviceCode> Code;
  /// As JSON. Empty if none was named.
  std::string_view BpfProfile = {};

  void fields(auto &Visit) {
    Visit(UnitKey, Source, Work, OptLevel, Exports, Code, BpfProfile);
  }
};

struct RecordHeader {
  static constexpr uint32_t ExpectedMagic = 0x52544548; // "HETR"
  uint32_t Magic;
  uint32_t Version;
  RecordKind Kind;
  uint32_t Size; ///< With this header and the padding.
};

inline RecordHeader headerOf(const char *Record) {
  RecordHeader Header;
  std::memcpy(&Header, Record, sizeof Header);
  return Header;
}

namespace detail {

constexpr size_t padded(size_t Size) {
  return (Size + RecordAlign - 1) / RecordAlign * RecordAlign;
}

/// A number is one 64-bit word. A string is its length, its bytes, a NUL and
/// padding. A list is its length and its elements.
class Writer {
public:
  std::string Bytes = std::string(sizeof(RecordHeader), '\0');

  void operator()(auto &...Fields) { (write(Fields), ...); }

private:
  void word(uint64_t Word) {
    Bytes.append(reinterpret_cast<const char *>(&Word), sizeof Word);
  }
  void write(std::string_view Text) {
    word(Text.size());
    Bytes.append(Text).resize(padded(Bytes.size() + 1));
  }
  template <class T> void write(std::vector<T> &List) {
    word(List.size());
    for (T &Element : List)
      write(Element);
  }
  template <class T> void write(T &Field) {
    if constexpr (std::is_class_v<T>)
      Field.fields(*this);
    else
      word(static_cast<uint64_t>(Field));
  }
};

class Reader {
public:
  explicit Reader(std::string_view Bytes) : Rest(Bytes) {}

  bool Damaged = false;

  void operator()(auto &...Fields) { (read(Fields), ...); }

private:
  std::string_view take(uint64_t Size) {
    Damaged |= Size > Rest.size();
    std::string_view Taken = Rest.substr(0, Damaged ? 0 : Size);
    Rest.remove_prefix(Taken.size());
    return Taken;
  }
  uint64_t word() {
    uint64_t Word = 0;
    take(sizeof Word).copy(reinterpret_cast<char *>(&Word), sizeof Word);
    return Word;
  }
  void read(std::string_view &Text) {
    Text = take(word());
    take(padded(Text.size() + 1) - Text.size());
  }
  template <class T> void read(std::vector<T> &List) {
    for (uint64_t Left = word(); Left && !Damaged; --Left)
      read(List.emplace_back());
  }
  template <class T> void read(T &Field) {
    if constexpr (std::is_class_v<T>)
      Field.fields(*this);
    else
      Field = static_cast<T>(word());
  }

  std::string_view Rest;
};

} // namespace detail

template <class Record> std::string encode(Record Value) {
  detail::Writer Out;
  Value.fields(Out);
  RecordHeader Header{RecordHeader::ExpectedMagic, Version, Record::Kind,
                      static_cast<uint32_t>(Out.Bytes.size())};
  std::memcpy(Out.Bytes.data(), &Header, sizeof Header);
  return std::move(Out.Bytes);
}

/// Reads the record that starts \p Bytes. The result points into \p Bytes.
template <class Record> std::optional<Record> decode(std::string_view Bytes) {
  if (Bytes.size() < sizeof(RecordHeader))
    return std::nullopt;
  RecordHeader Header = headerOf(&Bytes.front());
  if (Header.Magic != RecordHeader::ExpectedMagic ||
      Header.Version != Version || Header.Kind != Record::Kind ||
      Header.Size < sizeof Header || Header.Size > Bytes.size())
    return std::nullopt;
  detail::Reader In(Bytes.substr(sizeof Header, Header.Size - sizeof Header));
  Record Value;
  Value.fields(In);
  if (In.Damaged)
    return std::nullopt;
  return Value;
}

} // namespace het::abi
