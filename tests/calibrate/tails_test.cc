// The tail estimator against distributions whose tails are known.
#include "service/calibrate/tails.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "service/calibrate/rate_correction.h"
#include "service/stats/normal.h"
#include "tests/support/every_target.h"

namespace lockstep {
namespace {

constexpr size_t kColumns = 64;
constexpr TailLaw kLaw = {.offset = 0.5F, .scale = 0.5F};

class TailFit : public EveryTarget {
 protected:
  void Feed(Tails& tails, size_t rows, const std::function<float()>& draw, float wildness = 1) {
    Floats row(kColumns);
    for (size_t i = 1; i <= rows; ++i) {
      std::ranges::generate(row, draw);
      tails.AddRow(row.data(), 1, notable_);
      if (i % kStretchRows == 0) tails.EndStretch();
      if (i % 256 == 0)
        tails.Fit(wildness, kFloor, sizes_ ? Variances{ones_.data(), kLanes} : Variances());
    }
  }

  // Passes x with chance (x / 100)^-2.
  float Pareto() { return 100 / std::sqrt(Uniform(1e-7F, 1)); }

  static double MeanSurprise(const Tails& tails, float value) {
    double sum = 0;
    for (size_t i = 0; i < kColumns; ++i) sum += tails.Surprise(i, value);
    return sum / kColumns;
  }

  static constexpr float kFloor = 8;
  bool sizes_ = false;
  Floats ones_ = Floats(kColumns, 1);
  std::vector<uint32_t> notable_;
};
LOCKSTEP_ON_EVERY_TARGET(TailFit);

TEST_P(TailFit, FindsAParetoTailWithinAndBeyondWhatItHasSeen) {
  Tails tails(kColumns, kLaw);
  Feed(tails, 8192, [&] { return Pareto(); });
  for (const float surprise : {7.F, 9.F, 11.F})
    EXPECT_NEAR(MeanSurprise(tails, 100 * std::exp(surprise / 2)), surprise, 0.7);
}

TEST_P(TailFit, ListsJustTheColumnsThatArePastTheFloor) {
  Tails tails(kColumns, {.offset = 0.5F, .scale = 0.2F, .doubt = 1});
  Feed(tails, 2048, [&] { return Pareto(); });
  Floats row(kColumns);
  for (size_t i = 0; i < kColumns; ++i) row[i] = 100 * std::exp(static_cast<float>(i) / 10);
  tails.AddRow(row.data(), 1, notable_);
  ASSERT_GT(notable_.size(), 10);
  for (uint32_t i = 0; i < kColumns; ++i) {
    const float beyond = tails.Surprise(i, row[i]) - kFloor;
    if (std::abs(beyond) < 0.01) continue;
    EXPECT_EQ(std::ranges::contains(notable_, i), beyond > 0) << i;
  }
}

TEST_P(TailFit, TakesGaussianSizesAsGaussianEvenAfterAGrossOne) {
  sizes_ = true;
  Tails tails(kColumns, kLaw, true);
  Feed(tails, 4096, [&] { return Normal(); }, 0);
  Feed(tails, kStretchRows, [] { return 1000; }, 0);
  Feed(tails, 1024, [&] { return Normal(); }, 0);
  EXPECT_NEAR(MeanSurprise(tails, 6), -std::log(NormalTail(6)), 1.5);
}

TEST_P(TailFit, OverrulesTheTheoryWhereAColumnIsWild) {
  Tails tails(kColumns, kLaw);
  Feed(tails, 4096, [&] { return Pareto(); }, 0);
  EXPECT_NEAR(MeanSurprise(tails, 10'000), 2 * std::log(100), 0.5);
}

TEST_P(TailFit, ForgetsATimeThatWasWilder) {
  Tails tails(kColumns, {.offset = 0.5F, .scale = 0.5F, .memory = 128});
  Feed(tails, 2048, [&] { return 10 * Pareto(); });
  EXPECT_LT(MeanSurprise(tails, 10'000), 5.5);
  Feed(tails, 20'480, [&] { return Pareto(); });
  EXPECT_NEAR(MeanSurprise(tails, 10'000), 2 * std::log(100), 0.8);
}

// What a surprise of 8 becomes where they all come out `bias` too high.
float Corrected(float bias, float wildness, float surprise = 8) {
  std::mt19937 random(1);
  std::exponential_distribution<float> truth;
  RateCorrection correction;
  for (size_t row = 1; row <= 16'000; ++row) {
    correction.Add(truth(random) + bias, false);
    if (row % kStretchRows == 0) correction.EndStretch();
  }
  correction.Fit({.wildness = wildness, .most_up = 2, .most_down = 3, .tolerance = 1});
  return correction(surprise);
}

TEST(RateCorrection, TakesOutABiasInEitherDirection) {
  // The truth is 8 less the bias, and it aims a little under the promise.
  EXPECT_NEAR(Corrected(-1.5F, 0), 9.5 - 0.3, 0.5);
  EXPECT_NEAR(Corrected(1.5F, 0), 6.5 - 0.3, 0.5);
  EXPECT_NEAR(Corrected(1.5F, 1), 6.5 - 0.3 + 1, 0.5);
}

TEST(RateCorrection, LeavesOutTheEventsThatBecameNormal) {
  const auto corrected = [](Ending ending) {
    std::mt19937 random(1);
    std::exponential_distribution<float> truth;
    RateCorrection correction;
    for (size_t row = 1; row <= 16'000; ++row) {
      correction.Add(row % 1000 == 0 ? 50 : truth(random), false);
      if (row % 1000 == 0) correction.EndAlarm(ending);
      if (row % kStretchRows == 0) correction.EndStretch();
    }
    correction.Fit({.wildness = 1, .most_down = 5, .tolerance = 1});
    return correction(12);
  };
  EXPECT_NEAR(corrected(Ending::kNewNormal), 12, 0.5);
  EXPECT_LT(corrected(Ending::kOver), 10);
}

TEST(RateCorrection, NeverHidesOverwhelmingEvidence) { EXPECT_EQ(Corrected(7, 1, 40), 37); }

}  // namespace
}  // namespace lockstep
