#include "client/cli/describe.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <string_view>
#include <utility>

#include "client/cli/terminal.h"
#include "service/ingest/message.h"

namespace lockstep {
namespace {

// ("STATE_WARMING_UP", "STATE_") gives "warming up".
std::string Words(const std::string& enum_name, std::string_view prefix) {
  if (!enum_name.starts_with(prefix)) return "unknown";
  std::string words = absl::AsciiStrToLower(enum_name.substr(prefix.size()));
  std::ranges::replace(words, '_', ' ');
  return words;
}

std::string Field(std::string_view label, std::string_view value) {
  return fmt::format("  {:<12} {}", label, value);
}

// As many items as fit on a line.
template <typename Items, typename ToText>
std::string Listed(const Items& items, ToText to_text) {
  constexpr size_t kWidth = 68;
  std::string list;
  int shown = 0;
  for (const auto& item : items) {
    const std::string& text = to_text(item);
    if (shown > 0 && list.size() + text.size() > kWidth) break;
    list += (shown++ > 0 ? ", " : "") + text;
  }
  if (shown < items.size()) list += fmt::format(" and {} more", items.size() - shown);
  return list;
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
    default:
      return Words(v1::Pattern_Name(alarm.pattern()), "PATTERN_") + " in " + channels;
  }
}

std::string Reason(v1::CloseReason reason) {
  switch (reason) {
    case v1::CLOSE_REASON_RECOVERED:
      return "back to normal";
    case v1::CLOSE_REASON_LASTED:
      return "lasted, and is the new normal";
    case v1::CLOSE_REASON_ACCEPTED:
      return "accepted as the new normal";
    default:
      return Words(v1::CloseReason_Name(reason), "CLOSE_REASON_");
  }
}

std::string ChannelNames(const v1::Alarm& alarm) {
  return Listed(alarm.channels(), [](const v1::NamedChannel& channel) { return channel.name(); });
}

void AddFindings(const v1::Alarm& alarm, std::vector<std::string>& lines) {
  if (!alarm.channels().empty()) lines.push_back(Field("channels", ChannelNames(alarm)));
  if (!alarm.groups().empty())
    lines.push_back(Field("groups", Listed(alarm.groups(), std::identity())));
  if (alarm.has_correlation()) {
    std::string text = fmt::format("{:.2f}", alarm.correlation());
    if (alarm.has_usual_correlation()) {
      text += fmt::format(", usually {:.2f}", alarm.usual_correlation());
    }
    lines.push_back(Field("correlation", text));
  } else {
    for (int i = 0; i < std::min(alarm.channels_size(), 3); ++i) {
      const v1::NamedChannel& channel = alarm.channels(i);
      lines.push_back(
          Field(i == 0 ? "observed" : "", fmt::format("{}: {:.5g}, expected {:.5g}", channel.name(),
                                                      channel.observed(), channel.expected())));
    }
  }
  std::vector<std::string> detectors;
  for (const v1::Evidence& evidence : alarm.evidence()) {
    detectors.push_back(fmt::format("{} {:.1f} (threshold {:.1f})", evidence.detector(),
                                    evidence.score(), evidence.threshold()));
  }
  lines.push_back(Field("detectors", absl::StrJoin(detectors, ", ")));
}

}  // namespace

Describer::Describer(const v1::Settings& settings) {
  absl::LoadTimeZone(settings.timezone(), &zone_);
}

std::string Describer::Time(const google::protobuf::Timestamp& time) const {
  // Times this close to zero come from a file that counts seconds from the start of a recording.
  constexpr int64_t kLongestRecording = 30 * 86'400;
  if (time.seconds() >= 0 && time.seconds() < kLongestRecording) {
    return fmt::format("{:.12g} s", static_cast<double>(time.seconds()) + 1e-9 * time.nanos());
  }
  const absl::Time instant =
      absl::FromUnixSeconds(time.seconds()) + absl::Nanoseconds(time.nanos());
  const bool midnight = absl::FormatTime("%H%M%E*S", instant, zone_) == "000000";
  return absl::FormatTime(midnight ? "%Y-%m-%d" : "%Y-%m-%d %H:%M:%E*S %Z", instant, zone_);
}

