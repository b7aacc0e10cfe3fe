// Random numbers in many spellings read as the C library reads them.
// RUN: %build/bin/hetcc -O1 --offload-arch=cpu %s -o %t
// RUN: %t %t.csv && env HET_DEVICE=bpf:user %t %t.csv
#include "Inputs/storage.h"

#include <cmath>
#include <random>

static std::mt19937_64 random_bits(1);

static std::string digits(size_t count) {
  std::string text;
  while (count--)
    text += char('0' + random_bits() % 10);
  return text;
}

template <class T> static std::string random_real() {
  char text[1200];
  if (random_bits() % 3 == 0)
    return digits(1 + random_bits() % 8) + "." + digits(1 + random_bits() % 8);
  if (random_bits() % 2)
    return (random_bits() % 2 ? "-" : "") + digits(1 + random_bits() % 12) +
           "." + digits(1 + random_bits() % 20) +
           (random_bits() % 3
                ? ""
                : "e" + std::to_string((int(random_bits() % 700) - 350) /
                                       int(1 + random_bits() % 9)));
  // At or near the middle of two neighbours.
  T low = std::ldexp(T(random_bits() >> 11), int(random_bits() % 120) - 110);
  long double middle =
      (static_cast<long double>(low) + std::nextafter(low, T(INFINITY))) / 2;
  snprintf(text, sizeof text, "%.*Le",
           int(random_bits() % 50 ? 6 + random_bits() % 14 : 900), middle);
  return text;
}

// Through the C API, so that the catalog's kernels are the ones tested.
template <class T, class Make, class Read>
static void compare(const char *name, het_value_type type, Make make,
                    Read expected) {
  std::vector<std::string> cells(60000);
  std::string text;
  for (size_t i = 0; i < cells.size(); ++i)
    text += (cells[i] = make()) + (i % 3 == 2 ? "\n" : ",");
  write_file(name, text);
  storage::table<T> read;
  het::detail::check(het_read_csv(storage::open(name).get(), type, nullptr,
                                  read.get(), nullptr));
  CHECK(read.size() == cells.size());
  for (size_t i = 0; i < cells.size(); ++i)
    if (T right = T(expected(cells[i].c_str()));
        read.data()[i] != right ||
        std::signbit(double(right)) != std::signbit(double(read.data()[i])))
      _Exit(fprintf(stderr, "%s is misread\n", cells[i].c_str()));
}

int main(int, char **words) {
  compare<double>(words[1], HET_F64, random_real<double>,
                  [](const char *text) { return strtod(text, nullptr); });
  compare<float>(words[1], HET_F32, random_real<float>,
                 [](const char *text) { return strtof(text, nullptr); });
  auto integer = [](const char *text) { return strtoull(text, nullptr, 10); };
  compare<uint64_t>(
      words[1], HET_U64,
      [] { return std::to_string(random_bits() >> random_bits() % 64); },
      integer);
  compare<int64_t>(
      words[1], HET_I64,
      [] {
        return std::to_string(int64_t(random_bits()) >> random_bits() % 64);
      },
      integer);
  compare<int8_t>(
      words[1], HET_I8, [] { return std::to_string(int8_t(random_bits())); },
      integer);
}
