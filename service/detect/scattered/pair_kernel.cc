#include "service/detect/scattered/pair_kernel.h"

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/detect/scattered/pair_kernel.cc"
#include <hwy/foreach_target.h>

// Highway's own headers follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

// So that no single pair makes a set.
constexpr float kLargestScore = 6;

// Over r rows, a correlation from signs is within √(kSignNoise / r) of 0 by chance.
constexpr float kSignNoise = 8;

void SeatNewcomer(const Newcomer& given, PairBlock* blocks) {
  const Newcomer newcomer = given;  // a copy that stores cannot alias
  const hn::RebindToUnsigned<FloatTag> words;
  const float signs = std::max(32.F * static_cast<float>(newcomer.signs.size()), 1.F);
  for (size_t j = 0; j < newcomer.width; j += kStep) {
    Vec products[2] = {All(0), All(0)};
    for (size_t age = 0; age < newcomer.rows.size(); age += 2) {
      for (size_t k = 0; k < 2; ++k)
        products[k] = hn::MulAdd(All(newcomer.weighted[age + k]), Get(newcomer.rows[age + k] + j),
                                 products[k]);
    }
    auto different = hn::Zero(words);
    for (size_t word = 0; word < newcomer.signs.size(); ++word) {
      different += hn::PopulationCount(hn::Xor(hn::Set(words, newcomer.own_signs[word]),
                                               hn::LoadU(words, newcomer.signs[word] + j)));
    }
    const Vec count = hn::ConvertTo(kFloat, hn::BitCast(hn::RebindToSigned<FloatTag>(), different));
    // Sheppard's formula, and then Breiman's garrote.
    const Vec shown = newcomer.signs.empty()
                          ? All(0)
                          : hn::Cos(kFloat, count * All(std::numbers::pi_v<float> / signs));
    const Vec noise = All(kSignNoise / signs);
    const Vec usual = Where(shown * shown > noise, shown - noise / shown);
    PairBlock& block = blocks[j / kLanes];
    // A correlation that is there at all comes and goes by about its own size.
    Put(hn::MulAdd(shown, shown, All(newcomer.least_variance)), &block.variance[j % kLanes]);
    Put(usual, &block.usual[j % kLanes]);
    Put(hn::MulAdd(usual, All(newcomer.forgotten), products[0] + products[1]),
        &block.product[j % kLanes]);
  }
}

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
      const Vec usual = Get(&block.usual[lane]);
      const Vec theirs = Get(step.rates + j);
      const Mask present = theirs * All(step.rates[i]) > All(0);
      // A pair that is missing goes back to its usual correlation, and not to 0.
      Vec product = hn::MulAdd(Get(&block.product[lane]), All(step.keep),
                               hn::IfThenZeroElse(present, usual * All(1 - step.keep)));
      for (size_t k = 0; k < kPairBlockRows; ++k)
        product = hn::MulAdd(own[k], Get(step.rows[k] + j), product);
      Put(product, &block.product[lane]);

      const Vec variance = Get(&block.variance[lane]);
      const Vec rise = product * All(step.norms[i]) * Get(step.norms + j) - usual;
      const Vec gain = Where(hn::Iota(kFloat, static_cast<float>(j)) != All(static_cast<float>(i)),
                             All(step.gains[i]) * Get(step.gains + j));
      const Vec score = gain * Clip(rise * InverseRoot(hn::Max(variance, All(step.least_variance))),
                                    All(kLargestScore));
      Put(score, scores + i * step.width + j);
      fourths = hn::MulAdd(score * score, score * score, fourths);

      const Vec rate = Where(present, hn::Max(theirs, All(step.rates[i])));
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
    const Vec square = hn::IfThenElse(Present(Get(row + i)), value * value, All(1));
    Put(hn::MulAdd(All(rate), square - Get(squares + i), Get(squares + i)), squares + i);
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
HWY_EXPORT(SeatNewcomer);

void SeatNewcomer(const Newcomer& newcomer, PairBlock* blocks) {
  HWY_DYNAMIC_DISPATCH(SeatNewcomer)(newcomer, blocks);
}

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
