#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "service/baseline/cycle.h"
#include "service/baseline/factor_kernel.h"
#include "service/baseline/references.h"
#include "service/baseline/transform.h"
#include "tests/baseline/plain_model.h"
#include "tests/support/every_target.h"

namespace lockstep {
namespace {

using testing::NanSensitiveDoubleNear;
using testing::NanSensitiveFloatNear;

constexpr size_t kFloatSize = sizeof(float);
template <typename Fields>
using AsFloats = std::array<float, sizeof(Fields) / kFloatSize>;

class BaselineKernels : public EveryTarget {
 protected:
  template <typename Fields>
  Fields Random(float low, float high) {
    AsFloats<Fields> values{};
    for (float& value : values) value = Uniform(low, high);
    return std::bit_cast<Fields>(values);
  }

  PlainModel RandomModel(bool regular) {
    PlainModel model{Random<Memory<float>>(0.1F, 1),

                     Random<Forecast<float>>(0.1F, 0.6F),
                     Random<RankMap<float>>(0.1F, 1),
                     {}};
    model.forecast.persistence = Uniform(0.8F, 1);

    model.forecast.dither *= Uniform(0, 1) < 0.5F ? 0.F : 1.F;
    if (regular || Uniform(0, 1) < 0.5F) model.memory.staleness = 0;
    if (!regular && Uniform(0, 1) < 0.2F) model.memory.staleness = kAfterGap;
    return model;
  }
};
LOCKSTEP_ON_EVERY_TARGET(BaselineKernels);

template <typename Fields>
void ExpectClose(const Fields& actual, const Fields& expected, const char* what) {
  const auto got = std::bit_cast<AsFloats<Fields>>(actual);
  const auto wanted = std::bit_cast<AsFloats<Fields>>(expected);
  for (size_t i = 0; i < got.size(); ++i) {
    const float tolerance = std::isnan(wanted[i]) ? 0 : 0.004F * (1 + std::abs(wanted[i]));
    ASSERT_THAT(got[i], NanSensitiveFloatNear(wanted[i], tolerance)) << what << " " << i;
  }
}

TEST_P(BaselineKernels, ModelsStepAsThePlainModelDoes) {
  for (uint32_t number = 0; number < 60; ++number) {
    const bool regular = number % 2 == 0;
    std::vector<ModelBlock> blocks(1);
    ModelBlock& block = blocks[0];
    std::vector<PlainModel> models;
    Floats values = Row(kLanes, regular ? 0 : 0.3F);
    const Floats cycles = Row(kLanes);
    Floats learning(kLanes, 1);
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const PlainModel& model = models.emplace_back(RandomModel(regular));
      SetLane(block.memory, lane, model.memory);

      SetLane(block.forecast, lane, model.forecast);
      SetLane(block.ranks, lane, model.ranks);
    }
    values[number % kLanes] *= 100;
    values[(number + 1) % kLanes] = models[(number + 1) % kLanes].memory.previous;
    learning[(number + 2) % kLanes] = 0;

    std::vector<Floats> out(3, Floats(kLanes));
    const uint8_t summed = 1;
    StepModels(blocks, {number,
                        values.data(),
                        cycles.data(),
                        learning.data(),
                        &summed,
                        {out[0].data(), out[1].data(), out[2].data()}});
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      PlainModel& model = models[lane];
      const auto expected =
          model.Step(values[lane], cycles[lane], learning[lane], PlainNoise(number, lane));
      ExpectClose({out[0][lane], out[1][lane], out[2][lane]}, expected, "score");
      ExpectClose(GetLane(block.memory, lane), model.memory, "memory");

      ExpectClose(GetLane(block.forecast, lane), model.forecast, "forecast");
      ExpectClose(GetLane(block.sums, lane), model.sums, "sum");
    }
  }
}

