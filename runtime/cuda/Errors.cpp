#include "runtime/cuda/Errors.h"
#include "runtime/cuda/Context.h"

#include <cstdio>
#include <set>

namespace het::runtime::cudart {
namespace {

thread_local cudaError_t LastError = cudaSuccess;

/// Few programs check every call, and a code cannot say what to do.
void printOnce(const char *Message) {
  static std::mutex Mutex;
  static auto *Printed = new std::set<std::string>;
  std::scoped_lock Lock(Mutex);
  if (Printed->emplace(Message).second)
    std::fprintf(stderr, "het: %s\n", Message);
}

cudaError_t codeOf(const Error &Cause) {
  if (Cause.code() == HET_ERROR_OUT_OF_MEMORY ||
      Cause.code() == HET_ERROR_QUOTA)
    return cudaErrorMemoryAllocation;
  printOnce(Cause.what());
  switch (Cause.code()) {
  case HET_ERROR_INVALID:
    return cudaErrorInvalidValue;
  case HET_ERROR_NO_DEVICE:
    return cudaErrorNoDevice;
  case HET_ERROR_NO_IMAGE:
    return cudaErrorNoKernelImageForDevice;
  case HET_ERROR_MISSING_GROUP:
    return cudaErrorInvalidKernelImage;
  default:
    return cudaErrorUnknown;
  }
}

struct Words {
  const char *Name, *Text;
};

Words wordsFor(cudaError_t Code) {
  // A switch, since a table of pointers would be relocated at every start.
  switch (Code) {
#define HET_CUDA_ERROR(Name, Text)                                             \
  case Name:                                                                   \
    return {#Name, Text};
#include "runtime/cuda/Errors.def"
  }
  return {"unrecognized error code", "unrecognized error code"};
}

} // namespace

cudaError_t recordException() noexcept {
  try {
    throw;
  } catch (const Failure &Cause) {
    LastError = Cause.Code;
  } catch (const Error &Cause) {
    LastError = codeOf(Cause);
  } catch (const std::bad_alloc &) {
    LastError = cudaErrorMemoryAllocation;
  } catch (const std::exception &Cause) {
    LastError = codeOf(Error(HET_ERROR_DEVICE, Cause.what()));
  }
  return LastError;
}

cudaError_t reportKernelFailure(const Error &Cause) {
  // A line of "kernel 'NAME' failed: MESSAGE" for each thread that is known.
  constexpr std::string_view Opening = "' failed: ";
  cudaError_t Code = cudaErrorLaunchFailure;
  for (std::string_view Rest = Cause.what(); !Rest.empty();) {
    std::string Line(Rest.substr(0, Rest.find('\n')));
    Rest.remove_prefix(std::min(Line.size() + 1, Rest.size()));
    size_t Open = Line.find(Opening);
    std::string Message =
        Open == std::string::npos ? "" : Line.substr(Open + Opening.size());
    bool FromCuda = Message.find(abi::CudaAssertion) != std::string::npos;
    if (FromCuda || Message.starts_with("assertion `") ||
        Message.starts_with("an assertion failed"))
      Code = cudaErrorAssert;
    std::fprintf(stderr, "%s\n", (FromCuda ? Message : "het: " + Line).c_str());
  }
  return Code;
}

} // namespace het::runtime::cudart

using namespace het::runtime::cudart;

cudaError_t cudaPeekAtLastError() {
  return LastError ? LastError : Context::currentStickyError();
}

cudaError_t cudaGetLastError() {
  cudaError_t Code = cudaPeekAtLastError();
  LastError = cudaSuccess;
  return Code;
}

const char *cudaGetErrorName(cudaError_t Code) { return wordsFor(Code).Name; }
const char *cudaGetErrorString(cudaError_t Code) { return wordsFor(Code).Text; }
