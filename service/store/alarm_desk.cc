#include "service/store/alarm_desk.h"

#include <utility>
#include <vector>

#include "service/monitor/timeline.h"

namespace lockstep {
namespace {

using Event = v1::AlarmEvent;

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

void AlarmDesk::Record(Event event, const Moment& moment) {
  const uint64_t id = event.alarm().id();
  const Event::Kind kind = event.kind();
  OpenAlarm& open = open_[id];
  if (open.acknowledgement) {
    *event.mutable_alarm()->mutable_acknowledgement() = *open.acknowledgement;
  }
  v1::Paging paging = open.paged ? v1::PAGING_RESOLVE : v1::PAGING_NONE;
  if (kind == Event::KIND_CLOSED) {
    open_.erase(id);
  } else {
    paging = Decide(open, event.alarm(), moment);
  }
  Append(kind, paging, moment, std::move(event));
}

v1::Paging AlarmDesk::Decide(OpenAlarm& open, const v1::Alarm& alarm, const Moment& moment) const {
  if (open.paged || open.acknowledgement) return v1::PAGING_NONE;
  const v1::Paging paging = Hold(moment.live, silences_.Cover(alarm));
  open.paged = paging == v1::PAGING_PAGE;
  return paging;
}

absl::StatusOr<v1::Alarm> AlarmDesk::Acknowledge(const v1::AcknowledgeAlarmRequest& request,
                                                 const Moment& moment) {
  if (absl::Status status = CheckNote(request.note()); !status.ok()) return status;
  absl::StatusOr<v1::Alarm> alarm = history_.Alarm(request.alarm_id());
  if (!alarm.ok()) return alarm;
  const bool says_nothing_new =
      request.note().empty() || request.note() == alarm->acknowledgement().note();
  if (alarm->has_acknowledgement() && says_nothing_new) return alarm;

  v1::Acknowledgement& acknowledgement = *alarm->mutable_acknowledgement();
  *acknowledgement.mutable_time() = ToTimestamp(moment.now);
  acknowledgement.set_note(request.note());
  if (const auto open = open_.find(alarm->id()); open != open_.end()) {
    open->second.acknowledgement = acknowledgement;
  }
  Append(Event::KIND_ACKNOWLEDGED, v1::PAGING_NONE, moment, EventOf(*alarm));
  return alarm;
}

absl::StatusOr<v1::Silence> AlarmDesk::StartSilence(const v1::CreateSilenceRequest& request,
                                                    const v1::StreamConfig& config,
                                                    const Moment& moment) {
  absl::StatusOr<v1::Silence> silence = silences_.Add(request, config, moment.now);
  if (!silence.ok()) return silence;
  AppendSilence(Event::KIND_SILENCE_STARTED, *silence, moment);
  silences_.Resolve(config);
  return silence;
}

absl::StatusOr<v1::Silence> AlarmDesk::EndSilence(uint64_t id, const v1::StreamConfig& config,
                                                  const Moment& moment) {
  absl::StatusOr<v1::Silence> silence = silences_.Remove(id, moment.now);
  if (!silence.ok()) return silence;
  AppendSilence(Event::KIND_SILENCE_ENDED, *silence, moment);
  Review(config, moment);
  return silence;
}

void AlarmDesk::ExpireSilences(const v1::StreamConfig& config, const Moment& moment) {
  const std::vector<v1::Silence> ended = silences_.RemoveEnded(moment.now);
  for (const v1::Silence& silence : ended) {
    AppendSilence(Event::KIND_SILENCE_ENDED, silence, moment);
  }
  if (!ended.empty()) Review(config, moment);
}

void AlarmDesk::Review(const v1::StreamConfig& config, const Moment& moment) {
  silences_.Resolve(config);
  for (auto& [id, open] : open_) {
    // The history keeps every open alarm.
    v1::Alarm alarm = history_.Alarm(id).value();
    if (Decide(open, alarm, moment) != v1::PAGING_PAGE) continue;
    Append(Event::KIND_RELEASED, v1::PAGING_PAGE, moment, EventOf(std::move(alarm)));
  }
  if (stop_ == v1::PAGING_SILENCED && !silences_.CoverStream()) {
    stop_ = v1::PAGING_PAGE;
    Append(Event::KIND_STALE, v1::PAGING_PAGE, moment);
  }
}

void AlarmDesk::FeedStopped(const Moment& moment) {
  const v1::Paging paging = Hold(moment.live, silences_.CoverStream());
  stop_ = paging;
  Append(Event::KIND_STALE, paging, moment);
}

void AlarmDesk::FeedResumed(const Moment& moment) {
  const bool paged = std::exchange(stop_, std::nullopt) == v1::PAGING_PAGE;
  Append(Event::KIND_RESUMED, paged ? v1::PAGING_RESOLVE : v1::PAGING_NONE, moment);
}

void AlarmDesk::AppendSilence(Event::Kind kind, const v1::Silence& silence, const Moment& moment) {
  Event event;
  *event.mutable_silence() = silence;
  Append(kind, v1::PAGING_NONE, moment, std::move(event));
}

void AlarmDesk::Append(Event::Kind kind, v1::Paging paging, const Moment& moment, Event event) {
  event.set_revision(history_.revision() + 1);
  event.set_kind(kind);
  event.set_row(moment.row);
  event.set_paging(paging);
  *event.mutable_time() = ToTimestamp(moment.now);
  history_.Append(std::move(event));
}

}  // namespace lockstep
