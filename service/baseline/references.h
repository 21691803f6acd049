// Where each channel has been, over three lengths of time, and how far it now is from there.
//
// Normal scores make a channel's largest move look like any other, and a forecast follows a shift
// within a row or two. These keep an event's size for as long as it lasts.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "service/base/fields.h"
#include "service/base/lanes.h"

namespace lockstep {

// What a value is measured from: its forecast, or its mean over so many rows.
enum Reference : size_t { kForecast, kNear, kMid, kFar, kReferences };
// An hour or two, a shift and several days, at a row a minute.
inline constexpr std::array<float, kReferences> kReferenceRows = {1, 32, 128, 4096};

// Ways to leave a reference. To be held, a departure must show on every one of kHeldRows rows, so a
// channel's usual spikes do not hide it.
enum Departure : size_t { kJump, kHeldLevel, kDepartures };
inline constexpr std::array<Reference, kDepartures> kDepartsFrom = {kForecast, kFar};
inline constexpr std::array<std::string_view, kDepartures> kDepartureNames = {"jump", "held level"};
inline constexpr size_t kHeldRows = 4;

// A value within so many spreads of what was expected is an ordinary one.
inline constexpr float kUsualSpreads = 3;

// A change of less than this share of a channel's spread about its far mean is taken as rounding.
// Interpolated readings are otherwise forecast so well that every corner is an outlier.
inline constexpr float kResolution = 0.02F;

// Keeps the scores of a channel that has stopped moving finite.
inline constexpr float kLeastVariance = 1e-12F;

// For kLanes channels, in their own units and without their cycles.
struct ReferenceBlock {
  std::array<Lanes, kHeldRows - 1> recent;
  Lanes quick;  // the moving average
  std::array<Lanes, kReferences> means;
  std::array<Lanes, kReferences> variances;  // of the value about each
  Lanes recent_variance;                     // of the forecast's error
  Lanes quantum;                             // the smallest move so far, or 0
  Lanes lowest;  // of the values before those, fading towards the far mean
  Lanes highest;
  Lanes range_rows;  // that those two rest on
  Lanes mean_rows;   // that they rest on
  Lanes variance_rows;

  // The mean of its last few values.
  float Latest(size_t lane) const;
  void Start(size_t lane, float level, float rows);
  // The channel's whole past is restated as `by` higher.
  void Move(size_t lane, float by);
  // Takes an event that is over out of the short memories.
  void Settle(size_t lane);
  // Takes the channel's latest level as its own, and `growth` times its spread.
  void Adopt(size_t lane, float growth);

  LOCKSTEP_FIELDS(ReferenceBlock, recent, quick, means, variances, recent_variance, quantum, lowest,
                  highest, range_rows, mean_rows, variance_rows)
};

struct ReferenceRow {
  const float* values;
  const float* cycles;
  const float* errors;     // of the forecasts; missing where the value is not to be judged
  const float* learning;   // 0 keeps the slow means and the variances as they are
  bool in_alarm;           // keeps every far mean and variance as it is, since an event may spread
  const float* residuals;  // missing while the channel is not judged
  const uint8_t* weights;  // per block: the rows that this one stands for in the long memories
  float* held_levels;      // how far the held values are past the far mean
  float* plain_errors;     // in spreads that include the channel's usual spikes
  float* records;          // how far the held values are outside the channel's range, in its widths
};

struct ReferenceTotals {
  // The sum of the values' standard scores about their far means.
  float level = 0;
  // How far the plain errors pass kUsualSpreads: in all, and at most.
  float excess = 0;
  float largest_excess = 0;
  // The size of the largest record.
  float record = 0;

  void Add(const ReferenceTotals& part) {
    level += part.level;
    excess += part.excess;
    largest_excess = std::max(largest_excess, part.largest_excess);
    record = std::max(record, part.record);
  }
  // A score for several channels jumping at once. It leaves out the largest, whose own history is
  // the better judge of it. At that size, z²/2 grows by kUsualSpreads nats for each spread.
  float surge() const { return kUsualSpreads * std::max(excess - largest_excess, 0.F); }
};

// The blocks may be a part of the row, which begins at the channel `first`.
ReferenceTotals StepReferences(std::span<ReferenceBlock> blocks, const ReferenceRow& row,
                               size_t first = 0);

}  // namespace lockstep
