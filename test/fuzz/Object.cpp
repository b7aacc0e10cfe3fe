// Any file is refused, or else its maps can be made and its programs linked.

#include "runtime/Error.h"
#include "targets/bpf/executor/environment/Instance.h"

using namespace het::runtime::bpf::executor;
using het::runtime::Error;

static void attempt(auto Step) {
  try {
    Step();
  } catch (const Error &Refusal) {
    if (!*Refusal.what())
      std::abort();
  }
}

extern "C" int LLVMFuzzerTestOneInput(const char *Bytes, size_t Size) {
  // Nothing is run, so any byte will do for machine code.
  static const Settings Options{.Translate = [](const auto &) {
    return het::abi::encode(het::abi::executor::Reply{"", "?"});
  }};
  attempt([&] {
    Instance Loaded(
        std::make_shared<ObjectFile>(std::string(Bytes, Size), "input"),
        Options);
    const bytecode::Object &File = Loaded.File->Parsed;
    for (const bytecode::Function &Each : File.Functions)
      attempt([&] { Loaded.program(Each)->placeOf(Each.Slots - 1); });
    for (const bytecode::MapDefinition &Each : File.Maps)
      attempt([&] { Loaded.map(Each); });
    for (const bytecode::Symbol &Each : File.Symbols)
      if (Loaded.File->homeOf(Each) && Each.Size)
        attempt([&] { Loaded.variable(Each).back() = {}; });
  });
  return 0;
}
