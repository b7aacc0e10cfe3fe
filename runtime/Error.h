// The runtime throws Error inside, and turns it into a status and a message at
// the C ABI.
#pragma once

#include "het/het.h"

#include <optional>
#include <stdexcept>
#include <string>

namespace het::runtime {

class Error : public std::runtime_error {
public:
  Error(het_status Code, const std::string &Message)
      : std::runtime_error(Message), Code(Code) {}

  het_status code() const { return Code; }

  /// Where a kernel faulted, if it did.
  std::optional<uint64_t> FaultAddress;

private:
  het_status Code;
};

} // namespace het::runtime
