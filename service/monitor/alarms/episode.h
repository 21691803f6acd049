// One event: the tracks that keep it open, and what they have seen.
#pragma once

#include <cstdint>
#include <vector>

#include "lockstep/v1/alarm.pb.h"
#include "service/monitor/alarms/track.h"
#include "service/monitor/scan_order.h"
#include "service/monitor/timeline.h"

namespace lockstep {

class Episode {
 public:
  // To restore into.
  explicit Episode(size_t channels) : channels_(channels) {}
  Episode(size_t channels, uint64_t key, uint64_t row)
      : channels_(channels), key_(key), first_row_(row) {}

  // Rises from one episode to the next. The alarm has an id of its own, once it is opened.
  uint64_t key() const { return key_; }
  uint64_t first_row() const { return first_row_; }
  // An episode stays unopened for as long as its channels' rules excuse all of it.
  bool opened() const { return alarm_.id() != 0; }
  void Open(uint64_t id, const Timeline& timeline);

  std::vector<Track>& tracks() { return tracks_; }
  const std::vector<Track>& tracks() const { return tracks_; }

  // Takes the baseline's newest row.
  void Step(const Baseline& baseline);
  // Those since it began that had a value from it.
  uint64_t observed_rows() const { return observed_rows_; }
  // Whether every channel that the alarm names has been retired.
  bool orphaned() const { return opened() && told_channels_.empty(); }

  void AddEvidence(const Crossing& crossing, uint64_t row);
  // Keeps what ended tracks saw. Returns whether any had ended.
  bool RetireEndedTracks();

  // Every channel that a track has, or had when it ended.
  std::vector<uint32_t> Channels() const;

  // Brings the alarm up to date. Returns whether that is news: other channels, another pattern or
  // another detector, or figures that rest on twice the rows.
  bool Refresh(const v1::StreamConfig& config, const ScanOrder& order, const Timeline& timeline);
  void Close(v1::CloseReason reason, const Timeline& timeline);
  bool closed() const { return alarm_.has_closed_row(); }
  const v1::Alarm& alarm() const { return alarm_; }

  void Persist(Archive& archive);

 private:
  // Strongest first.
  std::vector<const ChangeEstimate*> Estimates() const;
  void DescribeLead(const ChangeEstimate& lead, const Timeline& timeline);

  size_t channels_;
  uint64_t key_ = 0;
  uint64_t first_row_ = 0;
  uint64_t observed_rows_ = 0;
  std::vector<Track> tracks_;
  std::vector<ChangeEstimate> past_;
  v1::Alarm alarm_;
  // What was last told.
  std::vector<uint32_t> told_channels_;
  uint64_t told_detectors_ = 0;
  uint64_t told_row_ = 0;
};

}  // namespace lockstep
