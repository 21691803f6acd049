// One event: the tracks that keep it open, and what they have seen.
#pragma once

#include <cstdint>
#include <vector>

#include "lockstep/v1/alarm.pb.h"
#include "service/monitor/alarms/channel_change.h"
#include "service/monitor/alarms/track.h"
#include "service/monitor/scan_order.h"
#include "service/monitor/timeline.h"
#include "service/monitor/verdicts.h"

namespace lockstep {

// An event is far greater than another if it has this many times the rarity, or the channels.
inline constexpr double kFarRarer = 2;
inline constexpr size_t kFarWider = 4;

// Where a channel was before a change that has since been learned as normal.
struct FormerLevel {
  uint32_t channel = 0;
  uint64_t until = 0;  // the row from which the change is the older normal
  Expectation expectation;

  LOCKSTEP_FIELDS(FormerLevel, channel, until, expectation)
};

// What an episode reads of the rest of the stream.
struct Context {
  const v1::StreamConfig& config;
  const ScanOrder& order;
  const Timeline& timeline;
  const Baseline& baseline;
  const std::vector<FormerLevel>& former;  // in the scan order
  const std::vector<JudgedChannel>& normal;
  // Per channel: the row after the last on which it was past a limit.
  const std::vector<uint64_t>& limited_until;
};

class Episode {
 public:
  // To restore into.
  explicit Episode(size_t channels) : channels_(channels) {}
  Episode(size_t channels, uint64_t key, uint64_t row)
      : channels_(channels), key_(key), first_row_(row), grown_row_(row) {}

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

  void AddEvidence(std::string_view detector, float surprise, float threshold, uint64_t row);
  // Channels that have left their references.
  void AddDeparted(std::span<const Named> named, v1::Scope scope, size_t at_once, uint64_t row);
  // In breaches.cc. An episode that has breaches has no other evidence.
  void AddBreaches(std::span<const Breach> breaches, float threshold, uint64_t row);
  // Their pattern, which is unspecified if it has none.
  v1::Pattern breach() const;
  bool HasBreach(uint32_t channel) const;
  // The sign of its clearest departure, or 0.
  float DepartedSign(uint32_t channel) const;
  // The most that have done so on one row.
  size_t most_departed() const { return most_departed_; }
  void Prolong(uint64_t row) { evident_row_ = row; }
  void Raise(float surprise) { surprise_ = std::max(surprise_, surprise); }
  // The highest so far.
  float surprise() const { return surprise_; }
  // The last on which it gained channels.
  uint64_t grown_row() const { return grown_row_; }
  // Its tracks have ended, and its channels are back in their usual ranges.
  bool IsOver(uint64_t row) const;
  const std::vector<ChannelChange>& changes() const { return changes_; }
  // Whether it is only the way back from a change that was learned as normal.
  bool IsRepair(const Context& context) const;
  // Whether it is due to page again. It then counts from here.
  bool Escalates(uint64_t row);

  // Keeps what ended tracks saw. Returns whether any had ended.
  bool RetireEndedTracks();

  // Every channel that a track has, or had when it ended.
  std::vector<uint32_t> Channels() const;

  // Brings the alarm up to date. Returns whether that is news: other channels, another pattern or
  // another detector, or figures that rest on twice the rows.
  bool Refresh(const Context& context);
  void Close(v1::CloseReason reason, const Timeline& timeline);
  bool closed() const { return alarm_.has_closed_row(); }
  const v1::Alarm& alarm() const { return alarm_; }

  void Persist(Archive& archive);

 private:
  // Strongest first.
  std::vector<const ChangeEstimate*> Estimates() const;
  // In description.cc:
  const ChannelChange& ChangeOf(uint32_t channel) const;
  void Follow(std::span<const Named> channels, uint64_t onset, const Context& context);
  void DropExcused(std::vector<Named>& channels, v1::Pattern pattern, const Context& context) const;
  void DescribePattern(const ChangeEstimate& lead, std::vector<Named>& channels,
                       const Context& context);
  void DescribeChannels(std::vector<Named> channels, const Context& context);
  void BlameCompanions(const Context& context);
  v1::NamedChannel& AddChannel(uint32_t channel, uint64_t onset, const Context& context);
  static void AddRoutine(uint32_t channel, double shift, v1::RoutineBreak otherwise,
                         const Context& context, v1::NamedChannel& named);
  // These two return the channels that the alarm now names, or none to leave it as it is.
  std::vector<uint32_t> DescribeEstimates(const Context& context);
  std::vector<uint32_t> DescribeBreaches(const Context& context);

  size_t channels_;
  uint64_t key_ = 0;
  uint64_t first_row_ = 0;
  uint64_t observed_rows_ = 0;
  std::vector<Track> tracks_;
  std::vector<ChangeEstimate> past_;
  ChangeEstimate departed_{.pattern = v1::PATTERN_SHIFT};
  std::vector<ChannelChange> changes_;  // in the scan order
  std::vector<Breach> breaches_;        // in the scan order
  uint64_t most_departed_ = 0;
  float surprise_ = 0;
  uint64_t grown_row_ = 0;
  uint64_t evident_row_ = 0;  // the last with a departure
  uint64_t paged_row_ = 0;
  double paged_rarity_ = 0;
  uint64_t paged_channels_ = 0;
  v1::Alarm alarm_;
  // What was last told.
  std::vector<uint32_t> told_channels_;
  uint64_t told_detectors_ = 0;
  uint64_t told_row_ = 0;
};

}  // namespace lockstep
