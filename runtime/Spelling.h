// Hints for misspelt names, for code that cannot use LLVM's.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace het {

/// Ignores case, and counts swapped neighbours as one edit.
inline size_t editDistance(std::string_view From, std::string_view To) {
  auto Same = [&](size_t I, size_t J) {
    return std::tolower(uint8_t(From[I - 1])) ==
           std::tolower(uint8_t(To[J - 1]));
  };
  std::vector<size_t> Row(To.size() + 1), Last = Row, Older = Row;
  std::ranges::iota(Row, 0);
  for (size_t I = 1; I <= From.size(); ++I) {
    Older.swap(Last);
    Last.swap(Row);
    Row[0] = I;
    for (size_t J = 1; J <= To.size(); ++J) {
      Row[J] =
          std::min({Last[J] + 1, Row[J - 1] + 1, Last[J - 1] + !Same(I, J)});
      if (I > 1 && J > 1 && Same(I, J - 1) && Same(I - 1, J))
        Row[J] = std::min(Row[J], Older[J - 2] + 1);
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
