#include "runtime/Launch.h"

#include "runtime/Trace.h"
#include <thread>

namespace het::runtime {

Error LoadedKernel::error(het_status Code, std::string_view Text) const {
  return {Code,
          "kernel '" + std::string(Info->Name) + "' " + std::string(Text)};
}

Error LoadedKernel::failure(uint32_t Site, std::string_view Detail) const {
  std::string Text = "failed: ";
  if (Site >= 1 && Site <= Source->Failures.size())
    Text += Source->Failures[Site - 1];
  else
    Text += "unknown failure " + std::to_string(Site);
  return error(HET_ERROR_LAUNCH_FAILED, Text.append(Detail));
}

Error LoadedKernel::failure(uint32_t Site, const abi::Position &Where) const {
  auto List = [](const uint32_t (&Index)[3]) {
    return "[" + std::to_string(Index[0]) + "," + std::to_string(Index[1]) +
           "," + std::to_string(Index[2]) + "]";
  };
  std::string Text = failure(Site).what();
  if (size_t At = Text.find(abi::CudaAssertion); At != std::string::npos)
    Text.insert(At, "block: " + List(Where.Block) +
                        ", thread: " + List(Where.Thread) + " ");
  return {HET_ERROR_LAUNCH_FAILED, Text};
}

Launch::Launch(LoadedKernel &Kernel, const abi::Shape &Shape,
               const void *Packed, LaunchObserver &Observer)
    : Kernel(Kernel), Shape(Shape),
      Submitted(Trace::instance() ? Trace::now() : 0), Observer(Observer) {
  static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= abi::ArgumentAlign);
  size_t Size = Kernel.Info->ArgumentBytes;
  if (Size > sizeof SmallArguments)
    LargeArguments = std::make_unique_for_overwrite<std::byte[]>(Size);
  if (Size)
    std::memcpy(LargeArguments ? LargeArguments.get() : SmallArguments, Packed,
                Size);
}

bool Launch::awaitFlip(uint32_t &Word, uint32_t Old,
                       const std::function<void()> &Meanwhile) const {
  std::atomic_ref Watched(Word);
  while ((Watched.load(std::memory_order_acquire) ^ Old) >> 31 == 0) {
    if (Abandoned)
      return false;
    if (Meanwhile)
      Meanwhile();
    std::this_thread::yield();
  }
  return true;
}

void Launch::finish(std::optional<Error> Outcome) {
  Failure = std::move(Outcome);
  Observer.finished(*this);
  Finished.store(true, std::memory_order_release);
}

} // namespace het::runtime
