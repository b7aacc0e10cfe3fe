// Any bytecode is refused, or else runs to a result or a stop.

#include "runtime/Error.h"
#include "targets/bpf/executor/environment/Event.h"
#include "targets/bpf/translator/Translate.h"

#include <cstring>

using namespace het::runtime::bpf::executor;

/// LLVM's headers would poison memory that its library does not unpoison.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}

extern "C" size_t LLVMFuzzerMutate(uint8_t *Bytes, size_t Size, size_t Most);

/// Nearly every change to the bytes alone would be refused at once.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *Bytes, size_t Size,
                                          size_t Most, unsigned Seed) {
  using bytecode::Instruction;
  Size = LLVMFuzzerMutate(Bytes, Size, Most);
  if (Seed % 8 == 0 || Size < sizeof(Instruction))
    return Size;
  std::span Slots(reinterpret_cast<Instruction *>(Bytes),
                  Size / sizeof(Instruction));
  for (size_t Slot = 0; Slot < Slots.size(); Slot += 1 + Slots[Slot].isWide()) {
    Instruction &I = Slots[Slot];
    if (!formOf(I))
      I = {BPF_ALU64 | BPF_ADD, uint8_t(I.Destination % 10), 0, 0, I.Immediate};
  }
  Slots.back() = {BPF_JMP | BPF_EXIT};
  return Slots.size_bytes();
}

extern "C" int LLVMFuzzerTestOneInput(const char *Bytes, size_t Size) {
  static const Settings Options{.Seconds = 0.005,
                                .Print = [](std::string_view) {},
                                .Translate = het::bpf::translator::translate};
  std::vector<bytecode::Instruction> Slots(Size / sizeof Slots[0]);
  if (!Slots.empty())
    std::memcpy(Slots.data(), Bytes, std::span(Slots).size_bytes());
  try {
    testRun(Program(Slots, Options), {std::string(100, '\x81')});
  } catch (const het::runtime::Error &Why) {
    // These would be the translator's own faults.
    std::string_view Text = Why.what();
    if (Text.contains("its translation") || Text.contains("the optimiser"))
      throw;
  }
  return 0;
}
