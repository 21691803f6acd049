// The rules for rows' times. Batches and files share them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lockstep/v1/config.pb.h"
#include "service/base/fields.h"
#include "service/base/time.h"

namespace lockstep {

// A day allows for local times that are read as UTC.
inline constexpr Duration kFurthestAhead = 24h;
// A row that is further ahead than this may be from a fast clock.
inline constexpr Duration kClockTolerance = 1min;

// A stretch of time that a stream's rows have jumped over, perhaps wrongly. A row within it is new
// however late it comes, and sets the stream's clock back.
struct Leap {
  Time from;
  Time to;

  bool Holds(Time time) const { return from < time && time < to; }

  LOCKSTEP_FIELDS(Leap, from, to)
};

// How far a stream has come.
struct StreamPosition {
  uint64_t rows = 0;
  std::optional<Time> last_time;
  std::optional<Leap> leap;

  // The time that a row of this time must be later than.
  std::optional<Time> Before(Time time) const {
    return leap && leap->Holds(time) ? leap->from : last_time;
  }
};

enum class TimeFault { kNone, kRepeats, kRunsBackwards, kFarInFuture };

// `previous` is the time of the row before, if there is one, and `now` is the wall clock.
constexpr TimeFault CheckTime(Time time, std::optional<Time> previous, Time now) {
  if (time > now + kFurthestAhead) return TimeFault::kFarInFuture;
  if (!previous || time > *previous) return TimeFault::kNone;
  return time == *previous ? TimeFault::kRepeats : TimeFault::kRunsBackwards;
}

// The name of a setting that is given as a duration, and so needs rows with times.
inline std::optional<std::string_view> SettingThatNeedsTimes(const v1::Settings& settings) {
  if (settings.false_alarm_every().has_time()) return "false_alarm_every";
  if (settings.relearn_after().has_time()) return "relearn_after";
  if (settings.cycle().has_time()) return "cycle";
  return std::nullopt;
}

inline bool NamesDays(const v1::Settings& settings) {
  return !settings.holidays().empty() || !settings.skip_days().empty();
}

}  // namespace lockstep
