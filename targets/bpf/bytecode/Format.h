// std::format, compiled once. Each file that calls it directly takes seconds
// longer to build.
#pragma once

#include <format>

namespace het {

std::string formatChecked(std::string_view Format, std::format_args Values);

template <class... Types>
std::string formatText(std::format_string<const Types &...> Format,
                       const Types &...Values) {
  return formatChecked(Format.get(), std::make_format_args(Values...));
}

} // namespace het
