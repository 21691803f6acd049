#include "service/baseline/channel_model.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/baseline/channel_model.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

// Errors past this knot are rare enough for a branch to skip the segments beyond it.
constexpr size_t kRareKnot = 4;

// Uniform on (-1/2, 1/2), by hashing the row and the channel with MurmurHash3's finaliser.
HWY_INLINE Vec Noise(uint32_t row, uint32_t channel) {
  const hn::RebindToUnsigned<FloatTag> words;
  auto hash = hn::Iota(words, channel) + hn::Set(words, row * 0x9E3779B1U);
  hash = hn::Xor(hash, hn::ShiftRight<16>(hash)) * hn::Set(words, 0x85EBCA6BU);
  hash = hn::Xor(hash, hn::ShiftRight<13>(hash)) * hn::Set(words, 0xC2B2AE35U);
  const auto number = hn::BitCast(hn::RebindToSigned<FloatTag>(), hash);
  return hn::ConvertTo(kFloat, number) * All(0x1p-32F);
}

// Maps standardised errors to normal scores, and counts the learned ones past each knot.
HWY_INLINE Vec Rank(ModelBlock& block, size_t lane, Vec error, Vec learned) {
  const Mask positive = error > All(0);
  const Vec size = hn::Abs(error);
  const Vec learned_above = Where(positive, learned);
  Vec score = All(0);
#pragma GCC unroll 8
  for (size_t k = 0; k < kSegments; ++k) {
    const Mask past = size > All(kKnots[k]);
    if (k == kRareKnot && hn::AllFalse(kFloat, past)) break;
    const Vec slope = hn::IfThenElse(positive, Get(&block.ranks.slopes_above[k][lane]),
                                     Get(&block.ranks.slopes_below[k][lane]));
    const Vec covered = Where(past, hn::Min(size, All(kKnots[k + 1])) - All(kKnots[k]));
    score = hn::MulAdd(slope, covered, score);
    AddTo(Where(past, learned_above), &block.sums.above[k][lane]);
    AddTo(Where(past, learned - learned_above), &block.sums.below[k][lane]);
  }
  return Get(&block.ranks.centre[lane]) + hn::CopySignToAbs(score, error);
}

HWY_INLINE void AddProducts(Sums<Lanes>& sums, size_t lane, const Vec* terms, Vec weight) {
  size_t product = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < kTerms; ++i) {
    const Vec weighted = weight * terms[i];
#pragma GCC unroll 8
    for (size_t j = 0; j <= i; ++j) AddTo(weighted * terms[j], &sums.products[product++][lane]);
  }
}

HWY_INLINE void StepLanes(ModelBlock& block, size_t lane, Vec given, Vec noise, float* forecast_out,
                          float* residual_out) {
  Memory<Lanes>& memory = block.memory;
  const Forecast<Lanes>& model = block.forecast;
  Sums<Lanes>& sums = block.sums;
  const Mask present = Present(given);

  const Vec lag = Get(&memory.lag[lane]);
  const Vec fast = Get(&memory.fast[lane]);
  const Vec slow = Get(&memory.slow[lane]);
  Vec step = hn::MulAdd(Get(&model.slopes[1][lane]), lag - fast, Get(&model.slopes[0][lane]));
  step = hn::MulAdd(Get(&model.slopes[2][lane]), fast - slow, step);
  step = hn::MulAdd(Get(&model.slopes[3][lane]), slow, step);
  const Vec forecast = lag + step;
  const Vec error = Where(present, given - forecast);

  const Vec swing = Get(&memory.swing[lane]);
  const Vec staleness = Get(&memory.staleness[lane]);
  const Vec dither = Get(&model.dither[lane]);
  const Vec usual = hn::MulAdd(Get(&model.spread_gain[lane]), swing, Get(&model.spread_base[lane]));
  const Vec spread =
      hn::Sqrt(hn::MulAdd(usual * usual, All(1) + staleness, dither * dither * All(1.0F / 12)));
  const Vec precision = All(1) / spread;

  const Vec learned = Where(present, Get(&block.learning[lane]));
  const Vec score = Rank(block, lane, hn::MulAdd(dither, noise, error) * precision, learned);
  Put(forecast, forecast_out);
  Put(hn::IfThenElse(present, score + Get(&block.hidden[lane]), given), residual_out);

  const Vec limit = spread * All(kOutlier);
  const Vec tamed = Clip(error, limit);
  const Vec size = hn::Abs(tamed);
  const Vec weight = learned * precision * precision;
  const Vec terms[kTerms] = {All(1), lag - fast, fast - slow, slow, step + tamed};
  AddProducts(sums, lane, terms, weight);
  AddTo(weight * size, &sums.size[lane]);
  AddTo(weight * swing, &sums.swing[lane]);
  AddTo(weight * swing * swing, &sums.swing_squared[lane]);
  AddTo(weight * swing * size, &sums.size_swing[lane]);

  const Vec previous = Get(&memory.previous[lane]);
  const Vec move = Where(present, hn::Abs(given - previous));
  AddTo(learned, &sums.rows[lane]);
  AddTo(Where(move > All(0), learned), &sums.moves[lane]);
  AddTo(learned * hn::Min(move, All(2) * limit), &sums.move_size[lane]);

  // A lone outlier barely moves the memory. A second in a row is believed.
  const Vec reach = Get(&memory.reach[lane]);
  const Vec believed = forecast + Clip(error, hn::Max(limit, reach));
  const Vec seen = Where(present, All(1));
  Put(hn::IfThenElse(present, given, previous), &memory.previous[lane]);
  Put(hn::IfThenElse(present, believed, lag), &memory.lag[lane]);
  Put(hn::MulAdd(seen * All(kFastRate), believed - fast, fast), &memory.fast[lane]);
  Put(hn::MulAdd(seen * All(kSlowRate), believed - slow, slow), &memory.slow[lane]);
  Put(hn::MulAdd(seen * All(kSwingRate), size - swing, swing), &memory.swing[lane]);
  Put(hn::IfThenElse(present, All(2) * hn::Abs(error), reach), &memory.reach[lane]);
  Put(hn::IfThenZeroElse(present, Get(&model.carry[lane]) * (staleness + All(1))),
      &memory.staleness[lane]);
}

void StepModels(std::span<ModelBlock> blocks, uint32_t row, const float* values, float* forecasts,
                float* residuals) {
  for (size_t i = 0; i < blocks.size() * kLanes; i += kStep) {
    StepLanes(blocks[i / kLanes], i % kLanes, Get(values + i), Noise(row, i), forecasts + i,
              residuals + i);
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(StepModels);

void StepModels(std::span<ModelBlock> blocks, uint32_t row, const float* values, float* forecasts,
                float* residuals) {
  HWY_DYNAMIC_DISPATCH(StepModels)(blocks, row, values, forecasts, residuals);
}

}  // namespace lockstep
#endif
