// A page in words, for every kind of target.
#pragma once

#include <string>
#include <string_view>

#include "lockstep/v1/alarm.pb.h"

namespace lockstep {

// One line.
std::string Summary(const v1::AlarmEvent& event);
// What moved, from what to what, since when and how rare that is, a line for each.
std::string Description(const v1::AlarmEvent& event);
std::string ChannelNames(const v1::Alarm& alarm);
std::string Since(const v1::Alarm& alarm);
// "critical" or "warning".
std::string_view Severity(double rarity, uint32_t repeated_pages);

}  // namespace lockstep
