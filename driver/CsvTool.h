// het csv
#pragma once

#include <span>
#include <string>

namespace het {

/// Throws std::exception for the user's error.
void runCsvTool(std::span<const char *const> Words,
                const std::string &LibraryDir);

} // namespace het
