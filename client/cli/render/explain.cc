#include "client/cli/render/explain.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <map>
#include <ranges>
#include <string_view>

#include "client/cli/render/describe.h"
#include "client/cli/render/wording.h"
#include "service/base/wording.h"
#include "service/monitor/phrases.h"

namespace lockstep::cli {
namespace {

using Lines = std::vector<std::string>;

constexpr int kMostChannels = 20;
constexpr size_t kMostOnsets = 5;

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

void AddRarity(const v1::Alarm& alarm, Lines& lines) {
  if (alarm.rarity() == 0) return;
  lines.insert(lines.end(), {"", "How rare",
                             std::format("  It reached rarity {}.", RarityText(alarm.rarity()))});
}

void AddOpening(const v1::Alarm& alarm, Lines& lines) {
  const v1::Opening& opening = alarm.opening();
  const auto still_named = [&](const v1::NamedChannel& channel) {
    return std::ranges::contains(alarm.channels(), channel.name(), &v1::NamedChannel::name);
  };
  if (opening.channels() == 0 ||
      (Headline(opening) == Headline(alarm) &&
       std::ranges::all_of(opening.clearest(), still_named) &&
       std::round(10 * opening.rarity()) == std::round(10 * alarm.rarity())))
    return;
  lines.insert(lines.end(),
               {"", "What was known when it opened",
                std::format("  {}, at rarity {}.", Headline(opening), RarityText(opening.rarity())),
                std::format("  Clearest then: {}.",
                            Listed(opening.clearest(), std::mem_fn(&v1::NamedChannel::name)))});
}

void AddOnsets(const v1::Alarm& alarm, const Describer& describer, Lines& lines) {
  // An alarm with no rarity is from a release that kept no onsets either.
  if (alarm.channels_size() < 2 || alarm.rarity() == 0) return;
  std::map<uint64_t, std::vector<const v1::NamedChannel*>> by_onset;
  for (const v1::NamedChannel& channel : alarm.channels())
    by_onset[channel.onset_row()].push_back(&channel);
  lines.insert(lines.end(), {"", "What moved first"});
  if (by_onset.size() == 1) return lines.push_back("  None led: they all began on the same row.");
  size_t later = alarm.channels_size();
  for (const auto& [row, channels] : by_onset | std::views::take(kMostOnsets)) {
    const v1::NamedChannel& first = *channels.front();
    lines.push_back(std::format("  From about {}: {}.",
                                describer.Row(row, first.has_onset_time(), first.onset_time()),
                                Listed(channels, std::mem_fn(&v1::NamedChannel::name))));
    later -= channels.size();
  }
  if (later > 0) lines.push_back(std::format("  {} began later.", Counted(later, "other channel")));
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
  if (pattern == v1::PATTERN_SILENT) return "it gives no value";
  if (pattern == v1::PATTERN_NOT_POSITIVE)
    return std::format("its price is {:.5g}", channel.observed());
  const int digits = DigitsToCompare(channel.observed(), channel.expected());
  if (pattern == v1::PATTERN_LIMIT) {
    return std::format("its {} was {:.{}g}, past its limit of {:.{}g}", quantity,
                       channel.observed(), digits, channel.expected(), digits);
  }
  std::string mean = std::format("its mean {} was {:.{}g} against {:.{}g} expected ({:+.3g})",
                                 quantity, channel.observed(), digits, channel.expected(), digits,
                                 channel.observed() - channel.expected());
  if (!channel.companions().empty()) {
    const double shift = channel.observed() - channel.expected();
    mean += std::format(", which is {:.3g} {} what {} {}", std::abs(shift),
                        shift < 0 ? "below" : "above", absl::StrJoin(channel.companions(), " and "),
                        channel.companions_size() == 1 ? "implies" : "imply");
  }
  if (channel.has_routine()) mean += "; " + RoutineBreakText(channel);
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
                             std::format("  It names {} of the stream's {}.", CountChannels(alarm),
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
      {"hidden-sum", "channels moving together beyond the common factors"},
      {"scattered", "channels moving together, though they are not neighbours"},
      {"pairs", "a set more correlated than its pairs usually are"},
      {"set-sum", "the channels of a set moving together"},
      {"box-sum", "a box of cells moving together"},
      {"pile", "channels landing in one narrow range"},
      {"jump", "a sudden jump"},
      {"departure", "a channel far from its own past"},
      {"surge", "several channels jumping at once"},
      {"shift", "a lasting shift"},
      {"drift", "a slow drift"},
      {"rise", "a channel staying above its forecast"},
      {"fall", "a channel staying below its forecast"},
      {"noisy", "more noise than usual"},
      {"calm", "less noise than usual"},
      {"breakaway", "a channel leaving its usual companions"},
      {"stuck", "one value repeating"},
      {"silent", "a channel giving no values"},
      {"not positive", "a price of zero or less"},
      {"missed", "a usual spike staying away"},
      {"limit", "a value past a limit"},
      {"apart", "a channel unlike its peers"},
      {"known fault", "the like of an alarm that was real"}};
  const auto found = kFindings.find(detector);
  return found == kFindings.end() ? "a change" : found->second;
}

}  // namespace

std::vector<std::string> Explain(const v1::Alarm& alarm, const v1::StreamConfig& config) {
  Lines lines = {std::format("Alarm {}: {}", alarm.id(), Headline(alarm))};
  const Describer describer(config.settings());
  AddTimes(alarm, describer, lines);
  AddRarity(alarm, lines);
  AddOpening(alarm, lines);
  AddOnsets(alarm, describer, lines);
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
