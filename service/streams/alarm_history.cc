#include "service/streams/alarm_history.h"

#include <algorithm>
#include <format>
#include <functional>
#include <ranges>
#include <string>
#include <utility>

#include "service/monitor/phrases.h"

namespace lockstep {

namespace {

v1::AlarmEvent Parsed(const std::string& bytes) {
  v1::AlarmEvent event;
  event.ParseFromString(bytes);
  return event;
}

v1::Alarm AlarmIn(const std::string& bytes) { return std::move(*Parsed(bytes).mutable_alarm()); }

}  // namespace

// An event is kept encoded, since it takes several times the memory once it is parsed.
struct AlarmHistory::Record {
  uint64_t revision;
  uint64_t alarm_id;
  bool closed;
  bool pages;
  double rarity;
  std::string bytes;

  AlarmRank Rank() const { return {rarity, alarm_id}; }
};

void AlarmHistory::Append(v1::AlarmEvent event) {
  std::string whole = event.SerializeAsString();
  if (event.has_alarm())
    *event.mutable_alarm() = WithClearest(std::move(*event.mutable_alarm()), kEventChannels);
  const auto record = std::make_shared<const Record>(
      Record{event.revision(), event.alarm().id(), event.alarm().has_closed_row(), IsPaging(event),
             event.alarm().rarity(), event.SerializeAsString()});
  const std::lock_guard lock(mutex_);
  while (!events_.empty() && event.revision() != revision_ + 1) DropOldestEvent();
  revision_ = event.revision();
  events_.push_back(record);
  event_bytes_ += record->bytes.size();
  changes_.events[revision_] = whole;
  if (event.has_alarm()) {
    if (alarms_.contains(record->alarm_id)) DropAlarm(record->alarm_id);
    alarms_[record->alarm_id] = record;
    alarm_bytes_ += record->bytes.size();
  }
  if (whole != record->bytes) {
    wide_bytes_ += whole.size();
    wide_[record->alarm_id] = std::move(whole);
  }
  Trim();
}

void AlarmHistory::Trim() {
  while (events_.size() > 1 && (events_.size() > limits_.events || event_bytes_ > limits_.bytes))
    DropOldestEvent();
  while (unsent_.size() > limits_.unsent_pages) {
    last_lost_page_ = unsent_.begin()->first;
    DropOldestPage();
  }
  for (auto next = wide_.begin();
       next != wide_.end() && wide_.size() > limits_.wide_alarms && wide_bytes_ > limits_.bytes;) {
    if (const Record& record = *alarms_.at(next++->first); record.closed) DropChannels(record);
  }
  for (auto next = alarms_.begin();
       (alarms_.size() > limits_.alarms || alarm_bytes_ > limits_.bytes) &&
       std::next(next) != alarms_.end();) {
    if (const Record& record = *next++->second; record.closed) DropAlarm(record.alarm_id);
  }
}

void AlarmHistory::DropOldestEvent() {
  const RecordPtr oldest = std::move(events_.front());
  events_.pop_front();
  event_bytes_ -= oldest->bytes.size();
  if (oldest->pages) unsent_[oldest->revision] = oldest;
  DropIfUnused(*oldest);
}

void AlarmHistory::DropOldestPage() { DropIfUnused(*unsent_.extract(unsent_.begin()).mapped()); }

void AlarmHistory::DropChannels(const Record& record) {
  const auto whole = wide_.extract(record.alarm_id);
  if (!whole) return;
  wide_bytes_ -= whole.mapped().size();
  changes_.events[record.revision] = record.bytes;
}

void AlarmHistory::DropAlarm(uint64_t id) {
  const RecordPtr record = alarms_.extract(id).mapped();
  DropChannels(*record);
  alarm_bytes_ -= record->bytes.size();
  DropIfUnused(*record);
}

void AlarmHistory::DropIfUnused(const Record& record) {
  const auto alarm = alarms_.find(record.alarm_id);
  if (record.revision < OldestRevision() && !unsent_.contains(record.revision) &&
      (alarm == alarms_.end() || alarm->second.get() != &record))
    changes_.dropped.push_back(record.revision);
}

void AlarmHistory::MarkSent(uint64_t revision) {
  const std::lock_guard lock(mutex_);
  while (!unsent_.empty() && unsent_.begin()->first <= revision) DropOldestPage();
}

std::map<uint64_t, std::string> AlarmHistory::TakeNewEvents() {
  const std::lock_guard lock(mutex_);
  return std::exchange(changes_.events, {});
}

std::vector<uint64_t> AlarmHistory::TakeDroppedEvents() {
  const std::lock_guard lock(mutex_);
  return std::exchange(changes_.dropped, {});
}

const std::string& AlarmHistory::WholeBytes(const Record& record) const {
  const auto found = wide_.find(record.alarm_id);
  return found != wide_.end() ? found->second : record.bytes;
}

bool AlarmHistory::Passes(const Record& record, const AlarmFilter& filter) const {
  if (record.revision <= filter.after_revision) return false;
  if (filter.channel.empty()) return true;
  // Few need be parsed.
  const std::string& bytes = WholeBytes(record);
  return bytes.contains(filter.channel) &&
         std::ranges::contains(AlarmIn(bytes).channels(), filter.channel, &v1::NamedChannel::name);
}

uint64_t AlarmHistory::DroppedAlarms() const {
  return alarms_.empty() ? 0 : alarms_.rbegin()->first - alarms_.size();
}

uint64_t AlarmHistory::last_lost_page() const {
  const std::lock_guard lock(mutex_);
  return last_lost_page_;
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
  const uint64_t oldest = OldestRevision();
  if (revision < oldest || revision > revision_) {
    return absl::OutOfRangeError(
        std::format("revision {} is not kept: the oldest revision is {} and the latest is {}",
                    revision, oldest, revision_));
  }
  const RecordPtr record = events_[revision - oldest];
  lock.unlock();
  return Parsed(record->bytes);
}

std::optional<v1::AlarmEvent> AlarmHistory::EventAfter(uint64_t revision) const {
  const std::lock_guard lock(mutex_);
  if (revision >= revision_) return std::nullopt;
  if (const auto page = unsent_.upper_bound(revision); page != unsent_.end())
    return Parsed(page->second->bytes);
  return Parsed(events_[std::max(revision + 1, OldestRevision()) - OldestRevision()]->bytes);
}

absl::StatusOr<v1::Alarm> AlarmHistory::Alarm(uint64_t id) const {
  const std::lock_guard lock(mutex_);
  const auto found = alarms_.find(id);
  if (found != alarms_.end()) return AlarmIn(WholeBytes(*found->second));
  return absl::NotFoundError(std::format("the stream has no alarm {}{}", id,
                                         DroppedAlarms() > 0 ? ", or no longer keeps it" : ""));
}

AlarmListing AlarmHistory::ListFirst(auto&& records, size_t max_alarms, size_t max_bytes) const {
  AlarmListing listing{.revision = revision_, .dropped_alarms = DroppedAlarms()};
  size_t bytes = 0;
  for (const auto& record : records) {
    bytes += WholeBytes(*record).size();
    listing.more =
        !listing.alarms.empty() && (listing.alarms.size() >= max_alarms || bytes > max_bytes);
    if (listing.more) break;
    listing.alarms.push_back(AlarmIn(WholeBytes(*record)));
  }
  return listing;
}

AlarmListing AlarmHistory::List(uint64_t after_id, size_t max_alarms, size_t max_bytes,
                                const AlarmFilter& filter) const {
  const std::lock_guard lock(mutex_);
  const std::ranges::subrange later(alarms_.upper_bound(after_id), alarms_.end());
  const auto passes = [&](const RecordPtr& record) { return Passes(*record, filter); };
  return ListFirst(later | std::views::values | std::views::filter(passes), max_alarms, max_bytes);
}

AlarmListing AlarmHistory::ListByRarity(AlarmRank after, size_t max_alarms, size_t max_bytes,
                                        const AlarmFilter& filter) const {
  const std::lock_guard lock(mutex_);
  std::vector<const Record*> later;
  for (const auto& [id, record] : alarms_) {
    if (after < record->Rank() && Passes(*record, filter)) later.push_back(record.get());
  }
  const auto last = later.begin() + static_cast<ptrdiff_t>(std::min(max_alarms, later.size()));
  std::ranges::partial_sort(later, last, std::less(), &Record::Rank);
  return ListFirst(later, max_alarms, max_bytes);
}

}  // namespace lockstep
