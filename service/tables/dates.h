// Dates and times of day as people write them.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "service/base/time.h"
#include "service/tables/table.h"

namespace lockstep {

struct WrittenTime {
  std::array<int, 3> date{};
  // Unset if the spelling leaves it open, as 03/04/2024 does.
  std::optional<DateOrder> order;
  std::chrono::seconds time_of_day{};
  Duration fraction{};
  // East of UTC, if the text states it.
  std::optional<std::chrono::minutes> utc_offset;

  // Nothing if there is no such day. `open_order` counts only if the spelling leaves it open.
  std::optional<std::chrono::local_seconds> Local(DateOrder open_order) const;
};

// A date such as 2024-03-04, 4.3.24, 03/04/2024, 4-Mar-24, "Monday, March 4th 2024", 2024-03 or
// 20240304, then perhaps a time such as T10:00:00.5+01:00 or " 9:30 PM".
std::optional<WrittenTime> ParseWrittenTime(std::string_view text);

// Whether the text is a time such as 18:00, 6:00:00 PM or 18.00.00, with no date.
bool IsTimeOfDay(std::string_view text);

}  // namespace lockstep
