// What one kind of BPF device can run. docs/bpf-profiles.md has the file
// format. Check.h says what an object needs that a profile lacks, and Host.h
// has a running program's profiles: impersonatedProfile() for the user-space
// executor, and kernelProfile() for Linux.
#pragma once

#include "targets/bpf/bytecode/Instruction.h"

#include <bitset>
#include <expected>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace het::bpf::bytecode {

/// "base64", or "extension".
std::string_view nameOf(Group Which);
/// One of allForms(), or null.
const Form *formNamed(std::string_view Name);

/// What a device numbers.
enum class Feature : uint8_t { Helper, MapKind, ProgramType };
/// Linux's names, by number: "map_lookup_elem", "hash", "xdp".
std::span<const std::string_view> linuxNames(Feature Of);

/// A device's helpers, kinds of map or types of program.
struct FeatureSet {
  Feature Of;
  /// By number. Without a list, it has all that Linux has or will have.
  std::optional<std::map<uint32_t, std::string>> Listed = {};

  bool has(uint32_t Number) const {
    return !Listed || Listed->contains(Number);
  }
  /// Whether it has \p Name, under whichever number.
  bool has(std::string_view Name) const;
  /// Whether it has \p Name under Linux's number.
  bool hasAsLinux(std::string_view Name) const;
  /// The device's name, or else Linux's, or else the number.
  std::string nameOf(uint32_t Number) const;
};

enum class LoopKind : uint8_t {
  None,
  /// A verifier must see that each ends, or else it must use may_goto.
  Bounded,
  Any,
};

struct Profile {
  static constexpr int FormatVersion = 1;

  std::string Name, Description;
  /// By index into allForms(). The kinds of call are forms too: call (of a
  /// helper), call_local, call_btf and callx.
  std::bitset<256> Forms;
  bool BigEndian = false;

  /// The widest values that a 64-bit multiplication or division may be given.
  unsigned MultiplyBits = 64, DivideBits = 64;
  bool ConstantDivisor = false;

  /// For a chain of calls, whose frames are each rounded up to FrameAlignment.
  unsigned StackBytes = 512, FrameAlignment = 16;
  /// In frames, so 1 means no local calls.
  unsigned CallDepth = 8;
  /// For a program with all that it calls, in slots of eight bytes.
  unsigned MaxInstructions = 1'000'000;
  LoopKind Loops = LoopKind::Bounded;

  FeatureSet Helpers{Feature::Helper}, MapKinds{Feature::MapKind},
      ProgramTypes{Feature::ProgramType};
  /// The most for a map's key and value together. 0 means no limit.
  unsigned MapEntryBytes = 0;

  bool allows(const Form &Which) const { return Forms[indexOf(Which)]; }
  /// \p FormName must be the name of one of allForms().
  bool allows(std::string_view FormName) const;
  /// Whether it has every instruction of \p Which.
  bool has(Group Which) const;
  bool allowsLocalCalls() const {
    return allows("call_local") && CallDepth > 1;
  }

  void set(const Form &Which, bool Allowed) { Forms[indexOf(Which)] = Allowed; }
  /// Also adds the groups that \p Which includes.
  void add(Group Which);

private:
  static size_t indexOf(const Form &Which) {
    return &Which - allForms().data();
  }
};

/// The error is a whole message.
using ProfileOrError = std::expected<Profile, std::string>;

/// A shipped profile's name, a file's path, or groups with commas between.
ProfileOrError findProfile(std::string_view Text);
/// Linux's profile with only the instructions of \p List: "base64,atomic32".
ProfileOrError profileOfGroups(std::string_view List);
ProfileOrError parseProfile(std::string_view Json, std::string_view FileName);
/// A file that parseProfile reads back.
std::string toJson(const Profile &Device);

/// The default.
const Profile &linuxProfile();
std::vector<std::string_view> shippedProfileNames();

/// Reads --bpf-profile=P or --bpf-groups=LIST. Nothing for any other word.
std::optional<ProfileOrError> profileOfFlag(std::string_view Word);

} // namespace het::bpf::bytecode
