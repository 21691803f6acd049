#include "service/baseline/factor_kernel.h"

#include <algorithm>
#include <cmath>

#include "service/baseline/channel_model.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/baseline/factor_kernel.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

FactorScores ScoreFactors(std::span<const FactorBlock> blocks, const float* row) {
  Vec products[kMostFactors];
  Vec coverage[kMostFactors];
  for (size_t k = 0; k < kMostFactors; ++k) products[k] = coverage[k] = All(0);
  for (size_t i = 0; i < blocks.size() * kLanes; i += kStep) {
    const Mask present = Present(Get(row + i));
    const Vec value = Where(present, Get(row + i));
#pragma GCC unroll 8
    for (size_t k = 0; k < kMostFactors; ++k) {
      const Vec axis = Where(present, Get(&blocks[i / kLanes].axes[k][i % kLanes]));
      products[k] = hn::MulAdd(axis, value, products[k]);
      coverage[k] = hn::MulAdd(axis, axis, coverage[k]);
    }
  }
  FactorScores scores;
  for (size_t k = 0; k < kMostFactors; ++k) {
    scores[k] = Total(products[k]) / std::max(Total(coverage[k]), kLeastCoverage);
  }
  return scores;
}

FactorScores RemoveFactors(std::span<FactorBlock> blocks, const float* row, const float* learning,
                           const FactorScores& scores, size_t count, float* own) {
  Vec score[kMostFactors];
  Vec removed[kMostFactors];
  Vec along[kMostFactors];
  Vec coverage[kMostFactors];
  for (size_t k = 0; k < kMostFactors; ++k) {
    along[k] = coverage[k] = All(0);
    score[k] = All(scores[k]);
    removed[k] = All(k < count ? scores[k] : 0);
  }
  for (size_t i = 0; i < blocks.size() * kLanes; i += kStep) {
    FactorBlock& block = blocks[i / kLanes];
    const size_t lane = i % kLanes;
    Vec left = Get(row + i);
    const Mask learned = hn::And(Present(left), Get(learning + i) > All(0));
    const Vec tamed = Where(learned, Clip(left, All(kOutlier)));
#pragma GCC unroll 8
    for (size_t k = 0; k < kMostFactors; ++k) {
      const Vec axis = Get(&block.axes[k][lane]);
      along[k] = hn::MulAdd(axis, tamed, along[k]);
      coverage[k] += Where(learned, axis * axis);
      left = hn::NegMulAdd(axis, removed[k], left);
      AddTo(tamed * score[k], &block.products[k][lane]);
    }
    const Vec recent = Get(&block.recent_variance[lane]);
    const Vec usual = Get(&block.usual_variance[lane]);
    const Vec variance =
        hn::Max(hn::Min(recent, usual * All(kLargestRecentRatio)), All(kLeastOwnVariance));
    Put(left * InverseRoot(variance), own + i);
    const Vec square = hn::Min(left * left, variance * All(kOutlier * kOutlier));
    Put(recent + Where(learned, (square - recent) * All(kRecentVarianceRate)),
        &block.recent_variance[lane]);
    const Vec rate =
        hn::IfThenElse(recent > usual, All(kUsualVarianceRise), All(kUsualVarianceFall));
    Put(usual + Where(learned, (recent - usual) * rate), &block.usual_variance[lane]);
    AddTo(Where(learned, All(1)), &block.rows[lane]);
  }
  FactorScores squares;
  for (size_t k = 0; k < kMostFactors; ++k) {
    const float covered = Total(coverage[k]);
    squares[k] = covered > 0 ? Total(along[k]) * Total(along[k]) / covered : kMissing;
  }
  return squares;
}

void DampWildRow(float* row, size_t size) {
  Vec squares = All(0);
  Vec present = All(0);
  for (size_t i = 0; i < size; i += kStep) {
    const Vec value = Get(row + i);
    squares += Where(Present(value), hn::Min(value * value, All(kLargestRowSquare)));
    present += Where(Present(value), All(1));
  }
  const float count = Total(present);
  const float allowed = count + 2 * std::sqrt(2 * count);
  if (Total(squares) <= allowed) return;
  const Vec scale = All(std::sqrt(allowed / Total(squares)));
  for (size_t i = 0; i < size; i += kStep) Put(Get(row + i) * scale, row + i);
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(ScoreFactors);
HWY_EXPORT(RemoveFactors);
HWY_EXPORT(DampWildRow);

FactorScores ScoreFactors(std::span<const FactorBlock> blocks, const float* row) {
  return HWY_DYNAMIC_DISPATCH(ScoreFactors)(blocks, row);
}

FactorScores RemoveFactors(std::span<FactorBlock> blocks, const float* row, const float* learning,
                           const FactorScores& scores, size_t count, float* own) {
  return HWY_DYNAMIC_DISPATCH(RemoveFactors)(blocks, row, learning, scores, count, own);
}

void DampWildRow(float* row, size_t size) { HWY_DYNAMIC_DISPATCH(DampWildRow)(row, size); }

}  // namespace lockstep
#endif
