#include "service/tables/time_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"

namespace lockstep {
namespace {

// Between them, these zones turn their clocks back at each of the widely used moments.
constexpr std::array kZonesWithClockChanges = {"Europe/London",    "Europe/Paris",
                                               "Europe/Helsinki",  "America/New_York",
                                               "America/Santiago", "Australia/Sydney"};

// In any unit, a number past these is outside the range of Time.
constexpr double kLargestCount = 1e19;
constexpr double kMostDays = 1e6;
constexpr std::chrono::local_days kSpreadsheetEpoch(1899y / std::chrono::December / 30);

Duration Length(TimeUnit unit) {
  switch (unit) {
    case TimeUnit::kSeconds:
      return 1s;
    case TimeUnit::kMilliseconds:
      return 1ms;
    case TimeUnit::kMicroseconds:
      return 1us;
    case TimeUnit::kNanoseconds:
      return 1ns;
    case TimeUnit::kSpreadsheetDays:
      return 24h;
  }
  return 0s;
}

// A count of `unit` as a whole number of `Result`, with halves rounded up.
template <typename Result>
Result Rounded(double count, Duration unit) {
  const auto exact = count * std::chrono::duration<double, typename Result::period>(unit);
  return Result(static_cast<int64_t>(std::floor(exact.count() + 0.5)));
}

}  // namespace

std::optional<TimeUnit> EpochUnitOf(double count) {
  if (count >= 1e17) return TimeUnit::kNanoseconds;
  if (count >= 1e14) return TimeUnit::kMicroseconds;
  if (count >= 1e11) return TimeUnit::kMilliseconds;
  if (count >= 1e8) return TimeUnit::kSeconds;
  return std::nullopt;
}

TimeReader::TimeReader(TimeFormat format) : format_(std::move(format)) {
  if (!format_.timezone.empty()) zone_ = TimeZone::Find(format_.timezone).value_or(TimeZone());
}

absl::StatusOr<Time> TimeReader::Read(std::string_view cell) {
  if (cell.empty()) return Invalid("the time is missing");
  const absl::StatusOr<WideTime> time =
      format_.unit ? ReadNumber(cell, *format_.unit) : ReadDate(cell);
  if (!time.ok()) return time.status();
  Remember(*time);
  if (*time <= Time::min()) return Invalid("{} is before the year 1678", Excerpt(cell));
  // Beyond the year 2262 this saturates, and the row is skipped as far in the future.
  return Time(std::min<WideTime>(*time, Time::max()));
}

absl::StatusOr<TimeReader::WideTime> TimeReader::ReadNumber(std::string_view cell, TimeUnit unit) {
  const std::optional<double> number = ParseNumber(cell, format_.numbers);
  if (!number || !std::isfinite(*number)) return Invalid("{} is not a time", Excerpt(cell));
  if (unit == TimeUnit::kSpreadsheetDays) {
    const auto since = Rounded<std::chrono::milliseconds>(
        std::clamp(*number, -kMostDays, kMostDays), Length(unit));
    const auto seconds = std::chrono::floor<std::chrono::seconds>(since);
    return FromLocal(kSpreadsheetEpoch + seconds, since - seconds);
  }
  // A double has too few digits for a time since 1970, so the whole part is read on its own.
  int64_t digits = 0;
  double fraction = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), digits);
  const std::string_view rest = cell.substr(end - cell.data());
  const bool has_fraction = rest.starts_with(format_.numbers.mark) &&
                            rest.find_first_of("eE") == std::string_view::npos &&
                            ParseBareNumber(rest, format_.numbers.mark, fraction);
  WideDuration::rep whole = digits;
  if (error != std::errc() || (!rest.empty() && !has_fraction)) {
    double rounded = 0;
    fraction = std::modf(std::clamp(*number, -kLargestCount, kLargestCount), &rounded);
    whole = static_cast<WideDuration::rep>(rounded);
  }
  return WideTime(whole * Length(unit)) +
         Rounded<Duration>(std::copysign(fraction, *number), Length(unit));
}

