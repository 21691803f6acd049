#include "service/streams/stream_state.h"

#include <algorithm>
#include <format>
#include <iterator>

#include <utility>

#include "service/base/invalid.h"
#include "service/base/time.h"
#include "service/streams/update.h"

namespace lockstep {

constexpr uint64_t kTracedRows = 4096;
constexpr size_t kRememberedTables = 64;
// A machine may stand still for a long weekend, and a daily series for a holiday.
constexpr std::chrono::seconds kDefaultRetirement = std::chrono::days(7);
constexpr double kFewestRetirementRows = 1000;
// Until the pager has them, each of the Monitor's events lists all the channels that it names.
constexpr size_t kValuesAtOnce = size_t{1} << 18;

StreamState::StreamState(std::string name, Monitor monitor, v1::FeedSettings settings, Time now)
    : name_(std::move(name)),
      id_(ToNanos(now)),
      monitor_(std::move(monitor)),
      settings_(std::move(settings)),
      feed_(now),
      recorder_(monitor_.config().channels_size()) {
  gatherer_.Configure(settings_, monitor_.config());
  feed_.Configure(monitor_.config());
  monitor_.StartTrace(kTracedRows);
}

absl::StatusOr<std::unique_ptr<StreamState>> StreamState::Create(
    const v1::CreateStreamRequest& request, Time now) {
  absl::StatusOr<Monitor> monitor = Monitor::Create(request.config());
  if (!monitor.ok()) return monitor.status();
  if (absl::Status status = CheckFeedSettings(request.feed(), request.config()); !status.ok()) {
    return status;
  }
  return std::unique_ptr<StreamState>(
      new StreamState(request.stream(), *std::move(monitor), request.feed(), now));
}

absl::StatusOr<v1::Ack> StreamState::Push(const v1::PushRequest& request, v1::Ack ack, Time now) {
  if (request.writer() != 0) {
    absl::StatusOr<v1::Ack> so_far = writers_.Before(request);
    if (!so_far.ok()) return so_far;
    ack = *std::move(so_far);
  }
  if (request.writer() == 0 || request.number() > ack.batches()) {
    const v1::Batch& batch = request.batch();
    const uint64_t rows_before = monitor_.rows();
    absl::Status status =
        CountTicks(batch) == 0 ? PushRows(batch, ack, now) : PushTicks(batch, ack, now);
    if (!status.ok()) return status;
    ack.set_batches(ack.batches() + 1);
    ack.set_applied_rows(ack.applied_rows() + monitor_.rows() - rows_before);
    if (request.writer() != 0) writers_.Remember(request.writer(), ack);
  }
  ack.set_rows(monitor_.rows());
  ack.set_revision(pager_->history().revision());
  return ack;
}

absl::Status StreamState::PushRows(const v1::Batch& batch, v1::Ack& ack, Time now) {
  if (absl::Status status = CheckLayout(batch); !status.ok()) return status;
  const auto checked = CheckedBatch::Check(batch, monitor_.config(), Position(), now);
  if (!checked.ok()) return checked.status();
  const size_t channels = monitor_.config().channels_size();
  OldRows old(recorder_.latest());
  const Rows rows = batch.skip_old_rows() ? old.Sift(checked->rows(), channels, Position(), now)
                                          : checked->rows();
  const size_t count = CountRows(rows, channels);
  if (count > 0 && !gatherer_.empty()) {
    return absl::FailedPreconditionError("the stream takes no rows while ticks are waiting");
  }
  ack.set_skipped_rows(ack.skipped_rows() + checked->skipped_rows() + checked->new_rows() - count);
  ack.set_dropped(old.dropped());
  late_rows_ += old.dropped();
  FollowSender(batch, old.dropped(), now);
  if (count == 0) return absl::OkStatus();
  MarkArrival(now);
  ApplyRows(rows, now);
  return absl::OkStatus();
}

absl::Status StreamState::PushTicks(const v1::Batch& batch, v1::Ack& ack, Time now) {
  if (absl::Status status = CheckLayout(batch); !status.ok()) return status;
  OldRows old(recorder_.latest());
  const absl::StatusOr<uint64_t> late = gatherer_.Add(batch, Position(), now, &old);
  if (!late.ok()) return late.status();
  const uint64_t accepted = CountTicks(batch) - *late;
  ack.set_accepted_ticks(ack.accepted_ticks() + accepted);
  ack.set_late_ticks(ack.late_ticks() + *late);
  ack.set_dropped(old.dropped());
  FollowSender(batch, old.dropped(), now);
  if (accepted > 0) MarkArrival(now);
  ApplyGathered(gatherer_.TakeDue(now), now);
  return absl::OkStatus();
}

void StreamState::FollowSender(const v1::Batch& batch, uint64_t dropped, Time now) {
  const bool has_loaded = feed_.loading() && !batch.history();
  feed_.SetLoading(batch.history());
  if (has_loaded) pager_->Review(monitor_.config(), At(now));
  if (!batch.has_table() || dropped > 0) return;
  std::erase_if(tables_,
                [&](const v1::TableMark& mark) { return mark.start() == batch.table().start(); });
  if (tables_.size() >= kRememberedTables) tables_.erase(tables_.begin());
  tables_.push_back(batch.table());
  tables_.back().DiscardUnknownFields();
}

// A writer that has missed an update usually gives itself away by its width. This covers the rest.
absl::Status StreamState::CheckLayout(const v1::Batch& batch) const {
  const bool has_columns = batch.has_packed() || !batch.rows().empty() || batch.has_packed_ticks();
  if (!has_columns || !batch.channels().empty() || batch.layout() == layout_) {
    return absl::OkStatus();
  }
  if (batch.layout() == 0 &&
      std::ranges::count(past_widths_, monitor_.config().channels_size()) == 0) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      std::format("the stream's channels have changed; name the batch's `channels`, or follow "
                  "the new order and set `layout` to {}",
                  layout_));
}

