// IANA time zones.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "service/base/time.h"

namespace lockstep {

// It remembers the span of its last answer, so it is quick on rising times and not thread-safe.
class TimeZone {
 public:
  // UTC.
  TimeZone() = default;
  static std::optional<TimeZone> Find(std::string_view name);

  // How far local clocks are ahead of UTC.
  std::chrono::seconds OffsetAt(Time time) const;
  // Null for UTC, which spares a short run the 10 ms that the database takes to load.
  const std::chrono::time_zone* rules() const { return rules_; }

 private:
  const std::chrono::time_zone* rules_ = nullptr;
  mutable std::chrono::sys_info span_{};
};

}  // namespace lockstep
