#include "service/detect/scattered/pair_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/detect/scattered/pair_kernel.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

// So that no single pair makes a set.
constexpr float kLargestScore = 6;

size_t StepPairs(const PairStep& given, PairBlock* blocks, float* scores) {
  const PairStep step = given;  // a copy that stores cannot alias
  size_t leader = 0;
  float most = 0;
  for (size_t i = 0; i < step.channels; ++i) {
    Vec own[kPairBlockRows];
    for (size_t k = 0; k < kPairBlockRows; ++k)
      own[k] = All(step.rows[k][i] * (1 - step.keep) / kPairBlockRows);
    Vec fourths = All(0);
    for (size_t j = 0; j < step.width; j += kStep) {
      PairBlock& block = blocks[(i * step.width + j) / kLanes];
      const size_t lane = j % kLanes;
      Vec product = Get(&block.product[lane]) * All(step.keep);
      for (size_t k = 0; k < kPairBlockRows; ++k)
        product = hn::MulAdd(own[k], Get(step.rows[k] + j), product);
      Put(product, &block.product[lane]);

      const Vec usual = Get(&block.usual[lane]);
      const Vec variance = Get(&block.variance[lane]);
      const Vec rise = product * All(step.norms[i]) * Get(step.norms + j) - usual;
      const Vec gain = Where(hn::Iota(kFloat, static_cast<float>(j)) != All(static_cast<float>(i)),
                             All(step.gains[i]) * Get(step.gains + j));
      const Vec score = gain * Clip(rise * InverseRoot(hn::Max(variance, All(step.least_variance))),
                                    All(kLargestScore));
      Put(score, scores + i * step.width + j);
      fourths = hn::MulAdd(score * score, score * score, fourths);

      const Vec theirs = Get(step.rates + j);
      const Vec rate =
          Where(theirs * All(step.rates[i]) > All(0), hn::Max(theirs, All(step.rates[i])));
      Put(hn::MulAdd(rate, rise, usual), &block.usual[lane]);
      Put(hn::MulAdd(rate, rise * rise - variance, variance), &block.variance[lane]);
    }
    if (const float total = Total(fourths); total > most) {
      most = total;
      leader = i;
    }
  }
  return leader;
}

size_t AddAndFindLargest(const float* row, float weight, const float* free, size_t width,
                         float* sums) {
  Vec largest = All(0);
  Vec places = All(0);
  for (size_t i = 0; i < width; i += kStep) {
    const Vec sum = hn::MulAdd(All(weight), Get(row + i), Get(sums + i));
    Put(sum, sums + i);
    const Vec size = hn::Abs(sum) * Get(free + i);
    places = hn::IfThenElse(size > largest, hn::Iota(kFloat, static_cast<float>(i)), places);
    largest = hn::Max(largest, size);
  }
  return static_cast<size_t>(Highest(Where(largest == All(Highest(largest)), places)));
}

void KeepRow(const float* row, size_t size, float limit, float rate, float* kept, float* squares,
             uint32_t* signs) {
  const hn::RebindToUnsigned<FloatTag> words;
  for (size_t i = 0; i < size; i += kStep) {
    const Vec value = Where(Present(Get(row + i)), Clip(Get(row + i), All(limit)));
    Put(value, kept + i);
    Put(hn::MulAdd(All(rate), value * value - Get(squares + i), Get(squares + i)), squares + i);
    const auto sign = hn::ShiftRight<31>(hn::BitCast(words, value));
    hn::StoreU(hn::Or(hn::ShiftLeft<1>(hn::LoadU(words, signs + i)), sign), words, signs + i);
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(StepPairs);
HWY_EXPORT(AddAndFindLargest);
HWY_EXPORT(KeepRow);

size_t StepPairs(const PairStep& step, PairBlock* blocks, float* scores) {
  return HWY_DYNAMIC_DISPATCH(StepPairs)(step, blocks, scores);
}

size_t AddAndFindLargest(const float* row, float weight, const float* free, size_t width,
                         float* sums) {
  return HWY_DYNAMIC_DISPATCH(AddAndFindLargest)(row, weight, free, width, sums);
}

void KeepRow(const float* row, size_t size, float limit, float rate, float* kept, float* squares,
             uint32_t* signs) {
  HWY_DYNAMIC_DISPATCH(KeepRow)(row, size, limit, rate, kept, squares, signs);
}

}  // namespace lockstep
#endif
