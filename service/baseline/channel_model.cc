#include "service/baseline/channel_model.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/baseline/channel_model.cc"
#include <hwy/foreach_target.h>

// Highway's own headers follow foreach_target.h.
#include <hwy/cache_control.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

// Errors past this knot are rare enough for a branch to skip the segments beyond it.
constexpr size_t kRareKnot = 4;

// One vector of channels on one row.
struct Observation {
  Mask present;
  Mask judged;
  Vec learned;  // 1 or 0
  Vec value;
  Vec cycles;
  Vec terms[kTerms - 1];
  Vec forecast_step;
  Vec error;
  Vec stale;  // the error's variance as a multiple of a fresh one's
  Vec fresh;  // the share of the error's variance that is this row's own
  Vec variance;
  Vec precision;  // 1 / √variance
  Vec limit;      // an outlier's size
  Vec standard;   // the error, dithered and standardised
  Vec move;
  Vec run;
};

// Uniform on (-1/2, 1/2), by hashing the row and the channel with MurmurHash3's finaliser.
HWY_INLINE Vec Noise(uint32_t row, uint32_t channel) {
  const hn::RebindToUnsigned<FloatTag> words;
  auto hash = hn::Iota(words, 0) + hn::Set(words, channel + row * 0x9E3779B1U);
  hash = hn::Xor(hash, hn::ShiftRight<16>(hash)) * hn::Set(words, 0x85EBCA6BU);
  hash = hn::Xor(hash, hn::ShiftRight<13>(hash)) * hn::Set(words, 0xC2B2AE35U);
  const auto number = hn::BitCast(hn::RebindToSigned<FloatTag>(), hash);
  return hn::ConvertTo(kFloat, number) * All(0x1p-32F);
}

// Unless `kIrregular`, the compiler may assume that no value is missing now or was on the last row.
// That is wrong, but harmless, for a lane with no model.
template <bool kIrregular>
HWY_INLINE Observation Observe(const ModelBlock& block, size_t lane, const ModelRow& row,
                               size_t i) {
  const Memory<Lanes>& memory = block.memory;
  const Forecast<Lanes>& model = block.forecast;
  Observation seen;
  seen.value = Get(row.values + i);
  seen.cycles = Get(row.cycles + i);
  seen.present = kIrregular ? Present(seen.value) : hn::FirstN(kFloat, kStep);

  const Vec lag = Get(&memory.lag[lane]);
  seen.terms[0] = All(1);
  seen.terms[1] = lag - Get(&memory.fast[lane]);
  seen.terms[2] = Get(&memory.fast[lane]) - Get(&memory.slow[lane]);
  seen.terms[3] = Get(&memory.slow[lane]);
  seen.forecast_step = Get(&model.slopes[0][lane]);
#pragma GCC unroll 4
  for (size_t k = 1; k < kTerms - 1; ++k) {
    seen.forecast_step = hn::MulAdd(Get(&model.slopes[k][lane]), seen.terms[k], seen.forecast_step);
  }
  const Vec forecast = lag + seen.forecast_step + seen.cycles;

  seen.error = Where(seen.present, seen.value - forecast);

  const Vec staleness = kIrregular ? Get(&memory.staleness[lane]) : All(0);
  const Vec dither = Get(&model.dither[lane]);
  const Vec usual = hn::MulAdd(Get(&model.spread_gain[lane]), Get(&memory.swing[lane]),
                               Get(&model.spread_base[lane]));
  seen.stale = kIrregular ? All(1) + staleness : All(1);
  seen.fresh = kIrregular ? All(1) / seen.stale : All(1);
  seen.variance = hn::MulAdd(usual * usual, seen.stale, dither * dither * All(1.0F / 12));
  seen.precision = InverseRoot(seen.variance);
  seen.limit = seen.variance * seen.precision * All(kOutlier);
  const bool ties = !hn::AllFalse(kFloat, dither > All(0));
  seen.standard =
      (ties ? hn::MulAdd(dither, Noise(row.number, i), seen.error) : seen.error) * seen.precision;
  seen.judged = hn::And(seen.present, staleness < All(kAfterGap));
  seen.learned = Where(seen.judged, Get(row.learning + i));

  seen.move = Where(seen.present, hn::Abs(seen.value - Get(&memory.previous[lane])));
  seen.run =
      hn::IfThenZeroElse(seen.move > All(0), Get(&memory.run[lane]) + Where(seen.present, All(1)));
  return seen;
}

