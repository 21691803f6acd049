// Follows one finding from row to row: dates it, names its channels, and tells when it has ended.
#pragma once

#include <cstdint>
#include <vector>

#include "service/baseline/baseline.h"
#include "service/calibrate/calibration.h"
#include "service/monitor/alarms/change_estimate.h"
#include "service/monitor/alarms/recovery_test.h"
#include "service/monitor/alarms/shape.h"

namespace lockstep {

// Onsets this close are the same.
inline constexpr uint64_t kSameOnsetRows = 4;

// Of an event that names so many channels, with these padded scores.
v1::Scope ScopeOf(const Baseline& baseline, std::span<const float> scores, size_t named);

// A detector searches everywhere, so it needs a high threshold and its evidence lingers. A track
// knows where to look.
class Track {
 public:
  // To restore into.
  explicit Track(size_t channels);
  // Dates the crossing, which happened on `row`, no earlier than `earliest`. Review must follow.
  Track(size_t channels, const Crossing& crossing, const Baseline& baseline, uint64_t row,
        uint64_t earliest);

  // Takes the baseline's newest row. Returns whether any member is in it.
  bool Step(const Baseline& baseline);

  // Reviews are frequent at first, and only on rows where the event is clearly still going on.
  bool WantsReview(uint64_t row) const { return row >= next_review_ && recovery_.clearly_on(); }
  // The `taken` channels belong to other alarms, and so may not be named.
  void Review(const Baseline& baseline, uint64_t row, v1::Prior prior,
              std::span<const uint32_t> taken);

  bool ended() const { return members_.empty() || recovery_.ended(); }
  const std::string& detector() const { return detector_; }
  const std::vector<Member>& seed() const { return seed_; }
  const std::vector<Member>& members() const { return members_; }
  const ChangeEstimate& estimate() const { return estimate_; }

  // What its detector's score would have grown to.
  float score() const { return score_ + estimate_.strength; }
  Raises raises() const { return shape_.raises(); }
  bool clearly_on() const { return recovery_.clearly_on(); }

  // Whether that row, too, fits as the onset of a new track.
  bool MayHaveBegunAt(uint64_t onset, const Baseline& baseline) const;
  // Whether these channels, as a set, had already shown this track's pattern at its last review.
  bool Explains(std::span<const Member> channels) const;

  // Whether a newer track may be no more than this one's members passing a cut at once.
  bool Causes(const Track& newer) const;

  void Persist(Archive& archive);

 private:
  float UsualSpread() const;
  void AddToTally(const Baseline& baseline, size_t age, Tally& tally) const;
  std::vector<float> Scores(const Baseline& baseline) const;
  float ScoreNoise(uint64_t row) const;
  void Measure(const Baseline& baseline, uint64_t row);
  float StrengthIn(const RowRing& history, size_t rows) const;
  void Classify(const Baseline& baseline, size_t rows);
  void Describe(const Baseline& baseline, uint64_t row);

  size_t channels_;
  std::string detector_;
  View view_ = View::kResidual;
  Shape shape_;
  std::vector<Member> seed_;
  std::vector<Member> members_;
  Tally tally_;
  std::vector<float> scores_;
  ChangeEstimate estimate_;
  float usual_correlation_ = 0;
  float score_ = 0;  // beyond the strength
  Floats usual_loadings_;
  uint64_t earliest_ = 0;
  uint64_t first_row_ = 0;
  uint64_t next_review_ = 0;
  RecoveryTest recovery_;
};

}  // namespace lockstep
