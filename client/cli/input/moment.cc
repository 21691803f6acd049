#include "client/cli/input/moment.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>

#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/options/settings.h"
#include "service/tables/dates.h"
#include "service/tables/time_reader.h"

namespace lockstep::cli {

Time ThisSecond() { return std::chrono::floor<std::chrono::seconds>(Now()); }

absl::StatusOr<Time> ParseMoment(const std::string& text, Time base, const std::string& zone) {
  if (absl::AsciiStrToLower(text) == "now") return ThisSecond();
  if (google::protobuf::Duration length; ParseDuration(text, length).ok()) {
    // It stops at the last time that there is.
    return std::min(base, Time::max() - ToDuration(length)) + ToDuration(length);
  }
  const std::optional<WrittenTime> written = ParseWrittenTime(text);
  if (!written || !written->order) {
    return Invalid(
        "expected now, a time such as \"2025-03-01 09:00\" or a duration such as 2h, not {}",
        Excerpt(text));
  }
  return TimeReader({.timezone = zone}).Read(text);
}

}  // namespace lockstep::cli
