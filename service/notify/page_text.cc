#include "service/notify/page_text.h"

#include <absl/strings/str_join.h>

#include <cmath>
#include <format>
#include <ranges>

#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/monitor/phrases.h"

namespace lockstep {
namespace {

constexpr int kChannelsInSummary = 5;
// Twice that of the default threshold, and so where an alarm that opened there would escalate.
constexpr double kCriticalRarity = 8;

std::string Movement(const v1::NamedChannel& channel, v1::Pattern pattern) {
  const double observed = channel.observed();
  const double expected = channel.expected();
  if (!std::isfinite(observed - expected)) return "has no value";
  const int digits = DigitsToCompare(observed, expected);
  if (pattern == v1::PATTERN_LIMIT)
    return std::format("is {1:.{0}g}, past its limit of {2:.{0}g}", digits, observed, expected);
  // The mean says little of a channel that swings both ways.
  if (pattern == v1::PATTERN_TOGETHER || pattern == v1::PATTERN_SPREAD)
    return std::format("swings up to {:.3g} from {:.5g}", std::abs(channel.largest_shift()),
                       expected);
  return std::format("is {1} from {2:.{0}g} to {3:.{0}g}", digits,
                     observed > expected ? "up" : "down", expected, observed);
}

}  // namespace

std::string ChannelNames(const v1::Alarm& alarm) {
  return absl::StrJoin(
      alarm.channels(), ", ",
      [](std::string* text, const v1::NamedChannel& channel) { *text += channel.name(); });
}

std::string Summary(const v1::AlarmEvent& event) {
  const bool over = event.paging() == v1::PAGING_RESOLVE || event.alarm().has_closed_row();
  if (!event.has_alarm()) return over ? "the feed has resumed" : "the feed has stopped";
  const v1::Alarm& alarm = event.alarm();
  return std::format("{}{}: {}{}{}{}",
                     event.kind() == v1::AlarmEvent::KIND_ESCALATED ? "escalated: " : "",
                     Headline(alarm), ChannelNames(WithClearest(alarm, kChannelsInSummary)),
                     alarm.channels_size() > kChannelsInSummary ? ", ..." : "",
                     over ? " (" + CloseReasonText(alarm.close_reason()) + ")" : "",
                     alarm.rarity() > 0 ? "; rarity " + RarityText(alarm.rarity()) : "");
}

std::string Since(const v1::Alarm& alarm) {
  const std::optional<Time> onset =
      alarm.has_onset_time() ? ToTime(alarm.onset_time()) : std::nullopt;
  return onset ? TimeText(*onset) : std::format("row {}", alarm.onset_row());
}

std::string Description(const v1::AlarmEvent& event) {
  if (!event.has_alarm()) return Summary(event);
  const v1::Alarm& alarm = event.alarm();
  std::string text = "Since " + Since(alarm) + ":";
  for (const v1::NamedChannel& channel : alarm.channels() | std::views::take(kChannelsInSummary))
    text += std::format("\n{} {}", channel.name(), Movement(channel, alarm.pattern()));
  if (const int64_t more =
          int64_t{CountChannels(alarm)} - std::min(alarm.channels_size(), kChannelsInSummary);
      more > 0)
    text += "\nand " + Counted(more, "more channel");
  if (alarm.has_correlation()) {
    text += std::format("\nCorrelation {:.2f}, and {:.2f} before", alarm.correlation(),
                        alarm.usual_correlation());
  }
  return alarm.rarity() > 0 ? text + "\nRarity " + RarityText(alarm.rarity()) : text;
}

std::string_view Severity(double rarity, uint32_t repeated_pages) {
  return rarity >= kCriticalRarity || repeated_pages > 0 ? "critical" : "warning";
}

}  // namespace lockstep