absl::StatusOr<TimeReader::WideTime> TimeReader::ReadDate(std::string_view cell) {
  const std::optional<WrittenTime> written = ParseWrittenTime(cell);
  if (!written) return Invalid("{} is not a date such as 2024-03-04 10:00:00", Excerpt(cell));
  const std::optional<std::chrono::local_seconds> local = written->Local(format_.date_order);
  if (!local) {
    return Invalid("there is no such day as {}{}", Excerpt(cell),
                   written->order ? "" : " in the order of the other dates; see --date-order");
  }
  if (!written->utc_offset) return FromLocal(*local, written->fraction);
  return WideTime(local->time_since_epoch() - *written->utc_offset) + written->fraction;
}

absl::StatusOr<TimeReader::WideTime> TimeReader::FromLocal(std::chrono::local_seconds local,
                                                           Duration fraction) {
  const WideTime as_utc = WideTime(local.time_since_epoch()) + fraction;
  if (format_.timezone.empty()) {
    if (!RepeatsAnHour(as_utc) || !RepeatsSomewhere(local)) return as_utc;
    return Invalid(
        "an hour repeats at {:%FT%T}, as when clocks go back; name the file's zone, as in "
        "--timezone Europe/Paris, or give --timezone UTC to skip the repeated rows",
        local);
  }
  const TimeZone::LocalOffsets offsets = zone_.OffsetsAt(local);
  // Where clocks go forward at midnight, a bare date means the start of its day.
  if (offsets.skipped() && local != std::chrono::floor<std::chrono::days>(local)) {
    return Invalid("clocks in {} skip {:%FT%T}; is --timezone right?", format_.timezone, local);
  }
  const WideTime first = as_utc - offsets.before;
  if (!offsets.repeated() || !previous_) return first;
  const WideTime second = as_utc - offsets.after;
  if (!step_) return first > *previous_ ? first : second;
  const WideTime expected = *previous_ + (rises_less_falls_ < 0 ? -*step_ : *step_);
  return std::chrono::abs(second - expected) < std::chrono::abs(first - expected) ? second : first;
}

// Whether the row would follow the one before more smoothly if it were moved by an hour.
bool TimeReader::RepeatsAnHour(WideTime time) const {
  if (!previous_ || !step_ || *step_ > 1h) return false;
  const WideDuration forward = rises_less_falls_ < 0 ? *previous_ - time : time - *previous_;
  return forward >= -1h && forward <= 0s && forward <= *step_ - 30min;
}

bool TimeReader::RepeatsSomewhere(std::chrono::local_seconds local) {
  if (zones_with_clock_changes_.empty()) {
    for (const char* name : kZonesWithClockChanges)
      zones_with_clock_changes_.push_back(TimeZone::Find(name).value_or(TimeZone()));
  }
  return std::ranges::any_of(zones_with_clock_changes_, [local](const TimeZone& zone) {
    return zone.OffsetsAt(local).repeated();
  });
}

void TimeReader::Remember(WideTime time) {
  if (previous_ && time != *previous_) {
    const WideDuration step = std::chrono::abs(time - *previous_);
    step_ = std::min(step_.value_or(step), step);
    rises_less_falls_ += time > *previous_ ? 1 : -1;
  }
  previous_ = time;
}

void DateOrderPoll::Add(std::string_view cell) {
  const std::optional<WrittenTime> time = ParseWrittenTime(cell);
  if (!time || time->order) return;
  for (size_t i = 0; i < misfits_.size(); ++i) {
    misfits_[i] += time->Local(static_cast<DateOrder>(i)) ? 0 : 1;
  }
  if (previous_) {
    last_less_first_changes_ += time->date[2] != (*previous_)[2] ? 1 : 0;
    last_less_first_changes_ -= time->date[0] != (*previous_)[0] ? 1 : 0;
  }
  previous_ = time->date;
}

std::optional<DateOrder> DateOrderPoll::Winner() const {
  if (!previous_) return DateOrder::kYearFirst;
  const auto [day_first, month_first, year_first] = misfits_;
  const uint64_t year_last = std::min(day_first, month_first);
  if (year_first < year_last) return DateOrder::kYearFirst;
  if (year_first == year_last && last_less_first_changes_ > 0) return std::nullopt;
  if (day_first == month_first) return std::nullopt;
  return day_first < month_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

}  // namespace lockstep
