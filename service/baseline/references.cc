#include "service/baseline/references.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "service/baseline/references.cc"
#include <hwy/foreach_target.h>

#include "service/stats/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {
namespace {

// Enough to tell a channel's latest level through its noise.
constexpr float kQuickRows = 8;
// Usual spikes belong in a variance, but one fault value must not swamp it for good.
constexpr float kLargestLearnedScore = 8;
// A channel's range shrinks over weeks at a row a minute, and never past so many spreads each way.
constexpr float kRangeRows = 32768;
constexpr float kLeastRangeSpreads = 1.5F;
HWY_INLINE void Follow(Vec rate, Vec target, float* mean) {
  Put(hn::MulAdd(rate, target - Get(mean), Get(mean)), mean);
}

// Of the last kHeldRows values.
struct Held {
  Vec lowest;
  Vec highest;
  Vec oldest;
};

// How far all of the values are under `bottom`, or over `top`.
HWY_INLINE Vec Beyond(const Held& held, Vec bottom, Vec top) {
  return hn::Max(held.lowest - top, All(0)) + hn::Min(held.highest - bottom, All(0));
}

// A step that is small beside a smooth channel's range is no news, so this share of the range's
// variance is added to the error's, up to this multiple of it.
constexpr float kRangeShare = 0.05F;
constexpr float kLargestRangeShare = 8;

// A plain error's variance is mostly that of the latest rows, so that a crisis long ago does not
// set the scale. The rest keeps a channel that has been still from making much of a small move.
constexpr float kPlainMemoryRows = 48;
constexpr float kRecentShare = 0.9F;
// That memory is short, so it can take in more of an event, which ends a run of like surges.
constexpr float kLargestPlainError = 30;

// The size of a flag's or a rare count's move says nothing, however still it is in between.
// This is the most that a value can vary by between two steps.
HWY_INLINE Vec RoundingVariance(const ReferenceBlock& block, size_t lane) {
  return Get(&block.quantum[lane]) * Get(&block.quantum[lane]) * All(0.25F);
}

HWY_INLINE Vec PlainError(ReferenceBlock& block, size_t lane, Vec error) {
  const Vec recent = Get(&block.recent_variance[lane]);
  const Vec variance =
      recent * All(kRecentShare) + Get(&block.variances[kForecast][lane]) * All(1 - kRecentShare);
  const Vec square =
      hn::Min(error * error, variance * All(kLargestPlainError * kLargestPlainError));
  Put(recent + Where(Present(error), (square - recent) * All(1 / kPlainMemoryRows)),
      &block.recent_variance[lane]);
  const Vec range = hn::Min(Get(&block.variances[kFar][lane]) * All(kRangeShare),
                            variance * All(kLargestRangeShare));
  return error * InverseRoot(variance + range + RoundingVariance(block, lane));
}

// How far the held values are outside the range, in its widths. Their oldest then joins it.
HWY_INLINE Vec StepRange(ReferenceBlock& block, size_t lane, const Held& held) {
  Vec bottom = Get(&block.lowest[lane]);
  Vec top = Get(&block.highest[lane]);
  Put(hn::Min(bottom, held.oldest), &block.lowest[lane]);
  Put(hn::Max(top, held.oldest), &block.highest[lane]);
  if (HWY_LIKELY(hn::AllFalse(kFloat, hn::Or(held.lowest > top, held.highest < bottom))))
    return All(0);
  const Vec mean = Get(&block.means[kFar][lane]);
  const Vec reach = hn::Sqrt(Get(&block.variances[kFar][lane])) * All(kLeastRangeSpreads);
  bottom = hn::Min(bottom, mean - reach);
  top = hn::Max(top, mean + reach);
  return Where(Get(&block.range_rows[lane]) > All(kReferenceRows[kMid]),
               Beyond(held, bottom, top) / hn::Max(top - bottom, reach));
}

HWY_INLINE void NoteMove(ReferenceBlock& block, size_t lane, Vec move) {
  const Vec quantum = Get(&block.quantum[lane]);
  const Mask smallest = hn::And(move > All(0), hn::Or(quantum == All(0), move < quantum));
  Put(hn::IfThenElse(smallest, move, quantum), &block.quantum[lane]);
}

HWY_INLINE Held Hold(ReferenceBlock& block, size_t lane, Mask present, Vec value) {
  Held held = {value, value, value};
  for (Lanes& slot : block.recent) {
    const Vec before = Get(&slot[lane]);
    Put(hn::IfThenElse(present, held.oldest, before), &slot[lane]);
    held = {hn::Min(held.lowest, before), hn::Max(held.highest, before), before};
  }
  return held;
}

// Unless it is held, a value joins the means pulled in, so that they stay usual after a spike.
HWY_INLINE Vec PullIn(const ReferenceBlock& block, size_t lane, const Held& held) {
  const Vec mean = Get(&block.means[kNear][lane]);
  const Vec variance = Get(&block.variances[kNear][lane]);
  const Vec reach = variance * InverseRoot(variance) * All(kLargestLearnedScore);
  return hn::Clamp(held.oldest, hn::Min(held.highest, mean - reach),
                   hn::Max(held.lowest, mean + reach));
}

// Counts so many more rows, and returns their share of all.
HWY_INLINE Vec Count(Vec more, float* rows) {
  Put(hn::Min(Get(rows) + more, All(kReferenceRows[kFar])), rows);
  return more * Inverse(Get(rows));
}

HWY_INLINE void LearnVariances(ReferenceBlock& block, size_t lane, Vec value, Vec rate,
                               Vec far_gain) {
  for (const Reference which : {kForecast, kNear, kMid, kFar}) {
    float* variance = &block.variances[which][lane];
    const Vec offset = value - Get(&block.means[which][lane]);
    Follow(which == kFar ? rate * far_gain : rate,
           hn::Clamp(offset * offset, All(kLeastVariance),
                     Get(variance) * All(kLargestLearnedScore * kLargestLearnedScore)),
           variance);
  }
  const Vec least = Get(&block.variances[kFar][lane]) * All(kResolution * kResolution);
  for (const Reference which : {kForecast, kNear, kMid}) {
    float* variance = &block.variances[which][lane];
    Put(hn::Max(Get(variance),
                which == kForecast ? hn::Max(least, RoundingVariance(block, lane)) : least),
        variance);
  }
}

HWY_INLINE Vec StepLanes(ReferenceBlock& block, size_t lane, const ReferenceRow& row, size_t i) {
  const Vec given = Get(row.values + i) - Get(row.cycles + i);
  const Vec error = Get(row.errors + i);
  const Mask present = Present(given);
  const Mask judged = Present(Get(row.residuals + i));
  const Vec value = hn::IfThenElse(present, given, Get(&block.recent[0][lane]));
  const Vec move = hn::Abs(value - Get(&block.recent[0][lane]));
  const Held held = Hold(block, lane, present, value);
  const Vec far = Get(&block.means[kFar][lane]);
  Put(Beyond(held, far, far) + (error - error), row.held_levels + i);
  Put(Where(judged, StepRange(block, lane, held)), row.records + i);
  Put(hn::IfThenElse(Present(error), value - error, value), &block.means[kForecast][lane]);

  const Vec there = Where(present, All(1));
  const Vec learned = there * Get(row.learning + i);
  const Vec tamed = PullIn(block, lane, held);
  Vec mean_rate = All(0);
  if (const uint8_t stands_for = row.weights[i / kLanes]; stands_for > 0) {
    const Vec rows = All(stands_for);
    const Vec far_gain = All(row.in_alarm ? 0 : 1);
    LearnVariances(block, lane, value,
                   Count(Where(Present(error), learned * rows), &block.variance_rows[lane]),
                   far_gain);
    Count(there * rows, &block.range_rows[lane]);
    Follow(rows * All(1 / kRangeRows), far, &block.lowest[lane]);
    Follow(rows * All(1 / kRangeRows), far, &block.highest[lane]);
    mean_rate = Count(learned * rows, &block.mean_rows[lane]);
    Follow(mean_rate * far_gain, tamed, &block.means[kFar][lane]);
  }
  // Last, since a channel's first move has no quantum to be measured by.
  NoteMove(block, lane, move);
  Follow(there * All(1 / kQuickRows), value, &block.quick[lane]);
  Follow(hn::Max(there * All(1 / kReferenceRows[kNear]), mean_rate), tamed,
         &block.means[kNear][lane]);
  Follow(hn::Max(learned * All(1 / kReferenceRows[kMid]), mean_rate), tamed,
         &block.means[kMid][lane]);
  return Where(judged,
               Clip((value - far) * InverseRoot(Get(&block.variances[kFar][lane])), All(4)));
}

}  // namespace

