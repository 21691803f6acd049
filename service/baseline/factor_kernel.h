// The vector kernel that takes common factors out of a row.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "service/base/fields.h"
#include "service/base/lanes.h"

namespace lockstep {

inline constexpr size_t kMostFactors = 4;
using FactorScores = std::array<float, kMostFactors>;

// What the factors leave is scaled by its recent variance, but only up to a multiple of its usual
// one, so that a channel which breaks away stays conspicuous.
inline constexpr float kRecentVarianceRate = 0.04F;
inline constexpr float kUsualVarianceFall = 0.01F;
inline constexpr float kUsualVarianceRise = 0.0005F;
inline constexpr float kLargestRecentRatio = 2.5F;
// A channel that is a copy of another must not have its rounding errors watched.
inline constexpr float kLeastOwnVariance = 0.05F;
// Less of an axis than this says too little about its factor to be scaled up.
inline constexpr float kLeastCoverage = 0.25F;
// In judging a whole row's spread, one value's square counts for at most this.
inline constexpr float kLargestRowSquare = 5;

struct FactorBlock {
  std::array<Lanes, kMostFactors> axes;  // orthonormal over all the blocks
  Lanes recent_variance;                 // of what the factors leave
  Lanes usual_variance;
  // Sums since the last fit.
  std::array<Lanes, kMostFactors> products;  // residual × factor score
  Lanes rows;

  LOCKSTEP_FIELDS(FactorBlock, axes, recent_variance, usual_variance, products, rows)
};

// The row's position along each axis. What is missing is made up for by scaling.
FactorScores ScoreFactors(std::span<const FactorBlock> blocks, const float* row);

// Writes what the first `count` factors leave of the row, standardised, and adds to the sums.
// Returns the squared score along each axis of the channels that were learned from, which has mean
// 1 if they are independent.
FactorScores RemoveFactors(std::span<FactorBlock> blocks, const float* row, const float* learning,
                           const FactorScores& scores, size_t count, float* own);

// Scales down a row that is wider than chance allows, so that a day on which everything is
// volatile does not look like many small groups. `size` is padded.
void DampWildRow(float* row, size_t size);

}  // namespace lockstep
