// A stream's open alarms: which crossings are one event, and when an event is over.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "service/monitor/alarms/episode.h"
#include "service/monitor/entry.h"

namespace lockstep {

using Events = std::vector<v1::AlarmEvent>;

// What the open alarms have taken out of the stream's ordinary life.
struct Claims {
  std::vector<uint32_t> held;  // not to be learned from
  Reported reported;
};

// What a step has done. Alarms read the rest of the Monitor, and change none of it.
struct Outcome {
  Events events;
  std::vector<uint32_t> ended;       // channels whose event is over
  std::vector<uint32_t> new_normal;  // those of them that are to be learned afresh
  std::optional<Claims> claims;      // if they have changed
};

// Channels that leave their ranges within so many rows of each other are one event.
inline constexpr uint64_t kSpreadingRows = 32;

class Alarms {
 public:
  // All of these outlive it.
  Alarms(const v1::StreamConfig& config, const ScanOrder& order, const Timeline& timeline,
         const Baseline& baseline, const Calibration& calibration);

  bool idle() const { return episodes_.empty(); }
  // Takes the newest row's crossings. Alarms open for `relearn_rows` become the new normal.
  Outcome Step(const Crossings& crossings, std::span<const Breach> breaches, float threshold,
               double relearn_rows);
  // The highest surprise among the events that showed on that row, which detectors leave out.
  float ongoing_surprise() const;

  // Closes one alarm, or all if `id` is 0.
  Outcome Accept(uint64_t id);
  // Brings the alarms in line with a config that has just changed.
  Outcome FollowConfig();
  Outcome Follow(const FollowRecord& record);

  void Describe(v1::StreamStatus& status) const;
  void Persist(Archive& archive);

 private:
  size_t channels() const { return context_.order.columns().size(); }
  uint64_t row() const { return context_.timeline.rows() - 1; }

  // In admission.cc. The first three give the episodes that took the evidence.
  std::set<uint64_t> AdmitCrossings(const Crossings& crossings);
  Episode& Admit(const Crossing& crossing);
  Episode* AdmitDeparted(std::string_view source, std::span<const Departed> departed);
  // The episode that new evidence belongs to, which may be a new one.
  Episode& EpisodeFor(std::span<const Member> seed, float surprise, const Track* track);
  bool Overshadows(std::span<const Member> seed, float surprise, const Track* track,
                   const Episode& episode) const;
  bool StandsOut(const Track& track, const Episode& episode) const;
  void Review(Episode& episode, Track& track);
  // In breaches.cc. Returns the keys of the episodes that have gained channels.
  std::set<uint64_t> AdmitBreaches(std::span<const Breach> breaches);
  bool IsJudgedReal(const Episode& episode) const;
  bool MayBecomeNormal(const Episode& episode) const;
  float SurpriseOf(const Track& track) const;
  void Report(Episode& episode, Outcome& outcome);
  void Close(Episode& episode, v1::CloseReason reason, Outcome& outcome);
  void Tell(v1::AlarmEvent::Kind kind, const Episode& episode, Outcome& outcome);
  // Drops the closed episodes.
  Claims Tidy();

  std::vector<FormerLevel> former_;
  std::vector<JudgedChannel> normal_;
  std::vector<uint64_t> limited_until_;
  const Context context_;
  const Calibration& calibration_;
  std::vector<Episode> episodes_;
  std::vector<uint64_t> owners_;      // per channel, the key of its episode or 0
  std::vector<uint64_t> free_since_;  // per channel, the row after its last event
  float threshold_ = 0;               // of the present step
  uint64_t episodes_begun_ = 0;
  uint64_t opened_ = 0;
  uint64_t revision_ = 0;
};

}  // namespace lockstep
