#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "service/stats/dyadic_sums.h"
#include "service/stats/histogram.h"
#include "service/stats/row_kernels.h"
#include "tests/support/every_target.h"

namespace lockstep {
namespace {

using testing::NanSensitiveFloatNear;

class StatsKernels : public EveryTarget {};
LOCKSTEP_ON_EVERY_TARGET(StatsKernels);

TEST_P(StatsKernels, SplitMissingSeparatesValuesFromPresence) {
  const Floats row = Row(45, 0.3F);
  Floats values(row.size());
  Floats present(row.size());
  SplitMissing(row.data(), row.size(), 1, values.data(), present.data());
  for (size_t i = 0; i < row.size(); ++i) {
    EXPECT_EQ(values[i], std::isnan(row[i]) ? 0 : std::clamp(row[i], -1.F, 1.F));
    EXPECT_EQ(present[i], std::isnan(row[i]) ? 0 : 1);
  }
}

TEST_P(StatsKernels, SumsLeaveOutWhatIsMissing) {
  const Floats first = Row(45, 0.4F);
  const Floats second = Row(45, 0.4F);
  const size_t size = first.size();
  Floats sums(size), counts(size), standard(size), weighted(size), squares(size), plain(size);
  for (const Floats* row : {&first, &second}) {
    AddPresent(row->data(), size, sums.data(), counts.data());
    AddWeighted(row->data(), size, 3, weighted.data(), squares.data());
  }
  TakeStandardSums(sums.data(), counts.data(), size, standard.data());
  Add(first.data(), second.data(), size, plain.data());
  for (size_t i = 0; i < size; ++i) {
    const float sum =
        (std::isnan(first[i]) ? 0 : first[i]) + (std::isnan(second[i]) ? 0 : second[i]);
    const float count = (std::isnan(first[i]) ? 0.F : 1.F) + (std::isnan(second[i]) ? 0.F : 1.F);
    EXPECT_THAT(standard[i], NanSensitiveFloatNear(sum / std::sqrt(count), 2e-3));
    EXPECT_THAT(plain[i], NanSensitiveFloatNear(first[i] + second[i], 1e-5));
    EXPECT_NEAR(weighted[i], 3 * sum, 1e-5);
    EXPECT_EQ(squares[i], 9 * count);
    EXPECT_EQ(sums[i] + counts[i], 0);
  }
}

TEST_P(StatsKernels, SquaresAndTotalsEqualPlainOnes) {
  const Floats row = Row(45, 0.3F);
  Floats squares = row;
  Square(squares.data(), squares.size());
  float total = 0;
  for (size_t i = 0; i < row.size(); ++i) {
    EXPECT_THAT(squares[i], NanSensitiveFloatNear(row[i] * row[i], 1e-6));
    total += std::isnan(row[i]) ? 0 : row[i];
  }
  EXPECT_NEAR(SumPresent(row.data(), row.size()), total, 1e-4);
}

TEST_P(StatsKernels, MaxOfIgnoresWhatFollows) {
  Floats rising(80);
  std::iota(rising.begin(), rising.end(), 1);
  for (size_t count = 1; count < 50; ++count) EXPECT_EQ(MaxOf(&rising[3], count), count + 3);
}

TEST_P(StatsKernels, DyadicSumsEqualDirectSums) {
  for (const uint32_t size : {1, 2, 3, 7, 16, 17, 33, 100, 257, 1000}) {
    const std::vector<Interval> extra = {{0, size}, {size / 3, size}};
    DyadicSums dyadic(size, size, extra);
    Floats values = dyadic.MakeValues();
    Floats sums = dyadic.MakeSums();
    for (int round = 0; round < 2; ++round) {
      std::generate_n(values.begin(), size, [&] { return Normal(); });
      dyadic.Sum(values, sums);
      for (size_t i = 0; i < Padded(dyadic.intervals().size()); ++i) {
        const Interval part = i < dyadic.intervals().size() ? dyadic.intervals()[i] : Interval{};
        ASSERT_LE(part.end, size);
        ASSERT_NEAR(sums[i], std::accumulate(&values[part.begin], &values[part.end], 0.0), 1e-3)
            << "size " << size << ", interval " << i;
      }
    }
  }
}

TEST_P(StatsKernels, BinsFollowTheNormalDistribution) {
  constexpr uint32_t kBins = 4096;
  Floats row = Row(2000, 0.1F);
  row[0] = 1e9F;
  row[1] = -1e9F;
  std::vector<int32_t> bins(row.size());
  const size_t present = FindBins(row.data(), row.size(), kBins, bins.data());
  EXPECT_EQ(present, row.size() - std::ranges::count(bins, kBins));
  for (size_t i = 0; i < row.size(); ++i) {
    const double exact =
        std::isnan(row[i]) ? kBins + 0.5 : kBins * std::erfc(-row[i] / M_SQRT2) / 2;
    EXPECT_NEAR(bins[i] + 0.5, exact, 0.51) << row[i];
  }
}

TEST(DyadicSums, EveryRunIsNearlyAnInterval) {
  constexpr uint32_t kSize = 150;
  const Interval whole[] = {{0, kSize}};
  const DyadicSums dyadic(kSize, kSize, whole);
  EXPECT_LT(dyadic.intervals().size(), 4 * kSize);
  for (uint32_t begin = 0; begin < kSize; ++begin) {
    for (uint32_t end = begin + 2; end <= kSize; ++end) {
      double best = 0;
      for (const Interval part : dyadic.intervals()) {
        const double shared = 0.0 + std::min(end, part.end) - std::max(begin, part.begin);
        best = std::max(best, shared / std::sqrt(part.size() * (end - begin)));
      }
      ASSERT_GE(best, 0.75) << begin << " to " << end;
    }
  }
}

}  // namespace
}  // namespace lockstep
