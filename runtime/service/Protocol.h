// What hetd and its clients agree on. docs/service.md has the whole picture.
//
// The service gives each client one sparse file. Its start is the Portal and
// then the heap, which the service maps at Welcome::Base. Descriptors name
// memory by its address there.
#pragma once

#include "runtime/Abi.h"
#include "runtime/Error.h"

#include <atomic>
#include <chrono>
#include <sys/un.h>

namespace het::runtime::service {

constexpr uint32_t Magic = 0x44544548, Version = 1; // "HETD"

/// Throws Error if \p Path cannot be a socket's.
sockaddr_un addressOf(const std::string &Path);

struct Hello {
  uint32_t Magic, Version;
  /// Whether kernels may use any address of the client.
  uint32_t SharesAddresses;
};

/// Comes with the file, unless there is a refusal.
struct Welcome {
  uint32_t Magic, Version;
  char Refusal[248];
  uint64_t Base, Bytes;
  uint32_t Pasid, Threads, BpfGroups, HasRoot;
  char Target[16], Description[240];
};

// The other parts of the file. The first two are indexed by a client's address.
constexpr uint64_t AddressLimit = uint64_t{1} << 48;
/// The pages that the service has asked for.
constexpr uint64_t PagesAt = AddressLimit;
/// What those held before a kernel could write to them.
constexpr uint64_t OriginalsAt = 2 * AddressLimit;
/// All that kernels have printed.
constexpr uint64_t OutputAt = 3 * AddressLimit;
constexpr uint64_t FileBytes = 4 * AddressLimit;

constexpr size_t HugePageBytes = 2 << 20;

/// A number of 31 bits that one side sets and the other waits on. Neither makes
/// a system call unless the wait is long.
class Signal {
public:
  static constexpr uint32_t Mask = (1U << 31) - 1;

  uint32_t value() const { return Word.load(std::memory_order_acquire) & Mask; }
  void set(uint32_t Value) {
    if (Word.exchange(Value & Mask, std::memory_order_acq_rel) & Asleep)
      wake();
  }
  /// Returns the value once it is not \p Seen, or else after about \p Longest.
  uint32_t await(uint32_t Seen, std::chrono::milliseconds Longest);
  void wake();

private:
  static constexpr uint32_t Asleep = ~Mask;

  std::atomic<uint32_t> Word;
};

enum class Opcode : uint8_t {
  None,
  /// Source is a Shape and then the arguments of kernel Id. Runs its items or
  /// blocks from the first operand up to the second.
  Execute = 0x40,
  /// The reply is the time, by the steady clock. It goes in the work ring.
  Stamp,
  /// Source is a list of sizes, and the reply has an address for each.
  Allocate,
  /// Frees the allocation at Source, or with none, all that kernels have made.
  Release,
  /// Source is an abi::ImageRecord. The reply is a Loaded, and then the address
  /// of each variable.
  Load,
  /// Source is an abi::KernelsRecord with one kernel of program Id. The reply
  /// is the kernel's ID.
  Activate,
  /// Forgets program Id and its kernels, unless one is running.
  Unload,
  /// The reply is a het_counters.
  Count,
  /// Source is a name under the root, and the first operand says how to open
  /// it. The reply is the file's ID, which those below take.
  Open,
  Close,
  /// The reply is a het_namespace.
  Describe,
  /// Between Source and the offset in the first operand. The reply is the size.
  Read,
  Write,
  Flush,
};

struct Loaded {
  uint64_t Id;
  abi::Extent Constants;
};

struct alignas(64) WorkDescriptor {
  /// Whatever the client puts here, the service overwrites it.
  uint32_t Pasid = 0;
  enum Flag : uint8_t {
    Skip = 1,
    /// Skipped too, if an earlier one of the chain has failed.
    Chained = 2,
    /// Forgets any such failure first.
    NewChain = 4,
  };
  uint8_t Flags = 0, Reserved[2]{};
  Opcode Operation{};
  uint64_t Completion = 0;
  uint64_t Source = 0;
  /// ReplyBytes for the reply, or for the text of an error.
  uint64_t Destination = 0;
  uint32_t Size = 0; ///< Of the source.
  uint32_t Id = 0;
  uint64_t Operands[3]{};
};
static_assert(sizeof(WorkDescriptor) == 64);

enum class Status : uint8_t {
  Pending = 0,
  Success = 1,
  Fault = 3,
  BadDescriptor = 0x10,
  /// Any other failure is this plus its het_status.
  Other = 0x20,
};
Status statusOf(het_status Code);
het_status codeOf(Status Failure);

struct alignas(32) Completion {
  /// A Status, and above it the number of its descriptor in the ring.
  Signal State;
  uint32_t Bytes; ///< Of the reply.
  uint64_t FaultAddress;

  static uint32_t stateOf(uint64_t Number, Status Outcome) {
    return (Number << 8 | static_cast<uint8_t>(Outcome)) & Signal::Mask;
  }
};
static_assert(sizeof(Completion) == 32);

constexpr size_t ReplyBytes = abi::MaxArgumentBytes + 4096;

/// A client's own way into the service's queue. Descriptor number N is in slot
/// N % Slots, and they complete in order.
template <size_t Count> struct Ring {
  static constexpr size_t Slots = Count;

  alignas(64) Signal Submitted;
  WorkDescriptor Descriptors[Slots];
  Completion Completions[Slots];
  /// One more than the number of a descriptor that is to stop.
  std::atomic<uint64_t> Cancelled[Slots];
  /// For sources and replies. Only the pages in use cost memory.
  alignas(64) std::byte Small[Slots][192];
  alignas(64) std::byte Large[Slots][ReplyBytes];
};
using WorkRing = Ring<1024>;
/// For all the rest, so that none of that waits for a kernel.
using ControlRing = Ring<1>;

struct PageRequest {
  enum class Kind : uint64_t {
    Fetch,     ///< Copy them to PagesAt.
    MayWrite,  ///< Say whether they can be written.
    WriteBack, ///< Take the bytes that differ from those at OriginalsAt.
  };
  Kind What;
  uint64_t Address;
  /// The client lowers this to what it grants.
  uint64_t Bytes;
};

struct PageChannel {
  alignas(64) Signal Asked;
  uint64_t Count;
  PageRequest Batch[64];
  alignas(64) Signal Answered;
};

struct alignas(HugePageBytes) Portal {
  WorkRing Work;
  ControlRing Control;
  PageChannel Pages;
  /// How much output there is, and how much of it the client has taken.
  alignas(64) std::atomic<uint64_t> Printed, Taken;
};

} // namespace het::runtime::service
