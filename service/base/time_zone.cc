#include "service/base/time_zone.h"

#include <cstdlib>
#include <stdexcept>

// libstdc++ asks this where the database is. It would look beside the compiler, and so fall back on
// its built-in copy, which the system's updates never reach.
namespace __gnu_cxx {  // NOLINT(bugprone-reserved-identifier)
[[gnu::weak]] const char* zoneinfo_dir_override() {
  const char* chosen = std::getenv("TZDIR");
  return chosen != nullptr && *chosen != 0 ? chosen : "/usr/share/zoneinfo";
}
}  // namespace __gnu_cxx

namespace lockstep {

std::optional<TimeZone> TimeZone::Find(std::string_view name) {
  TimeZone zone;
  if (name == "UTC") return zone;
  // The system's folder of zones has these names too, and stored streams may use them.
  if (name.starts_with("posix/") || name.starts_with("right/")) name.remove_prefix(6);
  try {
    zone.rules_ =
        name == "localtime" ? std::chrono::current_zone() : std::chrono::locate_zone(name);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  return zone;
}

std::chrono::seconds TimeZone::OffsetAt(Time time) const {
  return SpanAt(std::chrono::floor<std::chrono::seconds>(time)).offset;
}

const std::chrono::sys_info& TimeZone::SpanAt(std::chrono::sys_seconds time) const {
  if (rules_ != nullptr && (time < span_.begin || time >= span_.end))
    span_ = rules_->get_info(time);
  return span_;
}

TimeZone::LocalOffsets TimeZone::OffsetsAt(std::chrono::local_seconds time) const {
  // No clock is this far from UTC, so a local time this far from any change has one meaning.
  constexpr std::chrono::days kMargin{2};
  const std::chrono::sys_seconds roughly(time.time_since_epoch());
  const std::chrono::sys_info& span = SpanAt(roughly);
  if (rules_ == nullptr || (roughly - kMargin >= span.begin && roughly + kMargin < span.end))
    return {span.offset, span.offset};
  const std::chrono::local_info local = rules_->get_info(time);
  const bool unique = local.result == std::chrono::local_info::unique;
  return {local.first.offset, unique ? local.first.offset : local.second.offset};
}

}  // namespace lockstep
