// The cells that kernels leave to the host: those with groups of digits or
// unusual words, those that take every digit to round, and the wrong ones.

#include "het/storage/rows.hpp"

#include <algorithm>
#include <strings.h>

using namespace het::storage::detail;

namespace {

bool isWord(std::string_view Text,
            std::initializer_list<std::string_view> Words) {
  return std::ranges::any_of(Words, [&](std::string_view Word) {
    return Text.size() == Word.size() &&
           !strncasecmp(Text.data(), Word.data(), Word.size());
  });
}

bool consume(std::string_view &Text, std::string_view Prefix) {
  bool Has = Text.starts_with(Prefix);
  Text.remove_prefix(Has ? Prefix.size() : 0);
  return Has;
}

std::string_view trim(std::string_view Text) {
  Text.remove_prefix(std::min(Text.size(), Text.find_first_not_of(" \t\r")));
  return Text.substr(0, Text.find_last_not_of(" \t\r") + 1);
}

/// Digits times ten to the Exponent.
struct Spelling {
  std::string Digits;
  int Exponent = 0;

  /// What follows \p Text is not a digit.
  problem read(std::string_view Text, char Mark) {
    auto TakeDigits = [&] {
      size_t Count =
          std::min(Text.size(), Text.find_first_not_of("0123456789"));
      Digits += Text.substr(0, Count);
      Text.remove_prefix(Count);
      return Count;
    };
    auto TakeGroupMark = [&] {
      return std::ranges::any_of(
          std::initializer_list<const char *>{" ", "'", "\u00a0", "\u202f",
                                              "\u2019",
                                              Mark == ',' ? "."
                                              : Mark      ? ","
                                                          : " "},
          [&](const char *Each) { return consume(Text, Each); });
    };
    if (size_t First = TakeDigits(); First && First <= 3 && Digits[0] != '0')
      while (TakeGroupMark())
        if (TakeDigits() != 3)
          return not_a_number;
    if (!Mark && (Text.starts_with('.') || Text.starts_with(',')))
      return undecided_mark;
    if (Mark && consume(Text, {&Mark, 1}) &&
        !(Exponent = -static_cast<int>(TakeDigits())) && Mark == ',')
      return not_a_number;
    const char *Next = Text.data();
    if ((consume(Text, "e") || consume(Text, "E")) &&
        (Text.empty() || !take_exponent(++Next, Exponent)))
      return not_a_number;
    return Digits.empty() || Next != Text.data() + Text.size() ? not_a_number
                                                               : none;
  }

  template <class Real> Real round() const {
    std::string Text = Digits + "e" + std::to_string(Exponent);
    Real Value = 0;
    fast_float::from_chars(Text.data(), Text.data() + Text.size(), Value);
    return Value;
  }

  problem whole(uint64_t &Size) const {
    size_t Last = Digits.find_last_not_of('0') + 1;
    int64_t Zeros =
        Last ? Exponent + static_cast<int64_t>(Digits.size() - Last) : 0;
    if (Zeros < 0)
      return not_whole;
    for (size_t Place = 0; Place < Last + Zeros; ++Place)
      if (__builtin_mul_overflow(Size, 10, &Size) ||
          __builtin_add_overflow(Size, Place < Last ? Digits[Place] - '0' : 0,
                                 &Size))
        return out_of_range;
    return none;
  }
};

template <class Kind>
problem parseText(const het_csv_job_ &Job, std::string_view Text, Kind &Value) {
  constexpr bool IsReal = std::is_floating_point_v<Kind>;
  using Limits = std::numeric_limits<Kind>;
  Value = 0;
  bool IsEmpty = Text.empty(),
       Negative = consume(Text, "-") || consume(Text, "\u2212");
  if (!Negative)
    consume(Text, "+");
  if (IsEmpty || isWord(Text, {"nan", "na", "n/a", "#n/a", "null", "none"})) {
    Value = Job.empty_is_zero ? 0 : Limits::quiet_NaN();
    return IsReal || Job.empty_is_zero ? none : empty_cell;
  }
  bool IsInfinite = isWord(Text, {"inf", "infinity"});
  Spelling Number;
  if (problem Trouble = IsInfinite ? none : Number.read(Text, Job.decimal))
    return Trouble;
  if constexpr (IsReal) {
    Value = IsInfinite ? Limits::infinity() : Number.round<Kind>();
    Value = Negative ? -Value : Value;
    return none;
  } else {
    uint64_t Size = 0;
    problem Trouble = IsInfinite ? out_of_range : Number.whole(Size);
    return Trouble || fit_integer(Job.type, Negative, Size, Value)
               ? Trouble
               : out_of_range;
  }
}

} // namespace

uint32_t __het_csv_parse(const het_csv_job_ *Job, const char *Cell,
                         const char **End, void *Value) {
  auto [Stop, Trouble] = pass(*Job, Cell);
  *End = Stop;
  if (Trouble)
    return Trouble;
  std::string_view Text = trim({Cell, Stop});
  if (Text.size() >= 2 && Text.starts_with('"') && Text.ends_with('"'))
    Text = trim(Text.substr(1, Text.size() - 2));
  return Job->type == HET_F64
             ? parseText(*Job, Text, *static_cast<double *>(Value))
         : Job->type == HET_F32
             ? parseText(*Job, Text, *static_cast<float *>(Value))
             : parseText(*Job, Text, *static_cast<uint64_t *>(Value));
}
