#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>
#include <numeric>
#include <random>

#include "service/detect/channel_cusum.h"
#include "service/detect/regions/interval_kernel.h"
#include "service/detect/regions/regions.h"
#include "service/detect/registry.h"
#include "service/detect/scattered/columns.h"
#include "service/detect/scattered/matrix_kernel.h"
#include "service/detect/scattered/pair_kernel.h"
#include "service/detect/scattered/search_starts.h"
#include "service/detect/usual_variance.h"
#include "service/detect/window_sums.h"
#include "service/stats/normal.h"
#include "tests/support/every_target.h"

namespace lockstep {
namespace {

class DetectorKernels : public EveryTarget {};
LOCKSTEP_ON_EVERY_TARGET(DetectorKernels);

// The log of the N(0, ratio) density over the N(0,1) one.
double VarianceLogRatio(double square, double ratio) {
  return (square - square / ratio - std::log(ratio)) / 2;
}

TEST_P(DetectorKernels, LearnedIntervalsAddLogLikelihoodRatios) {
  std::vector<IntervalBlock> blocks(1);
  UsualBlock usual{};
  usual.correlation.fill(0.2F);
  usual.rows.fill(99);
  for (Lanes& evidence : blocks[0].evidence) evidence.fill(5);
  Floats sums = Row(kLanes);
  for (float& sum : sums) sum *= 8;
  Floats counts(kLanes, 6);
  counts[0] = 1;

  UpdateLearnedIntervals(blocks, &usual, sums.data(), counts.data());
  EXPECT_EQ(blocks[0].evidence[1][0], 5);  // one channel cannot be correlated
  const uint8_t learns = 0;
  const float highest = UpdateLearnedIntervals(blocks, &usual, sums.data(), counts.data(), &learns);
  double most = 0;
  for (size_t i = 1; i < kLanes; ++i) {
    const double square = sums[i] * sums[i] / 12;  // 6 (1 + 5 × 0.2)
    for (size_t r = 0; r < kVarianceRatios.size(); ++r) {
      const double expected =
          5 + 2 * VarianceLogRatio(std::min(square / 1.3, 30.0), kVarianceRatios[r]);
      EXPECT_NEAR(blocks[0].evidence[r][i], expected, 0.03);
      most = std::max(most, expected);
    }
    const double correlation = (2 * std::min(square, 9.0) - 1) / 5;
    EXPECT_NEAR(usual.correlation[i], 0.2 + (correlation - 0.2) / 100, 1e-4);
  }
  EXPECT_NEAR(highest, most, 0.03);
}

TEST_P(DetectorKernels, StandardIntervalsAddTheScatterTerm) {
  std::vector<IntervalBlock> blocks(1);
  for (Lanes& evidence : blocks[0].evidence) evidence.fill(20);
  const Floats sums = Row(kLanes);
  const Floats counts(kLanes, 9);
  const Floats squares(kLanes, 6);
  UpdateStandardIntervals(blocks, sums.data(), counts.data(), squares.data());
  for (size_t i = 0; i < kLanes; ++i) {
    // A ratio of 5 gives the scatter, with its 8 degrees of freedom, the variance 0.8.
    const double square = sums[i] * sums[i] / 9;
    const double scatter = 8 * VarianceLogRatio((6 - square) / 8, 0.8);
    EXPECT_NEAR(blocks[0].evidence[1][i], 20 + VarianceLogRatio(square, 5) + scatter, 0.01);
  }
}

std::pair<float, float> SumAndCount(const std::vector<Floats>& rows, size_t channel) {
  float sum = 0;
  float count = 0;
  for (const Floats& row : rows) {
    if (std::isnan(row[channel])) continue;
    sum += row[channel];
    ++count;
  }
  return {sum, count};
}

TEST_P(DetectorKernels, WindowSumsEqualDirectSums) {
  constexpr size_t kSize = 21;
  constexpr size_t kLength = 3;
  const WindowSums::Cuts cuts = {0.2F, 1, 3};
  const Floats precisions(Padded(kSize), 0.8F);
  WindowSums windows(kSize, kLength + 2);
  std::vector<Floats> rows(kLength, Floats(Padded(kSize), kMissing));
  // Long enough to rebase. Values go missing at random, not at all, and for stretches.
  for (int row = 0; row < 1100; ++row) {
    rows[row % kLength] = Row(kSize, row % 40 < 10 ? 0.5F : 0);
    if (row % 130 < 70) rows[row % kLength][7] = kMissing;
    windows.Add(rows[row % kLength].data());
    if (row % 97 == 0) {
      windows.Forget(4);
      for (Floats& old : rows) old[4] = kMissing;
    }
    Floats scores(Padded(kSize));
    windows.Standardise(kLength, scores.data());
    WindowSums::Cuts expected{};
    for (size_t i = 0; i < kSize; ++i) {
      const auto [sum, count] = SumAndCount(rows, i);
      ASSERT_EQ(std::isnan(scores[i]), count == 0);
      if (count == 0) continue;
      ASSERT_NEAR(scores[i], sum / std::sqrt(count), 0.003);
      for (size_t c = 0; c < 3; ++c)
        expected[c] += std::max(0.8F * sum * sum / count - cuts[c], 0.F) / 2;
    }
    WindowSums::Cuts excesses;
    windows.SumExcesses(std::array<uint32_t, 1>{kLength}, std::array{precisions.data()}.data(),
                        cuts, &excesses);
    for (size_t c = 0; c < 3; ++c) ASSERT_NEAR(excesses[c], expected[c], 0.02);
  }
}

TEST_P(DetectorKernels, UsualVariancesRiseOnlyPastTheirError) {
  UsualVariance variances(4);
  Floats scores(kLanes, kMissing);
  scores[0] = 1.1F;
  scores[1] = 2;
  scores[2] = 1000;
  variances.Learn(scores.data(), 0.5F, 50);  // an error of 0.2 and a floor of 1.02
  const std::array<float, 4> shown = {1.105F, 2.5F, (1 + kLargestLearnedSquare) / 2, 1};
  for (size_t i = 0; i < shown.size(); ++i) {
    EXPECT_NEAR(1 / variances.precisions()[i], 1.02 + 1.4 * std::max(shown[i] - 1.22, 0.0), 0.005);
  }
}

struct Cusums : ChannelDetector {
  explicit Cusums(size_t channels) : ChannelDetector(channels, v1::PATTERN_SPREAD, 1, 1) {}
  std::span<const float> Update(const float* row) override { return AddRuns(row); }
  using ChannelDetector::AddGains;
};

TEST_P(DetectorKernels, ChannelDetectorsKeepPlainCusums) {
  constexpr size_t kSize = 20;
  Cusums squares(kSize);
  Cusums runs(kSize);
  std::vector<float> square_totals(kSize);
  std::vector<float> run_totals(kSize);
  for (int step = 0; step < 50; ++step) {
    const Floats row = Row(kSize, 0.2F);
    for (size_t i = 0; i < kSize; ++i) {
      if (std::isnan(row[i])) continue;
      square_totals[i] = std::max(square_totals[i] + 0.5F * std::min(row[i] * row[i], 4.F) +
                                      std::clamp(row[i], -2.F, 2.F) / 4 - 0.4F,
                                  0.F);
      run_totals[i] = row[i] > 0 ? run_totals[i] + row[i] : 0;
    }
    const std::span<const float> by_squares = squares.AddGains(row.data(), {0.5F, 0.25F, -0.4F, 2});
    const std::span<const float> by_runs = runs.Update(row.data());
    for (size_t i = 0; i < kSize; ++i) {
      ASSERT_NEAR(by_squares[i], square_totals[i], 1e-4);
      ASSERT_NEAR(by_runs[i], run_totals[i], 1e-4);
    }
  }
}

TEST_P(DetectorKernels, PairsAreScoredAgainstTheirOwnUsualCorrelation) {
  constexpr size_t kSize = 19;
  constexpr size_t kWidth = Padded(kSize);
  std::vector<PairBlock> blocks(kWidth * kWidth / kLanes);
  for (PairBlock& block : blocks) {
    block.product.fill(0.3F);
    block.usual.fill(0.1F);
    block.variance.fill(0.25F);
  }
  std::array<Floats, kPairBlockRows> rows;
  for (Floats& row : rows) {
    row = Row(kWidth);
    row[11] = 2 * row[3];
  }
  const Floats norms(kWidth, 0.9F);
  const Floats rates(kWidth, 0.01F);
  Floats gains(kWidth);
  std::fill_n(gains.begin(), kSize, 1);
  Floats scores(kWidth * kWidth);
  const size_t leader = StepPairs({kSize,
                                   kWidth,
                                   {rows[0].data(), rows[1].data(), rows[2].data(), rows[3].data()},
                                   0.75F,
                                   0.01F,
                                   norms.data(),
                                   rates.data(),
                                   gains.data()},
                                  blocks.data(), scores.data());
  std::vector<float> fourths(kSize);
  for (size_t i = 0; i < kSize; ++i) {
    for (size_t j = 0; j < kSize; ++j) {
      float product = 0.75F * 0.3F;
      for (const Floats& row : rows) product += row[i] * row[j] / 16;
      const float rise = 0.81F * product - 0.1F;
      const float score = i == j ? 0 : rise / 0.5F;
      ASSERT_NEAR(scores[i * kWidth + j], score, 0.003);
      ASSERT_NEAR(blocks[(i * kWidth + j) / kLanes].usual[j % kLanes], 0.1 + rise / 100, 1e-5);
      fourths[i] += score * score * score * score;
    }
  }
  EXPECT_EQ(leader, std::ranges::max_element(fourths) - fourths.begin());

  Floats sums(kWidth, 1);
  Floats row(kWidth);
  row[4] = 9;
  row[17] = 5;
  row[kSize] = 99;
  gains[4] = 0;
  EXPECT_EQ(AddAndFindLargest(row.data(), -1, gains.data(), kWidth, sums.data()), 17);
  EXPECT_EQ(sums[17], -4);
}

TEST(PairsDetector, GathersEvidenceForAsLongAsATieLasts) {
  const Arrangement arrangement = {.channels = kLanes};
  const std::unique_ptr<Detector> detector =
      std::ranges::find(DetectorSpecs(), std::string_view("pairs"), &DetectorSpec::name)
          ->make({kLanes, arrangement, true, 1});
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  const auto highest = [&](size_t rows, float correlation) {
    float most = 0;
    for (Floats row(kLanes); rows > 0; --rows) {
      const float factor = std::sqrt(correlation) * normal(random);
      for (size_t i = 0; i < kLanes; ++i)
        row[i] = i % 3 == 0 ? factor + std::sqrt(1 - correlation) * normal(random) : normal(random);
      most = std::max(most, detector->Update(row.data())[0]);
    }
    return most;
  };
  EXPECT_LT(highest(3000, 0), 12);
  const float young = highest(40, 0.7F);
  EXPECT_GT(young, 20);
  EXPECT_GT(highest(80, 0.7F), 2 * young);
}

TEST_P(DetectorKernels, ANewcomersUsualCorrelationsFollowFromItsSigns) {
  const std::array<Floats, 2> rows = {Row(kLanes), Row(kLanes)};
  // Seat j differs from the newcomer in 2j of 32 signs.
  std::array<uint32_t, kLanes> signs{};
  for (size_t j = 0; j < kLanes; ++j) signs[j] = ~((1U << (2 * j)) - 1);
  const std::array<const float*, 2> latest = {rows[0].data(), rows[1].data()};
  const std::array<const uint32_t*, 1> words = {signs.data()};
  const std::array<float, 2> weighted = {0.5F, -2};
  PairBlock block{};
  SeatNewcomer({kLanes, latest, weighted.data(), words, signs.data(), 0.25F, 0.1F}, &block);
  for (size_t j = 0; j < kLanes; ++j) {
    const double shown = std::cos(std::numbers::pi * static_cast<double>(j) / 16);
    const double usual = Garrote(shown, 8.0 / 32);
    EXPECT_NEAR(block.usual[j], usual, 1e-5);
    EXPECT_NEAR(block.variance[j], 0.1 + shown * shown, 1e-5);
    EXPECT_NEAR(block.product[j], 0.5 * rows[0][j] - 2 * rows[1][j] + usual / 4, 1e-5);
  }
}

TEST_P(DetectorKernels, FixedProductsEqualPlainOnesEvenAtTheirLimits) {
  constexpr size_t kSize = 5 * 1024 + 96;
  std::vector<Floats> plain;
  std::vector<Aligned<Fixed>> fixed(kMostFixedRows, Aligned<Fixed>(kSize));
  std::vector<const Fixed*> rows;
  std::vector<uint32_t> signs(kSize);
  for (Aligned<Fixed>& row : fixed) {
    Floats& values = plain.emplace_back(Row(kSize));
    for (float& value : values)
      value = std::isnan(value) ? 0 : std::clamp(value, -kLargestFixed, kLargestFixed);
    values[7] = kLargestFixed;
    if (plain.size() == 1) std::ranges::fill(values, kLargestFixed);
    EXPECT_NEAR(FixRow(values.data(), kSize, row.data(), signs.data()),
                std::accumulate(values.begin(), values.end(), 0.0), 0.01);
    EXPECT_EQ(signs[9] & 1, values[9] < 0 ? 1 : 0);
    rows.push_back(row.data());
  }
  const FourFixedRows first = {rows[0], rows[1], rows[2], rows[3]};
  std::vector results(kFour, Floats(kSize));
  const FourRows out = {results[0].data(), results[1].data(), results[2].data(), results[3].data()};
  MultiplyRows(first, rows, kSize, out);
  for (size_t k = 0; k < kFour; ++k) {
    for (size_t j = 0; j < rows.size(); ++j) {
      const double product =
          std::inner_product(plain[k].begin(), plain[k].end(), plain[j].begin(), 0.0);
      EXPECT_NEAR(results[k][j], product, 0.5 + 0.002 * std::abs(product));
    }
  }
  CombineRows({plain[0].data(), plain[1].data(), plain[2].data(), plain[3].data()}, rows, kSize, 2,
              first, -3, out);
  for (size_t k = 0; k < kFour; ++k) {
    for (size_t i = 0; i < kSize; ++i) {
      float sum = 0;
      for (size_t j = 0; j < rows.size(); ++j) sum += plain[k][j] * plain[j][i];
      ASSERT_NEAR(results[k][i], 2 * sum - 3 * plain[k][i], 1);
    }
  }
}

TEST_P(DetectorKernels, ColumnsHoldTheLatestRowsAndCombineThem) {
  constexpr size_t kChannels = 37;
  for (const size_t every : {4, 16}) {
    const size_t window = every == 4 ? 32 : 64;
    Columns columns(kChannels, 2 * window);
    std::deque<Aligned<Fixed>> rows;  // newest first
    std::vector<uint32_t> signs(PaddedFixed(kChannels));
    while (rows.size() < 5 * window) {
      std::vector<const Fixed*> fresh(every);
      for (size_t age = every; age-- > 0;) {
        Fixed* row = rows.emplace_front(signs.size()).data();
        FixRow(Row(signs.size()).data(), signs.size(), row, signs.data());
        fresh[age] = row;
      }
      columns.Push(fresh);
      const std::array<uint32_t, 3> members = {0, 17, 36};
      Floats combined(window);
      columns.Combine(members, rows[0].data(), combined);
      Floats sums(2 * window);
      Floats squares(sums);
      columns.AddUp(36, -1, 0, 2 * window, sums.data(), squares.data());
      for (size_t age = 0; age < std::min(rows.size(), 2 * window); ++age) {
        ASSERT_EQ(sums[age], -rows[age][36] / kFixedOne);
        ASSERT_EQ(squares[age], sums[age] * sums[age]);
        if (age >= window) continue;
        float sum = 0;
        for (const uint32_t i : members)
          sum += static_cast<float>(rows[0][i] * rows[age][i]) / (kFixedOne * kFixedOne);
        ASSERT_NEAR(combined[age], sum, 1e-4);
      }
    }
  }
}

TEST_P(DetectorKernels, StartsReachKnownEigenvectors) {
  for (const size_t size : {32, 64}) {
    // Sines of these frequencies are orthonormal.
    const auto axis = [&](size_t k, size_t i) {
      const auto scale = static_cast<double>(size + 1);
      return std::sqrt(2 / scale) *
             std::sin(std::numbers::pi * static_cast<double>((k + 1) * (i + 1)) / scale);
    };
    const std::array<double, 3> eigenvalues = {14, 12, 11};
    Floats gram(size * size);
    for (size_t i = 0; i < gram.size(); ++i) {
      for (size_t k = 0; k < eigenvalues.size(); ++k)
        gram[i] += static_cast<float>(eigenvalues[k] * axis(k, i / size) * axis(k, i % size));
    }
    Floats starts(kFour * size);
    for (size_t k = 0; k < kOneSign; ++k) starts[k * size + 5 * k] = 1;
    float leading = 0;
    for (int round = 0; round < 30; ++round)
      leading = FindStarts(gram.data(), 10, Floats(size, 1), 3 + round % 2, starts.data());
    EXPECT_NEAR(leading, eigenvalues[0], 1e-3);
    for (size_t i = 0; i < kOneSign * size; ++i)
      ASSERT_NEAR(std::abs(starts[i]), std::abs(axis(i / size, i % size)), 1e-3);
  }
}

TEST_P(DetectorKernels, LeadersAreTheLargestInOrder) {
  for (const size_t size : {16, 96, 4096}) {
    Floats values(size);
    for (size_t i = 0; i < size; ++i)
      values[i] = static_cast<float>(i * 37 % size) * (i % 3 == 0 ? -1.F : 1.F);
    std::vector<uint32_t> positions(size);
    ASSERT_EQ(FindLeaders(values.data(), size, 9, 64, positions.data()),
              std::min<size_t>(size - 4, 64));
    for (size_t i = 0; i < std::min<size_t>(size - 4, 64); ++i)
      EXPECT_EQ(std::abs(values[positions[i]]), size - 1 - i);
  }
}

TEST_P(DetectorKernels, ShrinkingAndTotalsEqualPlainOnes) {
  constexpr size_t kSize = 64;
  Floats row(kSize);
  for (size_t i = 0; i < kSize; ++i) row[i] = i % 5 == 0 ? 0 : 3 * std::sin(static_cast<float>(i));
  Aligned<Fixed> shrunk(kSize);
  std::vector<uint32_t> left(kSize);
  left.resize(Shrink(row.data(), kSize, -0.5F, 0.5F, 1, shrunk.data(), left.data()).count);
  EXPECT_NEAR(ExtentOf(row.data(), kSize).squares,
              std::inner_product(row.begin(), row.end(), row.begin(), 0.0), 1e-3);
  Floats sums(kSize);
  Floats squares(kSize);
  for (size_t i = 0; i < kSize; ++i) {
    sums[i] = static_cast<float>(shrunk[i]) / kFixedOne;
    squares[i] = 3 * sums[i] * sums[i];
  }
  const auto totals = TotalsByEighth(sums.data(), squares.data(), kSize);
  float together = 0;
  float rows = 0;
  for (size_t i = 0; i < kSize; ++i) {
    EXPECT_NEAR(sums[i], std::copysign(std::max(std::abs(row[i]) - 0.5F, 0.F), row[i]), 1e-3);
    EXPECT_EQ(std::ranges::count(left, i), std::abs(row[i]) > 0.5F ? 1 : 0);
    together += sums[i] * sums[i];
    rows += shrunk[i] != 0 ? 1 : 0;
    if (i % 8 != 7) continue;
    EXPECT_NEAR(totals[i / 8].together, together, 1e-3);
    EXPECT_NEAR(totals[i / 8].apart, 3 * together, 1e-3);
    EXPECT_EQ(totals[i / 8].rows, rows);
  }
}

TEST(Regions, SumTheirMembers) {
  std::mt19937 random(1);
  Arrangement arrangement{.channels = 210, .groups = {{3, 50}}, .sets = {{1, 9, 200}, {9, 10}}};
  arrangement.grid.positions.resize(arrangement.channels);
  std::iota(arrangement.grid.positions.begin(), arrangement.grid.positions.end(), 0);
  std::ranges::shuffle(arrangement.grid.positions, random);
  Floats values(Padded(arrangement.channels) + 2 * kLanes);
  std::generate_n(values.begin(), arrangement.channels,
                  [&] { return static_cast<float>(random() % 100); });
  for (const auto& shape : {std::vector<uint32_t>{14, 15}, {5, 6, 7}, {1, 210}}) {
    arrangement.grid.shape = shape;
    for (const auto make : {MakeIntervalRegions, MakeSetRegions, MakeBoxRegions}) {
      const std::unique_ptr<Regions> regions = make(arrangement);
      Floats sums(30 * arrangement.channels);
      regions->Sum(values, sums);
      size_t count = 0;
      double prior = 0;
      for (const Regions::Kind& kind : regions->Kinds()) {
        count += kind.count;
        prior += kind.share;
      }
      EXPECT_NEAR(prior, 1, 1e-9);
      const auto add = [&](float sum, uint32_t channel) { return sum + values[channel]; };
      for (size_t i = 0; i < count; ++i) {
        const std::vector<uint32_t> members = regions->Members(i);
        ASSERT_EQ(sums[i], std::accumulate(members.begin(), members.end(), 0.F, add));
      }
    }
  }
}

}  // namespace
}  // namespace lockstep
