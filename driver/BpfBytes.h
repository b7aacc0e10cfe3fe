// How het bpf-run spells bytes. docs/bpf-testing.md has the syntax.
#pragma once

#include <optional>
#include <string>

namespace het {

/// Pairs of digits, with any spaces between the pairs.
std::optional<std::string> parseHex(std::string_view Text);
/// Hex, "u32:7" and "@FILE", with commas between. Throws runtime::Error, which
/// names \p What.
std::string parseBytes(std::string_view Text, std::string_view What);

std::string spellHex(std::string_view Bytes);
/// As a number, if it has the size of one.
std::string spellBytes(std::string_view Bytes);

} // namespace het
