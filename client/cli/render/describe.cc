#include "client/cli/render/describe.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <format>
#include <functional>
#include <string_view>
#include <utility>

#include "client/cli/render/terminal.h"
#include "client/cli/render/wording.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/monitor/phrases.h"

namespace lockstep::cli {
namespace {

std::string ChannelNames(const v1::Alarm& alarm) {
  return Listed(
      alarm.channels(), [](const v1::NamedChannel& channel) { return channel.name(); },
      alarm.unlisted_channels());
}

// A period of maintenance may end beyond the range of Time.
std::chrono::sys_seconds SecondOf(const google::protobuf::Timestamp& time) {
  return std::chrono::sys_seconds(std::chrono::seconds(time.seconds()));
}

std::string Note(const std::string& note) { return note.empty() ? "" : " (" + note + ")"; }

std::string Coverage(const google::protobuf::RepeatedPtrField<std::string>& channels,
                     const google::protobuf::RepeatedPtrField<std::string>& groups) {
  std::vector<std::string> names(channels.begin(), channels.end());
  for (const std::string& group : groups) names.push_back("group " + group);
  return names.empty() ? "the whole stream" : Listed(names, std::identity());
}

std::string_view PagingMark(v1::Paging paging) {
  switch (paging) {
    case v1::PAGING_PAGE:
      return " [PAGE]";
    case v1::PAGING_RESOLVE:
      return " [resolved]";
    case v1::PAGING_SILENCED:
      return " [silenced]";
    case v1::PAGING_HISTORY:
      return " [history]";
    default:
      return "";
  }
}

// `lines`, and then the alarm's rarity if it has one.
std::vector<std::string> WithRarity(const v1::Alarm& alarm, std::vector<std::string> lines) {
  if (alarm.rarity() > 0) lines.push_back(Field("rarity", RarityText(alarm.rarity())));
  return lines;
}

// What follows "Alarm 3" when the whole alarm is shown.
std::string_view News(v1::AlarmEvent::Kind kind) {
  if (kind == v1::AlarmEvent::KIND_OPENED) return "opened";
  return kind == v1::AlarmEvent::KIND_ESCALATED ? "escalated" : "is still open";
}

void AddFindings(const v1::Alarm& alarm, std::vector<std::string>& lines) {
  if (!alarm.channels().empty()) lines.push_back(Field("channels", ChannelNames(alarm)));
  if (alarm.has_box()) {
    std::string box;
    for (int axis = 0; axis < alarm.box().first_size(); ++axis) {
      box += std::format("{}{} to {}", axis > 0 ? " by " : "", alarm.box().first(axis),
                         alarm.box().last(axis));
    }
    lines.push_back(Field("box", box));
  }
  if (!alarm.groups().empty())
    lines.push_back(Field("groups", Listed(alarm.groups(), std::identity())));
  if (alarm.scope() != v1::SCOPE_UNSPECIFIED) {
    lines.push_back(Field("scope", alarm.scope() == v1::SCOPE_COMMON
                                       ? "common to the stream"
                                       : "specific to these channels"));
  }
  if (alarm.has_correlation()) {
    std::string text = std::format("{:.2f}", alarm.correlation());
    if (alarm.has_usual_correlation()) {
      text += std::format(", usually {:.2f}", alarm.usual_correlation());
    }
    lines.push_back(Field("correlation", text));
  } else if (alarm.pattern() != v1::PATTERN_SILENT && alarm.pattern() != v1::PATTERN_NOT_POSITIVE) {
    for (int i = 0; i < std::min(alarm.channels_size(), 3); ++i) {
      const v1::NamedChannel& channel = alarm.channels(i);
      const int digits = DigitsToCompare(channel.observed(), channel.expected());
      lines.push_back(Field(i == 0 ? "observed" : "",
                            std::format("{}: {:.{}g}, expected {:.{}g}", channel.name(),
                                        channel.observed(), digits, channel.expected(), digits)));
    }
  }
  if (!alarm.channels().empty() && alarm.channels(0).has_routine()) {
    lines.push_back(
        Field("routine", alarm.channels(0).name() + ": " + RoutineBreakText(alarm.channels(0))));
  }
  std::vector<std::string> detectors;
  for (const v1::Evidence& evidence : alarm.evidence()) {
    detectors.push_back(std::format("{} {:.1f} (threshold {:.1f})", evidence.detector(),
                                    evidence.score(), evidence.threshold()));
  }
  lines.push_back(Field("detectors", absl::StrJoin(detectors, ", ")));
}

}  // namespace

Describer::Describer(const v1::Settings& settings) {
  if (!settings.timezone().empty())
    zone_ = TimeZone::Find(settings.timezone()).value_or(TimeZone());
}

std::chrono::local_seconds Describer::LocalSecond(const google::protobuf::Timestamp& time) const {
  const std::chrono::sys_seconds second = SecondOf(time);
  return std::chrono::local_seconds(second.time_since_epoch() + zone_.SpanAt(second).offset);
}

std::string Describer::ZonedTime(const google::protobuf::Timestamp& time) const {
  // Times this close to zero come from a file that counts seconds from the start of a recording.
  constexpr int64_t kLongestRecording = 30 * 86'400;
  if (time.seconds() >= 0 && time.seconds() < kLongestRecording) {
    return std::format("{:.12g} s", static_cast<double>(time.seconds()) + 1e-9 * time.nanos());
  }
  const std::chrono::local_seconds local = LocalSecond(time);
  if (time.nanos() == 0 && local == std::chrono::floor<std::chrono::days>(local))
    return std::format("{:%F}", local);
  return PlainTime(time) + " " + zone_.SpanAt(SecondOf(time)).abbrev;
}

std::string Describer::Clock(google::protobuf::Timestamp time) const {
  time.clear_nanos();
  return ZonedTime(time);
}

std::string Describer::Acknowledgement(const v1::Alarm& alarm) const {
  return Clock(alarm.acknowledgement().time()) + Note(alarm.acknowledgement().note());
}

std::string Describer::Row(uint64_t row, bool has_time,
                           const google::protobuf::Timestamp& time) const {
  return has_time ? std::format("{} (row {})", ZonedTime(time), row) : std::format("row {}", row);
}

std::string Describer::Closing(const v1::Alarm& alarm) const {
  return std::format("{}: {}",
                     Row(alarm.closed_row(), alarm.has_closed_time(), alarm.closed_time()),
                     CloseReasonText(alarm.close_reason()));
}

std::vector<std::string> Describer::Alarm(const v1::Alarm& alarm) const {
  std::vector<std::string> lines = {
      std::format("Alarm {}{}: {}", alarm.id(), alarm.has_closed_row() ? "" : " (open)",
                  Headline(alarm)),
      Field("since", Row(alarm.onset_row(), alarm.has_onset_time(), alarm.onset_time())),
      Field("raised", Row(alarm.opened_row(), alarm.has_opened_time(), alarm.opened_time()))};
  if (alarm.has_closed_row()) lines.push_back(Field("closed", Closing(alarm)));
  for (const v1::Acknowledgement& earlier : alarm.acknowledgement().earlier())
    lines.push_back(Field("acknowledged", Clock(earlier.time()) + Note(earlier.note())));
  if (alarm.has_acknowledgement()) lines.push_back(Field("acknowledged", Acknowledgement(alarm)));
  lines = WithRarity(alarm, std::move(lines));
  AddFindings(alarm, lines);
  return lines;
}

std::vector<std::string> Describer::Event(const std::string& stream,
                                          const v1::AlarmEvent& event) const {
  std::vector<std::string> lines = EventLines(event);
  lines.front() = std::format("[{}] {}{}", stream, lines.front(), PagingMark(event.paging()));
  return lines;
}

std::vector<std::string> Describer::EventLines(const v1::AlarmEvent& event) const {
  const v1::Alarm& alarm = event.alarm();
  const std::string subject = std::format("Alarm {}", alarm.id());
  switch (event.kind()) {
    case v1::AlarmEvent::KIND_OPENED:
    case v1::AlarmEvent::KIND_ESCALATED:
    case v1::AlarmEvent::KIND_RELEASED: {
      std::vector<std::string> lines = Alarm(alarm);
      lines.front() = std::format("{} {}: {}", subject, News(event.kind()), Headline(alarm));
      return lines;
    }
    case v1::AlarmEvent::KIND_CLOSED:
      return WithRarity(alarm, {std::format("{} closed at {}", subject, Closing(alarm)),
                                Field("channels", ChannelNames(alarm))});
    case v1::AlarmEvent::KIND_ACKNOWLEDGED:
      return {std::format("{} acknowledged at {}", subject, Acknowledgement(alarm))};
    case v1::AlarmEvent::KIND_SILENCE_STARTED:
      return {Silence(event.silence())};
    case v1::AlarmEvent::KIND_SILENCE_ENDED:
      return {std::format("Silence {} ended at {}", event.silence().id(),
                          Clock(event.silence().end_time()))};
    case v1::AlarmEvent::KIND_STALE:
      return {std::format("STALE at {}: the feed has stopped", Clock(event.time()))};
    case v1::AlarmEvent::KIND_RESUMED:
      return {std::format("The feed resumed at {}", Clock(event.time()))};
    default:
      return WithRarity(
          alarm, {std::format("{} updated at row {}: {}", subject, event.row(), Headline(alarm))});
  }
}

std::string Describer::PlainTime(const google::protobuf::Timestamp& time) const {
  return std::format("{:%F %T}{}", LocalSecond(time), FractionText(Duration(time.nanos())));
}

std::string Describer::Silence(const v1::Silence& silence) const {
  return std::format("Silence {}: {} until {}{}", silence.id(),
                     Coverage(silence.channels(), silence.groups()), Clock(silence.end_time()),
                     Note(silence.note()));
}

std::string Describer::Maintenance(const v1::Maintenance& period) const {
  std::string text = Coverage(period.channels(), period.groups());
  if (period.has_start_time()) text += " from " + ZonedTime(period.start_time());
  if (period.has_start_row()) text += std::format(" from row {}", period.start_row());
  if (period.has_end_time()) return text + " until " + ZonedTime(period.end_time());
  if (period.has_end_row()) return text + std::format(" until row {}", period.end_row());
  return text + " until it is removed";
}

}  // namespace lockstep::cli