std::string Describer::Row(uint64_t row, bool has_time,
                           const google::protobuf::Timestamp& time) const {
  return has_time ? fmt::format("{} (row {})", Time(time), row) : fmt::format("row {}", row);
}

std::string Describer::Closing(const v1::Alarm& alarm) const {
  return fmt::format("{}: {}",
                     Row(alarm.closed_row(), alarm.has_closed_time(), alarm.closed_time()),
                     Reason(alarm.close_reason()));
}

std::vector<std::string> Describer::Alarm(const v1::Alarm& alarm) const {
  std::vector<std::string> lines = {
      fmt::format("Alarm {}{}: {}", alarm.id(), alarm.has_closed_row() ? "" : " (open)",
                  Headline(alarm)),
      Field("since", Row(alarm.onset_row(), alarm.has_onset_time(), alarm.onset_time())),
      Field("raised", Row(alarm.opened_row(), alarm.has_opened_time(), alarm.opened_time()))};
  if (alarm.has_closed_row()) lines.push_back(Field("closed", Closing(alarm)));
  AddFindings(alarm, lines);
  return lines;
}

std::vector<std::string> Describer::Event(const std::string& stream,
                                          const v1::AlarmEvent& event) const {
  const v1::Alarm& alarm = event.alarm();
  const std::string subject = fmt::format("[{}] Alarm {}", stream, alarm.id());
  switch (event.kind()) {
    case v1::AlarmEvent::KIND_OPENED: {
      std::vector<std::string> lines = Alarm(alarm);
      lines.front() = fmt::format("{} opened: {}", subject, Headline(alarm));
      return lines;
    }
    case v1::AlarmEvent::KIND_CLOSED:
      return {fmt::format("{} closed at {}", subject, Closing(alarm)),
              Field("channels", ChannelNames(alarm))};
    default:
      return {fmt::format("{} updated at row {}: {}", subject, event.row(), Headline(alarm))};
  }
}

std::vector<std::string> Describer::Status(const v1::StreamStatus& status) const {
  std::string data = Counted(status.rows(), "row") + " of " + Counted(status.channels(), "channel");
  if (status.has_last_time()) data += ", up to " + Time(status.last_time());
  std::string alarms = fmt::format("{} so far", status.alarms());
  if (!status.open_alarm_ids().empty()) {
    alarms += "; open: " +
              Listed(status.open_alarm_ids(), [](uint64_t id) { return std::to_string(id); });
  }
  std::vector<std::string> lines = {fmt::format("{}: {}", status.name(), StateText(status)),
                                    Field("data", data), Field("alarms", alarms)};
  if (const auto rows = static_cast<uint64_t>(status.false_alarm_every_rows()); rows > 0) {
    lines.push_back(Field("false alarms", "set to one in " + Counted(rows, "row")));
  }
  if (status.unusable_values() > 0) {
    lines.push_back(Field("unusable", Counted(status.unusable_values(), "value")));
  }
  std::string_view label = "detectors";
  for (const v1::DetectorStatus& detector : status.detectors()) {
    lines.push_back(
        Field(std::exchange(label, ""), fmt::format("{} {:.1f} (threshold {:.1f})", detector.name(),
                                                    detector.score(), detector.threshold())));
  }
  return lines;
}

std::string StateText(const v1::StreamStatus& status) {
  std::string state = absl::AsciiStrToUpper(Words(v1::State_Name(status.state()), "STATE_"));
  if (status.state() == v1::STATE_WARMING_UP) {
    state += fmt::format(" ({:.0f}%)", 100 * status.warmup_progress());
  }
  return state;
}

void PrintAlarm(const v1::Alarm& alarm, const Describer& describer, bool json) {
  if (json) return PrintJson(alarm);
  PrintLines(describer.Alarm(alarm));
  PrintLine("");
}

}  // namespace lockstep
