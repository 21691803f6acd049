#include "service/streams/pager.h"

#include <algorithm>

#include <utility>
#include <vector>

#include "service/base/time.h"
#include "service/monitor/phrases.h"

namespace lockstep {
namespace {

using Event = v1::AlarmEvent;

constexpr int kEarlierNotes = 20;

Event EventOf(v1::Alarm alarm) {
  Event event;
  *event.mutable_alarm() = std::move(alarm);
  return event;
}

v1::Paging Hold(bool live, bool silenced) {
  if (!live) return v1::PAGING_HISTORY;
  return silenced ? v1::PAGING_SILENCED : v1::PAGING_PAGE;
}

}  // namespace

void Pager::Report(Event event, const Moment& moment) {
  Event::Kind kind = event.kind();
  const OpenAlarm& open = open_[event.alarm().id()];
  if (open.acknowledgement) {
    *event.mutable_alarm()->mutable_acknowledgement() = *open.acknowledgement;
  }
  v1::Paging paging = open.paged ? v1::PAGING_RESOLVE : v1::PAGING_NONE;
  if (kind != Event::KIND_CLOSED) paging = Decide(open, kind, event.alarm(), moment);
  if (paging == v1::PAGING_PAGE && open.held_escalation) kind = Event::KIND_ESCALATED;
  Append(kind, paging, moment, std::move(event));
}

v1::Paging Pager::Decide(const OpenAlarm& open, Event::Kind kind, const v1::Alarm& alarm,
                         const Moment& moment) const {
  const bool escalated = kind == Event::KIND_ESCALATED || open.held_escalation;
  if (open.known() && !escalated) return v1::PAGING_NONE;
  return Hold(moment.live, silences_.Cover(alarm));
}

absl::StatusOr<v1::Alarm> Pager::Acknowledge(const v1::AcknowledgeAlarmRequest& request,
                                             const Moment& moment) {
  if (absl::Status status = CheckNote(request.note()); !status.ok()) return status;
  absl::StatusOr<v1::Alarm> alarm = history_.Alarm(request.alarm_id());
  if (!alarm.ok()) return alarm;
  const bool says_nothing_new =
      request.note().empty() || request.note() == alarm->acknowledgement().note();
  if (alarm->has_acknowledgement() && says_nothing_new) return alarm;

  v1::Acknowledgement& acknowledgement = *alarm->mutable_acknowledgement();
  if (!acknowledgement.note().empty()) {
    v1::Acknowledgement& before = *acknowledgement.add_earlier();
    *before.mutable_time() = acknowledgement.time();
    before.set_note(acknowledgement.note());
    if (acknowledgement.earlier_size() > kEarlierNotes)
      acknowledgement.mutable_earlier()->DeleteSubrange(0, 1);
  }
  *acknowledgement.mutable_time() = ToTimestamp(moment.now);
  acknowledgement.set_note(request.note());
  Append(Event::KIND_ACKNOWLEDGED, v1::PAGING_NONE, moment, EventOf(*alarm));
  return alarm;
}

absl::StatusOr<v1::Silence> Pager::StartSilence(const v1::CreateSilenceRequest& request,
                                                const v1::StreamConfig& config,
                                                const Moment& moment) {
  absl::StatusOr<v1::Silence> silence = silences_.Starting(request, config, moment.now);
  if (!silence.ok()) return silence;
  AppendSilence(Event::KIND_SILENCE_STARTED, *silence, moment);
  if (!request.groups().empty()) silences_.Resolve(config);
  return silence;
}

absl::StatusOr<v1::Silence> Pager::EndSilence(uint64_t id, const v1::StreamConfig& config,
                                              const Moment& moment) {
  absl::StatusOr<v1::Silence> silence = silences_.Ending(id, moment.now);
  if (!silence.ok()) return silence;
  AppendSilence(Event::KIND_SILENCE_ENDED, *silence, moment);
  if (!silence->groups().empty()) silences_.Resolve(config);
  Release(moment);
  return silence;
}

void Pager::ExpireSilences(const v1::StreamConfig& config, const Moment& moment) {
  const std::vector<v1::Silence> ended = silences_.Expired(moment.now);
  for (const v1::Silence& silence : ended) {
    AppendSilence(Event::KIND_SILENCE_ENDED, silence, moment);
  }
  const auto has_groups = [](const v1::Silence& silence) { return !silence.groups().empty(); };
  if (std::ranges::any_of(ended, has_groups)) silences_.Resolve(config);
  if (!ended.empty()) Release(moment);
}

void Pager::Review(const v1::StreamConfig& config, const Moment& moment) {
  silences_.Resolve(config);
  Release(moment);
}

void Pager::Release(const Moment& moment) {
  for (const auto& [id, open] : open_) {
    if (open.known() && !open.held_escalation) continue;
    // The history keeps every open alarm.
    v1::Alarm alarm = history_.Alarm(id).value();
    const Event::Kind kind = open.held_escalation ? Event::KIND_ESCALATED : Event::KIND_RELEASED;
    if (Decide(open, kind, alarm, moment) != v1::PAGING_PAGE) continue;
    Append(kind, v1::PAGING_PAGE, moment, EventOf(std::move(alarm)));
  }
  if (stop_ == v1::PAGING_SILENCED && !silences_.CoverStream()) {
    Append(Event::KIND_STALE, v1::PAGING_PAGE, moment);
  }
}

void Pager::FeedStopped(const Moment& moment) {
  Append(Event::KIND_STALE, Hold(moment.live, silences_.CoverStream()), moment);
}

void Pager::FeedResumed(const Moment& moment) {
  const bool paged = stop_ == v1::PAGING_PAGE;
  Append(Event::KIND_RESUMED, paged ? v1::PAGING_RESOLVE : v1::PAGING_NONE, moment);
}

void Pager::Interrupt(uint64_t id, const Moment& moment) {
  Event event = EventOf(history_.Alarm(id).value());
  event.set_kind(Event::KIND_CLOSED);
  event.mutable_alarm()->set_closed_row(std::max(moment.row, event.alarm().opened_row()));
  event.mutable_alarm()->set_close_reason(v1::CLOSE_REASON_INTERRUPTED);
  Report(std::move(event), moment);
}

std::vector<uint64_t> Pager::OpenAlarmIds() const {
  std::vector<uint64_t> ids;
  ids.reserve(open_.size());
  for (const auto& [id, open] : open_) ids.push_back(id);
  return ids;
}

size_t Pager::CountAcknowledged() const {
  return std::ranges::count_if(
      open_, [](const auto& entry) { return entry.second.acknowledgement.has_value(); });
}

std::vector<Event> Pager::Unresolved() const {
  std::vector<Event> events;
  for (const auto& [id, open] : open_) {
    if (!open.paged) continue;
    events.push_back(EventOf(WithClearest(history_.Alarm(id).value(), kEventChannels)));
    events.back().set_repeated_pages(open.repeated_pages);
  }
  if (stop_ == v1::PAGING_PAGE) events.emplace_back().set_kind(Event::KIND_STALE);
  for (Event& event : events) event.set_paging(v1::PAGING_PAGE);
  return events;
}

void Pager::AppendSilence(Event::Kind kind, const v1::Silence& silence, const Moment& moment) {
  Event event;
  *event.mutable_silence() = silence;
  Append(kind, v1::PAGING_NONE, moment, std::move(event));
}

void Pager::Append(Event::Kind kind, v1::Paging paging, const Moment& moment, Event event) {
  event.set_revision(history_.revision() + 1);
  event.set_kind(kind);
  event.set_row(moment.row);
  event.set_paging(paging);
  *event.mutable_time() = ToTimestamp(moment.now);
  if (const auto open = open_.find(event.alarm().id()); open != open_.end()) {
    const bool again = open->second.paged && paging == v1::PAGING_PAGE;
    event.set_repeated_pages(open->second.repeated_pages + (again ? 1 : 0));
  }
  Follow(event);
  history_.Append(std::move(event));
}

void Pager::Follow(const Event& event) {
  if (event.alarm().has_closed_row()) {
    open_.erase(event.alarm().id());
  } else if (event.has_alarm()) {
    OpenAlarm& open = open_[event.alarm().id()];
    if (event.kind() == Event::KIND_ESCALATED)
      open.held_escalation = open.known() && event.paging() != v1::PAGING_PAGE;
    if (event.kind() == Event::KIND_ACKNOWLEDGED) open.held_escalation = false;
    open.paged |= event.paging() == v1::PAGING_PAGE;
    open.repeated_pages = event.repeated_pages();
    if (event.alarm().has_acknowledgement()) open.acknowledgement = event.alarm().acknowledgement();
  }
  if (event.kind() == Event::KIND_SILENCE_STARTED) silences_.Add(event.silence());
  if (event.kind() == Event::KIND_SILENCE_ENDED) silences_.Remove(event.silence().id());
  if (event.kind() == Event::KIND_STALE) stop_ = event.paging();
  if (event.kind() == Event::KIND_RESUMED) stop_ = v1::PAGING_UNSPECIFIED;
}

v1::SavedPager Pager::Save() const {
  v1::SavedPager saved;
  saved.set_revision(history_.revision());
  for (const auto& [id, open] : open_) {
    (*saved.mutable_paged())[id] = open.paged;
    if (open.held_escalation) saved.add_held_escalations(id);
    if (open.repeated_pages > 0) (*saved.mutable_repeated_pages())[id] = open.repeated_pages;
  }
  *saved.mutable_silences() = silences_.List().silences();
  saved.set_last_silence_id(silences_.last_id());
  saved.set_stop(stop_);
  return saved;
}

absl::Status Pager::Restore(const v1::SavedPager& saved, const std::vector<std::string>& events,
                            const v1::StreamConfig& config) {
  const auto missing = [] { return absl::DataLossError("an alarm event is missing"); };
  const auto unreadable = [] { return absl::DataLossError("an alarm event cannot be read"); };
  Event event;
  auto next = events.begin();
  for (; next != events.end(); ++next) {
    if (!event.ParseFromString(*next)) return unreadable();
    if (event.revision() > saved.revision()) break;
    history_.Append(event);
  }
  if (history_.revision() != saved.revision()) return missing();
  for (const auto& [id, paged] : saved.paged()) {
    const absl::StatusOr<v1::Alarm> alarm = history_.Alarm(id);
    if (!alarm.ok() || alarm->has_closed_row()) return missing();
    open_[id].paged = paged;
    if (saved.repeated_pages().contains(id))
      open_[id].repeated_pages = saved.repeated_pages().at(id);
    open_[id].held_escalation = std::ranges::contains(saved.held_escalations(), id);
    if (alarm->has_acknowledgement()) open_[id].acknowledgement = alarm->acknowledgement();
  }
  silences_ = Silences(saved.last_silence_id());
  for (const v1::Silence& silence : saved.silences()) silences_.Add(silence);
  stop_ = saved.stop();

  for (; next != events.end(); ++next) {
    if (!event.ParseFromString(*next)) return unreadable();
    if (event.revision() != history_.revision() + 1) return missing();
    Follow(event);
    history_.Append(event);
  }
  history_.TakeNewEvents();  // they are stored already
  silences_.Resolve(config);
  return absl::OkStatus();
}

}  // namespace lockstep
