// How a StreamState is saved, and how it comes back.
#include <algorithm>
#include <format>
#include <utility>

#include "service/base/errors.h"
#include "service/base/time.h"
#include "service/migrate/migrate.h"
#include "service/streams/stream_state.h"

namespace lockstep {
namespace {

// A client takes up to eight seconds to leave a worker that hangs.
constexpr uint32_t kGraceSeconds = 10;

absl::Status Unreadable(std::string_view what) {
  return absl::DataLossError(std::format("{} cannot be read", what));
}

}  // namespace

std::string StreamState::Save() {
  v1::SavedStream saved;
  *saved.mutable_monitor() = monitor_.Save();
  *saved.mutable_feed() = settings_;
  *saved.mutable_pager() = pager_->Save();
  saved.mutable_writers()->Assign(writers_.all().begin(), writers_.all().end());
  saved.mutable_tables()->Assign(tables_.begin(), tables_.end());
  absl::Status status;
  Archive archive(Archive::kSave, *saved.mutable_state(), status);
  Persist(archive);
  return saved.SerializeAsString();
}

void StreamState::Persist(Archive& archive) {
  archive.Version("stream", 2);
  archive("id", id_)("layout", layout_)("ticks", gatherer_)("feed", feed_);
  recorder_.Persist(archive, monitor_.config());
  if (archive.Has("trace")) monitor_.PersistTrace(archive);
  archive.Resized("past_widths", past_widths_);
  if (archive.Has("late_rows")) archive("late_rows", late_rows_);
}

std::vector<Record> StreamState::TakeNewRecords() {
  std::vector<Record> records;
  for (auto& [revision, bytes] : pager_->history().TakeNewEvents())
    records.push_back({Record::kEvent, revision, std::move(bytes)});
  for (const v1::AlarmRows& rows : recorder_.TakeFinished()) {
    records.push_back({Record::kAlarmRows, rows.alarm_id(), rows.SerializeAsString()});
  }
  return records;
}

absl::StatusOr<std::unique_ptr<StreamState>> StreamState::Restore(const std::string& name,
                                                                  v1::SavedStream& saved) {
  absl::StatusOr<Monitor> monitor = Monitor::Restore(std::move(*saved.mutable_monitor()));
  if (!monitor.ok()) return monitor.status();
  absl::Status status = CheckFeedSettings(saved.feed(), monitor->config());
  if (!status.ok()) return status;
  std::unique_ptr<StreamState> state(
      new StreamState(name, *std::move(monitor), saved.feed(), Time()));
  for (const v1::SavedWriter& writer : saved.writers()) {
    state->writers_.Remember(writer.id(), writer.ack());
  }
  state->tables_.assign_range(saved.tables());
  MigrateStream(*saved.mutable_state());
  Archive archive(Archive::kRestore, *saved.mutable_state(), status);
  state->Persist(archive);
  if (!status.ok()) return status;
  return state;
}

absl::StatusOr<std::unique_ptr<StreamState>> StreamState::Recover(const std::string& name,
                                                                  const StoredStream& stored) {
  v1::SavedStream saved;
  v1::LogEntry entry;
  if (!saved.ParseFromString(stored.snapshot)) return Unreadable("the snapshot");
  const bool from_creation = stored.snapshot.empty();
  if (from_creation &&
      (stored.log.empty() || !entry.ParseFromString(stored.log[0]) || !entry.has_create())) {
    return Unreadable("the stream's creation");
  }
  auto state =
      from_creation ? Create(entry.create(), FromNanos(entry.now())) : Restore(name, saved);
  if (!state.ok()) return state;
  for (size_t i = from_creation ? 1 : 0; i < stored.log.size(); ++i) {
    const absl::Status status =
        entry.ParseFromString(stored.log[i]) ? (*state)->Replay(entry) : Unreadable("it");
    if (!status.ok()) return ErrorAt(std::format("log entry {}", i + 1), status);
  }
  if (absl::Status status = (*state)->AdoptRecord(saved.pager(), stored.events); !status.ok()) {
    return status;
  }
  return state;
}

absl::Status StreamState::Replay(const v1::LogEntry& entry) {
  if (entry.has_restart()) {
    Resume(entry);
    return absl::OkStatus();
  }
  Advance(FromNanos(entry.now()));
  if (entry.has_push()) return Push(entry.push(), {}, FromNanos(entry.now())).status();
  if (entry.has_update()) return Update(entry.update(), FromNanos(entry.now())).status();
  if (entry.has_accept()) ApplyCommand(Relearn{entry.accept().alarm_id()}, FromNanos(entry.now()));
  return absl::OkStatus();
}

// What the replay told the pager is thrown away.
absl::Status StreamState::AdoptRecord(const v1::SavedPager& saved,
                                      const std::vector<std::string>& events) {
  pager_ = std::make_unique<Pager>();

  absl::Status status = pager_->Restore(saved, events, monitor_.config());
  recorder_.TakeFinished();
  FollowRecordedAlarms();
  return status;
}

void StreamState::FollowRecordedAlarms() {
  const AlarmHistory& history = pager_->history();
  std::vector<v1::Alarm> recorded;
  recorder_.KeepOnly([&](uint64_t id, uint64_t opened_row) {
    const absl::StatusOr<v1::Alarm> alarm = history.Alarm(id);
    if (!alarm.ok() || alarm->opened_row() != opened_row) return false;
    recorded.push_back(*alarm);
    return true;
  });
  for (const v1::Alarm& alarm : recorded) recorder_.Follow(alarm, monitor_);
  for (uint64_t id = history.last_alarm_id(); id > 0; --id) {
    const absl::StatusOr<v1::Alarm> alarm = history.Alarm(id);
    if (!alarm.ok() || !recorder_.Follow(*alarm, monitor_)) break;
  }
}

v1::LogEntry StreamState::Restart(Time now) {
  v1::LogEntry entry;
  entry.set_now(ToNanos(now));
  v1::LogEntry::Restart& restart = *entry.mutable_restart();
  restart.set_grace_seconds(kGraceSeconds);
  restart.set_last_alarm_id(pager_->history().last_alarm_id());
  const v1::StreamStatus replayed = monitor_.Status();
  for (const uint64_t id : pager_->OpenAlarmIds()) {
    if (std::ranges::count(replayed.open_alarm_ids(), id) > 0) {
      restart.add_open_alarm_ids(id);
    } else {
      pager_->Interrupt(id, At(now));
      recorder_.Follow(pager_->history().Alarm(id).value(), monitor_);
    }
  }
  Resume(entry);
  return entry;
}

void StreamState::Resume(const v1::LogEntry& restart) {
  const auto& open = restart.restart().open_alarm_ids();
  feed_.Restart(FromNanos(restart.now()));
  gatherer_.Restart(FromNanos(restart.now()),
                    std::chrono::seconds(restart.restart().grace_seconds()));
  ApplyCommand(
      FollowRecord{restart.restart().last_alarm_id(), {open.data(), open.data() + open.size()}},
      FromNanos(restart.now()));
}

}  // namespace lockstep
