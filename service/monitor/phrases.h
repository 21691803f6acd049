// Alarms in words, for the command line, the page and notifications alike.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lockstep/v1/alarm.pb.h"

namespace lockstep {

// "1 row", "2,500 rows".
std::string Counted(uint64_t count, std::string_view noun);

// ("STATE_WARMING_UP", "STATE_") gives "warming up".
std::string Words(const std::string& enum_name, std::string_view prefix);

// "8 channels move together".
std::string Headline(const v1::Alarm& alarm);
std::string CloseReasonText(v1::CloseReason reason);

// The alarm with at most that many of its channels.
v1::Alarm WithClearest(v1::Alarm alarm, int channels);

}  // namespace lockstep
