#include "client/cli/render/report.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "lockstep/v1/overview.pb.h"
#include "service/base/json.h"
#include "service/base/quoting.h"
#include "service/monitor/phrases.h"
#include "web/files.h"

namespace lockstep::cli {
namespace {

constexpr size_t kReportColumns = 1024;
constexpr size_t kDrawnAlarms = 200;

}  // namespace

ReportWriter::ReportWriter(const std::string& path, Monitor& monitor)
    : path_(path),  // An earlier report stays until this one is ready.
      file_(path, std::ios::app),
      monitor_(monitor),
      recorder_(monitor.config().channels_size()) {
  monitor.StartTrace(UINT64_MAX, kReportColumns);
}

absl::Status ReportWriter::Check() const {
  return file_ ? absl::OkStatus() : absl::ErrnoToStatus(errno, "cannot write " + path_);
}

std::vector<v1::AlarmEvent> ReportWriter::Apply(const Rows& rows) {
  std::vector<v1::AlarmEvent> events = recorder_.Apply(rows, monitor_);
  for (const v1::AlarmEvent& event : events) {
    alarms_.resize(std::max<size_t>(alarms_.size(), event.alarm().id()));
    alarms_[event.alarm().id() - 1] = event.alarm();
  }
  for (v1::AlarmRows& recording : recorder_.TakeFinished())
    rows_[recording.alarm_id()] = std::move(recording);
  DropCommonestRows();
  return events;
}

void ReportWriter::DropCommonestRows() {
  const auto rarity = [&](const auto& entry) { return alarms_[entry.first - 1].rarity(); };
  while (rows_.size() > kDrawnAlarms) rows_.erase(std::ranges::min_element(rows_, {}, rarity));
}

absl::Status ReportWriter::Finish(const std::string& title) {
  v1::Report report;
  v1::Overview& overview = *report.mutable_overview() = monitor_.Overview(alarms_);
  overview.mutable_status()->set_name(AsUtf8(title));
  for (v1::AlarmSummary& summary : *overview.mutable_alarms())
    summary.mutable_alarm()->clear_channels();
  for (const v1::Alarm& alarm : alarms_) {
    *report.add_lines() = LineOf(alarm);
    *report.add_alarms() = alarm;
    if (auto unfinished = recorder_.Unfinished(alarm.id()))
      rows_[alarm.id()] = *std::move(unfinished);
  }
  DropCommonestRows();
  for (auto& [id, rows] : rows_) *report.add_rows() = std::move(rows);
  std::vector<std::string> first;
  for (const v1::Channel& channel : monitor_.config().channels()) {
    report.add_channels(channel.name());
    if (first.size() < Recording::kMostChannels) first.push_back(channel.name());
  }
  *report.mutable_latest() = recorder_.Latest(first, monitor_).value_or(v1::AlarmRows());
  // The page draws only the series.
  report.mutable_latest()->clear_channels();
  for (v1::AlarmRows& rows : *report.mutable_rows()) rows.clear_channels();
  file_ = std::ofstream(path_);
  file_ << web::ReportPage(ToJson(report));
  file_.close();
  return Check();
}

}  // namespace lockstep::cli
