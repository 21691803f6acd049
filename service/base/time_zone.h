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
  // The same, with the zone's abbreviation and the span of time over which both hold.
  const std::chrono::sys_info& SpanAt(std::chrono::sys_seconds time) const;

  // The offsets before and after a local time. They differ only where clocks skip or repeat it.
  struct LocalOffsets {
    std::chrono::seconds before;
    std::chrono::seconds after;

    bool skipped() const { return before < after; }
    bool repeated() const { return before > after; }
  };
  LocalOffsets OffsetsAt(std::chrono::local_seconds time) const;

 private:
  // Null for UTC, which spares a short run the 10 ms that the database takes to load.
  const std::chrono::time_zone* rules_ = nullptr;
  mutable std::chrono::sys_info span_{.abbrev = "UTC"};
};

}  // namespace lockstep
