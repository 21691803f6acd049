// The vector kernel of the localized squared-sum test.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "service/stats/lanes.h"

namespace lockstep {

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

}  // namespace lockstep