TEST_P(BaselineKernels, DeparturesKeepAStepsSizeAndIgnoreASpike) {
  std::vector<ReferenceBlock> blocks(1);
  for (size_t lane = 0; lane < kLanes; ++lane) blocks[0].Start(lane, 0, 1);
  const Floats zeros(kLanes);
  const Floats ones(kLanes, 1);
  const uint8_t weight = 1;
  Floats held_levels = zeros;
  Floats plain_errors = zeros;
  Floats records = zeros;
  const auto step = [&](const Floats& values, const Floats& learning) {
    return StepReferences(
        blocks, {values.data(), zeros.data(), values.data(), learning.data(), false, values.data(),
                 &weight, held_levels.data(), plain_errors.data(), records.data()});
  };
  for (int row = 0; row < 3000; ++row) step(Row(kLanes, 0.1F), ones);
  for (size_t lane = 0; lane < kLanes; ++lane) {
    EXPECT_NEAR(blocks[0].means[kFar][lane], 0, 0.08);
    EXPECT_NEAR(blocks[0].variances[kFar][lane], 1, 0.12);
  }
  Floats values = zeros;
  values[0] = -50;
  values[1] = 1000;
  // All but the largest error count, by 3 nats for each spread past 3.
  const float surge = step(values, zeros).surge();
  EXPECT_NEAR(surge, 3 * (-plain_errors[0] - 3), 0.01);
  EXPECT_NEAR(plain_errors[0], -50, 15);
  values[1] = 0;
  for (size_t row = 1; row < kHeldRows; ++row) {
    EXPECT_NEAR(held_levels[0], 0, 3);
    step(values, zeros);
  }
  EXPECT_NEAR(held_levels[0], -50, 0.1);
  EXPECT_NEAR(held_levels[1], 0, 0.1);
  for (int row = 0; row < 200; ++row) step(values, zeros);
  EXPECT_NEAR(held_levels[0], -50, 0.1);
}

TEST_P(BaselineKernels, ACycleIsRemovedJustFromTheChannelsThatFollowIt) {
  constexpr size_t kWidth = 19;
  constexpr int kPeriod = 12;
  Cycle cycle(kWidth, kPeriod);
  const Floats learning(Padded(kWidth), 1);
  std::vector<Cycle::Switch> switches;
  Floats high;
  for (int row = 0; row < 40 * kPeriod; ++row) {
    const float wave = row % kPeriod < 6 ? 10 : -10;
    Floats values = Row(kWidth, 0.05F);
    for (size_t i = 0; i < kWidth; i += 2) values[i] += wave;
    Floats shapes(values.size());
    cycle.Step(
        static_cast<double>(row) / kPeriod, values.data(), learning.data(), shapes.data(),
        [](uint32_t) { return false; }, switches);
    if (row == 39 * kPeriod + 2) high = shapes;
    for (size_t i = 0; row == 39 * kPeriod + 8 && i < kWidth; ++i)
      EXPECT_NEAR(high[i] - shapes[i], i % 2 == 0 ? 20 : 0, i % 2 == 0 ? 1.5 : 0);
  }
  EXPECT_EQ(switches.size(), 10);
}

TEST_P(BaselineKernels, TransformsFollowTheirDefinitions) {
  const std::vector<v1::Transform> kinds = {v1::TRANSFORM_NONE,       v1::TRANSFORM_DIFF,
                                            v1::TRANSFORM_LOG_RETURN, v1::TRANSFORM_COUNTER,
                                            v1::TRANSFORM_COUNTER,    v1::TRANSFORM_LOG_RETURN,
                                            v1::TRANSFORM_DIFF,       v1::TRANSFORM_NONE};
  Transforms transforms(kinds);
  Aligned<double> row(kLanes, kMissing);
  const std::vector<float> first = {1, 2, 4, 10, 10, 3, kMissing, 1};
  Widen(first, row.data());
  EXPECT_EQ(transforms.Apply(row.data(), {}), 0);
  EXPECT_TRUE(std::isnan(row[1]));

  const std::vector<float> second = {5, -1, 6, 13, 2, -3, 7, INFINITY};
  Widen(second, row.data());
  EXPECT_EQ(transforms.Apply(row.data(), {}), 1);
  const std::vector<double> expected = {5, -3, std::log(1.5), 3, NAN, NAN, NAN, NAN};
  for (size_t i = 0; i < kinds.size(); ++i)
    EXPECT_THAT(row[i], NanSensitiveDoubleNear(expected[i], 1e-12)) << i;

  // A step over a missing row is scaled to one row.
  Widen(std::vector<float>(kinds.size(), kMissing), row.data());
  transforms.Apply(row.data(), {});
  Widen(std::vector<float>(kinds.size(), 21), row.data());
  transforms.Apply(row.data(), {});
  EXPECT_NEAR(row[1], 22 / std::sqrt(2), 1e-12);
  EXPECT_NEAR(row[3], 4, 1e-12);
}