void StreamState::MarkArrival(Time now) {
  feed_.MarkArrival(now);
  if (pager_->stale()) pager_->FeedResumed(At(now));
}

void StreamState::ApplyRows(const Rows& rows, Time now) {
  const uint64_t first_row = monitor_.rows();
  const bool was_live = first_row > 0 && feed_.live();
  feed_.AddRows(rows.times, now);
  // The batch that reaches the present may begin far in the past.
  const bool all_live = rows.times.empty() || (was_live && feed_.live());
  const size_t channels = monitor_.config().channels_size();
  const size_t step = std::max<size_t>(kValuesAtOnce / channels, 1);
  for (size_t done = 0; done < CountRows(rows, channels); done += step) {
    const Rows part = Slice(rows, channels, done, step);
    for (v1::AlarmEvent& event : recorder_.Apply(part, monitor_)) {
      const uint64_t row = event.row();
      const bool live = all_live || feed_.IsRecent(FromNanos(rows.times[row - first_row]), now);
      pager_->Report(std::move(event), {now, row, live && !feed_.loading()});
    }
  }
  if (!was_live && feed_.live()) pager_->Review(monitor_.config(), At(now));
}

void StreamState::ApplyGathered(const GatheredRows& rows, Time now) {
  if (!rows.times.empty()) ApplyRows(rows.View(), now);
}

void StreamState::ApplyCommand(const Entry& command, Time now) {
  for (v1::AlarmEvent& event : monitor_.Apply(command)) {
    recorder_.Follow(event.alarm(), monitor_);
    pager_->Report(std::move(event), At(now));
  }
}

absl::StatusOr<v1::Stream> StreamState::Update(const v1::UpdateStreamRequest& request, Time now) {
  absl::StatusOr<v1::Stream> next = UpdatedStream(Describe(), Position(), request);
  if (!next.ok()) return next;
  if (ToDuration(next->feed().interval()) != ToDuration(settings_.interval())) {
    ApplyGathered(gatherer_.TakeAll(), now);
  }
  if (next->layout() != layout_) {
    std::erase(past_widths_, monitor_.config().channels_size());
    past_widths_.push_back(monitor_.config().channels_size());
    recorder_.Reconfigure(monitor_.config(), next->config());
  }
  layout_ = next->layout();
  settings_ = next->feed();
  gatherer_.Configure(settings_, next->config());
  feed_.Configure(next->config());
  if (request.has_set_clock_back())
    feed_.SetClockBack(ToTime(request.set_clock_back()).value_or(now));
  if (next->config().SerializeAsString() != monitor_.config().SerializeAsString()) {
    ApplyCommand(Reconfigure{next->config()}, now);
    pager_->Review(monitor_.config(), At(now));
  }
  return next;
}

absl::StatusOr<v1::StreamStatus> StreamState::AcceptNormal(const v1::AcceptNormalRequest& request,
                                                           Time now) {
  if (request.has_alarm_id()) {
    const absl::StatusOr<v1::Alarm> alarm = pager_->history().Alarm(request.alarm_id());
    if (!alarm.ok()) return alarm.status();
    if (alarm->has_closed_row()) {
      return absl::FailedPreconditionError(std::format("alarm {} is closed", alarm->id()));
    }
  } else if (!request.whole_stream()) {
    return Invalid("give an alarm_id, or set whole_stream");
  }
  if (monitor_.config().settings().baseline() == v1::BASELINE_STANDARD) {
    return absl::FailedPreconditionError("the standard baseline cannot learn a new normal");
  }
  ApplyCommand(Relearn{request.alarm_id()}, now);
  return Status();
}

