// The parts of a Monitor, for one config: the way that a row travels from values to alarms.
#pragma once

#include <memory>
#include <optional>

#include <vector>

#include "service/base/time.h"
#include "service/monitor/alarms/alarms.h"
#include "service/monitor/entry.h"
#include "service/monitor/limits.h"
#include "service/monitor/maintenance.h"
#include "service/monitor/peer_groups.h"
#include "service/monitor/replacements.h"
#include "service/monitor/trace.h"

namespace lockstep {

// Its parts refer to each other, so it cannot be moved.
class Pipeline {
 public:
  // Takes a completed config.
  explicit Pipeline(v1::StreamConfig config);
  // Carries on from `old` under a new config.
  Pipeline(v1::StreamConfig config, Pipeline& old, Events& events);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  const v1::StreamConfig& config() const { return config_; }
  const Timeline& timeline() const { return timeline_; }

  void AddRows(const Rows& rows, Events& events, RowHook after_row);
  void Accept(const Relearn& command, Events& events);
  void Follow(const FollowRecord& record, Events& events) { Apply(alarms_.Follow(record), events); }
  std::span<const float> rarities() const { return rarities_; }

  void StartTrace(uint64_t most_rows, size_t columns);
  void PersistTrace(Archive& archive) { archive("trace", *trace_); }
  v1::Series Expect(size_t column) const;
  Reading Read(size_t column, size_t age) const {
    return baseline_.Read(order_.PositionOf(column), age);
  }

  std::vector<size_t> GoneFor(const v1::Span& span, double least_rows) const;

  v1::Overview Overview(std::span<const v1::Alarm> alarms) const;
  v1::StreamStatus Status() const;
  v1::Decisions Decisions() const;
  void Persist(Archive& archive);

 private:
  using Positions = ScanOrder::Positions;

  size_t channels() const { return order_.columns().size(); }
  bool learned() const { return config_.settings().baseline() == v1::BASELINE_LEARN; }

  v1::Transform TransformOf(const v1::Channel& channel) const;
  std::vector<v1::Transform> ChannelTransforms() const;
  std::vector<uint32_t> Inputs() const;
  Positions PositionsByName() const { return order_.PositionsByName(config_); }
  ChannelMap MapFrom(const Pipeline& old) const;
  template <typename T>
  void Load(std::span<const T> values);
  void Step(std::optional<Time> time, Events& events);
  // Those that pass the threshold. Raises `surprise` to the highest of all.
  std::vector<Breach> FindBreaches(bool warm, float& surprise);
  void Apply(Outcome outcome, Events& events);
  void FollowPace();
  void DescribeRoutines(v1::StreamStatus& status) const;

  v1::StreamConfig config_;
  ScanOrder order_;
  Maintenance maintenance_;
  Limits limits_;
  PeerGroups peers_;
  Replacements replacements_;
  Timeline timeline_;
  Baseline baseline_;
  DetectorBank detectors_;
  Calibration calibration_;
  Alarms alarms_;
  std::unique_ptr<Trace> trace_;
  std::vector<float> rarities_;  // of the last batch
  float rarity_ = 0;
  float threshold_ = 0;
  double every_rows_ = 0;
  double relearn_rows_ = 0;
};

}  // namespace lockstep
