#include "service/monitor/phrases.h"

#include <format>

#include "service/base/wording.h"

namespace lockstep {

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
      return std::format("{} {} {} than usual", channels, one ? "is" : "are",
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

v1::Alarm WithClearest(v1::Alarm alarm, int channels) {
  if (alarm.channels_size() > channels)
    alarm.mutable_channels()->DeleteSubrange(channels, alarm.channels_size() - channels);
  return alarm;
}

}  // namespace lockstep
