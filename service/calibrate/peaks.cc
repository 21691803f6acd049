#include "service/calibrate/peaks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

namespace lockstep {
namespace {

constexpr uint32_t kShortestStretch = 32;
constexpr uint32_t kFewestScoresPerPeak = 4;
constexpr size_t kPeaks = 256;
constexpr size_t kEnoughNewPeaks = 12;
constexpr size_t kFewestFitted = 6;

// This many peaks in alarms are events, and say nothing against a Gaussian tail.
constexpr double kEventPeaks = 6;
// Alarms that add up to no more rows than this are left out of a fit altogether.
constexpr double kEventRows = 200;

}  // namespace

Peaks::Peaks(uint32_t block_rows)
    : block_rows_(block_rows),
      scores_per_peak_(std::max(kShortestStretch / block_rows, kFewestScoresPerPeak)) {}

bool Peaks::EndStretch() {
  // Doubling would leave half of the room unused for good.
  if (peaks_.size() >= kPeaks / 2) peaks_.reserve(kPeaks + 2);
  // Persistence builds up before an alarm opens, so a peak waits to see what follows it.
  const bool waited = std::exchange(is_waiting_, peaks_.size() >= kFewestFitted);
  waiting_.in_alarm |= next_.in_alarm;
  if (waited) peaks_.push_back(waiting_);
  waiting_ = std::exchange(next_, {});
  if (!is_waiting_) peaks_.push_back(waiting_);
  const bool replaced = obsolete_ > 0 && peaks_.size() >= obsolete_ + kEnoughNewPeaks;
  const size_t dropped = replaced ? obsolete_ : peaks_.size() - std::min(peaks_.size(), kPeaks);
  peaks_.erase(peaks_.begin(), peaks_.begin() + static_cast<ptrdiff_t>(dropped));
  obsolete_ -= std::min<uint64_t>(obsolete_, dropped);
  return replaced || scores_ / scores_per_peak_ % (1 + peaks_.size() / 16) == 0;
}

double Peaks::AlarmShare() const {
  return static_cast<double>(std::ranges::count(peaks_, 1, &Peak::in_alarm)) /
         static_cast<double>(peaks_.size());
}

bool Peaks::LookGaussian() const {
  // A Gaussian score passes s in at most rows × e^-s of its stretches.
  return std::ranges::all_of(std::array{0.3, 0.03, 0.003}, [&](double share) {
    const auto level = static_cast<float>(std::log(stretch_rows() / share));
    uint32_t passed = 0;
    uint32_t in_alarms = 0;
    for (const Peak& peak : peaks_) {
      passed += peak.score > level ? 1 : 0;
      in_alarms += peak.score > level ? peak.in_alarm : 0;
    }
    const double expected = share * static_cast<double>(peaks_.size());
    return passed - std::min<double>(in_alarms, kEventPeaks) <=
           expected + std::sqrt(expected) + 0.8;
  });
}

// One long excursion covers several stretches, and only its top counts in full.
std::vector<float> Peaks::Separated() const {
  std::vector<float> all;
  std::vector<float> ordinary;
  float before = peaks_.front().score;
  for (size_t i = 0; i < peaks_.size(); ++i) {
    const Peak& next = peaks_[std::min(i + 1, peaks_.size() - 1)];
    const float score = peaks_[i].score;
    const float shoulder = score < std::max(before, next.score) ? std::min(before, next.score) : 0;
    all.push_back(std::max(score - shoulder / 2, 0.F));
    if (peaks_[i].in_alarm == 0) ordinary.push_back(all.back());
    before = score;
  }
  const double event_rows = static_cast<double>(all.size() - ordinary.size()) * stretch_rows();
  return event_rows <= kEventRows && ordinary.size() >= kFewestFitted ? ordinary : all;
}

Tail Peaks::Fit(double share, double event_share) const {
  std::vector<float> peaks = Separated();
  const auto all = static_cast<double>(peaks.size());
  const auto top = std::max(static_cast<ptrdiff_t>(share * all),
                            std::min<ptrdiff_t>(kFewestFitted, std::ssize(peaks) / 2));
  const ptrdiff_t events = std::lround(event_share * all);
  std::nth_element(peaks.begin(), peaks.begin() + top, peaks.end(), std::greater());
  std::nth_element(peaks.begin(), peaks.begin() + events, peaks.begin() + top, std::greater());

  // The fit starts from one peak of a Gaussian score, whose tail has scale 1.
  double excess = 1;
  for (ptrdiff_t i = 0; i < top; ++i) excess += std::min(peaks[i], peaks[events]) - peaks[top];
  const auto fitted = static_cast<double>(top - events + 1);
  return {peaks[top], static_cast<double>(top + 1) / (all + 1), excess / fitted, fitted};
}

void Peaks::Persist(Archive& archive) {
  archive.Version("peaks", 1);
  archive("scores", scores_)("next", next_)("waiting", waiting_)("is_waiting", is_waiting_)(
      "obsolete", obsolete_);
  archive.Resized("peaks", peaks_);
}

}  // namespace lockstep
