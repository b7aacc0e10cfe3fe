// What every function of the C ABI does with errors.
#pragma once

#include "runtime/Error.h"

namespace het::runtime {

/// Sets this thread's het_error_message, and returns \p Code.
het_status fail(het_status Code, const char *Message, uint64_t Address = 0);

template <class Body> het_status guarded(Body Run) noexcept {
  try {
    Run();
    return HET_OK;
  } catch (const Error &E) {
    return fail(E.code(), E.what(), E.FaultAddress.value_or(0));
  } catch (const std::bad_alloc &) {
    return fail(HET_ERROR_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception &E) {
    return fail(HET_ERROR_DEVICE, E.what());
  }
}

[[noreturn, gnu::noinline]] inline void refuseNull(const char *What) {
  throw Error(HET_ERROR_INVALID, std::string(What) + " is null");
}

template <class T> T &required(T *Pointer, const char *What) {
  if (!Pointer)
    refuseNull(What);
  return *Pointer;
}

} // namespace het::runtime
