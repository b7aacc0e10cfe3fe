// One cell of a CSV file as a number, on any device. Include <het/storage.hpp>.
#ifndef HET_STORAGE_NUMBER_HPP
#define HET_STORAGE_NUMBER_HPP

#include <het/het.hpp>
#include <het/storage.h>
#include <het/storage/fast_float/fast_float.h>

namespace het::storage::detail {

using std::uint32_t;
using std::uint64_t;

enum problem : uint32_t {
  none,
  unusual, // Only the host can tell.
  not_a_number,
  undecided_mark, // The job has no decimal mark yet.
  open_quote,
  empty_cell,
  not_whole,
  out_of_range,
  too_few_cells,
  too_many_cells,
  no_such_column,
};

// All integers are parsed alike, and their type is checked as they run.
template <class T>
using kind_of = std::conditional_t<std::is_floating_point_v<T>, T, uint64_t>;

HET_INLINE_ uint32_t size_of(het_value_type type) {
  return 1U << (0x3210321023 >> 4 * type & 3);
}

constexpr uint64_t ones = 0x0101010101010101, tops = 0x80 * ones;

HET_INLINE_ uint64_t load8(const char *p) {
  uint64_t word;
  __builtin_memcpy(&word, p, 8);
  return word;
}

// The top bit of each byte of `word` that is `c`.
HET_INLINE_ uint64_t bytes_equal(uint64_t word, char c) {
  word ^= ones * static_cast<unsigned char>(c);
  return ~(((word & ~tops) + ~tops) | word) & tops;
}

// The same for the first such byte, with fewer steps. Later bits may be wrong.
HET_INLINE_ uint64_t first_equal(uint64_t word, char c) {
  word ^= ones * static_cast<unsigned char>(c);
  return (word - ones) & ~word & tops;
}

HET_INLINE_ const char *find(const char *p, char c) {
  uint64_t found;
  for (; !(found = first_equal(load8(p), c)); p += 8)
    ;
  return p + __builtin_ctzll(found) / 8;
}

HET_INLINE_ bool is_digit(char c) {
  return static_cast<unsigned char>(c - '0') < 10;
}

HET_INLINE_ bool separates(const het_csv_job_ &job, char c) {
  return c == job.separator || (c == '\t' && job.separator == ' ');
}

HET_INLINE_ bool is_padding(const het_csv_job_ &job, char c) {
  return (c == ' ' || c == '\t' || c == '\r') && c != job.line_end &&
         (c != job.separator || c == ' ');
}

// digits * 10^exponent, and a little more if `truncated`.
struct decimal {
  uint64_t digits = 0;
  int count = 0, exponent = 0;
  bool negative = false, truncated = false;
};

inline constexpr uint64_t small_powers[] = {1,     10,     100,     1000,
                                            10000, 100000, 1000000, 10000000};
inline constexpr double exact_powers[] = {1e0, 1e1, 1e2, 1e3,
                                          1e4, 1e5, 1e6, 1e7};
inline constexpr double inverse_powers[] = {1e0,  1e-1, 1e-2, 1e-3,
                                            1e-4, 1e-5, 1e-6, 1e-7};

// Each byte is a digit's value, and the lowest is the first.
HET_INLINE_ uint64_t eight_digits(uint64_t word) {
  word = (word * 2561) >> 8 & 0x00ff00ff00ff00ff;
  word = (word * 6553601) >> 16 & 0x0000ffff0000ffff;
  return (word * 42949672960001) >> 32;
}

// Up to 7 digits, as a number and its length.
struct short_run {
  uint64_t word;
  unsigned size;

