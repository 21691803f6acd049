#include "service/calibrate/threshold.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "service/stats/normal.h"

namespace lockstep {
namespace {

constexpr size_t kFewestPeaks = 3;
constexpr size_t kFewestPeaksOfBlocks = 6;

// The generalised Pareto shape of a heavy tail, and how far past the peaks, in nats, it is
// followed.
constexpr double kHeavyShape = 0.25;
constexpr double kFarthestUnseen = 8;

// Events may be this many times as common as the false alarms, within these shares of the peaks.
constexpr double kEventsPerFalseAlarm = 20;
constexpr double kFewestEvents = 0.02;
constexpr double kMostEvents = 0.08;

constexpr double kFewAlarms = 0.1;

struct Policy {
  double fitted_share;  // of the peaks
  double trust;         // how much of the way out to the highest peak the exponential fit holds
  double heavy_scale;   // a tail with a larger scale is heavy
  double wary_rise;     // the least rise in a wary stream, as a share of the Gaussian threshold
};
constexpr Policy kBriefPolicy = {0.5, 1, 1, 0};
constexpr Policy kLastingPolicy = {0.3, 0.25, 1.5, 1};

}  // namespace

Threshold::Threshold(uint32_t block_rows, Persistence persistence, bool fitted)
    : has_blocks_(block_rows > 1), persistence_(persistence), fitted_(fitted), peaks_(block_rows) {}

float Threshold::inflation() const { return value() / gaussian(); }

void Threshold::SetEvery(double gaussian_rows, double fitted_rows) {
  gaussian_ = static_cast<float>(std::log(gaussian_rows));
  fitted_every_ = fitted_rows;
  Refit();
}

void Threshold::SetWary(bool wary) {
  if (std::exchange(wary_, wary) != wary) Refit();
}

void Threshold::Refit() {
  const double gaussian = gaussian_;
  looks_gaussian_ = peaks_.LookGaussian();
  if (fitted_ && has_blocks_ && peaks_.size() < kFewestPeaksOfBlocks) {
    value_ = std::numeric_limits<float>::infinity();
  } else if (peaks_.size() < kFewestPeaks || (looks_gaussian_ && !wary_)) {
    value_ = static_cast<float>(gaussian);
  } else {
    value_ = static_cast<float>(gaussian + FittedRise(gaussian));
  }
}

double Threshold::FittedRise(double gaussian) const {
  const bool brief = persistence_ == Persistence::kBrief;
  const Policy& policy = brief ? kBriefPolicy : kLastingPolicy;
  const double allowed = peaks_.stretch_rows() / fitted_every_;  // as a share of the peaks
  const double events =
      brief ? std::clamp(std::max(kEventsPerFalseAlarm * allowed, peaks_.AlarmShare()),
                         kFewestEvents, kMostEvents)
            : 0;
  const Tail tail = peaks_.Fit(policy.fitted_share, events);

  const double rarity = std::log(tail.share / allowed);
  const double unseen =
      std::clamp(rarity - policy.trust * std::log(tail.peaks), 0.0, kFarthestUnseen);
  const double margin = std::max(tail.scale - policy.heavy_scale, 0.0) *
                        (std::expm1(kHeavyShape * unseen) / kHeavyShape - unseen);
  // A rise that is within the fit's own error is no reason to leave the Gaussian threshold.
  const double rise = Garrote(tail.base + tail.scale * rarity + margin - gaussian,
                              2 * rarity * rarity / tail.peaks);
  // A fit would take this score's few events for its tail.
  const bool only_events =
      !brief && looks_gaussian_ && peaks_.AlarmShare() > 0 && peaks_.AlarmShare() < kFewAlarms;
  return std::max(only_events ? 0 : rise, wary_ ? policy.wary_rise * gaussian : 0);
}

void Threshold::Persist(Archive& archive) {
  archive.Version("threshold", 1);
  archive("peaks", peaks_)("gaussian", gaussian_)("fitted_every", fitted_every_)(
      "looks_gaussian", looks_gaussian_)("wary", wary_)("value", value_)("least", least_);
}

}  // namespace lockstep
