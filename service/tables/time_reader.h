// Turns the cells of a time column into nanoseconds since 1970.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "service/base/numbers.h"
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

// Cells must come in the file's order, which is what tells the two passes of a repeated hour apart.
class TimeReader {
 public:
  explicit TimeReader(TimeFormat format);

  absl::StatusOr<int64_t> Read(std::string_view cell);

 private:
  absl::StatusOr<absl::Time> ReadNumber(std::string_view cell, TimeUnit unit) const;
  absl::StatusOr<absl::Time> ReadDate(std::string_view cell) const;
  absl::StatusOr<absl::Time> FromLocal(absl::CivilSecond civil, absl::Duration fraction) const;
  bool RepeatsAnHour(absl::Time time) const;
  void Remember(absl::Time time);

  TimeFormat format_;
  absl::TimeZone zone_;
  std::optional<absl::Time> previous_;
  // The shortest step between rows so far.
  absl::Duration step_ = absl::InfiniteDuration();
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
