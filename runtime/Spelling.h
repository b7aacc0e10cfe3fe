// Hints for misspelt names, for code that cannot use LLVM's.
#pragma once

#include <algorithm>
#include <cctype>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace het {

/// Ignores case.
inline size_t editDistance(std::string_view From, std::string_view To) {
  std::vector<size_t> Row(To.size() + 1);
  std::ranges::iota(Row, 0);
  for (unsigned char Old : From) {
    size_t Diagonal = Row[0]++;
    for (size_t Column = 1; unsigned char New : To) {
      size_t Best =
          std::min({Row[Column] + 1, Row[Column - 1] + 1,
                    Diagonal + (std::tolower(Old) != std::tolower(New))});
      Diagonal = std::exchange(Row[Column++], Best);
    }
  }
  return Row.back();
}

/// The end of a message about \p Word, which is none of \p Known: the nearest
/// of them, or else all if they are few.
inline std::string spellingHint(std::string_view Word,
                                const std::vector<std::string_view> &Known) {
  constexpr size_t LongestWord = 64, MostListed = 20;
  Word = Word.substr(0, LongestWord);
  auto Distance = [&](std::string_view Each) {
    return editDistance(Word, Each);
  };
  auto Nearest = std::ranges::min_element(Known, {}, Distance);
  if (Nearest != Known.end() && Distance(*Nearest) <= (Word.size() + 2) / 3)
    return "; did you mean '" + std::string(*Nearest) + "'?";
  std::string List;
  if (Known.size() <= MostListed)
    for (std::string_view Each : Known)
      List.append(List.empty() ? "; the choices are " : ", ").append(Each);
  return List;
}

} // namespace het
