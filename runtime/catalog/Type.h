// The types of catalog kernels. The compiler, the runtime and the tool share
// the files of this folder that do not run kernels.
#pragma once

#include <expected>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

namespace het::catalog {

/// The two letters of het/catalog.h. DAPHNE adds the shapes c (CSRMatrix), l
/// and L (lists of dense and sparse ones), 1 to 9 (memrefs of that rank), f
/// (Frame), u (Structure) and x (its context), and the elements z (size_t), S
/// (std::string) and - (none).
struct Type {
  char Shape = 's', Element = '-';

  bool isScalar() const { return Shape == 's'; }
  bool isWritten() const { return Shape == 'A' || Shape == 'M'; }
  bool isValid() const;
  size_t elementBytes() const;
  /// As DAPHNE spells it.
  std::string spelling() const;
  bool operator==(const Type &) const = default;
};

/// The types in a string of letter pairs.
inline auto typesOf(std::string_view Letters) {
  return std::views::iota(size_t{0}, Letters.size() / 2) |
         std::views::transform([Letters](size_t Index) {
           return Type{Letters[2 * Index], Letters[2 * Index + 1]};
         });
}

/// Takes DAPHNE's spellings, C's usual names, and what describe writes.
std::expected<Type, std::string> parseType(std::string_view Text);
/// "double, Column<float>, sorted Column<int32_t>, out Column<float>".
std::string describe(std::string_view Letters);

/// How far the cast goes, if it loses nothing. Zero means that there is none.
std::optional<unsigned> castDistance(Type From, Type To);
/// Whether it is an array whose elements must be cast.
bool needsCopy(Type Given, Type Wanted);
/// Whether the shapes fit, whatever the elements.
bool isShapeFor(Type Given, Type Wanted);

} // namespace het::catalog
