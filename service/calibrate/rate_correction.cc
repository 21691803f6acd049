#include "service/calibrate/rate_correction.h"

#include <algorithm>

namespace lockstep {
namespace {

// A surprise is meant to have an exponential tail with a scale of one nat.
constexpr TailLaw kSurpriseLaw = {.offset = 100, .scale = 0.01F, .memory = 1024};
// One gross event must not flatten the tail.
constexpr float kLargestPeak = 16;
// The aim is this far under the promise, to allow for the fit's error.
constexpr float kMargin = .45F;
// After so many stretches, half of the correction is believed.
constexpr float kHalfBelieved = 48;

}  // namespace

RateCorrection::RateCorrection() : peaks_(1, kSurpriseLaw) {}

void RateCorrection::Add(float surprise, bool in_alarm) {
  held_ = std::min(in_alarm ? std::max(held_, surprise) : surprise, kLargestPeak);
  peaks_.Add(0, held_);
}

void RateCorrection::Fit(const Limits& limits) {
  limits_ = limits;
  peaks_.Fit(1);
}

float RateCorrection::operator()(float surprise) const {
  if (surprise <= kLeastSurprise) return surprise;
  // Where the theory holds, only the level of the tail is in doubt, and that is measured better
  // alone.
  const float level = surprise - peaks_.surplus(0);
  const float shown = std::lerp(level, peaks_.Shown(0, surprise), limits_.wildness) - kMargin;
  const float believed = peaks_.stretches(0) / (peaks_.stretches(0) + kHalfBelieved);
  const float change =
      std::clamp(surprise, shown, shown + limits_.wildness * limits_.tolerance) - surprise;
  return surprise + std::clamp(believed * change, -limits_.most_down, limits_.most_up);
}

void RateCorrection::Persist(Archive& archive) {
  archive.Version("rate correction", 1);
  archive("limits", limits_)("held", held_);
  peaks_.PersistColumn(archive, "peaks", 0);
}

}  // namespace lockstep
