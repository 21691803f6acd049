// How each pattern shows in a row of residuals: in its members as a set, and in every channel.
#pragma once

#include <span>
#include <vector>

#include "service/base/fields.h"
#include "service/base/lanes.h"
#include "service/baseline/row_ring.h"
#include "service/detect/detector.h"
#include "service/monitor/alarms/change_fit.h"

namespace lockstep {

// Per-channel totals since an event's onset. Their meaning is the pattern's own.
struct Tally {
  Floats sums;
  Floats weights;
};

class Shape {
 public:
  Shape() = default;
  explicit Shape(const Finding& finding)
      : pattern_(finding.pattern), centre_(finding.pile_centre), reach_(finding.pile_reach) {}

  v1::Pattern pattern() const { return pattern_; }

  Raises raises() const {
    return pattern_ == v1::PATTERN_TOGETHER ? Raises::kVariance : Raises::kMean;
  }

  // One number for the members: N(0,1) if they are independent and ordinary, NaN if none is there.
  float Signal(const float* row, std::span<const Member> members) const;

  // That number on every row of the history, newest first.
  std::vector<float> Signals(const RowRing& history, std::span<const Member> members) const;

  // `row` is the view in which the event is followed, which may be `residuals` itself.
  void AddToTally(const float* row, const float* residuals, std::span<const Member> members,
                  Tally& tally) const;

  // Each channel's part in the event so far: about N(0,1) for a channel that has none.
  std::vector<float> Scores(const Tally& tally) const;

 private:
  float PileCentre(const float* row, std::span<const Member> members) const;
  float PileChance(float centre) const;

  v1::Pattern pattern_ = v1::PATTERN_UNSPECIFIED;
  float centre_ = kMissing;
  float reach_ = 0;

  LOCKSTEP_FIELDS(Shape, pattern_, centre_, reach_)
};

// The mean correlation between pairs of members, signs applied, over the latest rows.
float ResidualCorrelation(const RowRing& history, size_t rows, std::span<const Member> members);

}  // namespace lockstep
