#include "runtime/Reach.h"
#include "runtime/service/Changes.h"

#include <bitset>
#include <gtest/gtest.h>
#include <random>

using namespace het::runtime;

namespace {

using Model = std::bitset<64>;

Model modelOf(const ExtentSet &Set) {
  Model Bits;
  for (auto [Begin, End] : Set)
    for (; Begin < End; ++Begin)
      Bits.set(Begin);
  return Bits;
}

TEST(ExtentSet, AgreesWithBits) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  for (int Trial = 0; Trial < 5000; ++Trial) {
    ExtentSet Sets[2];
    Model Bits[2];
    for (int Step = 0; Step < 10; ++Step) {
      uint64_t Begin = Random() % 56, End = Begin + Random() % 9;
      Sets[Step % 2].add({Begin, End});
      for (; Begin < End; ++Begin)
        Bits[Step % 2].set(Begin);
    }
    ASSERT_EQ(Sets[0].bytes(), Bits[0].count());
    ASSERT_EQ(modelOf(Sets[0].without(Sets[1])), Bits[0] & ~Bits[1]);
    ASSERT_EQ(modelOf(Sets[0].within(Sets[1])), Bits[0] & Bits[1]);
  }
}

TEST(MergeChanges, WritesExactlyTheChangedBytes) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  for (int Trial = 0; Trial < 2000; ++Trial) {
    constexpr size_t Size = 1024;
    std::vector<std::byte> Host(Size), Before(Size);
    for (size_t At = 0; At < Size; ++At) {
      Host[At] = static_cast<std::byte>(Random());
      Before[At] = static_cast<std::byte>(Random());
    }
    std::vector<std::byte> Now = Before, Expected = Host;
    size_t First = Random() % 100, End = Size - Random() % 100;
    for (size_t At = Random() % 9; At < Size;
         At += 1 + Random() % (1 + Trial)) {
      Now[At] ^= static_cast<std::byte>(1 << Random() % 8);
      if (At >= First && At < End)
        Expected[At] = Now[At];
    }
    service::mergeChanges(&Host[First], &Now[First], &Before[First],
                          End - First);
    ASSERT_EQ(Host, Expected);
  }
}

} // namespace
