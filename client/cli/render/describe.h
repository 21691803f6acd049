// The API's messages in words.
#pragma once

#include <string>
#include <vector>

#include "lockstep/v1/alarm.pb.h"
#include "lockstep/v1/config.pb.h"
#include "lockstep/v1/status.pb.h"
#include "service/base/time_zone.h"

namespace lockstep::cli {

// Puts one stream's alarms and status into lines, with times in the stream's zone.
class Describer {
 public:
  explicit Describer(const v1::Settings& settings);

  std::vector<std::string> Alarm(const v1::Alarm& alarm) const;
  std::vector<std::string> Event(const std::string& stream, const v1::AlarmEvent& event) const;
  std::vector<std::string> Status(const v1::StreamStatus& status) const;
  std::string Silence(const v1::Silence& silence) const;
  std::string Maintenance(const v1::Maintenance& period) const;

  std::string ZonedTime(const google::protobuf::Timestamp& time) const;
  // With no zone.
  std::string PlainTime(const google::protobuf::Timestamp& time) const;
  // A reading of the server's clock, to the second.
  std::string Clock(google::protobuf::Timestamp time) const;
  std::string Row(uint64_t row, bool has_time, const google::protobuf::Timestamp& time) const;
  std::string Closing(const v1::Alarm& alarm) const;
  std::string Acknowledgement(const v1::Alarm& alarm) const;

 private:
  std::vector<std::string> EventLines(const v1::AlarmEvent& event) const;
  std::chrono::local_seconds LocalSecond(const google::protobuf::Timestamp& time) const;
  std::string Feed(const v1::FeedStatus& feed) const;

  TimeZone zone_;
};

// "OK", "ALARM", "WARMING UP (40%)".
std::string StateText(const v1::StreamStatus& status);

// "prometheus, failing, 2 m behind; ..."
std::string SourceText(const v1::SourceStatus& source);
// After `what` was sent to the stream.
std::string SentText(const std::string& what, const v1::StreamStatus& before,
                     const v1::StreamStatus& after);

}  // namespace lockstep::cli
