// What BPF code needs of a device, and what a device's profile lacks of that.
#pragma once

#include "targets/bpf/bytecode/Inventory.h"
#include "targets/bpf/bytecode/Profile.h"

namespace het::bpf::bytecode {

/// One reason why a device cannot take some code.
struct Lack {
  std::string Cause;
  /// Empty if it is about a map or the whole object.
  std::string Function = {};
  /// Of the instruction in that function, if one is at fault.
  std::optional<size_t> Slot = {};
  Inventory::Line Source = {};
  /// The instruction that the device does not have, if that is the reason.
  const Form *Missing = nullptr;

  /// "FILE:LINE: CAUSE (instruction SLOT of 'FUNCTION')", as far as is known.
  std::string text() const;
  /// The same without the source's place.
  std::string message() const;
};

/// In the order of the code.
std::vector<Lack> findLacks(const Inventory &Code, const Profile &Device);

/// "needs mul64, of the group divmul64, which the BPF device 'nfp' lacks".
std::string describeLack(const Profile &Device, const Form &Wanted);

/// Lines of "KIND: NAME...", for the groups, the instructions outside them, the
/// stack, loops, helpers, maps and program types. \p Names numbers the helpers
/// and maps.
std::string describeNeeds(const Inventory &Code, const Profile &Names);

} // namespace het::bpf::bytecode
