#include "service/tables/dates.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <span>
#include <utility>

#include "service/base/time.h"

namespace lockstep {
namespace {

constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

struct Number {
  int value = 0;
  int digits = 0;
};

// Each method takes what it names from the front of the text, or takes nothing.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  bool done() const { return text_.empty(); }

  // Returns the character taken, or 0.
  char OneOf(std::string_view characters) {
    if (done() || std::ranges::count(characters, text_.front()) == 0) return 0;
    const char taken = text_.front();
    text_.remove_prefix(1);
    return taken;
  }

  void Spaces() {
    while (OneOf(" ") != 0 || Word("\u00a0") || Word("\u202f")) {
    }
  }

  // `word` is in lower case, and the text may be in any.
  bool Word(std::string_view word) {
    if (!std::ranges::equal(text_.substr(0, word.size()), word, {}, Lower)) return false;
    text_.remove_prefix(word.size());
    return true;
  }

  Number Digits(int most) {
    Number number;
    for (; number.digits < most && !done() && absl::ascii_isdigit(text_.front()); ++number.digits) {
      number.value = 10 * number.value + (text_.front() - '0');
      text_.remove_prefix(1);
    }
    return number;
  }

  // A name, or at least its first three letters. Returns its position from 1, or 0.
  int Name(std::span<const std::string_view> names) {
    const size_t length = std::ranges::find_if_not(text_, absl::ascii_isalpha) - text_.begin();
    for (size_t i = 0; length >= 3 && i < names.size(); ++i) {
      if (names[i].size() >= length && Word(names[i].substr(0, length))) {
        return static_cast<int>(i) + 1;
      }
    }
    return 0;
  }

 private:
  static char Lower(char c) { return absl::ascii_tolower(c); }

