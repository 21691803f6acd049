// The highest score of each recent stretch of rows, and the tail that those peaks show.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "service/base/archive.h"

namespace lockstep {

// An exponential tail: `share` of the peaks pass `base`, and do so by `scale` on average.
struct Tail {
  double base;
  double share;
  double scale;
  double peaks;  // that the scale rests on
};

class Peaks {
 public:
  explicit Peaks(uint32_t block_rows);

  size_t size() const { return peaks_.size(); }
  double stretch_rows() const { return static_cast<double>(scores_per_peak_) * block_rows_; }

  // Returns whether enough has changed to be worth a new fit.
  bool Add(float score, bool in_alarm) {
    next_.score = std::max(next_.score, score);
    next_.in_alarm |= in_alarm ? 1 : 0;
    return (++scores_ & (scores_per_peak_ - 1)) == 0 && EndStretch();
  }

  // The peaks so far are dropped as soon as there are enough new ones.
  void Renew() { obsolete_ = peaks_.size(); }

  // The share of the peaks that were in alarms.
  double AlarmShare() const;

  // Whether the peaks are as rare as a Gaussian score's, but for a few that were in alarms.
  bool LookGaussian() const;

  // Fits the top `share` of the peaks. The top `event_share` count only as having passed the rest.
  // Needs three peaks.
  Tail Fit(double share, double event_share) const;

  void Persist(Archive& archive);

 private:
  struct Peak {
    float score = 0;
    uint32_t in_alarm = 0;

    LOCKSTEP_FIELDS(Peak, score, in_alarm)
  };

  bool EndStretch();
  std::vector<float> Separated() const;

  uint32_t block_rows_;
  uint32_t scores_per_peak_;  // a power of two
  uint64_t scores_ = 0;
  Peak next_;
  Peak waiting_;
  bool is_waiting_ = false;
  std::vector<Peak> peaks_;  // oldest first
  uint64_t obsolete_ = 0;
};

}  // namespace lockstep
