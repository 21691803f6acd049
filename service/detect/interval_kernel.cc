#include "service/detect/interval_kernel.h"

#include <cmath>
#include <limits>

#include "service/detect/usual_variance.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/detect/interval_kernel.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

HWY_INLINE Vec AddEvidence(Vec square, float ratio, Mask counted, Vec prior, float* evidence) {
  const Vec gain = hn::MulAdd(square, All((1 - 1 / ratio) / 2), All(-std::log(ratio) / 2));
  const Vec total = hn::Max(Get(evidence) + Where(counted, gain), prior);
  Put(total, evidence);
  return total;
}

template <bool kLearning>
HWY_INLINE float StepIntervals(std::span<IntervalBlock> blocks, const float* sums,
                               const float* counts, IntervalLearning learning) {
  Vec highest = All(std::numeric_limits<float>::lowest());
  for (size_t i = 0; i < blocks.size() * kLanes; i += kStep) {
    IntervalBlock& block = blocks[i / kLanes];
    const size_t lane = i % kLanes;
    const Vec sum = Get(sums + i);
    const Vec others = Get(counts + i) - All(1);
    Mask counted = others > All(0);
    Vec square;
    if constexpr (kLearning) {
      const Vec correlation = Get(&block.correlation[lane]);
      const Vec inflation = hn::MulAdd(others, hn::Max(correlation, All(0)), All(1));
      square = sum * sum / hn::MulAdd(others, inflation, inflation);
      const Vec rows = Get(&block.rows[lane]) + Where(counted, All(1));
      const Vec error = hn::Min(square, All(kLargestLearnedSquare)) * inflation -
                        hn::MulAdd(others, correlation, All(1));
      Put(correlation + Where(counted, error / (others * rows)), &block.correlation[lane]);
      Put(hn::Min(rows, All(learning.memory_rows)), &block.rows[lane]);
      counted = hn::And(counted, rows > All(learning.fewest_rows));
      square = hn::Min(square, All(learning.largest_square));
    } else {
      square = sum * sum / (others + All(1));
    }
    const Vec prior = Get(&block.prior[lane]);
    const Vec weak = AddEvidence(square, kVarianceRatios[0], counted, prior, &block.evidence[0][lane]);
    const Vec strong = AddEvidence(square, kVarianceRatios[1], counted, prior, &block.evidence[1][lane]);
    highest = hn::Max(highest, hn::Max(weak, strong));
  }
  return Highest(highest);
}

float UpdateIntervals(std::span<IntervalBlock> blocks, const float* sums, const float* counts,
                      const IntervalLearning* learning) {
  return learning != nullptr ? StepIntervals<true>(blocks, sums, counts, *learning)
                             : StepIntervals<false>(blocks, sums, counts, {});
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(UpdateIntervals);

float UpdateIntervals(std::span<IntervalBlock> blocks, const float* sums, const float* counts,
                      const IntervalLearning* learning) {
  return HWY_DYNAMIC_DISPATCH(UpdateIntervals)(blocks, sums, counts, learning);
}

}  // namespace lockstep
#endif
