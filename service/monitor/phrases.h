// Alarms in words, for the command line, the page and notifications alike.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lockstep/v1/alarm.pb.h"

namespace lockstep {

// "8 channels move together".
std::string Headline(const v1::Alarm& alarm);
std::string Headline(const v1::Opening& opening);
// "spikes daily at 06:00", or "follows flow".
std::string RoutineText(const v1::Routine& routine);
// "it spikes daily at 06:00, and this time it is far larger". Empty if it breaks no routine.
std::string RoutineBreakText(const v1::NamedChannel& channel);
// "5.2 (once in 160,000 rows)".
std::string RarityText(double rarity);
std::string CloseReasonText(v1::CloseReason reason);

v1::AlarmLine LineOf(const v1::Alarm& alarm);

// The alarm with at most that many of its channels, and of its groups.
v1::Alarm WithClearest(v1::Alarm alarm, int channels);
// All that it names, listed or not.
inline uint32_t CountChannels(const v1::Alarm& alarm) {
  return alarm.channels_size() + alarm.unlisted_channels();
}

}  // namespace lockstep
