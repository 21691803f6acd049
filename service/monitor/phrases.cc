#include "service/monitor/phrases.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <format>
#include <ranges>
#include <utility>

#include "service/base/wording.h"

namespace lockstep {
namespace {

std::string Headline(v1::Pattern pattern, uint32_t count,
                     const google::protobuf::RepeatedPtrField<v1::NamedChannel>& clearest) {
  const std::string channels = Counted(count, "channel");
  const bool one = count == 1;
  switch (pattern) {
    case v1::PATTERN_TOGETHER:
      return channels + (one ? " moves more than usual" : " move together");
    case v1::PATTERN_SHIFT:
      return channels + " shifted";
    case v1::PATTERN_PILE:
      return channels + (one ? " stays" : " pile up") + " in a narrow range";
    case v1::PATTERN_SPREAD: {
      const bool calmer = !clearest.empty() && clearest[0].score() < 0;
      return std::format("{} {} {} than usual", channels, one ? "is" : "are",
                         calmer ? "calmer" : "noisier");
    }
    case v1::PATTERN_STUCK:
      return channels + (one ? " is" : " are") + " stuck at one value";
    case v1::PATTERN_BREAKAWAY:
      return channels + " broke away from " + (one ? "its" : "their") + " usual companions";
    case v1::PATTERN_SILENT:
      return channels + " fell silent";
    case v1::PATTERN_NOT_POSITIVE:
      return channels + " fell to zero or below";
    case v1::PATTERN_MISSED:
      return channels + " missed " + (one ? "its" : "their") + " usual spike";
    case v1::PATTERN_LIMIT:
      return channels + " passed a limit";
    case v1::PATTERN_APART:
      return channels + (one ? " stands apart from its" : " stand apart from their") + " peers";
    case v1::PATTERN_KNOWN_FAULT:
      return channels + (one ? " shows" : " show") + " a known fault";
    default:
      return Words(v1::Pattern_Name(pattern), "PATTERN_") + " in " + channels;
  }
}

std::string Frequency(double rarity) {
  // Past 12, a rarity only ranks events.
  if (rarity > 12) return "less than once in a trillion rows";
  const double unit = std::pow(10, std::max(std::floor(rarity) - 1, 0.));
  const double rows = std::round(std::pow(10, rarity) / unit) * unit;
  if (rows < 2) return "ordinary";
  for (const auto& [size, name] :
       {std::pair{1e12, "trillion"}, {1e9, "billion"}, {1e6, "million"}}) {
    if (rows >= size) return std::format("once in {:g} {} rows", rows / size, name);
  }
  return "once in " + Counted(std::llround(rows), "row");
}

}  // namespace

std::string Headline(const v1::Alarm& alarm) {
  return Headline(alarm.pattern(), CountChannels(alarm), alarm.channels());
}

std::string Headline(const v1::Opening& opening) {
  return Headline(opening.pattern(), opening.channels(), opening.clearest());
}

std::string RoutineText(const v1::Routine& routine) {
  if (!routine.companions().empty())
    return "follows " + absl::StrJoin(routine.companions(), " and ");
  const std::chrono::local_seconds next(std::chrono::seconds(routine.next_local_seconds()));
  const std::string verb = routine.size() > 0 ? "spikes" : "dips";
  switch (routine.clock()) {
    case v1::Routine::CLOCK_HOURLY:
      return std::format("{} hourly at minute {:%M}", verb, next);
    case v1::Routine::CLOCK_DAILY:
      return std::format("{} daily at {:%R}", verb, next);
    case v1::Routine::CLOCK_WEEKLY:
      return std::format("{} on {:%As at %R}", verb, next);
    case v1::Routine::CLOCK_MONTHLY:
      return std::format("{} on day {:%d of each month at %R}", verb, next);
    case v1::Routine::CLOCK_MONTH_END:
      return std::format("{} on the last day of each month at {:%R}", verb, next);
    default:
      return std::format("{} on the last weekday of each month at {:%R}", verb, next);
  }
}

std::string RoutineBreakText(const v1::NamedChannel& channel) {
  if (!channel.has_routine()) return "";
  const v1::RoutineBreak fault = channel.routine_break();
  return std::format("it {}, and this time {}", RoutineText(channel.routine()),
                     fault == v1::ROUTINE_BREAK_MISSED   ? "it did not"
                     : fault == v1::ROUTINE_BREAK_LARGER ? "it is far larger"
                     : fault == v1::ROUTINE_BREAK_LONGER ? "it lasts far longer"
                                                         : "it is off schedule");
}

std::string RarityText(double rarity) {
  return std::format("{:.1f} ({})", rarity, Frequency(rarity));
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

v1::AlarmLine LineOf(const v1::Alarm& alarm) {
  constexpr int kNames = 4;
  v1::AlarmLine line;
  line.set_id(alarm.id());
  line.set_headline(Headline(alarm));
  for (const std::string& group : alarm.groups() | std::views::take(kNames)) line.add_names(group);
  for (int i = 0; alarm.groups().empty() && i < std::min(alarm.channels_size(), kNames); ++i)
    line.add_names(alarm.channels(i).name());
  line.set_channels(CountChannels(alarm));
  line.set_rarity(alarm.rarity());
  line.set_onset_row(alarm.onset_row());
  line.set_opened_row(alarm.opened_row());
  if (alarm.has_opened_time()) *line.mutable_opened_time() = alarm.opened_time();
  if (alarm.has_closed_row()) {
    line.set_closed_row(alarm.closed_row());
    line.set_ending(CloseReasonText(alarm.close_reason()));
  }
  line.set_acknowledged(alarm.has_acknowledgement());
  return line;
}

v1::Alarm WithClearest(v1::Alarm alarm, int channels) {
  if (const int more = alarm.channels_size() - channels; more > 0) {
    alarm.mutable_channels()->DeleteSubrange(channels, more);
    alarm.set_unlisted_channels(alarm.unlisted_channels() + more);
  }
  if (const int more = alarm.groups_size() - channels; more > 0)
    alarm.mutable_groups()->DeleteSubrange(channels, more);
  return alarm;
}

}  // namespace lockstep
