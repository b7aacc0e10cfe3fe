// DAPHNE's JSON format, with our own keys. docs/catalog-format.md has them.
#pragma once

#include "runtime/catalog/Entry.h"

namespace het::catalog {

/// Throws std::runtime_error, with the cause, if it cannot be read.
std::string readFile(const std::string &Path);
bool isElf(std::string_view Bytes);

/// Throws json::Error. Libraries' paths are made absolute.
std::unique_ptr<Catalog>
parseCatalog(std::string_view Text, const std::string &Path, int64_t Priority);
std::string toJson(std::span<const Entry *const> Entries);

/// Splits "FILE" or "FILE:PRIORITY".
std::pair<std::string, int> splitPriority(std::string_view Text);

std::string missingSymbol(const Entry &Broken);
/// The message for an entry of \p From whose library lacks something.
std::string brokenEntry(const Catalog &From, const Entry &Broken,
                        std::string_view Cause);

} // namespace het::catalog