  std::string_view text_;
};

// Between the parts of a date with a month's name.
void ScanGap(Scanner& scanner) {
  scanner.Word("st") || scanner.Word("nd") || scanner.Word("rd") || scanner.Word("th");
  scanner.OneOf("-/.");
  scanner.OneOf(",");
  scanner.Spaces();
}

bool IsYear(Number number) { return number.digits == 2 || number.digits == 4; }
bool IsDayOrMonth(Number number) { return number.digits == 1 || number.digits == 2; }

// `before` is the number in front of the month's name, if there is one.
bool ScanAfterMonthName(Scanner& scanner, Number before, int month, WrittenTime& time) {
  ScanGap(scanner);
  Number year = scanner.Digits(4);
  Number day = before;
  if (before.digits == 4) {
    std::swap(year, day);
  } else if (before.digits == 0 && year.digits == 4) {
    day = {1, 1};
  } else if (before.digits == 0) {
    day = year;
    ScanGap(scanner);
    year = scanner.Digits(4);
  }
  time.date = {year.value, month, day.value};
  time.order = DateOrder::kYearFirst;
  return IsYear(year) && IsDayOrMonth(day);
}

bool ScanDigitsAfter(Scanner& scanner, Number first, WrittenTime& time) {
  const char mark = scanner.OneOf("-/.");
  const Number second = scanner.Digits(2);
  if (mark == 0 || !IsDayOrMonth(second)) return false;
  const bool month_only = first.digits == 4 && second.digits == 2 && mark != '.' && scanner.done();
  if (!month_only && scanner.OneOf({&mark, 1}) == 0) return false;
  const Number third = month_only ? Number{1, 1} : scanner.Digits(4);
  time.date = {first.value, second.value, third.value};
  if (first.digits == 4) {
    time.order = DateOrder::kYearFirst;
    return IsDayOrMonth(third);
  }
  // Nobody who writes dates with points puts the month first.
  if (mark == '.' && third.digits == 4) time.order = DateOrder::kDayFirst;
  return IsDayOrMonth(first) && IsYear(third);
}

bool ScanDate(Scanner& scanner, WrittenTime& time) {
  if (scanner.Name(kWeekdays) != 0) ScanGap(scanner);
  const Number first = scanner.Digits(8);
  if (first.digits == 8) {
    time.date = {first.value / 10'000, first.value / 100 % 100, first.value % 100};
    time.order = DateOrder::kYearFirst;
    return first.value >= 1900'00'00 && first.value < 2200'00'00;
  }
  if (Scanner digits = scanner; ScanDigitsAfter(digits, first, time)) {
    scanner = digits;
    return true;
  }
  if (first.digits > 0) ScanGap(scanner);
  const int month = scanner.Name(kMonths);
  return month != 0 && ScanAfterMonthName(scanner, first, month, time);
}

Duration ScanFraction(Scanner& scanner) {
  if (scanner.OneOf(".,") == 0) return 0s;
  Number fraction = scanner.Digits(9);
  scanner.Digits(9);
  for (; fraction.digits < 9; ++fraction.digits) fraction.value *= 10;
  return Duration(fraction.value);
}

bool ScanClock(Scanner& scanner, WrittenTime& time) {
  Number hour = scanner.Digits(2);
  const char mark = scanner.OneOf(":.");
  const Number minute = scanner.Digits(2);
  if (mark != 0) scanner.OneOf({&mark, 1});
  const Number second = scanner.Digits(2);
  if (second.digits > 0) time.fraction = ScanFraction(scanner);
  scanner.Spaces();
  const bool afternoon = scanner.Word("pm") || scanner.Word("p.m.");
  if (afternoon || scanner.Word("am") || scanner.Word("a.m.")) {
    if (hour.value > 12) return false;
    hour.value = hour.value % 12 + (afternoon ? 12 : 0);
  }
  time.time_of_day = hour.value * 1h + minute.value * 1min + second.value * 1s;
  // 24:00 ends a day, and a minute may have a leap second.
  return hour.digits > 0 && minute.value < 60 && second.value <= 60 && time.time_of_day <= 24h;
}

bool ScanZone(Scanner& scanner, WrittenTime& time) {
  scanner.Spaces();
  if (scanner.Word("z") || scanner.Word("utc") || scanner.Word("gmt")) time.utc_offset = 0min;
  const char sign = scanner.OneOf("+-");
  if (sign == 0) return true;
  const Number hours = scanner.Digits(2);
  scanner.OneOf(":");
  const Number minutes = scanner.Digits(2);
  time.utc_offset = (sign == '-' ? -1 : 1) * (hours.value * 1h + minutes.value * 1min);
  scanner.Spaces();
  scanner.Word("utc");
  return hours.digits > 0 && hours.value <= 14 && minutes.value < 60;
}

}  // namespace

std::optional<std::chrono::local_seconds> WrittenTime::Local(DateOrder open_order) const {
  auto [year, month, day] = date;
  const DateOrder chosen = order.value_or(open_order);
  if (chosen != DateOrder::kYearFirst) std::swap(year, day);
  if (chosen == DateOrder::kMonthFirst) std::swap(month, day);
  // The POSIX rule for years of two digits.
  if (year < 100) year += year < 69 ? 2000 : 1900;
  // chrono keeps only the low byte of a day or a month.
  if (day > 31 || month > 12) return std::nullopt;
  const std::chrono::year_month_day local = std::chrono::year(year) / month / day;
  if (!local.ok()) return std::nullopt;
  return std::chrono::local_days(local) + time_of_day;
}

std::optional<WrittenTime> ParseWrittenTime(std::string_view text) {
  Scanner scanner(text);
  WrittenTime time;
  if (!ScanDate(scanner, time)) return std::nullopt;
  if (scanner.done()) return time;
  scanner.OneOf("Tt,_");
  scanner.Spaces();
  if (!ScanClock(scanner, time) || !ScanZone(scanner, time) || !scanner.done()) return std::nullopt;
  return time;
}

bool IsTimeOfDay(std::string_view text) {
  Scanner scanner(text);
  WrittenTime time;
  const bool marked = text.find(':') != std::string_view::npos || std::ranges::count(text, '.') > 1;
  return marked && ScanClock(scanner, time) && ScanZone(scanner, time) && scanner.done();
}

}  // namespace lockstep
