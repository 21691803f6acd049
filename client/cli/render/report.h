// The live page's views of a scan, as one HTML file.
#pragma once

#include <absl/status/status.h>

#include <fstream>
#include <map>

#include <string>
#include <vector>

#include "service/monitor/alarm_recorder.h"
#include "service/monitor/monitor.h"

namespace lockstep::cli {

class ReportWriter {
 public:
  // The monitor must be new.
  ReportWriter(const std::string& path, Monitor& monitor);

  // Whether the file can be written.
  absl::Status Check() const;
  // Gives the rows to the monitor, and returns its events.
  std::vector<v1::AlarmEvent> Apply(const Rows& rows);
  absl::Status Finish(const std::string& title);

 private:
  void DropCommonestRows();

  std::string path_;
  std::ofstream file_;
  Monitor& monitor_;
  AlarmRecorder recorder_;
  std::vector<v1::Alarm> alarms_;  // in order of id
  std::map<uint64_t, v1::AlarmRows> rows_;
};

}  // namespace lockstep::cli
