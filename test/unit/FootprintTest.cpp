// Compares abi::areIndependent with a count of every byte that is touched.

#include "runtime/Footprint.h"

#include <gtest/gtest.h>
#include <map>
#include <random>
#include <set>

using namespace het::abi;

namespace {

constexpr uint64_t Base = uint64_t{1} << 32;

/// With X and Y the thread's global indices:
///
///   if (X < Limit)
///     for (J = 0; J < Rounds; ++J)
///       touch Width bytes at Start + (intBITS)(the weighted sum)
struct Access {
  int32_t Start, Width, Limit, Rounds, Bits;
  int32_t PerThread, PerBlock, PerY, PerRound;
  bool Writes;

  void describe(std::vector<AccessStep> &Steps) const {
    using enum Operation;
    auto Append = [&](std::initializer_list<AccessStep> More) {
      Steps.insert(Steps.end(), More);
    };
    auto Global = [&](int32_t Axis) {
      Append({{BlockIndex, Axis}, {Input, 1 + Axis}, {Multiply}});
      Append({{ThreadIndex, Axis}, {Add}});
    };
    Append({{Pointer, 0}});
    Global(1);
    Append({{Number, PerY}, {Multiply}});
    for (auto [Variable, Factor] : {std::pair{ThreadIndex, PerThread},
                                    {BlockIndex, PerBlock},
                                    {Counter, PerRound}})
      Append({{Variable}, {Number, Factor}, {Multiply}, {Add}});
    Append({{Signed, Bits}, {Number, Start}, {Add}});
    Global(0);
    Append({{Number, Limit}, {Below}});
    Append({{Counter}, {Number, 1}, {Add}, {Number, Rounds}, {WhileBelow}});
    Append({{Writes ? Write : Read, Width}, {EndLaunch, 0}});
  }

  /// For each byte, the threads that touch it.
  std::map<int, std::set<int>> touched(const Shape &Size) const {
    std::map<int, std::set<int>> Found;
    int Threads = Size.Block[0], Across = Threads * Size.Grid[0],
        Down = Size.Block[1] * Size.Grid[1];
    for (int Item = 0; Item < Across * Down; ++Item)
      for (int X = Item % Across, J = 0; X < Limit && J < Rounds; ++J) {
        int Sum = X % Threads * PerThread + X / Threads * PerBlock +
                  Item / Across * PerY + J * PerRound;
        Sum = Sum << (32 - Bits) >> (32 - Bits);
        for (int Byte = 0; Byte < Width; ++Byte)
          Found[Start + Sum + Byte].insert(Item);
      }
    return Found;
  }
};

bool meetAcrossItems(const Access &A, const Access &B, const Shape &Size) {
  auto Theirs = B.touched(Size);
  return std::ranges::any_of(A.touched(Size), [&](const auto &Mine) {
    const std::set<int> &Others = Theirs[Mine.first];
    return !Others.empty() && (Others.size() > 1 || Others != Mine.second);
  });
}

TEST(Footprint, BlocksStayInTheirExtent) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  auto Pick = [&](int Low, int High) {
    return Low + static_cast<int>(Random() % (High - Low + 1));
  };
  int Narrowed = 0;
  for (int Trial = 0; Trial < 5000; ++Trial) {
    int Threads = Pick(1, 3), Stride = Pick(-4, 4);
    Shape Size{{6, 1, 1}, {uint64_t(Threads), 1, 1}, 0};
    Access Any{Pick(0, 2),
               Pick(1, 2),
               Pick(0, 20),
               Pick(1, 3),
               Pick(0, 3) ? 32 : Pick(5, 9),
               Stride,
               Pick(0, 1) ? Stride * Threads : Pick(-20, 20),
               0,
               Pick(-9, 9),
               true};
    std::vector<AccessStep> Steps;
    Any.describe(Steps);
    const AccessStep *Step = Steps.data();
    const uint64_t Inputs[] = {Base, Size.Block[0], 1};
    Footprint Print(Step, Size, Inputs, &Base);
    int First = Pick(0, 5), Stop = Pick(First + 1, 6);
    Extent Whole{Base - 1000, Base + 1000},
        Said = Print.extentOf(First, Stop, Whole);
    Narrowed += Said != Print.extentOf(0, 6, Whole);
    for (const auto &[Byte, Items] : Any.touched(Size))
      for (int Item : Items)
        ASSERT_TRUE(Item / Threads < First || Item / Threads >= Stop ||
                    Said.overlaps({Base + Byte, Base + Byte + 1}));
  }
  EXPECT_GT(Narrowed, 1000);
}

TEST(Footprint, NeverMissesADependence) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  auto Pick = [&](int Low, int High) {
    return Low + static_cast<int>(Random() % (High - Low + 1));
  };
  int Independent = 0;
  for (int Trial = 0; Trial < 30000; ++Trial) {
    auto Few = [&] { return static_cast<uint64_t>(Pick(1, 3)); };
    Shape Size{{Few(), Few(), 1}, {Few(), Few(), 1}, 0};
    auto Make = [&] {
      int Stride = Pick(-4, 4);
      return Access{Pick(0, 2),
                    Pick(1, 2),
                    Pick(0, 10),
                    Pick(1, 3),
                    Pick(0, 3) ? 32 : Pick(5, 9),
                    Stride,
                    Pick(0, 2) ? Stride * int(Size.Block[0]) : Pick(-20, 20),
                    Pick(-60, 60),
                    Pick(0, 1) ? Pick(-2, 2) : Pick(-300, 300),
                    true};
    };
    // Mostly alike, or nearly all pairs would be dependent.
    Access A = Make(), B = A, Other = Make();
    for (auto Field : {&Access::Start, &Access::Width, &Access::Limit,
                       &Access::Rounds, &Access::Bits, &Access::PerThread,
                       &Access::PerBlock, &Access::PerY, &Access::PerRound})
      if (!Pick(0, 3))
        B.*Field = Other.*Field;
    B.Writes = false;

    std::vector<AccessStep> Steps;
    A.describe(Steps);
    B.describe(Steps);
    const uint64_t Inputs[] = {Base, Size.Block[0], Size.Block[1]};
    if (!areIndependent(Steps.data(), 2, Size, Inputs,
                        [](uint64_t) { return &Base; }))
      continue;
    ++Independent;
    ASSERT_FALSE(meetAcrossItems(A, B, Size)) << "trial " << Trial;
  }
  EXPECT_GT(Independent, 3000);
}

} // namespace
