// A program that is ready to run in user space, with its maps.
#pragma once

#include "targets/bpf/bytecode/Link.h"
#include "targets/bpf/bytecode/Profile.h"
#include "targets/bpf/executor/Code.h"
#include "targets/bpf/executor/environment/Map.h"
#include "targets/bpf/executor/environment/ObjectFile.h"

namespace het::runtime::bpf::executor {

struct Settings {
  /// The device to impersonate. By default, HET_BPF_PROFILE's.
  static const bytecode::Profile &defaultDevice();

  /// As for Code.
  std::string LibraryDir = {};
  bytecode::Profile Device = defaultDevice();
  double Seconds = defaultSeconds();
  /// Whether probe_read_user sees this process, as it does in Linux. That is
  /// only for the process's own programs.
  bool ReadsProcess = false;
  /// Takes what printk writes.
  std::function<void(std::string_view)> Print = printLine;
  /// If set, it stands in for the cache and the translator's process.
  std::function<std::string(const abi::executor::Request &)> Translate = {};

private:
  static void printLine(std::string_view Text);
};

/// What r1 points to.
enum class Context : uint8_t {
  /// The window itself, and r2 is its size.
  Memory,
  Xdp,
  /// A __sk_buff whose data starts at the Ethernet header.
  Tc,
  /// A __sk_buff whose data starts after it.
  Socket,
  /// Bytes that the program may change.
  Syscall,
  /// Bytes that it may only read.
  Trace,
};

inline bool hasPacket(Context Kind) {
  return Kind == Context::Xdp || Kind == Context::Tc || Kind == Context::Socket;
}

class Program {
public:
  using MapSource =
      std::function<std::shared_ptr<Map>(const bytecode::MapDefinition &)>;

  // These throw Error for what the device or the executor lacks.
  /// Bare bytecode, whose context is Context::Memory.
  Program(std::span<const bytecode::Instruction> Bytecode, Settings With);
  Program(std::shared_ptr<const ObjectFile> From,
          const bytecode::Function &Entry, const MapSource &MapFor,
          Settings With);

  /// As in "filter.c:12: instruction 7 of 'filter'".
  std::string placeOf(std::optional<uint64_t> Slot) const;

  const Settings Options;
  Context Kind = Context::Memory;
  /// The bytecode has their addresses, which follow from their indices.
  std::vector<std::shared_ptr<Map>> Maps;
  std::unique_ptr<Code> Translated;

private:
  std::expected<uint64_t, std::string> resolve(const bytecode::Reference &What,
                                               const MapSource &MapFor);
  void checkProfile(std::string_view Type) const;
  void bindHelpers();
  void divertTailCall(uint64_t Slot);
  void translate();

  std::shared_ptr<const ObjectFile> File;
  bytecode::LinkedProgram Linked{};
  std::vector<const bytecode::MapDefinition *> Definitions;
  /// The slot of the tail call that each stub after the code serves.
  std::vector<uint64_t> TailCalls;
};

} // namespace het::runtime::bpf::executor
