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

HWY_INLINE Vec AddLearnedEvidence(IntervalBlock& block, size_t lane, Mask counted, Vec ratio) {
  const Vec square = hn::Min(ratio, All(kLargestCountedRatio));
  return AddEvidence(block, lane, counted, SumGain(square, kVarianceRatios[0]),
                     SumGain(square, kVarianceRatios[1]));
}

float UpdateLearnedIntervals(std::span<IntervalBlock> blocks, UsualBlock* usual, const float* sums,
                             const float* counts) {
  Vec highest = All(std::numeric_limits<float>::lowest());
  for (size_t i = 0; i < blocks.size() * kLanes; i += kStep) {
    IntervalBlock& block = blocks[i / kLanes];
    const size_t lane = i % kLanes;
    const Vec sum = Get(sums + i);
    const Vec others = Get(counts + i) - All(1);
    const Mask several = others > All(0);
    const Vec correlation = Get(&usual[i / kLanes].correlation[lane]);
    const Vec inflation = hn::MulAdd(others, hn::Max(correlation, All(0)), All(1));
    const Vec precision = Inverse(hn::MulAdd(others, inflation, inflation));

    // An estimate from few rows may be too low, so it is trusted less.
    const Vec rows = Get(&usual[i / kLanes].rows[lane]) + Where(several, All(1));
    const Mask counted = hn::And(several, rows > All(kFewestIntervalRows));
    const Vec trusted = Where(counted, precision * rows * Inverse(rows + All(kFewestIntervalRows)));
    Put(trusted, &block.precision[lane]);
    highest = hn::Max(highest, AddLearnedEvidence(block, lane, counted, sum * sum * trusted));

    const Vec error = hn::Min(sum * sum * precision, All(kLargestLearnedRatio)) * inflation -
                      hn::MulAdd(others, correlation, All(1));
    Put(correlation + Where(several, error * Inverse(others * rows)),
        &usual[i / kLanes].correlation[lane]);
    Put(hn::Min(rows, All(kIntervalMemoryRows)), &usual[i / kLanes].rows[lane]);
  }
  return Highest(highest);
}

float UpdateSteadyIntervals(std::span<IntervalBlock> blocks, const float* sums) {
  const Mask every = hn::FirstN(kFloat, kStep);
  Vec highest = All(std::numeric_limits<float>::lowest());
  for (IntervalBlock& block : blocks) {
    for (size_t lane = 0; lane < kLanes; lane += kStep, sums += kStep) {
      const Vec ratio = Get(sums) * Get(sums) * Get(&block.precision[lane]);
      highest = hn::Max(highest, AddLearnedEvidence(block, lane, every, ratio));
    }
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
HWY_EXPORT(UpdateSteadyIntervals);
HWY_EXPORT(UpdateStandardIntervals);

float UpdateSteadyIntervals(std::span<IntervalBlock> blocks, const float* sums) {
  return HWY_DYNAMIC_DISPATCH(UpdateSteadyIntervals)(blocks, sums);
}

float UpdateLearnedIntervals(std::span<IntervalBlock> blocks, UsualBlock* usual, const float* sums,
                             const float* counts) {
  return HWY_DYNAMIC_DISPATCH(UpdateLearnedIntervals)(blocks, usual, sums, counts);
}

float UpdateStandardIntervals(std::span<IntervalBlock> blocks, const float* sums,
                              const float* counts, const float* squares) {
  return HWY_DYNAMIC_DISPATCH(UpdateStandardIntervals)(blocks, sums, counts, squares);
}

}  // namespace lockstep
#endif
