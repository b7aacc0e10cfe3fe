// Any object and any bytecode can be checked against a profile.

#include "targets/bpf/bytecode/Check.h"
#include "targets/bpf/bytecode/Object.h"

#include <cstring>

using namespace het::bpf::bytecode;

extern "C" int LLVMFuzzerTestOneInput(const char *Bytes, size_t Size) {
  static const Profile Strict =
      *parseProfile(R"({"base": "nfp", "loops": "none"})", "strict");
  std::vector<Instruction> Raw(Size / sizeof(Instruction));
  if (!Raw.empty())
    std::memcpy(Raw.data(), Bytes, std::span(Raw).size_bytes());
  auto File = Object::read({Bytes, Size});
  Inventory Code = File ? inventoryOf(*File) : inventoryOf(Raw);
  // What the default refuses, a device with less refuses too.
  if (findLacks(Code, Strict).size() < findLacks(Code, linuxProfile()).size() ||
      describeNeeds(Code, Strict).empty())
    std::abort();
  return 0;
}
