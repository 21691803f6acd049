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

// A sixteenth of its reference's memory, so the reference is mostly older.
constexpr float kQuickRows = 8;
// Usual spikes belong in a variance, but one fault value must not swamp it for good.
constexpr float kLargestLearnedScore = 8;
// A channel's range shrinks over weeks at a row a minute, and never past so many spreads each way.
constexpr float kRangeRows = 32768;
constexpr float kLeastRangeSpreads = 1.5F;
HWY_INLINE void Follow(Vec rate, Vec target, float* mean) {
  Put(hn::MulAdd(rate, target - Get(mean), Get(mean)), mean);
}

// How far all of the values are under `bottom`, or over `top`.
HWY_INLINE Vec Beyond(Vec lowest, Vec highest, Vec bottom, Vec top) {
  return hn::Max(lowest - top, All(0)) + hn::Min(highest - bottom, All(0));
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
HWY_INLINE Vec StepRange(ReferenceBlock& block, size_t lane, Vec lowest, Vec highest, Vec oldest) {
  const Vec mean = Get(&block.means[kFar][lane]);
  const Vec reach = hn::Sqrt(Get(&block.variances[kFar][lane])) * All(kLeastRangeSpreads);
  const Vec bottom = hn::Min(Get(&block.lowest[lane]), mean - reach);
  const Vec top = hn::Max(Get(&block.highest[lane]), mean + reach);
  Follow(All(1 / kRangeRows), mean, &block.lowest[lane]);
  Follow(All(1 / kRangeRows), mean, &block.highest[lane]);
  Put(hn::Min(Get(&block.lowest[lane]), oldest), &block.lowest[lane]);
  Put(hn::Max(Get(&block.highest[lane]), oldest), &block.highest[lane]);
  return Beyond(lowest, highest, bottom, top) / hn::Max(top - bottom, reach);
}

HWY_INLINE void NoteMove(ReferenceBlock& block, size_t lane, Vec move) {
  const Vec quantum = Get(&block.quantum[lane]);
  const Mask smallest = hn::And(move > All(0), hn::Or(quantum == All(0), move < quantum));
  Put(hn::IfThenElse(smallest, move, quantum), &block.quantum[lane]);
}

HWY_INLINE Vec StepLanes(ReferenceBlock& block, size_t lane, const ReferenceRow& row, size_t i) {
  const Vec given = Get(row.values + i) - Get(row.cycles + i);
  const Vec error = Get(row.errors + i);
  const Mask present = Present(given);
  const Vec there = Where(present, All(1));
  const Vec value = hn::IfThenElse(present, given, Get(&block.recent[0][lane]));

  // A channel's first move has no quantum to be measured by.
  const Vec rounding = RoundingVariance(block, lane);
  NoteMove(block, lane, hn::Abs(value - Get(&block.recent[0][lane])));
  Vec lowest = value;
  Vec highest = value;
  Vec oldest = value;
  for (Lanes& slot : block.recent) {
    const Vec before = Get(&slot[lane]);
    Put(hn::IfThenElse(present, oldest, before), &slot[lane]);
    oldest = before;
    lowest = hn::Min(lowest, before);
    highest = hn::Max(highest, before);
  }
  Follow(there * All(1 / kQuickRows), value, &block.quick[lane]);

  const Vec unjudged = error - error;
  const auto mean = [&](Reference which) HWY_ATTR { return Get(&block.means[which][lane]); };
  Put(error, row.departures[kJump] + i);

  Put(Beyond(lowest, highest, mean(kFar), mean(kFar)) + unjudged, row.departures[kHeldLevel] + i);

  const Vec range_rows = hn::Min(Get(&block.range_rows[lane]) + there, All(kReferenceRows[kFar]));
  Put(range_rows, &block.range_rows[lane]);
  const Mask has_range =
      hn::And(Present(Get(row.residuals + i)), range_rows > All(kReferenceRows[kMid]));
  Put(Where(has_range, StepRange(block, lane, lowest, highest, oldest)), row.records + i);

  const Vec learned = there * Get(row.learning + i);
  const Vec measured = Where(Present(error), learned);
  const auto count = [&](Lanes& rows, Vec more) HWY_ATTR {
    Put(hn::Min(Get(&rows[lane]) + more, All(kReferenceRows[kFar])), &rows[lane]);
    return more * Inverse(Get(&rows[lane]));
  };
  const Vec mean_rate = count(block.mean_rows, learned);
  const Vec variance_rate = count(block.variance_rows, measured);
  Put(hn::IfThenElse(Present(error), value - error, value), &block.means[kForecast][lane]);
  const Vec far_gain = All(row.in_alarm ? 0 : 1);
  Vec offset;
  Vec variance;
  for (const Reference which : {kForecast, kNear, kMid, kFar}) {
    variance = Get(&block.variances[which][lane]);
    offset = value - mean(which);
    Follow(which == kFar ? variance_rate * far_gain : variance_rate,
           hn::Clamp(offset * offset, All(kLeastVariance),
                     variance * All(kLargestLearnedScore * kLargestLearnedScore)),
           &block.variances[which][lane]);
  }
  const Vec least = variance * All(kResolution * kResolution);
  for (const Reference which : {kForecast, kNear, kMid}) {
    float* own = &block.variances[which][lane];
    Put(hn::Max(Get(own), which == kForecast ? hn::Max(least, rounding) : least), own);
  }
  // Unless it is held, a value joins the means pulled in. After a spike, the usual values would
  // otherwise seem a step down.
  const Vec reach = hn::Sqrt(Get(&block.variances[kNear][lane])) * All(kLargestLearnedScore);
  oldest = hn::Clamp(oldest, hn::Min(highest, mean(kNear) - reach),
                     hn::Max(lowest, mean(kNear) + reach));
  Follow(hn::Max(there * All(1 / kReferenceRows[kNear]), mean_rate), oldest,
         &block.means[kNear][lane]);
  Follow(hn::Max(learned * All(1 / kReferenceRows[kMid]), mean_rate), oldest,
         &block.means[kMid][lane]);
  Follow(mean_rate * far_gain, oldest, &block.means[kFar][lane]);
  return Where(Present(Get(row.residuals + i)), Clip(offset * InverseRoot(variance), All(4)));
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

void ReferenceBlock::Settle(size_t lane) {
  const float latest = (recent[0][lane] + recent[1][lane] + recent[2][lane]) / 3;
  means[kNear][lane] = latest;
  // One that wanders has moved on while it was held.
  if (std::abs(latest - means[kMid][lane]) > (kUsualSpreads - 1) * std::sqrt(variances[kMid][lane]))
    means[kMid][lane] = latest;
  quick[lane] = means[kMid][lane];
}

void ReferenceBlock::Adopt(size_t lane, float growth) {
  for (Lanes& mean : means) mean[lane] = quick[lane];
  for (Lanes& variance : variances)
    variance[lane] = std::max(variance[lane] * growth * growth, kLeastVariance);
  recent_variance[lane] = variances[kForecast][lane];
  mean_rows[lane] = kReferenceRows[kNear];
}

}  // namespace lockstep
#endif
