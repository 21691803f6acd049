// A stream's local clock, and the days that its people have said are different.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>
#include <vector>

#include "lockstep/v1/alarm.pb.h"
#include "lockstep/v1/config.pb.h"
#include "service/base/time_zone.h"

namespace lockstep {

inline constexpr double kHourSeconds = 60 * 60;
inline constexpr double kDaySeconds = 24 * kHourSeconds;
inline constexpr double kWeekSeconds = 7 * kDaySeconds;

// In rising order, from text such as "2025-12-25, 2026-01-01". Nothing if it is not such a list.
std::optional<std::vector<std::chrono::local_days>> ParseDays(std::string_view text);

// A moment is a number of seconds since 1970 on the local clock.
std::chrono::local_days DayOf(double moment);
// Its like so many periods later. Nothing if the clock has no such moment, as a month's end has
// none on the 12th.
std::optional<double> PeriodsLater(v1::Routine::Clock clock, double moment, int periods);

class Calendar {
 public:
  explicit Calendar(const v1::Settings& settings);

  double MomentOf(Time time) const;
  // On a holiday, the same time of day on that week's Sunday.
  double InWeek(double moment) const;
  bool IsSkipped(Time time) const;

 private:
  TimeZone zone_;
  std::vector<std::chrono::local_days> holidays_;
  std::vector<std::chrono::local_days> skipped_;
};

}  // namespace lockstep
