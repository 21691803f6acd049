// Settings as flags, made from their messages by reflection.
#pragma once

#include <absl/status/status.h>

#include <string>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/base/time.h"
#include "service/options/flag.h"

namespace lockstep {

// As in 90s, 15m or 7d.
absl::Status ParseDuration(const std::string& text, google::protobuf::Duration& duration);
// For a positive duration.
std::function<absl::Status(const std::string&)> StoreLengthIn(Duration& target);
std::string DurationText(const google::protobuf::Duration& duration);

// false_alarm_every becomes --false-alarm-every.
std::string FlagName(const std::string& field);

// One flag per field that has help. A bool that cannot be absent is a switch.
std::vector<Flag> SettingsFlags(google::protobuf::Message& settings,
                                const std::string& heading = "Stream settings");

// The names of the fields that are set.
std::vector<std::string> GivenFields(const google::protobuf::Message& settings);

// Fails, naming the flag, if a field that is set in `given` has another value in `actual`.
absl::Status CheckSettingsAgree(const google::protobuf::Message& given,
                                const google::protobuf::Message& actual);

}  // namespace lockstep