HWY_INLINE Vec NormalScoreOfRank(const RankMap<Lanes>& ranks, size_t lane, Vec standard) {
  const Mask positive = standard > All(0);
  const Vec size = hn::Abs(standard);
  const auto slope = [&](size_t k) HWY_ATTR {
    return hn::IfThenElse(positive, Get(&ranks.slopes_above[k][lane]),
                          Get(&ranks.slopes_below[k][lane]));
  };
  Vec score = All(0);
  Vec covered = All(0);
#pragma GCC unroll 8
  for (size_t k = 0; k < kSegments; ++k) {
    if (k == kRareKnot && HWY_LIKELY(hn::AllFalse(kFloat, size > covered))) break;
    const Vec reached = hn::Min(size, All(kKnots[k + 1]));
    score = hn::MulAdd(slope(k), reached - covered, score);
    covered = reached;
  }
  return Get(&ranks.centre[lane]) + hn::CopySignToAbs(score, standard);
}

HWY_INLINE void AddToSums(Sums<Lanes>& sums, size_t lane, const Observation& seen, Vec swing) {
  const Vec tamed = Clip(seen.error, seen.limit);
  const Vec weight = seen.learned * seen.precision * seen.precision;
  // A gross outlier counts for less. Pulled in at full weight, it would confirm a model that is far
  // off.
  const Vec share =
      hn::Min(All(kGrossOutlier / kOutlier) * seen.limit / hn::Abs(seen.error), All(1));
  const Vec terms[kTerms] = {share, share * seen.terms[1], share * seen.terms[2],
                             share * seen.terms[3], share * seen.forecast_step + tamed};
  size_t product = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < kTerms; ++i) {
#pragma GCC unroll 8
    for (size_t j = 0; j <= i; ++j)
      AddTo(weight * terms[i] * terms[j], &sums.products[product++][lane]);
  }
  const Vec size = hn::Abs(tamed) * hn::Sqrt(seen.fresh);
  AddTo(weight * size, &sums.size[lane]);
  AddTo(weight * swing, &sums.swing[lane]);
  AddTo(weight * swing * swing, &sums.swing_squared[lane]);
  AddTo(weight * swing * size, &sums.size_swing[lane]);

#pragma GCC unroll 8
  for (size_t k = 0; k < kSegments; ++k) {
    if (k == kRareKnot && hn::AllFalse(kFloat, hn::Abs(seen.standard) > All(kKnots[k]))) break;
    AddTo(Where(seen.standard > All(kKnots[k]), seen.learned), &sums.above[k][lane]);
    AddTo(Where(seen.standard < All(-kKnots[k]), seen.learned), &sums.below[k][lane]);
  }
  AddTo(seen.learned, &sums.rows[lane]);
  AddTo(Where(seen.move > All(0), seen.learned), &sums.moves[lane]);
  AddTo(seen.learned * hn::Min(seen.move, All(2) * seen.limit), &sums.move_size[lane]);
  AddTo(seen.learned * seen.run, &sums.runs[lane]);
}

HWY_INLINE void Remember(ModelBlock& block, size_t lane, const Observation& seen) {
  Memory<Lanes>& memory = block.memory;
  const Vec there = Where(seen.present, All(1));
  // A lone outlier barely moves the memory. A second in a row is believed.
  const Vec reach = Get(&memory.reach[lane]);
  const Vec surprise = Clip(seen.error, hn::Max(seen.limit, reach));
  const Vec lag = hn::MulAdd(there, seen.forecast_step + surprise, Get(&memory.lag[lane]));
  Put(lag, &memory.lag[lane]);
  Put(hn::IfThenElse(seen.present, All(2) * hn::Abs(seen.error), reach), &memory.reach[lane]);

  // What happened during missing rows has had time to reach the averages.
  const Vec unseen = surprise - seen.fresh * surprise;
  const Vec fast = Get(&memory.fast[lane]) + unseen;
  const Vec slow = Get(&memory.slow[lane]) + unseen;
  Put(hn::MulAdd(there * All(kFastRate), lag - fast, fast), &memory.fast[lane]);
  Put(hn::MulAdd(there * All(kSlowRate), lag - slow, slow), &memory.slow[lane]);

  const Vec swing = Get(&memory.swing[lane]);
  const Vec size = hn::Min(hn::Abs(seen.error), hn::Max(seen.limit, All(kOutlier) * swing));
  Put(hn::MulAdd(there * seen.fresh * All(kSwingRate), size - swing, swing), &memory.swing[lane]);
  Put(hn::IfThenElse(seen.present, seen.value, Get(&memory.previous[lane])),
      &memory.previous[lane]);
  Put(seen.run, &memory.run[lane]);
}

