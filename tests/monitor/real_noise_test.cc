// What recordings do that white noise does not, and the events that must be heard through it.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "tests/support/streams.h"

namespace lockstep {
namespace {

TEST(RealNoise, FlagsThatBlinkTogetherAreQuietButOneThatStaysUpIsNot) {
  TestStream stream = Promising(10'000, 20'000, 8);
  stream.Fill({0, 20'000}, {2, 8}, 0);
  for (size_t row = 100; row < 19'000; row += 300 + static_cast<size_t>(2000 * stream.Uniform()))
    stream.Fill({row, row + 1}, {2, 8}, 1);
  stream.Fill({19'900, 20'000}, {4, 5}, 1);
  const std::vector<v1::Alarm> alarms = stream.Scan();
  EXPECT_LE(OpenedIn(alarms, {3000, 19'900}), 3) << Summary(alarms);
  EXPECT_EQ(OpenedIn(alarms, {19'900, 19'910}), 1) << Summary(alarms);
}

// As a historian gives them back: straight lines between readings that are minutes apart.
TEST(RealNoise, InterpolatedReadingsAreQuietButAStepInThemIsNot) {
  size_t false_alarms = 0;
  for (uint32_t seed = 1; seed <= 5; ++seed) {
    TestStream stream = Promising(10'000, 20'000, 4, seed);
    for (size_t i = 0; i < 4; ++i) {
      double from = 0;
      for (size_t start = 0; start < 20'000;) {
        const size_t rows = 50 + static_cast<size_t>(400 * stream.Uniform());
        const double to = std::round(2 * stream.Normal()) / 2;
        stream.Change({start, std::min<size_t>(start + rows, 20'000)}, {i, i + 1},
                      [&](double, size_t row, size_t) {
                        return std::lerp(
                            from, to, static_cast<double>(row - start) / static_cast<double>(rows));
                      });
        from = to;
        start += rows;
      }
    }
    stream.Shift({19'950, 20'000}, {1, 2}, 3);
    const std::vector<v1::Alarm> alarms = stream.Scan();
    false_alarms += OpenedIn(alarms, {5000, 19'950});
    EXPECT_EQ(OpenedIn(alarms, {19'950, 19'955}), 1) << seed << Summary(alarms);
  }
  EXPECT_LE(false_alarms, 15);  // 7.5 are promised
}

TEST(RealNoise, ARecordIsHeardBesideChannelsThatAreOftenUpset) {
  for (uint32_t seed = 1; seed <= 10; ++seed) {
    TestStream stream = Promising(2000, 6000, 20, seed);
    stream.Change({0, 6000}, {0, 20}, [](double z, size_t, size_t) { return std::exp(z); });
    for (size_t row = 300; row < 5500; row += 150) {
      const size_t i = 1 + row / 150 % 19;
      stream.Shift({row, row + 8}, {i, i + 1}, 100 * std::exp(stream.Normal()));
    }
    double highest = 0;
    for (size_t row = 0; row < 5900; ++row) highest = std::max(highest, stream.at(row, 0));
    stream.Fill({5900, 5905}, {0, 1}, 2 * highest);
    const std::vector<v1::Alarm> alarms = stream.Scan();
    ASSERT_EQ(OpenedIn(alarms, {5900, 5905}), 1) << seed;
    EXPECT_TRUE(Names(alarms.back()).contains("0"));
  }
}

// Twelve of the twenty channels are near copies, as one service's metrics are.
TEST(RealNoise, ATieIsNotBlamedOnTheCopiesOfItsMembers) {
  double total = 0;
  for (uint32_t seed = 1; seed <= 10; ++seed) {
    TestStream stream = Promising(5000, 6100, 20, seed);
    stream.Tie({0, 6100}, Span{0, 12}, 0.9);
    for (size_t row = 6000; row < 6100; ++row) {
      const double factor = 0.8 * stream.Normal();
      for (const size_t i : {1, 3, 5, 8, 10, 16}) stream.at(row, i) += factor;
    }
    const std::vector<v1::Alarm> alarms = stream.Scan();
    ASSERT_GE(OpenedIn(alarms, {6000, 6100}), 1) << seed;
    total += NamingScore(alarms.back(), {"1", "3", "5", "8", "10", "16"});
  }
  EXPECT_GT(total / 10, 0.85);
}

}  // namespace
}  // namespace lockstep
