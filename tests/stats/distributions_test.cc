#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "service/stats/excess_tail.h"
#include "service/stats/histogram.h"
#include "service/stats/horseshoe.h"

namespace lockstep {
namespace {

// E[κ | x] by the midpoint rule in √κ, where the horseshoe posterior is smooth.
double DirectWeight(double x, double tau) {
  constexpr int kSteps = 100'000;
  double top = 0;
  double bottom = 0;
  for (int i = 0; i < kSteps; ++i) {
    const double kappa = std::pow((i + 0.5) / kSteps, 2);
    const double density = std::exp((kappa - 1) * x * x / 2) / (kappa + tau * tau * (1 - kappa));
    top += kappa * density;
    bottom += density;
  }
  return top / bottom;
}

TEST(Horseshoe, WeightsMatchDirectIntegration) {
  for (const double tau : {0.001, 0.05, 0.9}) {
    for (const double x : {0.0, 1.0, 3.3, 4.5, 9.0, 30.0}) {
      const double direct = DirectWeight(x, tau);
      EXPECT_NEAR(HorseshoeWeight(x, tau), direct, 1e-6 * direct) << tau << " " << x;
    }
  }
  EXPECT_NEAR(HorseshoeWeight(0, 1), 1.0 / 3, 1e-7);  // κ is then Beta(1/2, 1)
}

TEST(Horseshoe, TheTabulatedRuleMatchesTheIntegral) {
  for (const double tau : {1e-5, 0.01, 0.9}) {
    const HorseshoeRule& rule = HorseshoeRule::Near(tau);
    EXPECT_NEAR(std::log(rule.tau() / tau), 0, 0.3);
    for (int step = -100; step < 100; ++step) {
      const float x = 0.173F * static_cast<float>(step);
      EXPECT_NEAR(rule.Weight(x), HorseshoeWeight(x, rule.tau()), 0.005) << tau << " " << x;
    }
  }
}

TEST(Horseshoe, TauIsTheShareOfLargeCoordinates) {
  std::vector<float> x(100);
  EXPECT_DOUBLE_EQ(CountTau(x), 0.01);
  std::fill_n(x.begin(), 7, -3.1F);
  x[50] = 3;  // just under √(2 log 100)
  EXPECT_DOUBLE_EQ(CountTau(x), 0.07);
  std::ranges::fill(x, 9);
  EXPECT_LT(CountTau(x), 1);
}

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