absl::StatusOr<v1::Alarm> StreamState::Acknowledge(const v1::AcknowledgeAlarmRequest& request,
                                                   Time now) {
  return pager_->Acknowledge(request, At(now));
}

absl::StatusOr<v1::Silence> StreamState::CreateSilence(const v1::CreateSilenceRequest& request,
                                                       Time now) {
  return pager_->StartSilence(request, monitor_.config(), At(now));
}

absl::StatusOr<v1::Silence> StreamState::DeleteSilence(const v1::DeleteSilenceRequest& request,
                                                       Time now) {
  return pager_->EndSilence(request.silence_id(), monitor_.config(), At(now));
}

void StreamState::Advance(Time now) {
  feed_.Advance(now);
  ApplyGathered(gatherer_.TakeDue(now), now);
  pager_->ExpireSilences(monitor_.config(), At(now));
  if (pager_->stale() || now < feed_.StaleTime(settings_)) return;
  // Only a feed that was live, or that its owner said to expect, is missed.
  Moment moment = At(now);
  moment.live = feed_.is_expected() || settings_.has_stale_after();
  pager_->FeedStopped(moment);
}

std::optional<Time> StreamState::NextDue() const {
  std::optional<Time> next;
  if (!pager_->stale()) next = feed_.StaleTime(settings_);
  for (const std::optional<Time> due : {gatherer_.NextDue(), pager_->silences().next_end()}) {
    if (due) next = std::min(*due, next.value_or(*due));
  }
  return next;
}

std::vector<size_t> StreamState::LongGone() const {
  v1::Span usual;
  usual.mutable_time()->set_seconds(kDefaultRetirement.count());
  std::vector<size_t> gone = settings_.has_retire_after()
                                 ? monitor_.GoneFor(settings_.retire_after(), 1)
                                 : monitor_.GoneFor(usual, kFewestRetirementRows);
  std::erase_if(gone, [&](size_t column) { return gatherer_.HasValueFor(column); });
  return gone;
}

Moment StreamState::At(Time now) const {
  return {now, std::max<uint64_t>(monitor_.rows(), 1) - 1, feed_.live()};
}

v1::Stream StreamState::Describe() const {
  v1::Stream stream;
  stream.set_name(name_);
  *stream.mutable_config() = monitor_.config();
  *stream.mutable_feed() = settings_;
  stream.set_layout(layout_);
  stream.mutable_tables()->Assign(tables_.begin(), tables_.end());
  return stream;
}

v1::Overview StreamState::Overview() const {
  const AlarmHistory& history = pager_->history();
  const uint64_t older = std::max(history.last_alarm_id(), kOverviewAlarms) - kOverviewAlarms;
  std::vector<v1::Alarm> alarms;
  for (const uint64_t id : pager_->OpenAlarmIds()) {
    if (id <= older) alarms.push_back(history.Alarm(id).value());
  }
  std::ranges::move(history.List(older, kOverviewAlarms, SIZE_MAX).alarms,
                    std::back_inserter(alarms));
  v1::Overview overview = monitor_.Overview(alarms);
  *overview.mutable_status() = Status();
  *overview.mutable_silences() = pager_->silences().List().silences();
  return overview;
}

v1::StreamStatus StreamState::Status() const {
  v1::StreamStatus status = monitor_.Status();
  status.set_name(name_);
  status.set_id(id_);
  status.set_revision(pager_->history().revision());
  status.set_acknowledged_alarms(pager_->CountAcknowledged());
  status.set_silences(pager_->silences().size());
  if (pager_->stale() || (!feed_.live() && status.state() == v1::STATE_OK)) {
    status.set_state(v1::STATE_STALE);
  }
  v1::FeedStatus& feed = *status.mutable_feed();
  feed.set_phase(feed_.live() ? v1::FeedStatus::PHASE_LIVE : v1::FeedStatus::PHASE_HISTORY);
  if (pager_->stale()) feed.set_phase(v1::FeedStatus::PHASE_STOPPED);
  if (const std::optional<Time> arrival = feed_.last_arrival()) {
    *feed.mutable_last_arrival_time() = ToTimestamp(*arrival);
  }
  *feed.mutable_stale_time() = ToTimestamp(feed_.StaleTime(settings_));
  feed.set_late_ticks(gatherer_.late_ticks());
  feed.set_late_rows(late_rows_);
  if (const std::optional<Leap> leap = feed_.leap())
    *feed.mutable_resume_time() = ToTimestamp(std::max(leap->from, Time()));
  return status;
}

}  // namespace lockstep
