#include "targets/bpf/bytecode/Format.h"

std::string het::formatChecked(std::string_view Format,
                               std::format_args Values) {
  return std::vformat(Format, Values);
}
