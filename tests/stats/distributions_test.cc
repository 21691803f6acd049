#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "service/stats/excess_tail.h"
#include "service/stats/histogram.h"

namespace lockstep {
namespace {

TEST(ExcessTail, MatchesSimulation) {
  constexpr int kSize = 200;
  constexpr int kRuns = 20'000;
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  const std::vector<ExcessTail> tails = {{kSize, 0.1}, {kSize, 4}, {kSize, 32}};
  std::vector<int> rare(tails.size());
  std::vector<float> x(kSize);
  for (int run = 0; run < kRuns; ++run) {
    for (float& value : x) value = normal(random);
    for (size_t i = 0; i < tails.size(); ++i) {
      float excess = 0;
      for (const float value : x)
        excess += std::max(value * value - tails[i].squared_cut(), 0.F) / 2;
      rare[i] += tails[i].Surprise(excess) > -std::log(0.01) ? 1 : 0;
    }
  }
  for (const int count : rare) {
    EXPECT_LT(count, 240);
    EXPECT_GT(count, 120);
  }
}

TEST(FullestBins, SurprisesAreValidAndFindAPile) {
  constexpr int kBins = 256;
  constexpr int kRuns = 10'000;
  std::mt19937 random(2);
  FullestBins test(kBins);
  Floats counts = test.MakeCounts();
  int rare = 0;
  for (int run = 0; run < kRuns; ++run) {
    std::ranges::fill(counts, 0);
    for (int i = 0; i < kBins; ++i) ++counts[random() % kBins];
    rare += test.Surprise(counts, kBins) > -std::log(0.05) ? 1 : 0;
  }
  EXPECT_LT(rare, 0.05 * kRuns);
  EXPECT_GT(rare, 0.005 * kRuns);

  counts[100] += 12;
  counts[101] += 12;
  EXPECT_GT(test.Surprise(counts, kBins + 24), 20);
  EXPECT_EQ(test.Fullest(), (Interval{100, 102}));
}

}  // namespace
}  // namespace lockstep
