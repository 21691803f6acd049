#include "service/detect/regions/interval_kernel.h"

#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/detect/regions/interval_kernel.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

HWY_INLINE Vec SumGain(Vec square, float ratio) {
  return hn::MulAdd(square, All((1 - 1 / ratio) / 2), All(-std::log(ratio) / 2));
}

// `scatter` is the sum of squares about the interval's mean, with `others` degrees of freedom.
HWY_INLINE Vec ScatterGain(Vec scatter, Vec others, float ratio) {
  const Vec weight = All((ratio - 1) / 4);
  return weight * (others / (others + weight) - scatter / others);
}

// Returns the higher of the two totals.
HWY_INLINE Vec AddEvidence(IntervalBlock& block, size_t lane, Mask counted, Vec weak, Vec strong) {
  const Vec prior = Get(&block.prior[lane]);
  weak = hn::Max(Get(&block.evidence[0][lane]) + Where(counted, weak), prior);
  strong = hn::Max(Get(&block.evidence[1][lane]) + Where(counted, strong), prior);
  Put(weak, &block.evidence[0][lane]);
  Put(strong, &block.evidence[1][lane]);
  return hn::Max(weak, strong);
}

// Sets the precision that this row is judged by, and then learns from it.
HWY_INLINE void Learn(IntervalBlock& block, UsualBlock& usual, size_t lane, Vec square, Vec count) {
  const Vec others = count - All(1);
  const Mask several = others > All(0);
  const Vec correlation = Get(&usual.correlation[lane]);
  const Vec inflation = hn::MulAdd(others, hn::Max(correlation, All(0)), All(1));
  const Vec precision = Inverse(count * inflation);
  // An estimate from few rows may be too low, so it is trusted less.
  const Vec rows = Get(&usual.rows[lane]) + Where(several, All(1));
  const Mask counted = hn::And(several, rows > All(kFewestIntervalRows));
  Put(Where(counted, precision * rows * Inverse(rows + All(kFewestIntervalRows))),
      &block.precision[lane]);
  const Vec error = hn::Min(square * precision, All(kLargestLearnedRatio)) * inflation -
                    hn::MulAdd(others, correlation, All(1));
  Put(correlation + Where(several, error * Inverse(others * rows)), &usual.correlation[lane]);
  Put(hn::Min(rows, All(kIntervalMemoryRows)), &usual.rows[lane]);
}

template <bool kLearns>
HWY_INLINE Vec UpdateBlock(IntervalBlock& block, UsualBlock& usual, const float* sums,
                           const float* counts) {
  Vec highest = All(std::numeric_limits<float>::lowest());
  for (size_t lane = 0; lane < kLanes; lane += kStep) {
    const Vec square = Get(sums + lane) * Get(sums + lane);
    if constexpr (kLearns) Learn(block, usual, lane, square, Get(counts + lane));
    const Vec precision = Get(&block.precision[lane]);
    const Vec ratio = hn::Min(square * precision, All(kLargestCountedRatio));
    const Mask counted = kLearns ? precision > All(0) : hn::FirstN(kFloat, kStep);
    highest = hn::Max(highest, AddEvidence(block, lane, counted, SumGain(ratio, kVarianceRatios[0]),
                                           SumGain(ratio, kVarianceRatios[1])));
  }
  return highest;
}

float UpdateLearnedIntervals(std::span<IntervalBlock> blocks, UsualBlock* usual, const float* sums,
                             const float* counts, const uint8_t* learns) {
  Vec highest = All(std::numeric_limits<float>::lowest());
  for (size_t i = 0; i < blocks.size(); ++i, sums += kLanes, counts += kLanes) {
    highest = hn::Max(highest, learns == nullptr || learns[i] != 0
                                   ? UpdateBlock<true>(blocks[i], usual[i], sums, counts)
                                   : UpdateBlock<false>(blocks[i], usual[i], sums, counts));
  }
  return Highest(highest);
}

HWY_INLINE Vec StandardGain(Vec square, Vec scatter, Vec others, float ratio) {
  return SumGain(square, ratio) + ScatterGain(scatter, others, ratio);
}

float UpdateStandardIntervals(std::span<IntervalBlock> blocks, const float* sums,
                              const float* counts, const float* squares) {
  Vec highest = All(std::numeric_limits<float>::lowest());
  for (size_t i = 0; i < blocks.size() * kLanes; i += kStep) {
    const Vec others = Get(counts + i) - All(1);
    const Vec square = Get(sums + i) * Get(sums + i) / Get(counts + i);
    const Vec scatter = Get(squares + i) - square;
    highest =
        hn::Max(highest, AddEvidence(blocks[i / kLanes], i % kLanes, others > All(0),
                                     StandardGain(square, scatter, others, kVarianceRatios[0]),
                                     StandardGain(square, scatter, others, kVarianceRatios[1])));
  }
  return Highest(highest);
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(UpdateLearnedIntervals);

HWY_EXPORT(UpdateStandardIntervals);

float UpdateLearnedIntervals(std::span<IntervalBlock> blocks, UsualBlock* usual, const float* sums,
                             const float* counts, const uint8_t* learns) {
  return HWY_DYNAMIC_DISPATCH(UpdateLearnedIntervals)(blocks, usual, sums, counts, learns);
}

float UpdateStandardIntervals(std::span<IntervalBlock> blocks, const float* sums,
                              const float* counts, const float* squares) {
  return HWY_DYNAMIC_DISPATCH(UpdateStandardIntervals)(blocks, sums, counts, squares);
}

}  // namespace lockstep
#endif
