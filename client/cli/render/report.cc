#include "client/cli/render/report.h"

#include <utility>
#include <vector>

#include "lockstep/v1/overview.pb.h"
#include "service/base/json.h"
#include "service/base/quoting.h"
#include "web/files.h"

namespace lockstep::cli {

ReportWriter::ReportWriter(const std::string& path, Monitor& monitor)
    : path_(path),  // An earlier report stays until this one is ready.
      file_(path, std::ios::app),
      monitor_(monitor),
      recorder_(monitor.config().channels_size()) {
  monitor.StartTrace();
}

absl::Status ReportWriter::Check() const {
  return file_ ? absl::OkStatus() : absl::ErrnoToStatus(errno, "cannot write " + path_);
}

void ReportWriter::Add(const Rows& rows, std::span<const v1::AlarmEvent> events) {
  for (const v1::AlarmEvent& event : events) alarms_[event.alarm().id()].alarm = event.alarm();
  for (v1::AlarmRows& recording : recorder_.Add(rows, events, monitor_.config())) {
    const auto kept = alarms_.find(recording.alarm_id());
    if (kept != alarms_.end()) kept->second.rows = std::move(recording);
  }
  if (events.empty()) return;
  const uint64_t latest = alarms_.rbegin()->first;
  std::erase_if(alarms_, [&](const auto& entry) {
    return entry.first + kOverviewAlarms <= latest && entry.second.alarm.has_closed_row();
  });
}

absl::Status ReportWriter::Finish(const std::string& title) {
  v1::Report report;
  std::vector<v1::Alarm> alarms;
  alarms.reserve(alarms_.size());
  for (const auto& [id, kept] : alarms_) {
    alarms.push_back(kept.alarm);
    *report.add_rows() = recorder_.Unfinished(id, monitor_.config()).value_or(kept.rows);
  }
  *report.mutable_overview() = monitor_.Overview(alarms);
  report.mutable_overview()->mutable_status()->set_name(AsUtf8(title));
  file_ = std::ofstream(path_);
  file_ << web::ReportPage(ToJson(report));
  file_.close();
  return Check();
}

}  // namespace lockstep::cli
