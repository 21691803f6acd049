// A stream's settings as flags, made from the Settings message by reflection.
#pragma once

#include <absl/status/status.h>

#include <string>
#include <vector>

#include "client/cli/command.h"
#include "lockstep/v1/config.pb.h"

namespace lockstep {

// false_alarm_every becomes --false-alarm-every.
std::string FlagName(const std::string& field);

// One flag per field.
std::vector<Flag> SettingsFlags(v1::Settings& settings);

// Fails, naming the flag, if a field that is set in `given` has another value in `actual`.
absl::Status CheckSettingsAgree(const v1::Settings& given, const v1::Settings& actual);

}  // namespace lockstep