ReferenceTotals StepReferences(std::span<ReferenceBlock> blocks, const ReferenceRow& given,
                               size_t first) {
  const ReferenceRow row = given;  // a copy that stores cannot alias
  Vec levels = All(0);
  Vec excesses = All(0);
  Vec largest = All(0);
  Vec records = All(0);
  for (size_t i = first; i < first + blocks.size() * kLanes; i += kStep) {
    ReferenceBlock& block = blocks[(i - first) / kLanes];
    const Vec plain =
        Where(Present(Get(row.residuals + i)), PlainError(block, i % kLanes, Get(row.errors + i)));
    Put(plain, row.plain_errors + i);
    const Vec excess = hn::Max(hn::Abs(plain) - All(kUsualSpreads), All(0));
    excesses += excess;
    largest = hn::Max(largest, excess);
    levels += StepLanes(block, i % kLanes, row, i);
    records = hn::Max(records, hn::Abs(Get(row.records + i)));
  }
  return {Total(levels), Total(excesses), Highest(largest), Highest(records)};
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(StepReferences);

ReferenceTotals StepReferences(std::span<ReferenceBlock> blocks, const ReferenceRow& row,
                               size_t first) {
  return HWY_DYNAMIC_DISPATCH(StepReferences)(blocks, row, first);
}

void ReferenceBlock::Start(size_t lane, float level, float rows) {
  for (Lanes& value : recent) value[lane] = level;
  for (Lanes& mean : means) mean[lane] = level;
  for (Lanes& variance : variances) variance[lane] = 1;
  recent_variance[lane] = 1;
  quantum[lane] = 0;
  lowest[lane] = highest[lane] = level;
  range_rows[lane] = rows;
  quick[lane] = level;
  mean_rows[lane] = variance_rows[lane] = rows;
}

void ReferenceBlock::Move(size_t lane, float by) {
  for (Lanes& value : recent) value[lane] += by;
  for (Lanes& mean : means) mean[lane] += by;
  quick[lane] += by;
  lowest[lane] += by;
  highest[lane] += by;
}

float ReferenceBlock::Latest(size_t lane) const {
  return (recent[0][lane] + recent[1][lane] + recent[2][lane]) / 3;
}

void ReferenceBlock::Settle(size_t lane) {
  const float latest = Latest(lane);
  means[kNear][lane] = latest;
  // One that wanders has moved on while it was held.
  if (std::abs(latest - means[kMid][lane]) > (kUsualSpreads - 1) * std::sqrt(variances[kMid][lane]))
    means[kMid][lane] = latest;
  quick[lane] = means[kMid][lane];
}

void ReferenceBlock::Adopt(size_t lane, float growth) {
  // After a large step, the moving average has not got there yet.
  if (std::abs(quick[lane] - Latest(lane)) >
      kUsualSpreads * growth * std::sqrt(variances[kForecast][lane]))
    quick[lane] = Latest(lane);
  for (Lanes& mean : means) mean[lane] = quick[lane];
  for (Lanes& variance : variances)
    variance[lane] = std::max(variance[lane] * growth * growth, kLeastVariance);
  recent_variance[lane] = variances[kForecast][lane];
  mean_rows[lane] = kReferenceRows[kNear];
}

}  // namespace lockstep
#endif
