#include "service/baseline/routine/calendar.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <string>

namespace lockstep {
namespace {

namespace chrono = std::chrono;

chrono::local_days LastWeekday(chrono::year_month month) {
  chrono::local_days day(month / chrono::last);
  while (chrono::weekday(day).iso_encoding() > 5) --day;
  return day;
}

std::optional<chrono::local_days> MonthsLater(v1::Routine::Clock clock, chrono::local_days day,
                                              int months) {
  const chrono::year_month_day date(day);
  const auto like = [&](chrono::year_month month) {
    return clock == v1::Routine::CLOCK_LAST_WEEKDAY ? LastWeekday(month)
           : clock == v1::Routine::CLOCK_MONTH_END
               ? chrono::local_days(month / chrono::last)
               : chrono::local_days(month / std::min(date.day(), chrono::day(28)));
  };
  const chrono::year_month month = date.year() / date.month();
  if (like(month) != day) return std::nullopt;
  return like(month + chrono::months(months));
}

}  // namespace

std::optional<std::vector<chrono::local_days>> ParseDays(std::string_view text) {
  std::vector<chrono::local_days> days;
  for (const auto word :
       absl::StrSplit(std::string(text), absl::ByAnyChar(", "), absl::SkipEmpty())) {
    std::istringstream in{std::string(word)};
    in >> chrono::parse("%F", days.emplace_back());
    if (in.fail() || in.peek() != EOF) return std::nullopt;
  }
  std::ranges::sort(days);
  return days;
}

chrono::local_days DayOf(double moment) {
  return chrono::local_days(chrono::days(std::llround(std::floor(moment / kDaySeconds))));
}

std::optional<double> PeriodsLater(v1::Routine::Clock clock, double moment, int periods) {
  if (clock == v1::Routine::CLOCK_HOURLY) return moment + periods * kHourSeconds;
  if (clock == v1::Routine::CLOCK_DAILY) return moment + periods * kDaySeconds;
  if (clock == v1::Routine::CLOCK_WEEKLY) return moment + periods * kWeekSeconds;
  return MonthsLater(clock, DayOf(moment), periods).transform([&](chrono::local_days day) {
    return moment + Seconds(day - DayOf(moment)).count();
  });
}

Calendar::Calendar(const v1::Settings& settings)
    : zone_(TimeZone::Find(settings.timezone()).value_or(TimeZone())),
      holidays_(ParseDays(settings.holidays()).value_or({})),
      skipped_(ParseDays(settings.skip_days()).value_or({})) {}

double Calendar::MomentOf(Time time) const {
  return (Seconds(time.time_since_epoch()) + zone_.OffsetAt(time)).count();
}

double Calendar::InWeek(double moment) const {
  if (holidays_.empty() || !std::ranges::binary_search(holidays_, DayOf(moment))) return moment;
  return moment + Seconds(chrono::Sunday - chrono::weekday(DayOf(moment))).count();
}

bool Calendar::IsSkipped(Time time) const {
  return !skipped_.empty() && std::ranges::binary_search(skipped_, DayOf(MomentOf(time)));
}

}  // namespace lockstep
