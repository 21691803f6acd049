#include "client/cli/render/explain.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <map>
#include <string_view>

#include "client/cli/render/describe.h"
#include "client/cli/render/wording.h"
#include "service/base/wording.h"
#include "service/monitor/phrases.h"

namespace lockstep::cli {
namespace {

using Lines = std::vector<std::string>;

constexpr int kMostChannels = 20;

std::string Distance(uint64_t rows, bool has_times, const google::protobuf::Timestamp& from,
                     const google::protobuf::Timestamp& to) {
  if (!has_times) return Counted(rows, "row");
  const double seconds =
      static_cast<double>(to.seconds() - from.seconds()) + 1e-9 * (to.nanos() - from.nanos());
  return std::format("{} ({})", LengthText(seconds), Counted(rows, "row"));
}

void AddTimes(const v1::Alarm& alarm, const Describer& describer, Lines& lines) {
  const bool timed = alarm.has_onset_time();
  lines.insert(lines.end(),
               {"", "When",
                std::format("  It began at about {}.",
                            describer.Row(alarm.onset_row(), timed, alarm.onset_time()))});
  if (alarm.opened_row() > alarm.onset_row()) {
    lines.push_back(std::format("  The alarm was raised {} later.",
                                Distance(alarm.opened_row() - alarm.onset_row(), timed,
                                         alarm.onset_time(), alarm.opened_time())));
  } else {
    lines.emplace_back("  The alarm was raised at once.");
  }
  if (alarm.has_closed_row()) {
    lines.push_back(std::format("  It closed at {}.", describer.Closing(alarm)));
  } else {
    lines.emplace_back("  It is still open.");
  }
  if (alarm.has_acknowledgement()) {
    lines.push_back(std::format("  It was acknowledged at {}.", describer.Acknowledgement(alarm)));
  }
}

// What the channel's numbers measure.
std::string_view Quantity(const std::string& name, const v1::StreamConfig& config) {
  const auto channel = std::ranges::find(config.channels(), name, &v1::Channel::name);
  const bool has_own =
      channel != config.channels().end() && channel->transform() != v1::TRANSFORM_UNSPECIFIED;
  switch (has_own ? channel->transform() : config.settings().transform()) {
    case v1::TRANSFORM_DIFF:
      return "change per row";
    case v1::TRANSFORM_LOG_RETURN:
      return "log return";
    case v1::TRANSFORM_COUNTER:
      return "increase per row";
    default:
      return "value";
  }
}

std::string Movement(const v1::NamedChannel& channel, v1::Pattern pattern,
                     std::string_view quantity) {
  if (pattern == v1::PATTERN_STUCK) {
    return std::format("its {} stays at {:.5g}", quantity, channel.observed());
  }
  std::string mean =
      std::format("its mean {} was {:.5g} against {:.5g} expected ({:+.3g})", quantity,
                  channel.observed(), channel.expected(), channel.observed() - channel.expected());
  if (pattern != v1::PATTERN_SPREAD) return mean;
  return (channel.score() < 0 ? "calmer; " : "noisier; ") + mean;
}

void AddChannels(const v1::Alarm& alarm, const v1::StreamConfig& config, Lines& lines) {
  lines.insert(lines.end(), {"", "What moved, clearest first"});
  if (alarm.has_correlation()) {
    lines.push_back(
        std::format("  Their mean correlation since the start is {:.2f}{}.", alarm.correlation(),
                    alarm.has_usual_correlation()
                        ? std::format("; it is usually {:.2f}", alarm.usual_correlation())
                        : ""));
  }
  for (int i = 0; i < std::min(alarm.channels_size(), kMostChannels); ++i) {
    const v1::NamedChannel& channel = alarm.channels(i);
    lines.push_back(
        std::format("  {}: {}; evidence {:.1f} sigma.", channel.name(),
                    Movement(channel, alarm.pattern(), Quantity(channel.name(), config)),
                    std::abs(channel.score())));
  }
  if (alarm.channels_size() > kMostChannels) {
    lines.push_back(std::format("  --json lists {} more.", alarm.channels_size() - kMostChannels));
  }
}

void AddScope(const v1::Alarm& alarm, const v1::StreamConfig& config, Lines& lines) {
  lines.insert(lines.end(), {"", "How wide",
                             std::format("  It names {} of the stream's {}.", alarm.channels_size(),
                                         Counted(config.channels_size(), "channel"))});
  if (!alarm.groups().empty()) {
    lines.push_back(
        std::format("  That is most or all of {}.", Listed(alarm.groups(), std::identity())));
  }
  if (alarm.scope() == v1::SCOPE_COMMON) {
    lines.emplace_back(
        "  It is common (market-wide): mostly a move of what the channels usually share.");
  } else if (alarm.scope() == v1::SCOPE_SPECIFIC) {
    lines.emplace_back(
        "  It is specific to them: what the channels usually share does not explain it.");
  }
}

std::string_view Finding(std::string_view detector) {
  static const std::map<std::string_view, std::string_view> kFindings = {
      {"local-sum", "neighbours or a group moving together"},
      {"local-sum-4", "channels moving together over several rows"},
      {"local-sum-32", "channels moving together slowly"},
      {"hidden-sum", "channels moving together beyond the common factors"},
      {"scattered", "channels moving together, though they are not neighbours"},
      {"set-sum", "the channels of a set moving together"},
      {"box-sum", "a box of cells moving together"},
      {"pile", "channels landing in one narrow range"},
      {"jump", "a sudden jump"},
      {"range", "values outside their usual range"},
      {"shift", "a lasting shift"},
      {"hidden-shift", "a lasting shift beyond the common factors"},
      {"drift", "a slow drift"},
      {"noisy", "more noise than usual"},
      {"calm", "less noise than usual"},
      {"breakaway", "a channel leaving its usual companions"},
      {"stuck", "one value repeating"}};
  const auto found = kFindings.find(detector);
  return found == kFindings.end() ? "a change" : found->second;
}

}  // namespace

std::vector<std::string> Explain(const v1::Alarm& alarm, const v1::StreamConfig& config) {
  Lines lines = {std::format("Alarm {}: {}", alarm.id(), Headline(alarm))};
  AddTimes(alarm, Describer(config.settings()), lines);
  AddChannels(alarm, config, lines);
  AddScope(alarm, config, lines);
  lines.insert(lines.end(), {"", "What the detectors saw"});
  for (const v1::Evidence& evidence : alarm.evidence()) {
    lines.push_back(std::format(
        "  {} saw {} at row {}; its score reached {:.1f} (threshold {:.1f}).", evidence.detector(),
        Finding(evidence.detector()), evidence.row(), evidence.score(), evidence.threshold()));
  }
  return lines;
}

}  // namespace lockstep::cli
