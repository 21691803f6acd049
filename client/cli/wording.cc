#include "client/cli/wording.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>

#include "service/ingest/message.h"

namespace lockstep {

std::string Words(const std::string& enum_name, std::string_view prefix) {
  if (!enum_name.starts_with(prefix)) return "unknown";
  std::string words = absl::AsciiStrToLower(enum_name.substr(prefix.size()));
  std::ranges::replace(words, '_', ' ');
  return words;
}

std::string Field(std::string_view label, std::string_view value) {
  return fmt::format("  {:<12} {}", label, value);
}

std::string Headline(const v1::Alarm& alarm) {
  const std::string channels = Counted(alarm.channels_size(), "channel");
  const bool one = alarm.channels_size() == 1;
  switch (alarm.pattern()) {
    case v1::PATTERN_TOGETHER:
      return channels + (one ? " moves more than usual" : " move together");
    case v1::PATTERN_SHIFT:
      return channels + " shifted";
    case v1::PATTERN_PILE:
      return channels + (one ? " stays" : " pile up") + " in a narrow range";
    case v1::PATTERN_SPREAD: {
      const bool calmer = !alarm.channels().empty() && alarm.channels(0).score() < 0;
      return fmt::format("{} {} {} than usual", channels, one ? "is" : "are",
                         calmer ? "calmer" : "noisier");
    }
    case v1::PATTERN_STUCK:
      return channels + (one ? " is" : " are") + " stuck at one value";
    case v1::PATTERN_BREAKAWAY:
      return channels + " broke away from " + (one ? "its" : "their") + " usual companions";
    default:
      return Words(v1::Pattern_Name(alarm.pattern()), "PATTERN_") + " in " + channels;
  }
}

std::string CloseReasonText(v1::CloseReason reason) {
  switch (reason) {
    case v1::CLOSE_REASON_RECOVERED:
      return "back to normal";
    case v1::CLOSE_REASON_LASTED:
      return "lasted, and is the new normal";
    case v1::CLOSE_REASON_ACCEPTED:
      return "accepted as the new normal";
    case v1::CLOSE_REASON_INTERRUPTED:
      return "not found again after a crash";
    case v1::CLOSE_REASON_RETIRED:
      return "its channels were retired";
    default:
      return Words(v1::CloseReason_Name(reason), "CLOSE_REASON_");
  }
}

std::string LengthText(double seconds) {
  using Unit = std::pair<double, std::string_view>;
  Unit unit = {1, "second"};
  for (const Unit& longer : {Unit{60, "minute"}, {3600, "hour"}, {86'400, "day"}}) {
    if (seconds >= longer.first) unit = longer;
  }
  const double count = seconds / unit.first;
  const std::string number =
      count < 100 ? fmt::format("{:.3g}", count) : fmt::format("{:.0f}", count);
  return fmt::format("{} {}{}", number, unit.second, number == "1" ? "" : "s");
}

}  // namespace lockstep
