#include "service/detect/threshold.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "service/stats/normal.h"

namespace lockstep {
namespace {

constexpr uint32_t kShortestStretch = 32;
constexpr uint32_t kFewestScoresPerPeak = 4;
constexpr size_t kPeaks = 256;
constexpr size_t kFewestPeaks = 3;
constexpr size_t kFewestPeaksOfBlocks = 6;
// A fault, however large, counts for no more than this many times the threshold.
constexpr float kLargestPeak = 4;
// The generalised Pareto shape of a tail that is not Gaussian, beyond what has been seen.
constexpr double kHeavyShape = 0.25;

// Events may be this many times as common as the false alarms, within these shares of the peaks.
constexpr double kEventsPerFalseAlarm = 20;
constexpr double kFewestEvents = 0.02;
constexpr double kMostEvents = 0.1;

struct TailFit {
  double share;        // of the peaks that are fitted
  double trust;        // how much of the way out to the highest peak the exponential fit holds
  double heavy_scale;  // a Gaussian score's tail has scale 1; beyond this, it is heavy
};
constexpr TailFit kBriefFit = {0.5, 1, 1};
constexpr TailFit kLastingFit = {0.3, 0.5, 1.5};

}  // namespace

Threshold::Threshold(uint32_t block_rows, Evidence evidence, bool fitted)
    : block_rows_(block_rows),
      scores_per_peak_(std::max(kShortestStretch / block_rows, kFewestScoresPerPeak)),
      evidence_(evidence),
      fitted_(fitted) {}

float Threshold::inflation() const {
  return value_ / static_cast<float>(std::log(gaussian_every_));
}

void Threshold::SetEvery(double gaussian_rows, double fitted_rows) {
  gaussian_every_ = gaussian_rows;
  fitted_every_ = fitted_rows;
  Refit();
}

void Threshold::Observe(float score) {
  if (!fitted_) return;
  peak_ = std::max(peak_, std::min(score, kLargestPeak * value_));
  if (++scores_ % scores_per_peak_ != 0) return;
  const uint64_t count = scores_ / scores_per_peak_;
  if (peaks_.size() < kPeaks) peaks_.push_back(0);
  peaks_[(count - 1) % peaks_.size()] = std::exchange(peak_, 0);
  // The fit moves slowly once there are many peaks.
  if (count % (1 + peaks_.size() / 32) == 0) Refit();
}

// Highest first. One long excursion covers several stretches, and only its top counts in full.
std::vector<float> Threshold::SeparatePeaks() const {
  std::vector<float> peaks = peaks_;
  const size_t count = peaks.size();
  for (size_t i = 0; i < count; ++i) {
    const auto [lower, higher] =
        std::minmax(peaks_[(i + 1) % count], peaks_[(i + count - 1) % count]);
    if (peaks[i] < higher) peaks[i] = std::max(peaks[i] - lower / 2, 0.F);
  }
  std::ranges::sort(peaks, std::greater());
  return peaks;
}

void Threshold::Refit() {
  const double gaussian = std::log(gaussian_every_);
  const bool unjudged = fitted_ && block_rows_ > 1 && peaks_.size() < kFewestPeaksOfBlocks;
  value_ = unjudged ? std::numeric_limits<float>::infinity() : static_cast<float>(gaussian);
  if (unjudged || peaks_.size() < kFewestPeaks) return;

  const std::vector<float> peaks = SeparatePeaks();
  const auto all = static_cast<double>(peaks.size());
  const double allowed = scores_per_peak_ * block_rows_ / fitted_every_;  // share of the peaks
  const bool brief = evidence_ == Evidence::kBrief;
  const TailFit& fit = brief ? kBriefFit : kLastingFit;
  const size_t top = std::max(static_cast<size_t>(fit.share * all),
                              std::min(kFewestPeaksOfBlocks, peaks.size() / 2));
  const size_t events = brief ? std::lround(all * std::clamp(kEventsPerFalseAlarm * allowed,
                                                             kFewestEvents, kMostEvents))
                              : 0;

  // The fit starts from one peak of a Gaussian score.
  const double base = peaks[top];
  double excess = 1;
  for (size_t i = 0; i < top; ++i) excess += std::min(peaks[i], peaks[events]) - base;
  const auto ordinary = static_cast<double>(top - events + 1);
  const double scale = excess / ordinary;
  const double rarity = std::log(static_cast<double>(top + 1) / (all + 1) / allowed);
  const double unseen = std::max(rarity - fit.trust * std::log(ordinary), 0.0);
  const double margin = std::max(scale - fit.heavy_scale, 0.0) *
                        (std::expm1(kHeavyShape * unseen) / kHeavyShape - unseen);
  // A rise that is within the fit's own error is no reason to leave the Gaussian threshold.
  const double rise = base + scale * rarity + margin - gaussian;
  if (rise > 0) value_ += static_cast<float>(Garrote(rise, 2 * rarity * rarity / ordinary));
}

void Threshold::Persist(Archive& archive) {
  archive.Version("threshold", 1);
  archive(gaussian_every_, fitted_every_, value_, peak_, scores_);
  archive.Resized(peaks_);
}

}  // namespace lockstep
