// What a BPF image and the device that runs it agree on. docs/bpf.md has the
// whole picture.
#pragma once

#include "runtime/Schedule.h"

namespace het::abi::bpf {

/// Linux refuses variable offsets of 2^29 and more, except into an arena.
constexpr uint64_t MaxArrayBytes = 1 << 29, ArenaBytes = uint64_t{1} << 32;
/// One range check covers this many bytes, so the map is that much larger than
/// the heap.
constexpr uint64_t CheckedBytes = 4096;

/// The heap and then CheckedBytes, as the one element of an array map. The
/// device may put an arena in its place.
constexpr std::string_view HeapMap = "het_heap";
struct HeapLimit {
  uint64_t LastOffset;
  uint64_t IsArena;
};
/// Holds the HeapLimit.
constexpr std::string_view LimitSection = ".rodata.het_limit";
/// Holds the Manifest. No program refers to it.
constexpr std::string_view ManifestSection = ".rodata.het_manifest";

/// The only helpers that kernels call.
constexpr uint32_t MapLookupHelper = 1, NanosecondsHelper = 5;

constexpr std::string_view OutsideHeap =
                               "an access outside the BPF heap, through a null "
                               "or foreign pointer or an index out of range",
                           OrMisaligned = ", or a misaligned atomic";

/// What a program returns. Anything else means that Linux cut it short.
constexpr uint32_t SliceEnded = 0x48455421;

/// A state from zero up is a point at which the kernel can resume. One below
/// DoneState is a failure.
constexpr int64_t StartState = 0;
constexpr int64_t DoneState = -1;
constexpr int64_t stateOfFailure(uint32_t Site) { return DoneState - Site; }
constexpr uint32_t siteOfFailure(int64_t State) { return DoneState - State; }

/// What a kernel suspends itself to ask of the device. These are the words of
/// the vocabulary with the same names.
enum class Service : uint64_t {
  None,
  Barrier,
  WarpSync,
  Yield,
  AwaitFlip,
  Print,
  Allocate,
  Free,
};

/// How often a thread polls before it asks to yield.
constexpr unsigned PollsPerYield = 128;

/// The start of a program's context. The kernel's variables follow it.
struct Context {
  int64_t State;
  int64_t Fuel;  ///< The loop iterations that are left in this slice.
  uint64_t Zero; ///< The verifier does not know that it is.
  uint64_t HeapBase;
  // Addresses in the heap.
  uint64_t Request;
  uint64_t Locals;
  uint64_t Constants;
  uint64_t Shared;
  uint64_t Stack, StackEnd;
  /// The one thread that runs. With Schedule::Loops, only one that has failed.
  uint64_t Block[3], Thread[3];
  Shape Size;
  uint64_t Polls;
  Service Wanted;
  uint64_t Operands[2]; ///< The first is also the result.
};
/// An instruction's offset has 16 bits, with a sign.
constexpr uint32_t MaxContextBytes = 1 << 15;

/// One thread's share of a launch. The packed arguments follow it.
struct alignas(ArgumentAlign) Request {
  uint64_t Begin, End; ///< Items or blocks.
  Shape Size;
};

/// One program of a kernel.
struct Variant {
  std::string_view Program;
  uint32_t ContextBytes = 0;
  /// It uses pointers as they are, and loops freely. Linux would refuse it.
  bool IsFlat = false;

  void fields(auto &Visit) { Visit(Program, ContextBytes, IsFlat); }
};

struct KernelPlan {
  std::string_view Entry;
  Schedule How = Schedule::Loops;
  uint64_t LocalBytes = 0;
  /// The dynamic shared memory follows.
  uint64_t SharedBytes = 0;
  bool UsesStack = false;
  /// Its atomics are plain accesses, as the profile has no others.
  bool OneThread = false;
  /// The fastest first. A device takes the first that it can.
  std::vector<Variant> Variants;

  void fields(auto &Visit) {
    Visit(Entry, How, LocalBytes, SharedBytes, UsesStack, OneThread, Variants);
  }
};

struct Initializer {
  uint64_t Offset = 0;
  std::string_view Bytes;

  void fields(auto &Visit) { Visit(Offset, Bytes); }
};

struct Manifest {
  static constexpr RecordKind Kind = RecordKind::Image;
  std::vector<KernelPlan> Kernels;
  /// The size of the pool of constants and variables, which the device puts
  /// into the heap. It is zero except for Initializers.
  uint64_t PoolBytes = 0;
  std::vector<Initializer> Initializers;
  /// Where in the pool those are that the host reaches by ID.
  std::vector<uint64_t> Variables;
  /// The 64-bit words of the pool to which its own start must be added.
  std::vector<uint64_t> Relocations;
  bool SuitsArena = true;
  /// Where the compiler has the executor's translator.
  std::string_view LibraryDir;

  void fields(auto &Visit) {
    Visit(Kernels, PoolBytes, Initializers, Variables, Relocations, SuitsArena,
          LibraryDir);
  }
};

} // namespace het::abi::bpf
