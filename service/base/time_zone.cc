#include "service/base/time_zone.h"

#include <stdexcept>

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
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  if (rules_ != nullptr && (second < span_.begin || second >= span_.end))
    span_ = rules_->get_info(second);
  return span_.offset;
}

}  // namespace lockstep