  HET_INLINE_ explicit short_run(const char *p)
      : word(load8(p) ^ '0' * ones),
        size(unsigned(__builtin_ctzll((((word + 0x76 * ones) | word) & tops) |
                                      uint64_t(1) << 63)) /
             8) {}
  HET_INLINE_ uint64_t value() const {
    return eight_digits(word << 8 << (56 - 8 * size));
  }
};

// Takes a run of digits, eight at a time. Returns how many of them did not fit.
HET_INLINE_ int take_digits(const char *&p, decimal &number) {
  uint64_t word, others;
  for (;; p += 8, number.count += 8) {
    word = load8(p) ^ '0' * ones;
    others = ((word + 0x76 * ones) | word) & tops;
    if (__builtin_expect(others || number.count > 11, 1))
      break;
    number.digits = number.digits * 100000000 + eight_digits(word);
  }
  int taken = __builtin_ctzll(others | uint64_t(1) << 63) / 8;
  taken = taken < 19 - number.count ? taken : 19 - number.count;
  number.digits = number.digits * small_powers[taken] +
                  eight_digits(word << 8 << (56 - 8 * taken));
  number.count += taken;
  p += taken;
  int dropped = 0;
  if (__builtin_expect(number.count == 19, 0))
    for (; is_digit(*p); ++p, ++dropped)
      number.truncated = true;
  return dropped;
}

// After an 'e'. False if no digit follows.
HET_INLINE_ bool take_exponent(const char *&p, int &exponent) {
  bool negative = *p == '-';
  p += negative || *p == '+';
  if (!is_digit(*p))
    return false;
  int size = 0;
  for (; is_digit(*p); ++p)
    size = size < 100000000 ? 10 * size + (*p - '0') : size;
  exponent += negative ? -size : size;
  return true;
}

// For digits below 2^53 and up to 7 places. False if that cannot round it.
template <class Real>
HET_INLINE_ bool scale(bool negative, uint64_t digits, unsigned places,
                       Real &value) {
  auto whole = double(std::int64_t(digits));
  double near = sizeof(Real) == 8 ? whole / exact_powers[places]
                                  : whole * inverse_powers[places];
  uint64_t bits;
  __builtin_memcpy(&bits, &near, 8);
  bits |= uint64_t(negative) << 63;
  __builtin_memcpy(&near, &bits, 8);
  value = Real(near);
  // A double that is a little off gives the right float, except halfway between
  // two.
  return sizeof(Real) == 8 || (bits & 0x1fffffff) - 0x0ffffffc > 8;
}

// The first product of Eisel and Lemire's method. It settles all but about one
// number in a hundred, whatever digits were dropped.
template <class Real>
HET_INLINE_ bool round_by_one_product(const decimal &number, Real &value) {
  using namespace fast_float;
  constexpr int kept = binary_format<Real>::mantissa_explicit_bits(),
                reach = sizeof(Real) == 8 ? 280 : 18;
  if (unsigned(number.exponent + reach) > 2 * reach || !number.digits)
    return false;
  int zeros = __builtin_clzll(number.digits);
  uint64_t high =
      full_multiplication(
          number.digits << zeros,
          powers::power_of_five_128[2 * (number.exponent -
                                         powers::smallest_power_of_five)])
          .high;
  int top = int(high >> 63), shift = top + 61 - kept;
  uint64_t half = uint64_t(1) << shift;
  int power = fast_float::detail::power(number.exponent) + top - zeros -
              binary_format<Real>::minimum_exponent();
  uint64_t bits = (uint64_t(power - 1) << kept) + (((high >> shift) + 1) >> 1) +
                  (uint64_t(number.negative) << (8 * sizeof(Real) - 1));
  __builtin_memcpy(&value, &bits, sizeof value);
  uint64_t doubt = 2 + (uint64_t(number.truncated) << zeros);
  return doubt < half && half - (high & (2 * half - 1)) > doubt;
}

// False if it takes all of the digits to round it.
template <class Real>
HET_INLINE_ bool round_quickly(const decimal &number, Real &value) {
  if (round_by_one_product(number, value))
    return true;
  using format = fast_float::binary_format<Real>;
  fast_float::adjusted_mantissa low;
  // Its bounds must round alike. The loop keeps the code small.
#pragma GCC unroll 1
  for (uint64_t more = 0; more <= uint64_t(number.truncated); ++more) {
    auto bound = fast_float::compute_float<format>(number.exponent,
                                                   number.digits + more);
    if (bound.power2 < 0 || (more && bound != low))
      return false;
    low = bound;
  }
  fast_float::to_float(number.negative, low, value);
  return true;
}

HET_INLINE_ bool fit_integer(het_value_type type, bool negative, uint64_t size,
                             uint64_t &value) {
  uint64_t most = ~uint64_t(0) >> (64 - 8 * size_of(type));
  value = negative ? -size : size;
  return size <= (type < HET_U8 ? most / 2 + negative : negative ? 0 : most);
}

template <class Kind> struct parsed {
  const char *end;
  Kind value;
  problem trouble;
};

// The size of the word for "no value" at `p`, or 0.
HET_INLINE_ int missing_word(const char *p) {
  uint64_t word = load8(p) | 0x20 * ones;
  return (word & 0xffffff) == 0x6e616e       ? 3 // nan
         : (word & 0xffffffff) == 0x6c6c756e ? 4 // null
         : (word & 0xffff) == 0x616e         ? 2 // na
                                             : 0;
}

// Reads a cell that is spelt in a usual way, and finds the separator or line
// end after it. Any other is `unusual`.
template <class Kind>
HET_INLINE_ parsed<Kind> parse_usual(const het_csv_job_ &job,
                                     const char *start) {
  // The commonest of all, as in -123.45 or 678, have a short way.
  if constexpr (std::is_floating_point_v<Kind>) {
    bool negative = *start == '-';
    const char *p = start + negative;
    short_run whole(p);
    if (p += whole.size; *p == job.decimal && *p != job.separator && *p) {
      short_run part(++p);
      p += part.size;
      if (Kind value;
          part.size && (*p == job.separator || *p == job.line_end) &&
          scale(negative,
                whole.value() * small_powers[part.size] + part.value(),
                part.size, value))
        return {p, value, none};
    }
  } else {
    bool negative = *start == '-';
    short_run whole(start + negative);
    const char *p = start + negative + whole.size;
    if (Kind value; whole.size && (*p == job.separator || *p == job.line_end) &&
                    fit_integer(job.type, negative, whole.value(), value))
      return {p, value, none};
  }

  const char *p = start;
  bool quoted = false;
  if (__builtin_expect(*p < '+', 0)) {
    while (*p == ' ')
      ++p;
    quoted = *p == '"';
    p += quoted;
  }
  decimal number;
  number.negative = *p == '-';
  p += number.negative;
  number.exponent = take_digits(p, number);
  bool is_good = true;
  if constexpr (std::is_floating_point_v<Kind>) {
    // Where it is the separator too, a decimal comma is in quotes.
    char mark = job.decimal && (quoted || job.decimal != job.separator)
                    ? job.decimal
                    : '0';
    if (*p == mark && is_digit(p[1])) {
      int before = number.count;
      take_digits(++p, number);
      number.exponent -= number.count - before;
    }
    if ((*p | 0x20) == 'e' && number.count)
      is_good = take_exponent(++p, number.exponent);
  }
  if (__builtin_expect(!number.count, 0)) {
    is_good &= !number.negative && job.separator != ' ';
    p += missing_word(p);
  }
  if (__builtin_expect(*p != job.separator && *p != job.line_end, 0) ||
      quoted) {
    is_good &= !quoted || *p++ == '"';
    while (!separates(job, *p) && is_padding(job, *p))
      ++p;
    is_good &= separates(job, *p) || *p == job.line_end;
  }

  Kind value = 0;
  if constexpr (!std::is_floating_point_v<Kind>)
    is_good &= (number.count || job.empty_is_zero) && !number.truncated &&
               fit_integer(job.type, number.negative, number.digits, value);
  else if (__builtin_expect(number.count, 1))
    is_good &= round_quickly(number, value);
  else if (!job.empty_is_zero)
    value = Kind(__builtin_nan(""));
  return {p, value, is_good ? none : unusual};
}

// Devices leave unusual cells to the host, which keeps their code small.
template <class Kind, bool on_host>
HET_INLINE_ parsed<Kind> parse(const het_csv_job_ &job, const char *start) {
  parsed<Kind> cell = parse_usual<Kind>(job, start);
  if constexpr (on_host)
    if (cell.trouble)
      cell.trouble =
          problem(__het_csv_parse(&job, start, &cell.end, &cell.value));
  return cell;
}

} // namespace het::storage::detail

#endif
