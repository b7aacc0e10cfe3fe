#include "runtime/Abi.h"

#include <deque>
#include <gtest/gtest.h>
#include <random>

using namespace het::abi;

namespace {

class RandomImages {
public:
  ImageRecord next() {
    return {text(), text(), text(), texts(), texts(), texts(), text()};
  }

private:
  std::string_view text() {
    std::string &Made = Storage.emplace_back(Random() % 40, '\0');
    for (char &C : Made)
      C = static_cast<char>(Random());
    return Made;
  }
  std::vector<std::string_view> texts() {
    std::vector<std::string_view> All(Random() % 4);
    for (std::string_view &Each : All)
      Each = text();
    return All;
  }

  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must repeat.
  std::mt19937 Random{1};
  std::deque<std::string> Storage;
};

TEST(Abi, RecordsSurviveARoundTrip) {
  RandomImages Images;
  for (int Round = 0; Round < 500; ++Round) {
    ImageRecord Original = Images.next();
    std::string Bytes = encode(Original);
    std::optional<ImageRecord> Read = decode<ImageRecord>(Bytes);
    ASSERT_TRUE(Read);
    EXPECT_EQ(Read->Target, Original.Target);
    EXPECT_EQ(Read->Entries, Original.Entries);
    EXPECT_EQ(Read->Failures, Original.Failures);
    EXPECT_EQ(Read->Bytes, Original.Bytes);

    size_t Offset = Read->Bytes.data() - Bytes.data();
    EXPECT_EQ(Offset % RecordAlign, 0U);
    EXPECT_EQ(Bytes.at(Offset + Read->Bytes.size()), '\0');
    EXPECT_EQ(Bytes.size() % RecordAlign, 0U);
  }
}

TEST(Abi, DamagedRecordsAreRefusedOrStayInBounds) {
  RandomImages Images;
  for (int Round = 0; Round < 50; ++Round) {
    const std::string Bytes = encode(Images.next());
    EXPECT_FALSE(decode<KernelsRecord>(Bytes));
    for (size_t At = 0; At < Bytes.size(); ++At) {
      EXPECT_FALSE(decode<ImageRecord>(std::string_view(Bytes).substr(0, At)));
      std::string Changed = Bytes;
      Changed[At] = static_cast<char>(~Changed[At]);
      if (auto Read = decode<ImageRecord>(Changed)) {
        EXPECT_GE(At, sizeof(RecordHeader) - sizeof(uint32_t));
        EXPECT_LE(Read->Bytes.data() + Read->Bytes.size(),
                  Changed.data() + Changed.size());
      }
    }
  }
}

// Objects that users have stored hold these bytes.
TEST(Abi, Version1IsFixed) {
  auto Word = [](char Low) { return Low + std::string(7, '\0'); };
  auto Text = [&](char Only) { return Word(1) + Word(Only); };
  std::string Kernel =
      Text('n') + Text('e') + Text('i') + Text('s') + Word(1) + Word(16) +
      Word(1) + Word(8) + Word(1) + Word(8) + Word(4) + Word(64) + Word(32) +
      Word(70) + Word(1) + Text('w') + Word(1) + Word(0) + Word(56) + Word(32) +
      Word(7) + Word(3) + Text('a') + Word(1) + Word(56) + Word(8);
  std::string Stored = std::string("HETR\1\0\0\0\1\0\0\0\x68\1\0\0", 16) +
                       Text('u') + Text('c') + Word(1) + Kernel + Word(1) +
                       Text('v') + Text('x') + Word(9);
  KernelInfo Info{"n",
                  "e",
                  "i",
                  "s",
                  KernelKind::Grid,
                  16,
                  {8},
                  {{8, 4}},
                  64,
                  32,
                  70,
                  true,
                  "w",
                  {{Condition::Within, 56, 32, 7, 3}},
                  "a",
                  {{56, 8}}};
  EXPECT_EQ(encode(KernelsRecord{"u", "c", {Info}, {{"v", "x", 9}}}), Stored);
}

} // namespace
