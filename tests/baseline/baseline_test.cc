#include "service/baseline/baseline.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "service/baseline/period_finder.h"
#include "tests/support/streams.h"

namespace lockstep {
namespace {

constexpr size_t kRows = 6000;
constexpr size_t kChannels = 12;
constexpr Span kAll = {0, kChannels};

struct Moments {
  double mean = 0;
  double square = 0;
  double lagged = 0;      // product with the row before
  double neighbours = 0;  // product with the next channel
  double beyond = 0;      // share past 2.576, which is 1% for N(0,1)
};

// Over the second half of the stream.
Moments MomentsOf(TestStream& stream, View view = View::kResidual) {
  v1::Settings settings;
  settings.set_baseline(v1::BASELINE_LEARN);
  settings.set_warmup(250);
  Baseline baseline(std::vector(kChannels, v1::TRANSFORM_NONE), settings);
  Moments moments;
  constexpr double kShare = 2.0 / (kRows * (kChannels - 1));
  for (size_t row = 0; row < kRows; ++row) {
    for (size_t i = 0; i < kChannels; ++i) baseline.next_row()[i] = stream.at(row, i);
    baseline.Step({});
    const RowRing& history = baseline.history(view);
    for (size_t i = 0; row >= kRows / 2 && i + 1 < kChannels; ++i) {
      const double z = history[0][i];
      moments.mean += kShare * z;
      moments.square += kShare * z * z;
      moments.lagged += kShare * z * history[1][i];
      moments.neighbours += kShare * z * history[0][i + 1];
      moments.beyond += std::abs(z) > 2.576 ? kShare : 0;
    }
  }
  return moments;
}

void ExpectStandardNoise(TestStream& stream) {
  const Moments moments = MomentsOf(stream);
  EXPECT_NEAR(moments.mean, 0, 0.1);
  EXPECT_NEAR(moments.square, 1, 0.15);
  EXPECT_NEAR(moments.lagged, 0, 0.05);
  EXPECT_NEAR(moments.beyond, 0.01, 0.008);
}

TEST(Departures, TheRowsAfterASpikeAreNoStepDown) {
  TestStream stream(1100, kChannels);
  stream.at(1000, 0) += 100'000;  // enough to move a mean of all the rows
  stream.Shift({1000, 1100}, {1, 2}, -20);
  v1::Settings settings;
  settings.set_baseline(v1::BASELINE_LEARN);
  settings.set_warmup(250);
  Baseline baseline(std::vector(kChannels, v1::TRANSFORM_NONE), settings);
  std::vector<float> lowest(2);
  for (size_t row = 0; row < 1100; ++row) {
    for (size_t i = 0; i < kChannels; ++i) baseline.next_row()[i] = stream.at(row, i);
    baseline.Step({});
    for (size_t i = 0; row >= 1000 && i < 2; ++i)
      lowest[i] = std::min(lowest[i], baseline.learned()->departures(kHeldLevel)[i]);
  }
  EXPECT_GT(lowest[0], -3);
  EXPECT_LT(lowest[1], -10);
}

TEST(Forecast, RecoversFromAFirstMoveThatDwarfsItsFirstModel) {
  TestStream stream(3000, 1);
  stream.Change({0, 3000}, {0, 1}, [](double, size_t row, size_t) {
    return row < 170 ? 0 : std::sin(static_cast<double>(row - 170) / 100);
  });
  v1::Settings settings;
  settings.set_baseline(v1::BASELINE_LEARN);
  settings.set_warmup(250);
  settings.mutable_cycle()->set_rows(2);  // so that the wave is not taken out as a cycle
  Baseline baseline(std::vector(1, v1::TRANSFORM_NONE), settings);
  for (size_t row = 0; row < 3000; ++row) {
    baseline.next_row()[0] = stream.at(row, 0);
    baseline.Step({});
  }
  // The last value would be off by 0.007.
  EXPECT_LT(baseline.learned()->UsualError(0), 0.007);
}

TEST(Residuals, AreStandardUnderAutocorrelation) {
  for (const double phi : {0.0, -0.5, 0.9, 1.0}) {
    SCOPED_TRACE(phi);
    TestStream stream(kRows, kChannels);
    stream.Filter(phi);
    ExpectStandardNoise(stream);
  }
}

TEST(Residuals, AreStandardUnderSkewAndHeavyTails) {
  TestStream stream(kRows, kChannels);
  stream.Change({0, kRows}, kAll, [](double z, size_t, size_t) { return std::exp(z); });
  ExpectStandardNoise(stream);
}

TEST(Residuals, AreStandardUnderCoarseRounding) {
  TestStream stream(kRows, kChannels);
  stream.Change({0, kRows}, kAll, [](double z, size_t, size_t) { return std::round(z / 2); });
  ExpectStandardNoise(stream);
}

TEST(Residuals, AreStandardUnderChangingVolatility) {
  TestStream stream(kRows, kChannels);
  stream.Change({0, kRows}, kAll, [](double z, size_t row, size_t channel) {
    return z * std::exp(std::sin(static_cast<double>(row) / 90 + static_cast<double>(channel)));
  });
  ExpectStandardNoise(stream);
}

TEST(Residuals, AreStandardUnderASquareCycle) {
  TestStream stream(kRows, kChannels);
  stream.Change({0, kRows}, kAll,
                [](double z, size_t row, size_t) { return z + (row % 37 < 9 ? 20 : 0); });
  ExpectStandardNoise(stream);
}

TEST(Residuals, LoseTheirCommonFactorInTheOwnView) {
  TestStream stream(kRows, kChannels);
  stream.Tie({0, kRows}, kAll, 0.6);
  EXPECT_NEAR(MomentsOf(stream).neighbours, 0.6, 0.05);
  const Moments own = MomentsOf(stream, View::kOwn);
  EXPECT_NEAR(own.neighbours, -1.0 / (kChannels - 1), 0.03);  // as for deviations from a mean
  EXPECT_NEAR(own.square, 1, 0.1);
}

TEST(FindPeriod, FindsAPeriodThatIsNotWholeAndNoneInNoise) {
  TestStream stream(1500, 1);
  std::vector<float> noise;
  std::vector<float> wave;
  for (size_t row = 0; row < stream.rows(); ++row) {
    noise.push_back(static_cast<float>(stream.at(row, 0)));
    const double phase = 2 * std::numbers::pi * static_cast<double>(row) / 52.18;
    wave.push_back(noise.back() + static_cast<float>(2 * std::sin(phase)));
  }
  EXPECT_NEAR(FindPeriod(wave).value_or(0), 52.18, 0.1);
  EXPECT_FALSE(FindPeriod(noise));
}

TEST(FindPeriod, PassesOverASawtoothWhosePhaseSlips) {
  TestStream stream(2000, 1);
  const auto heap = [&](double roughness) {
    std::vector<float> values;
    double total = 0;
    for (size_t row = 0; row < stream.rows(); ++row) {
      total += 1 + roughness * stream.at(row, 0);
      values.push_back(static_cast<float>(std::fmod(total, 20)));
    }
    return values;
  };
  EXPECT_NEAR(FindPeriod(heap(0)).value_or(0), 20, 0.1);
  EXPECT_FALSE(FindPeriod(heap(0.3)));
}

}  // namespace
}  // namespace lockstep
