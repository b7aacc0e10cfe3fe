// Any text is refused with a place, or is a profile that survives being written.

#include "targets/bpf/bytecode/Profile.h"

using namespace het::bpf::bytecode;

extern "C" int LLVMFuzzerTestOneInput(const char *Bytes, size_t Size) {
  std::ignore = profileOfGroups({Bytes, Size});
  ProfileOrError Read = parseProfile({Bytes, Size}, "input");
  if (!Read) {
    if (!Read.error().starts_with("input:"))
      std::abort();
    return 0;
  }
  std::string Written = toJson(*Read);
  if (parseProfile(Written, "output").transform(toJson) != Written)
    std::abort();
  return 0;
}
