// Turns a stream's rows into scores that are N(0,1) when nothing is happening.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "lockstep/v1/config.pb.h"
#include "lockstep/v1/status.pb.h"
#include "service/base/archive.h"
#include "service/base/time.h"
#include "service/baseline/factors.h"
#include "service/baseline/learned_channels.h"
#include "service/baseline/routine/absences.h"
#include "service/baseline/routine/companions.h"
#include "service/baseline/routine/habits.h"
#include "service/baseline/row_ring.h"
#include "service/baseline/transform.h"

namespace lockstep {

// The ways of looking at a row, whose numbers are saved. Scores in channel_model.h defines all but
// kOwn.
enum class View : uint32_t {
  kResidual,
  kOwn,  // what the common factors leave of the residuals
  kRepeat,
};

// When a row came.
struct RowTime {
  std::optional<Time> time;
  double gap_rows = 0;  // that would have fitted in a pause before it
};

class Baseline {
 public:
  // Takes each channel's transform, in the scan order. The `inputs`, in that order too, give no
  // scores.
  Baseline(std::span<const v1::Transform> transforms, const v1::Settings& settings,
           std::vector<uint32_t> inputs = {});

  // Where the caller writes the next row.
  std::span<double> next_row() { return {row_.data(), channels_}; }
  // Leaves a channel out of the next row, and does not judge the step across the hole.
  void Exclude(uint32_t channel);
  void Step(const RowTime& when);
  // Of the newest row: its transformed values, and what it lacks.
  std::span<const double> values() const { return {row_.data(), channels_}; }
  std::span<const Breach> breaches() const { return breaches_; }
  // The channels that have just started or stopped following companions.
  std::span<const uint32_t> relinked() const { return relinked_; }

  // The latest rows, to date an event and name its channels. NaN stands for a value that is
  // missing, or whose channel is not ready. A view that the baseline lacks reads as kResidual.
  const RowRing& history(View view) const;
  size_t factors() const { return learned_ ? learned_->factors.count() : 0; }
  size_t channels() const { return channels_; }
  // Whether any channel was judged on the newest row.
  bool HasScores() const { return has_scores_; }
  // Whether the rows are plainly more than independent noise.
  bool HasStructure() const;
  float strongest_factor() const { return learned_ ? learned_->factors.strongest() : 1; }
  // Null with the standard baseline.
  const LearnedChannels* learned() const { return learned_ ? &learned_->channels : nullptr; }

  const Absences& absences() const { return absences_; }
  const Companions* companions() const { return learned_ ? &learned_->companions : nullptr; }
  const Habits* habits() const { return learned_ ? &learned_->habits : nullptr; }

  // How much of a padded row of scores the common factors account for, from 0 to 1.
  float CommonShare(const float* row) const {
    return learned_ ? learned_->factors.CommonShare(row) : 0;
  }
  void RemoveCommon(const float* sample, float* row) const {
    if (learned_) learned_->factors.RemoveCommon(sample, row);
  }

  // The value is missing for a row that is further back than `known_rows`.
  Reading Read(uint32_t channel, size_t age) const;
  // The same for a run of rows that are known, newest first.
  void ReadValues(uint32_t channel, size_t first_age, std::span<double> values) const;
  size_t known_rows() const { return learned_ ? LearnedChannels::kRecentRows : residuals_.rows(); }
  Expectation Expect(uint32_t channel) const {
    return learned_ ? learned_->channels.Expect(channel) : Expectation();
  }

  // Their event is over.
  void Forget(std::span<const uint32_t> channels);
  // Learns nothing from these channels, and again from all others.
  void Hold(std::vector<uint32_t> channels);
  void Relearn(std::span<const uint32_t> channels);

  std::vector<Waiting> WaitingChannels() const;
  void Describe(v1::StreamStatus& status) const;
  void Persist(Archive& archive);

 private:
  struct Learned {
    LearnedChannels channels;
    Factors factors;

    RowRing repeats;
    Companions companions;
    Habits habits;
  };

  void MarkGap(size_t channel, double rows);
  void StepLearned(Learned& learned, std::optional<Time> time, float* residuals);

  size_t channels_;
  std::vector<uint32_t> inputs_;
  Absences absences_;
  Transforms transforms_;
  Aligned<double> row_;
  Aligned<double> unexplained_;  // what companions and habits leave of it
  std::vector<Breach> breaches_;
  std::vector<uint32_t> relinked_;
  std::optional<Learned> learned_;
  Aligned<double> zeros_;  // the standard baseline's origins and gains
  Aligned<double> ones_;
  RowRing residuals_;
  uint64_t unusable_values_ = 0;
  bool has_scores_ = false;
};

}  // namespace lockstep
