// Turns the cells of a time column into times.
#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "service/base/numbers.h"
#include "service/base/time.h"
#include "service/base/time_zone.h"
#include "service/tables/dates.h"
#include "service/tables/table.h"

namespace lockstep {

struct TimeFormat {
  // Set if the times are plain numbers.
  std::optional<TimeUnit> unit;
  NumberStyle numbers;
  DateOrder date_order = DateOrder::kYearFirst;
  // Empty if the user named none.
  std::string timezone;
};

// The one unit that puts a count since 1970 between the years 1973 and 5000, if there is one.
std::optional<TimeUnit> EpochUnitOf(double count);

// Cells must come in the file's order, which is what tells the two passes of a repeated hour apart.
class TimeReader {
 public:
  explicit TimeReader(TimeFormat format);

  absl::StatusOr<Time> Read(std::string_view cell);

 private:
  // A file may hold times, and steps between them, far beyond the range of Time.
  using WideDuration = std::chrono::duration<__int128, std::nano>;
  using WideTime = std::chrono::sys_time<WideDuration>;

  absl::StatusOr<WideTime> ReadNumber(std::string_view cell, TimeUnit unit);
  absl::StatusOr<WideTime> ReadDate(std::string_view cell);
  absl::StatusOr<WideTime> FromLocal(std::chrono::local_seconds local, Duration fraction);
  bool RepeatsAnHour(WideTime time) const;
  bool RepeatsSomewhere(std::chrono::local_seconds local);
  void Remember(WideTime time);

  TimeFormat format_;
  TimeZone zone_;
  std::vector<TimeZone> zones_with_clock_changes_;  // empty until they are needed
  std::optional<WideTime> previous_;
  // The shortest step between rows so far.
  std::optional<WideDuration> step_;
  int64_t rises_less_falls_ = 0;
};

// Finds the one order of day, month and year that fits a column's dates.
class DateOrderPoll {
 public:
  void Add(std::string_view cell);
  // Nothing while several orders fit.
  std::optional<DateOrder> Winner() const;

 private:
  std::array<uint64_t, 3> misfits_{};
  std::optional<std::array<int, 3>> previous_;
  // Days change more often than years.
  int64_t last_less_first_changes_ = 0;
};

}  // namespace lockstep
