// How rare the channels' departures from their references are, each by its own past.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "service/baseline/baseline.h"
#include "service/calibrate/rate_correction.h"

namespace lockstep {

struct Departed {
  uint32_t channel;
  float sign;
  float surprise;
};

// Surprises here allow for all the channels and kinds of departure, but not for other detectors.
class DepartureTails {
 public:
  explicit DepartureTails(size_t channels);

  // Takes the newest row, and returns its highest surprise.
  float Step(const Baseline& baseline, bool in_alarm);
  // Those of its departures that may be of interest.
  std::span<const Departed> notable() const { return departed_; }
  // A channel's rarest on that row.
  Departed Rarest(const Baseline& baseline, uint32_t channel) const;
  // The same as a standard normal score, for this channel alone.
  float Score(const Baseline& baseline, uint32_t channel) const;

  void EndStretch();
  // From 0 to 1: how far the typical channel's errors are from Gaussian. A few wild channels leave
  // the others their Gaussian thresholds.
  float Wildness() const;
  std::vector<uint32_t> WildChannels(const Baseline& baseline) const;
  // `floor` is the least surprise of interest.
  void Fit(const Baseline& baseline, float wildness, float floor);

  void EndAlarm(std::span<const uint32_t> channels, Ending ending);
  // These channels' past no longer describes them.
  void Restart(std::span<const uint32_t> channels);
  void Persist(Archive& archive);

 private:
  Departed Own(const Baseline& baseline, uint32_t channel) const;

  Departed Record(const LearnedChannels& learned, uint32_t channel) const;
  float AddRecords(const LearnedChannels& learned);
  bool IsWild(const Baseline& baseline, uint32_t channel) const;
  void MeasureWildness(const Baseline& baseline);

  size_t channels_;
  // The typical channel's. It falls only slowly, because a crisis makes every channel learn afresh.
  float surplus_ = 0;
  std::vector<Tails> tails_;  // up and then down, for each kind
  float log_tests_ = 0;
  RateCorrection correction_;
  std::array<std::vector<uint32_t>, 2 * kDepartures> columns_;  // the notable ones of each
  std::vector<Departed> departed_;
};

}  // namespace lockstep
