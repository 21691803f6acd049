// Turns evidence into rarity: each channel's or detector's by its own past, and then once for the
// stream.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "service/calibrate/departures.h"
#include "service/detect/bank.h"

namespace lockstep {

// The rarity that users see, for a surprise in nats.
double ToRarity(double surprise);

// A detector's evidence that has passed the threshold.
struct Crossing {
  size_t detector;
  const DetectorSpec* spec;
  float score;
  float surprise;
  std::vector<uint32_t> leaders;  // for a test of single channels
  Finding finding;                // which only the detector can give
};

// What has passed the threshold on one row.
struct Crossings {
  std::vector<Crossing> detectors;
  // Channels that are far off: each by itself, or several at once.
  std::vector<Departed> departed;
  std::vector<Departed> surged;

  bool empty() const { return detectors.empty() && departed.empty() && surged.empty(); }
};

// A surprise is in nats: on this stream, something so surprising comes once in e^surprise rows. Its
// sources are the bank's detectors and then, with a learned baseline, these two.
inline constexpr std::string_view kDepartureName = "departure";
inline constexpr std::string_view kSurgeName = "surge";

class Calibration {
 public:
  // Both outlive it.
  Calibration(const Baseline& baseline, const DetectorBank& bank);

  // Takes the newest row's evidence.
  Crossings Step(float threshold, bool in_alarm);

  // Of that row.
  float surprise() const { return surprise_; }
  size_t sources() const { return sources_.size(); }
  std::string_view name(size_t source) const { return sources_[source].name; }
  bool running(size_t source) const { return source >= bank_.size() || bank_.running(source); }
  float surprise(size_t source) const { return Corrected(source, sources_[source].surprise); }
  // What the stream's would be from one channel alone.
  float ChannelSurprise(uint32_t channel) const;
  // How far off a channel is for itself, as a standard normal score.
  float DepartureScore(uint32_t channel) const {
    return departures_ ? departures_->Score(baseline_, channel) : 0;
  }
  // What it would be if a detector, or its test of this channel, had this score.
  float SurpriseAt(std::string_view detector, uint32_t channel, float score) const;

  // The few in a tame stream that only their own history can judge.
  std::span<const uint32_t> wild_channels() const { return wild_channels_; }

  // The event on these channels is over.
  void EndAlarm(std::span<const uint32_t> channels, Ending ending);
  void Persist(Archive& archive);

 private:
  struct Source {
    std::string_view name;
    std::optional<Tails> channel_tails;  // for a test of single channels
    std::vector<uint32_t> notable;       // the columns whose surprise may be of interest
    float charge = 0;                    // -log of its share of the budget
    float surprise = 0;                  // the latest, before the stream's correction
  };

  bool IsLasting(size_t source) const;
  float Corrected(size_t source, float surprise) const;
  float DetectorSurprise(size_t detector, uint32_t channel, float score) const;
  void JudgeDetector(size_t detector, float threshold, Crossings& crossings);
  void JudgeDepartures(float threshold, bool in_alarm, Crossings& crossings);
  // These channels' past no longer describes them.
  void Restart(std::span<const uint32_t> channels);
  void EndStretch();
  float Wildness() const;
  float ShareOfFollowers() const;
  void Fit();

  const Baseline& baseline_;
  const DetectorBank& bank_;
  std::vector<Source> sources_;
  Tails detector_tails_;  // a column to each
  std::optional<DepartureTails> departures_;
  Tails surge_tail_;
  RateCorrection correction_;
  uint64_t rows_ = 0;
  uint64_t next_fit_ = 0;
  uint64_t renewed_ = 0;  // channels, since the last fit
  float surprise_ = 0;
  std::vector<uint32_t> wild_channels_;
};

}  // namespace lockstep
