// The live page's views of a scan, as one HTML file.
#pragma once

#include <absl/status/status.h>

#include <fstream>
#include <map>
#include <span>
#include <string>

#include "service/monitor/alarm_recorder.h"
#include "service/monitor/monitor.h"

namespace lockstep::cli {

class ReportWriter {
 public:
  // The monitor must be new.
  ReportWriter(const std::string& path, Monitor& monitor);

  // Whether the file can be written.
  absl::Status Check() const;
  void Add(const Rows& rows, std::span<const v1::AlarmEvent> events);
  absl::Status Finish(const std::string& title);

 private:
  struct Kept {
    v1::Alarm alarm;
    v1::AlarmRows rows;
  };

  std::string path_;
  std::ofstream file_;
  const Monitor& monitor_;
  AlarmRecorder recorder_;
  std::map<uint64_t, Kept> alarms_;
};

}  // namespace lockstep::cli
