// A stream's open alarms: which crossings are one event, and when an event is over.
#pragma once

#include <cstdint>
#include <vector>

#include "lockstep/v1/status.pb.h"
#include "service/monitor/alarms/episode.h"
#include "service/monitor/entry.h"

namespace lockstep {

// Open alarms steer the rest of the Monitor: their channels are hidden from the detectors that
// found them, and the baseline does not learn from them.
class Alarms {
 public:
  using Events = std::vector<v1::AlarmEvent>;

  // All of these outlive it.
  Alarms(const v1::StreamConfig& config, const ScanOrder& order, const Timeline& timeline,
         Baseline& baseline, DetectorBank& detectors);

  // Takes the newest row's crossings. Alarms open for `relearn_rows` become the new normal.
  void Step(std::span<const Crossing> crossings, double relearn_rows, Events& events);

  // Closes one alarm, or all if `id` is 0, and learns the channels afresh.
  void Accept(uint64_t id, Events& events);
  // Brings the alarms in line with a config that has just changed.
  void FollowConfig(Events& events);
  void Follow(const FollowRecord& record, Events& events);

  void Describe(v1::StreamStatus& status) const;
  void Persist(Archive& archive);

 private:
  size_t channels() const { return order_.columns().size(); }
  uint64_t row() const { return timeline_.rows() - 1; }

  // Returns the episode that took the crossing.
  Episode& Admit(const Crossing& crossing);
  Episode* Related(const Track& track);
  bool StandsOut(const Track& track, const Episode& episode) const;
  void Review(Episode& episode, Track& track);
  void Report(Episode& episode, Events& events);
  void Close(Episode& episode, v1::CloseReason reason, Events& events);
  void Tell(v1::AlarmEvent::Kind kind, const Episode& episode, Events& events);
  void Steer();

  const v1::StreamConfig& config_;
  const ScanOrder& order_;
  const Timeline& timeline_;
  Baseline& baseline_;
  DetectorBank& detectors_;
  std::vector<Episode> episodes_;
  std::vector<uint64_t> owners_;  // per channel, the key of its episode or 0
  uint64_t episodes_begun_ = 0;
  uint64_t opened_ = 0;
  uint64_t revision_ = 0;
};

}  // namespace lockstep
