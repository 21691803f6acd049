// Fits one channel's model to its running sums.
//
// Every estimate starts from independent Gaussian noise and leaves it only as far as the evidence
// demands. A model fitted to chance would both raise false alarms and absorb real shifts.
#pragma once

#include "service/base/fields.h"
#include "service/baseline/channel_model.h"

namespace lockstep {

// All that a channel has learned, older rows weighing less.
struct SufficientStats {
  Sums<double> sums;
  double age;  // rows learned from

  void Add(const Sums<float>& fresh);
  // Restates the sums for values that are `offset` lower.
  void MoveOrigin(double offset);
  // Restates the past at this level and with `growth` times the spread, and lets it count for
  // little. The channel's dynamics and tails are kept, so it needs no new warm-up.
  void Adopt(double level, double growth);
  double MeanStep() const;
  float UsualErrorSize() const { return static_cast<float>(sums.size / sums.products[0]); }
  // Lets the past count for at most this many rows.
  void FadeTo(double rows);

 private:
  void Fade(double kept);

  LOCKSTEP_FIELDS(SufficientStats, sums, age)
};

Forecast<float> FitForecast(const SufficientStats& stats);

RankMap<float> FitRanks(const Sums<double>& sums);

}  // namespace lockstep
