// The detectors' vector kernels.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "service/stats/lanes.h"

namespace lockstep {

// A squared score counts for at most this many times its usual value in what is learned.
inline constexpr float kLargestLearnedSquare = 9;

// The localized squared sum tests whether an interval's sum has these multiples of its variance.
inline constexpr std::array<float, 2> kVarianceRatios = {2, 5};

// The state of kLanes intervals.
struct IntervalBlock {
  std::array<Lanes, kVarianceRatios.size()> evidence;  // CUSUMs, which never fall below `prior`
  Lanes prior;
  Lanes correlation;  // the usual mean correlation of the interval's channels
  Lanes rows;         // that it was learned from
};

struct IntervalLearning {
  float fewest_rows;  // before an interval gives evidence
  float memory_rows;
  float largest_square;  // the most that one row counts for
};

// Adds one row's log-likelihood ratios, given each interval's sum and how many values are in it.
// With `learning`, also tracks the usual correlations. Returns the highest evidence.
float UpdateIntervals(std::span<IntervalBlock> blocks, const float* sums, const float* counts,
                      const IntervalLearning* learning);

// Running totals per channel, now and at the start of a window.
struct WindowTotals {
  const float* sums;
  const float* counts;
  const float* earlier_sums;
  const float* earlier_counts;
};

// How far to trust the variance that a window's sums have shown, and how fast to track it.
struct WindowVariance {
  float floor;
  float uncertainty;
  float rate;

  float Trusted(float shown) const {
    return floor + (shown > floor + uncertainty ? shown - floor - uncertainty : 0) *
                       (1 + 2 * uncertainty);
  }
};

using Cuts = std::array<float, 3>;

// With x² = sum² / (count × trusted variance), returns Σ max(0, x² - cut) / 2 for each cut, and
// then moves `variances` toward what it saw.
Cuts SumExcesses(const WindowTotals& totals, size_t size, const Cuts& cuts,
                 const WindowVariance& trust, float* variances);

}  // namespace lockstep
