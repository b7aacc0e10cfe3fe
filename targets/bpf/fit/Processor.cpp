// LLVM has no switch for one instruction, only four processors that each add
// several. A device that lacks one of those gets the processor before it.

#include "targets/bpf/fit/Fit.h"

using namespace llvm;

namespace het::bpf {

static bool allowsAll(const bytecode::Profile &Device, StringRef Names) {
  return all_of(split(Names, ' '),
                [&](StringRef Name) { return Device.allows(Name); });
}

Error checkDevice(const bytecode::Profile &Device, const Triple &Triple) {
  std::string Subject = "the BPF device '" + Device.Name + "'";
  if (!allowsAll(Device, "mov64 add64 ldx64 stx64"))
    return createStringError(
        Subject + " lacks the group base64. Pointers in BPF have 64 bits, so "
                  "no compiled program can do without it");
  if (Device.BigEndian == Triple.isLittleEndian())
    return createStringError(
        Subject + (Device.BigEndian
                       ? " is big-endian, but this code is little-endian"
                       : " is little-endian, but this code is big-endian"));
  return Error::success();
}

StringRef processorFor(const bytecode::Profile &Device, StringRef Wanted) {
  // Signed division, which came with v4, is rewritten by itself.
  static constexpr std::pair<StringRef, StringRef> Additions[] = {
      {"v2", "jlt64 jle64 jslt64 jsle64"},
      {"v3", "jeq32 jne32 jgt32 jge32 jlt32 jle32 jsgt32 jsge32 jslt32 jsle32"},
      {"v4", "movsx32 movsx64 ldxs8 ldxs16 ldxs32 bswap16 bswap32 bswap64 ja32 "
             "st8 st16 st32 st64"}};
  Wanted = StringSwitch<StringRef>(Wanted)
               .Case("generic", "v1")
               .Cases({"v1", "v2", "v3"}, Wanted)
               .Default("v4");
  StringRef Chosen = "v1";
  for (auto [Name, Forms] : Additions) {
    if (Name > Wanted || !allowsAll(Device, Forms))
      break;
    Chosen = Name;
  }
  return Chosen;
}

bool needsAlu32(const bytecode::Profile &Device) {
  return any_of(bytecode::allForms(), [&](const bytecode::Form &Each) {
    StringRef Name = Each.Name;
    if (!Device.allows(Each))
      return false;
    // Without them, LLVM's only atomic is addition, and it widens arithmetic.
    return Name.contains("xchg") ||
           (Name.starts_with("atomic") && !Name.starts_with("atomic_add")) ||
           (Each.In == bytecode::Group::DivMul32 &&
            !Device.allows((Name.drop_back(2) + "64").str()));
  });
}

} // namespace het::bpf