TEST_P(BaselineKernels, NarrowingKeepsTheDigitsUnderALargeOffset) {
  Aligned<double> values(kLanes, 1e12 + 0.25);
  const Aligned<double> origins(kLanes, 1e12);
  const Aligned<double> gains(kLanes, 4);
  values[3] = 1e40;
  Floats scaled(kLanes);
  EXPECT_EQ(Narrow(values.data(), origins.data(), gains.data(), kLanes, scaled.data()), 1);
  for (size_t i = 0; i < kLanes; ++i)
    EXPECT_THAT(scaled[i], NanSensitiveFloatNear(i == 3 ? kMissing : 1, 0));
}

TEST_P(BaselineKernels, FactorsAreScoredAndRemoved) {
  constexpr size_t kSize = 2 * kLanes;
  std::vector<FactorBlock> blocks = {Random<FactorBlock>(0.1F, 0.3F),
                                     Random<FactorBlock>(0.1F, 0.3F)};
  const std::vector<FactorBlock> before = blocks;
  const Floats row = Row(kSize, 0.2F);
  const Floats learning(kSize, 1);
  const FactorScores scores = ScoreFactors(blocks, row.data());
  Floats own(kSize);
  const FactorScores squares =
      RemoveFactors(blocks, row.data(), learning.data(), scores, 2, own.data());

  FactorScores products{};
  FactorScores coverage{};
  for (size_t i = 0; i < kSize; ++i) {
    const FactorBlock& old = before[i / kLanes];
    const size_t lane = i % kLanes;
    const float left = row[i] - old.axes[0][lane] * scores[0] - old.axes[1][lane] * scores[1];
    const float variance =
        std::min(old.recent_variance[lane], kLargestRecentRatio * old.usual_variance[lane]);
    ExpectClose(own[i], left / std::sqrt(variance), "own");
    if (std::isnan(row[i])) continue;
    const float square = std::min(left * left, 16 * variance);
    ExpectClose(blocks[i / kLanes].recent_variance[lane],
                std::lerp(old.recent_variance[lane], square, kRecentVarianceRate), "recent");
    ExpectClose(
        blocks[i / kLanes].usual_variance[lane],
        std::lerp(old.usual_variance[lane], old.recent_variance[lane],
                  old.recent_variance[lane] > old.usual_variance[lane] ? kUsualVarianceRise
                                                                       : kUsualVarianceFall),
        "usual");
    for (size_t k = 0; k < kMostFactors; ++k) {
      products[k] += old.axes[k][lane] * row[i];
      coverage[k] += old.axes[k][lane] * old.axes[k][lane];
      ExpectClose(blocks[i / kLanes].products[k][lane], old.products[k][lane] + row[i] * scores[k],
                  "product");
    }
  }
  for (size_t k = 0; k < kMostFactors; ++k) {
    ExpectClose(scores[k], products[k] / coverage[k], "score");
    ExpectClose(squares[k], products[k] * products[k] / coverage[k], "square");
  }
}

TEST_P(BaselineKernels, OnlyAWildRowIsDamped) {
  Floats row(2 * kLanes, 1);
  DampWildRow(row.data(), row.size());
  EXPECT_EQ(row[0], 1);
  std::ranges::fill(row, 2);
  DampWildRow(row.data(), row.size());
  EXPECT_NEAR(row[0] * row[0], 1.5, 1e-5);  // two standard deviations above 1, for 32 values
}

}  // namespace
}  // namespace lockstep
