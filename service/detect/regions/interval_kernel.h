// The vector kernels of the localized squared-sum test.
#pragma once

#include <array>
#include <span>

#include "service/base/fields.h"
#include "service/base/lanes.h"

namespace lockstep {

// The test is whether an interval's sum has one of these multiples of its usual variance.
inline constexpr std::array<float, 2> kVarianceRatios = {2, 5};

// An interval gives evidence once its usual correlation rests on so many rows.
inline constexpr float kFewestIntervalRows = 30;
inline constexpr float kIntervalMemoryRows = 1000;
// The most that one row's squared sum counts for, against the usual: in learning, and as evidence.
inline constexpr float kLargestLearnedRatio = 9;
inline constexpr float kLargestCountedRatio = 30;

// The state of kLanes intervals.
struct IntervalBlock {
  std::array<Lanes, kVarianceRatios.size()> evidence;  // CUSUMs, which never fall below `prior`
  Lanes prior;
  Lanes precision;  // 1 / the sum's usual variance, as far as it is trusted

  LOCKSTEP_FIELDS(IntervalBlock, evidence, prior, precision)
};

// What those intervals have learned. It is kept apart because most rows do not touch it.
struct UsualBlock {
  Lanes correlation;  // the mean correlation of the interval's channels
  Lanes rows;         // that it was learned from

  LOCKSTEP_FIELDS(UsualBlock, correlation, rows)
};

// Each adds one row's log-likelihood ratios, given every interval's sum and how many values are in
// it, and returns the highest evidence.

// Judges each interval against its usual correlation, and learns that from this row. If `learns` is
// given, a block for which it is 0 only judges, and must have the counts that it last learned from.
float UpdateLearnedIntervals(std::span<IntervalBlock> blocks, UsualBlock* usual, const float* sums,
                             const float* counts, const uint8_t* learns = nullptr);
// Where variances are known to be 1, a common factor also draws the values closer to each other.
// This adds that term of the GLRT, at half weight so that an event which adds variance loses
// little.
float UpdateStandardIntervals(std::span<IntervalBlock> blocks, const float* sums,
                              const float* counts, const float* squares);

}  // namespace lockstep
