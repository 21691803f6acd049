#include "service/monitor/monitor.h"

#include "lockstep/v1/saved.pb.h"
#include "service/migrate/migrate.h"
#include "service/monitor/config.h"
#include "service/monitor/pipeline.h"

namespace lockstep {

absl::StatusOr<Monitor> Monitor::Create(const v1::StreamConfig& config) {
  auto complete = CompleteConfig(config);
  if (!complete.ok()) return complete.status();
  return Monitor(std::make_unique<Pipeline>(*std::move(complete)));
}

v1::SavedMonitor Monitor::Save() const {
  v1::SavedMonitor saved;
  *saved.mutable_config() = config();
  absl::Status status;
  Archive archive(Archive::kSave, *saved.mutable_state(), status);
  pipeline_->Persist(archive);
  return saved;
}

absl::StatusOr<Monitor> Monitor::Restore(v1::SavedMonitor saved) {
  absl::StatusOr<Monitor> monitor = Create(saved.config());
  if (!monitor.ok()) return monitor;
  absl::Status status;
  Migrate(saved);
  Archive archive(Archive::kRestore, *saved.mutable_state(), status);
  monitor->pipeline_->Persist(archive);
  if (!status.ok()) return status;
  return monitor;
}

Monitor::Monitor(std::unique_ptr<Pipeline> pipeline) : pipeline_(std::move(pipeline)) {}
Monitor::Monitor(Monitor&&) noexcept = default;
Monitor& Monitor::operator=(Monitor&&) noexcept = default;
Monitor::~Monitor() = default;

std::vector<v1::AlarmEvent> Monitor::Apply(const Entry& entry) {
  Events events;
  if (const auto* rows = std::get_if<Rows>(&entry)) {
    pipeline_->AddRows(*rows, events, [](std::span<const v1::AlarmEvent>) {});
  } else if (const auto* relearn = std::get_if<Relearn>(&entry)) {
    pipeline_->Accept(*relearn, events);
  } else if (const auto* record = std::get_if<FollowRecord>(&entry)) {
    pipeline_->Follow(*record, events);
  } else {
    pipeline_ = std::make_unique<Pipeline>(std::get<Reconfigure>(entry).config, *pipeline_, events);
  }
  return events;
}

std::vector<v1::AlarmEvent> Monitor::Apply(const Rows& rows, RowHook after_row) {
  Events events;
  pipeline_->AddRows(rows, events, after_row);
  return events;
}

const v1::StreamConfig& Monitor::config() const { return pipeline_->config(); }
std::span<const float> Monitor::rarities() const { return pipeline_->rarities(); }
uint64_t Monitor::rows() const { return pipeline_->timeline().rows(); }
std::optional<int64_t> Monitor::last_time() const {
  return pipeline_->timeline().last_time().transform([](Time time) { return ToNanos(time); });
}
v1::StreamStatus Monitor::Status() const { return pipeline_->Status(); }
v1::Decisions Monitor::Decisions() const { return pipeline_->Decisions(); }

v1::Series Monitor::Expect(size_t column) const { return pipeline_->Expect(column); }
std::pair<double, double> Monitor::Read(size_t column, size_t age) const {
  const Reading reading = pipeline_->Read(column, age);
  return {reading.value, reading.cycles};
}

std::vector<size_t> Monitor::GoneFor(const v1::Span& span, double least_rows) const {
  return pipeline_->GoneFor(span, least_rows);
}

void Monitor::StartTrace(uint64_t most_rows, size_t columns) {
  pipeline_->StartTrace(most_rows, columns);
}
void Monitor::PersistTrace(Archive& archive) { pipeline_->PersistTrace(archive); }
v1::Overview Monitor::Overview(std::span<const v1::Alarm> alarms) const {
  return pipeline_->Overview(alarms);
}

}  // namespace lockstep
