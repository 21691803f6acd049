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

// The alarm with at most that many of its channels.
v1::Alarm WithClearest(v1::Alarm alarm, int channels);

}  // namespace lockstep
