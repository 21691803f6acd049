// The rules for rows' times, which are nanoseconds since 1970. Batches and files share them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lockstep/v1/config.pb.h"

namespace lockstep {

// One row far in the future would make every later row late. A day allows for local times that are
// read as UTC.
inline constexpr int64_t kMaxNanosAhead = int64_t{24} * 3600 * 1'000'000'000;

enum class TimeFault { kNone, kRepeats, kRunsBackwards, kFarInFuture };

// `previous` is the time of the row before, if there is one, and `now` is the wall clock.
constexpr TimeFault CheckTime(int64_t time, std::optional<int64_t> previous, int64_t now) {
  if (time > now + kMaxNanosAhead) return TimeFault::kFarInFuture;
  if (!previous || time > *previous) return TimeFault::kNone;
  return time == *previous ? TimeFault::kRepeats : TimeFault::kRunsBackwards;
}

// The name of a setting that is given as a duration, and so needs rows with times.
inline std::optional<std::string_view> SettingThatNeedsTimes(const v1::Settings& settings) {
  if (settings.false_alarm_every().has_time()) return "false_alarm_every";
  if (settings.relearn_after().has_time()) return "relearn_after";
  return std::nullopt;
}

}  // namespace lockstep
