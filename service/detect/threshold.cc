#include "service/detect/threshold.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace lockstep {
namespace {

constexpr uint32_t kShortestStretch = 32;
constexpr uint32_t kFewestScoresPerPeak = 4;
constexpr size_t kPeaks = 256;
// The share of the peaks that the tail is fitted to.
constexpr double kTailShare = 0.2;
// The fit starts from this many peaks of a Gaussian score, whose tail has scale 1.
constexpr double kPriorPeaks = 1;

}  // namespace

Threshold::Threshold(uint32_t block_rows, bool adaptive)
    : scores_per_peak_(std::max(kShortestStretch / block_rows, kFewestScoresPerPeak)),
      rows_per_peak_(static_cast<double>(scores_per_peak_) * block_rows),
      adaptive_(adaptive) {}

void Threshold::SetEvery(double rows) {
  every_ = rows;
  Refit();
}

void Threshold::Observe(float score) {
  if (!adaptive_) return;
  peak_ = std::max(peak_, score);
  if (++scores_ % scores_per_peak_ != 0) return;
  const uint64_t count = scores_ / scores_per_peak_;
  if (peaks_.size() < kPeaks) peaks_.push_back(0);
  peaks_[(count - 1) % peaks_.size()] = peak_;
  peak_ = 0;
  // The fit moves slowly once there are many peaks.
  if (count % (1 + peaks_.size() / 32) == 0) Refit();
}

void Threshold::Refit() {
  const double gaussian = std::log(every_);
  value_ = std::max(value_, static_cast<float>(gaussian));
  if (peaks_.size() < 2) {
    value_ = static_cast<float>(gaussian);
    return;
  }
  std::vector<float> peaks = peaks_;
  const auto all = static_cast<double>(peaks.size());
  const auto top = static_cast<ptrdiff_t>(std::ceil(kTailShare * all));
  std::ranges::nth_element(peaks, peaks.begin() + top, std::greater());
  const float base = peaks[top];
  const float limit = std::max(value_, base);
  double excess = kPriorPeaks;
  double complete = kPriorPeaks;
  for (ptrdiff_t i = 0; i < top; ++i) {
    excess += std::min(peaks[i], limit) - base;
    complete += peaks[i] < limit ? 1 : 0;
  }
  const double rarity = std::log(static_cast<double>(top) / all * every_ / rows_per_peak_);
  value_ = static_cast<float>(std::max(gaussian, base + excess / complete * rarity));
}

void Threshold::Persist(Archive& archive) {
  archive.Version("threshold", 1);
  archive(every_, value_, peak_, scores_);
  archive.Resized(peaks_);
}

}  // namespace lockstep
