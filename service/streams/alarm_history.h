// One stream's recent alarm events, and the latest state of each of its alarms, in memory.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "lockstep/v1/alarm.pb.h"

namespace lockstep {

// Past a limit the oldest go first. The latest event and alarm, and open alarms, are always kept.
struct HistoryLimits {
  size_t events = 10'000;
  size_t alarms = 100'000;
  // Encoded size, for the events and for the alarms.
  size_t bytes = size_t{16} << 20;
};

struct AlarmListing {
  std::vector<v1::Alarm> alarms;
  bool more = false;
  uint64_t revision = 0;
  uint64_t dropped_alarms = 0;
};

// An alarm's place in a list by rarity. The default comes before every alarm.
struct AlarmRank {
  double rarity = std::numeric_limits<double>::infinity();
  uint64_t id = 0;

  bool operator<(const AlarmRank& other) const {
    return rarity != other.rarity ? rarity > other.rarity : id < other.id;
  }
};

// Thread-safe, so that a watcher reads without waiting for the stream's rows.
class AlarmHistory {
 public:
  explicit AlarmHistory(HistoryLimits limits = {}) : limits_(limits) {}

  // Events must come in order of revision. Those before a gap count only as their alarms' latest.
  // Returns the revisions that are no longer needed.
  std::vector<uint64_t> Append(const v1::AlarmEvent& event);

  // The latest event's revision, or 0.
  uint64_t revision() const;
  // The oldest revision that Event still has.
  uint64_t oldest_revision() const;
  // The latest alarm's id, or 0.
  uint64_t last_alarm_id() const;
  // Fails with OUT_OF_RANGE, naming the oldest and latest revisions kept.
  absl::StatusOr<v1::AlarmEvent> Event(uint64_t revision) const;
  // In its latest state. Fails with NOT_FOUND.
  absl::StatusOr<v1::Alarm> Alarm(uint64_t id) const;
  // The alarms after `after_id`, in order. The first is returned whatever its size.
  AlarmListing List(uint64_t after_id, size_t max_alarms, size_t max_bytes) const;
  // The same, rarest first.
  AlarmListing ListByRarity(AlarmRank after, size_t max_alarms, size_t max_bytes) const;

 private:
  struct Record;
  using RecordPtr = std::shared_ptr<const Record>;

  void DropOldestEvent(std::vector<uint64_t>& dropped);
  void DropAlarmState(const Record& record, std::vector<uint64_t>& dropped);
  uint64_t DroppedAlarms() const;
  AlarmListing ListFirst(auto&& records, size_t max_alarms, size_t max_bytes) const;

  const HistoryLimits limits_;
  // Guards the members below.
  mutable std::mutex mutex_;
  uint64_t revision_ = 0;
  std::deque<RecordPtr> events_;
  size_t event_bytes_ = 0;
  // Each alarm's last event, by id.
  std::map<uint64_t, RecordPtr> alarms_;
  size_t alarm_bytes_ = 0;
};

}  // namespace lockstep
