#include "service/streams/alarm_history.h"

#include <algorithm>
#include <format>
#include <functional>
#include <ranges>
#include <string>
#include <utility>

namespace lockstep {

// An event is kept encoded, since it takes several times the memory once it is parsed.
struct AlarmHistory::Record {
  uint64_t revision;
  uint64_t alarm_id;
  bool closed;
  double rarity;
  std::string bytes;

  AlarmRank Rank() const { return {rarity, alarm_id}; }
  v1::AlarmEvent Event() const {
    v1::AlarmEvent event;
    event.ParseFromString(bytes);
    return event;
  }
  v1::Alarm Alarm() const { return std::move(*Event().mutable_alarm()); }
};

std::vector<uint64_t> AlarmHistory::Append(const v1::AlarmEvent& event) {
  const auto record = std::make_shared<const Record>(
      Record{event.revision(), event.alarm().id(), event.alarm().has_closed_row(),
             event.alarm().rarity(), event.SerializeAsString()});
  const size_t bytes = record->bytes.size();
  std::vector<uint64_t> dropped;
  const std::lock_guard lock(mutex_);
  while (!events_.empty() && event.revision() != revision_ + 1) DropOldestEvent(dropped);
  revision_ = event.revision();
  events_.push_back(record);
  event_bytes_ += bytes;
  if (event.has_alarm()) {
    RecordPtr& latest = alarms_[record->alarm_id];
    if (latest) DropAlarmState(*latest, dropped);
    latest = record;
    alarm_bytes_ += bytes;
  }

  while (events_.size() > 1 && (events_.size() > limits_.events || event_bytes_ > limits_.bytes)) {
    DropOldestEvent(dropped);
  }
  auto next = alarms_.begin();
  while ((alarms_.size() > limits_.alarms || alarm_bytes_ > limits_.bytes) &&
         std::next(next) != alarms_.end()) {
    if (next->second->closed) {
      DropAlarmState(*next->second, dropped);
      next = alarms_.erase(next);
    } else {
      ++next;
    }
  }
  return dropped;
}

void AlarmHistory::DropOldestEvent(std::vector<uint64_t>& dropped) {
  const RecordPtr oldest = std::move(events_.front());
  events_.pop_front();
  event_bytes_ -= oldest->bytes.size();
  const auto alarm = alarms_.find(oldest->alarm_id);
  if (alarm == alarms_.end() || alarm->second != oldest) dropped.push_back(oldest->revision);
}

void AlarmHistory::DropAlarmState(const Record& record, std::vector<uint64_t>& dropped) {
  alarm_bytes_ -= record.bytes.size();
  if (record.revision < events_.front()->revision) dropped.push_back(record.revision);
}

uint64_t AlarmHistory::DroppedAlarms() const {
  return alarms_.empty() ? 0 : alarms_.rbegin()->first - alarms_.size();
}

uint64_t AlarmHistory::oldest_revision() const {
  const std::lock_guard lock(mutex_);
  return revision_ + 1 - events_.size();
}

uint64_t AlarmHistory::last_alarm_id() const {
  const std::lock_guard lock(mutex_);
  return DroppedAlarms() + alarms_.size();
}

uint64_t AlarmHistory::revision() const {
  const std::lock_guard lock(mutex_);
  return revision_;
}

absl::StatusOr<v1::AlarmEvent> AlarmHistory::Event(uint64_t revision) const {
  std::unique_lock lock(mutex_);
  const uint64_t oldest = revision_ + 1 - events_.size();
  if (revision < oldest || revision > revision_) {
    return absl::OutOfRangeError(
        std::format("revision {} is not kept: the oldest revision is {} and the latest is {}",
                    revision, oldest, revision_));
  }
  const RecordPtr record = events_[revision - oldest];
  lock.unlock();
  return record->Event();
}

absl::StatusOr<v1::Alarm> AlarmHistory::Alarm(uint64_t id) const {
  const std::lock_guard lock(mutex_);
  const auto found = alarms_.find(id);
  if (found != alarms_.end()) return found->second->Alarm();
  return absl::NotFoundError(std::format("the stream has no alarm {}{}", id,
                                         DroppedAlarms() > 0 ? ", or no longer keeps it" : ""));
}

AlarmListing AlarmHistory::ListFirst(auto&& records, size_t max_alarms, size_t max_bytes) const {
  AlarmListing listing{.revision = revision_, .dropped_alarms = DroppedAlarms()};
  size_t bytes = 0;
  for (const auto& record : records) {
    bytes += record->bytes.size();
    listing.more =
        !listing.alarms.empty() && (listing.alarms.size() >= max_alarms || bytes > max_bytes);
    if (listing.more) break;
    listing.alarms.push_back(record->Alarm());
  }
  return listing;
}

AlarmListing AlarmHistory::List(uint64_t after_id, size_t max_alarms, size_t max_bytes) const {
  const std::lock_guard lock(mutex_);
  const std::ranges::subrange later(alarms_.upper_bound(after_id), alarms_.end());
  return ListFirst(later | std::views::values, max_alarms, max_bytes);
}

AlarmListing AlarmHistory::ListByRarity(AlarmRank after, size_t max_alarms,
                                        size_t max_bytes) const {
  const std::lock_guard lock(mutex_);
  std::vector<const Record*> later;
  for (const auto& [id, record] : alarms_) {
    if (after < record->Rank()) later.push_back(record.get());
  }
  const auto last = later.begin() + static_cast<ptrdiff_t>(std::min(max_alarms, later.size()));
  std::ranges::partial_sort(later, last, std::less(), &Record::Rank);
  return ListFirst(later, max_alarms, max_bytes);
}

}  // namespace lockstep
