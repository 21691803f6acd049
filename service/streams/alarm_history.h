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
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/v1/alarm.pb.h"

namespace lockstep {

// The most channels that an event lists.
inline constexpr int kEventChannels = 100;

// Past a limit the oldest go first. The latest event and alarm, and open alarms, are always kept.
struct HistoryLimits {
  size_t events = 10'000;
  size_t alarms = 100'000;
  // Encoded size: for the events, for the alarms, and for the whole lists of wide alarms' channels.
  size_t bytes = size_t{16} << 20;
  // So many of those lists are kept whatever their size.
  size_t wide_alarms = 16;
  // Pages that a target has yet to be sent, which no other limit drops.
  size_t unsent_pages = 100'000;
};

// What the store must be told.
struct HistoryChanges {
  // By revision. An alarm's last event is stored with all its channels, and again without them once
  // they are no longer kept.
  std::map<uint64_t, std::string> events;
  std::vector<uint64_t> dropped;
};

struct AlarmListing {
  std::vector<v1::Alarm> alarms;
  bool more = false;
  uint64_t revision = 0;
  uint64_t dropped_alarms = 0;
};

struct AlarmFilter {
  uint64_t after_revision = 0;
  std::string channel;  // or empty for any
};

// An alarm's place in a list by rarity. The default comes before every alarm.
struct AlarmRank {
  double rarity = std::numeric_limits<double>::infinity();
  uint64_t id = 0;

  bool operator<(const AlarmRank& other) const {
    return rarity != other.rarity ? rarity > other.rarity : id < other.id;
  }
};

inline bool IsPaging(const v1::AlarmEvent& event) {
  return event.paging() == v1::PAGING_PAGE || event.paging() == v1::PAGING_RESOLVE;
}

// Thread-safe, so that a watcher reads without waiting for the stream's rows.
class AlarmHistory {
 public:
  explicit AlarmHistory(HistoryLimits limits = {}) : limits_(limits) {}

  // Events must come in order of revision. Those before a gap count only as their alarms' latest,
  // or as unsent pages.
  void Append(v1::AlarmEvent event);
  // Every target has been sent the pages up to this revision.
  void MarkSent(uint64_t revision);
  std::map<uint64_t, std::string> TakeNewEvents();
  std::vector<uint64_t> TakeDroppedEvents();

  // The latest event's revision, or 0.
  uint64_t revision() const;
  // The revision of the latest page that was dropped unsent, or 0.
  uint64_t last_lost_page() const;
  // The latest alarm's id, or 0.
  uint64_t last_alarm_id() const;
  // Fails with OUT_OF_RANGE, naming the oldest and latest revisions kept.
  absl::StatusOr<v1::AlarmEvent> Event(uint64_t revision) const;
  // The first event after this revision that is kept, which may be an old page.
  std::optional<v1::AlarmEvent> EventAfter(uint64_t revision) const;
  // In its latest state. Fails with NOT_FOUND.
  absl::StatusOr<v1::Alarm> Alarm(uint64_t id) const;
  // The alarms after `after_id`, in order. The first is returned whatever its size.
  AlarmListing List(uint64_t after_id, size_t max_alarms, size_t max_bytes,
                    const AlarmFilter& filter = {}) const;
  // The same, rarest first.
  AlarmListing ListByRarity(AlarmRank after, size_t max_alarms, size_t max_bytes,
                            const AlarmFilter& filter = {}) const;

 private:
  struct Record;
  using RecordPtr = std::shared_ptr<const Record>;

  // These need the lock.
  uint64_t OldestRevision() const { return revision_ + 1 - events_.size(); }
  void Trim();
  void DropOldestEvent();
  void DropOldestPage();
  void DropChannels(const Record& record);
  void DropAlarm(uint64_t id);
  void DropIfUnused(const Record& record);
  const std::string& WholeBytes(const Record& record) const;
  bool Passes(const Record& record, const AlarmFilter& filter) const;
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
  // Those of them that name more channels than an event lists, with every channel, by id.
  std::map<uint64_t, std::string> wide_;
  size_t wide_bytes_ = 0;
  // By revision: pages and resolutions from before `events_`.
  std::map<uint64_t, RecordPtr> unsent_;
  uint64_t last_lost_page_ = 0;
  HistoryChanges changes_;
};

}  // namespace lockstep
