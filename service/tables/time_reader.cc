#include "service/tables/time_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "service/base/message.h"

namespace lockstep {
namespace {

// Between them, these zones turn their clocks back at each of the widely used moments.
constexpr std::array kZonesWithClockChanges = {"Europe/London",    "Europe/Paris",
                                               "Europe/Helsinki",  "America/New_York",
                                               "America/Santiago", "Australia/Sydney"};

absl::Duration Length(TimeUnit unit) {
  switch (unit) {
    case TimeUnit::kSeconds:
      return absl::Seconds(1);
    case TimeUnit::kMilliseconds:
      return absl::Milliseconds(1);
    case TimeUnit::kMicroseconds:
      return absl::Microseconds(1);
    case TimeUnit::kNanoseconds:
      return absl::Nanoseconds(1);
    case TimeUnit::kSpreadsheetDays:
      return absl::Hours(24);
  }
  return absl::ZeroDuration();
}

absl::Duration Rounded(absl::Duration length, absl::Duration unit) {
  return absl::Floor(length + unit / 2, unit);
}

bool RepeatsSomewhere(absl::CivilSecond civil) {
  return std::ranges::any_of(kZonesWithClockChanges, [civil](const char* name) {
    absl::TimeZone zone;
    return absl::LoadTimeZone(name, &zone) &&
           zone.At(civil).kind == absl::TimeZone::TimeInfo::REPEATED;
  });
}

}  // namespace

TimeReader::TimeReader(TimeFormat format) : format_(std::move(format)) {
  if (!format_.timezone.empty()) absl::LoadTimeZone(format_.timezone, &zone_);
}

absl::StatusOr<int64_t> TimeReader::Read(std::string_view cell) {
  if (cell.empty()) return Invalid("the time is missing");
  const absl::StatusOr<absl::Time> time =
      format_.unit ? ReadNumber(cell, *format_.unit) : ReadDate(cell);
  if (!time.ok()) return time.status();
  Remember(*time);
  // Beyond the year 2262 this saturates, and the row is skipped as far in the future.
  const int64_t nanoseconds = absl::ToUnixNanos(*time);
  if (nanoseconds == INT64_MIN) return Invalid("{} is before the year 1678", Excerpt(cell));
  return nanoseconds;
}

absl::StatusOr<absl::Time> TimeReader::ReadNumber(std::string_view cell, TimeUnit unit) const {
  const std::optional<double> number = ParseNumber(cell, format_.numbers);
  if (!number || !std::isfinite(*number)) return Invalid("{} is not a time", Excerpt(cell));
  if (unit == TimeUnit::kSpreadsheetDays) {
    const absl::Duration since = Rounded(Length(unit) * *number, absl::Milliseconds(1));
    absl::Duration fraction;
    const int64_t seconds = absl::IDivDuration(since, absl::Seconds(1), &fraction);
    return FromLocal(absl::CivilSecond(1899, 12, 30) + std::min(seconds, INT64_MAX / 2), fraction);
  }
  // A double has too few digits for a time since 1970, so the whole part is read on its own.
  int64_t whole = 0;
  double fraction = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), whole);
  const std::string_view rest = cell.substr(end - cell.data());
  const bool has_fraction = rest.starts_with(format_.numbers.mark) &&
                            rest.find_first_of("eE") == std::string_view::npos &&
                            ParseBareNumber(rest, format_.numbers.mark, fraction);
  if (error != std::errc() || (!rest.empty() && !has_fraction)) {
    whole = 0;
    fraction = *number;
  }
  const absl::Duration part = Length(unit) * std::copysign(fraction, *number);
  return absl::UnixEpoch() + Length(unit) * whole + Rounded(part, absl::Nanoseconds(1));
}

absl::StatusOr<absl::Time> TimeReader::ReadDate(std::string_view cell) const {
  const std::optional<WrittenTime> written = ParseWrittenTime(cell);
  if (!written) return Invalid("{} is not a date such as 2024-03-04 10:00:00", Excerpt(cell));
  const std::optional<absl::CivilSecond> civil = written->Civil(format_.date_order);
  if (!civil) {
    return Invalid("there is no such day as {}{}", Excerpt(cell),
                   written->order ? "" : " in the order of the other dates; see --date-order");
  }
  const absl::Duration fraction = absl::Nanoseconds(written->nanoseconds);
  if (!written->utc_offset) return FromLocal(*civil, fraction);
  return absl::FromUnixSeconds(*civil - absl::CivilSecond() - *written->utc_offset) + fraction;
}

absl::StatusOr<absl::Time> TimeReader::FromLocal(absl::CivilSecond civil,
                                                 absl::Duration fraction) const {
  if (format_.timezone.empty()) {
    const absl::Time time = absl::FromUnixSeconds(civil - absl::CivilSecond()) + fraction;
    if (!RepeatsAnHour(time) || !RepeatsSomewhere(civil)) return time;
    return Invalid(
        "an hour repeats at {}, as when clocks go back; name the file's zone, as in --timezone "
        "Europe/Paris, or give --timezone UTC to skip the repeated rows",
        absl::FormatCivilTime(civil));
  }
  const absl::TimeZone::TimeInfo local = zone_.At(civil);
  // Where clocks go forward at midnight, a bare date means the start of its day.
  if (local.kind == absl::TimeZone::TimeInfo::SKIPPED && civil != absl::CivilDay(civil)) {
    return Invalid("clocks in {} skip {}; is --timezone right?", format_.timezone,
                   absl::FormatCivilTime(civil));
  }
  const absl::Time first = local.pre + fraction;
  if (local.kind != absl::TimeZone::TimeInfo::REPEATED || !previous_) return first;
  const absl::Time second = local.post + fraction;
  if (step_ == absl::InfiniteDuration()) return first > *previous_ ? first : second;
  const absl::Time expected = *previous_ + (rises_less_falls_ < 0 ? -step_ : step_);
  return absl::AbsDuration(second - expected) < absl::AbsDuration(first - expected) ? second
                                                                                    : first;
}

// Whether the row would follow the one before more smoothly if it were moved by an hour.
bool TimeReader::RepeatsAnHour(absl::Time time) const {
  if (!previous_ || step_ > absl::Hours(1)) return false;
  const absl::Duration forward = rises_less_falls_ < 0 ? *previous_ - time : time - *previous_;
  return forward >= -absl::Hours(1) && forward <= absl::ZeroDuration() &&
         forward <= step_ - absl::Minutes(30);
}

void TimeReader::Remember(absl::Time time) {
  if (previous_ && time != *previous_) {
    step_ = std::min(step_, absl::AbsDuration(time - *previous_));
    rises_less_falls_ += time > *previous_ ? 1 : -1;
  }
  previous_ = time;
}

void DateOrderPoll::Add(std::string_view cell) {
  const std::optional<WrittenTime> time = ParseWrittenTime(cell);
  if (!time || time->order) return;
  for (size_t i = 0; i < misfits_.size(); ++i) {
    misfits_[i] += time->Civil(static_cast<DateOrder>(i)) ? 0 : 1;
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