HWY_INLINE void Age(ModelBlock& block, size_t lane, const Observation& seen) {
  const Vec staleness = Get(&block.memory.staleness[lane]);
  const Mask after_gap = staleness >= All(kAfterGap);
  const Vec carry = Get(&block.forecast.carry[lane]);
  const Vec older = hn::MulAdd(Get(&block.forecast.persistence[lane]), staleness, carry);
  Put(hn::IfThenZeroElse(seen.present, hn::IfThenElse(after_gap, staleness, older)),
      &block.memory.staleness[lane]);
  if (hn::AllFalse(kFloat, after_gap)) return;
  // Across a gap, a channel that wanders takes its centre with it.
  const Mask wanders = Get(&block.forecast.persistence[lane]) > All(kWanderingPersistence);
  const Vec moved = Where(hn::And(after_gap, wanders), seen.error);

  AddTo(hn::Neg(moved) * Get(&block.forecast.slopes[3][lane]), &block.forecast.slopes[0][lane]);
}

template <bool kIrregular>
HWY_INLINE void StepLanes(ModelBlock& block, size_t lane, const ModelRow& row, size_t i) {
  const Observation seen = Observe<kIrregular>(block, lane, row, i);
  const Vec hidden = hn::IfThenElse(seen.judged, Get(&block.hidden[lane]), All(kMissing));
  const Vec repeat = Where(seen.run > All(0), Get(&block.forecast.repeat_surprise[lane]));
  Put(NormalScoreOfRank(block.ranks, lane, seen.standard) + hidden, row.scores.residuals + i);
  Put(repeat + hidden, row.scores.repeats + i);
  Put(Where(seen.judged, kIrregular ? seen.error * hn::Sqrt(seen.fresh) : seen.error) +
          hn::IfThenElse(seen.judged, All(0), All(kMissing)),
      row.scores.errors + i);
  if (row.summed[i / kLanes] != 0)
    AddToSums(block.sums, lane, seen, Get(&block.memory.swing[lane]));
  Remember(block, lane, seen);
  if constexpr (kIrregular) Age(block, lane, seen);
}

// A block is read out of order and in part, so the processor cannot guess what comes next.
HWY_INLINE void Prefetch(const ModelBlock& block, bool summed) {
  const auto lines = [](const auto& first, size_t count) HWY_ATTR {
#pragma GCC unroll 40
    for (size_t k = 0; k < count; ++k) hwy::Prefetch(reinterpret_cast<const Lanes*>(&first) + k);
  };
  lines(block, offsetof(ModelBlock, ranks.slopes_above) / sizeof(Lanes) + kRareKnot);
  lines(block.ranks.slopes_below, kRareKnot);
  if (summed) lines(block.sums, sizeof(block.sums) / sizeof(Lanes));
}

void StepModels(std::span<ModelBlock> blocks, const ModelRow& given, size_t first) {
  const ModelRow row = given;  // a copy that stores cannot alias
  for (size_t i = first; i < first + blocks.size() * kLanes; i += kStep) {
    ModelBlock& block = blocks[(i - first) / kLanes];
    const size_t lane = i % kLanes;
    if (lane == 0 && (i - first) / kLanes + 1 < blocks.size())
      Prefetch((&block)[1], row.summed[i / kLanes + 1] != 0);
    const Mask fresh = Get(&block.memory.staleness[lane]) == All(0);
    const Mask regular = hn::And(fresh, Present(Get(row.values + i)));
    if (hn::AllFalse(kFloat, hn::AndNot(regular, Present(Get(&block.memory.lag[lane]))))) {
      StepLanes<false>(block, lane, row, i);
    } else {
      StepLanes<true>(block, lane, row, i);
    }
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(StepModels);

void ModelBlock::Vacate(size_t lane) { memory.lag[lane] = hidden[lane] = kMissing; }

void StepModels(std::span<ModelBlock> blocks, const ModelRow& row, size_t first) {
  HWY_DYNAMIC_DISPATCH(StepModels)(blocks, row, first);
}

}  // namespace lockstep
#endif
