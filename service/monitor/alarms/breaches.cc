// The episodes that breaches open. Each has one pattern, and lasts for as long as they keep coming.
#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "service/base/wording.h"
#include "service/monitor/alarms/alarms.h"

namespace lockstep {

void Episode::AddBreaches(std::span<const Breach> breaches, float threshold, uint64_t row) {
  // The latest of each channel.
  breaches_.insert_range(breaches_.begin(), breaches);
  std::ranges::stable_sort(breaches_, {}, &Breach::channel);
  const size_t before = breaches_.size() - breaches.size();
  breaches_.erase(std::ranges::unique(breaches_, {}, &Breach::channel).begin(), breaches_.end());
  if (breaches_.size() > before) grown_row_ = row;
  evident_row_ = row;
  const Breach rarest = std::ranges::max(breaches, {}, &Breach::surprise);
  AddEvidence(Words(v1::Pattern_Name(rarest.pattern), "PATTERN_"), rarest.surprise, threshold, row);
}

v1::Pattern Episode::breach() const {
  return breaches_.empty() ? v1::PATTERN_UNSPECIFIED : breaches_.front().pattern;
}

bool Episode::HasBreach(uint32_t channel) const {
  return std::ranges::binary_search(breaches_, channel, {}, &Breach::channel);
}

std::vector<uint32_t> Episode::DescribeBreaches(const Context& context) {
  alarm_.set_pattern(breach());
  alarm_.set_scope(v1::SCOPE_SPECIFIC);
  alarm_.clear_channels();
  std::vector<Breach> clearest = breaches_;
  std::ranges::stable_sort(clearest, std::greater(), &Breach::surprise);
  for (const Breach& one : clearest) {
    v1::NamedChannel& named = AddChannel(
        one.channel, evident_row_ + 1 - std::min<uint64_t>(one.rows, evident_row_ + 1), context);
    const double shift = std::isnan(one.observed) ? 0 : one.observed - one.expected;
    named.set_weight(1);
    named.set_score(std::copysign(std::sqrt(2 * one.surprise), shift));
    named.set_observed(one.observed);
    named.set_expected(one.expected);
    named.set_largest_shift(shift);
    if (one.pattern == v1::PATTERN_MISSED)
      AddRoutine(one.channel, -shift, v1::ROUTINE_BREAK_MISSED, context, named);
    if (opened() || (&one != clearest.data() && named.onset_row() >= alarm_.onset_row())) continue;
    alarm_.set_onset_row(named.onset_row());
    if (named.has_onset_time()) *alarm_.mutable_onset_time() = named.onset_time();
  }
  return ChannelsOf(breaches_);
}

// A channel's breach goes to the episode that has it, or else to one that is still spreading.
std::set<uint64_t> Alarms::AdmitBreaches(std::span<const Breach> breaches) {
  std::map<uint64_t, std::vector<Breach>> by_episode;
  for (const Breach& breach : breaches) {
    // The alarm that made a fault known is still telling of it.
    if (breach.pattern == v1::PATTERN_KNOWN_FAULT &&
        std::ranges::any_of(episodes_, [&](const Episode& one) {
          return one.key() == owners_[breach.channel] && IsJudgedReal(one);
        }))
      continue;
    auto alike = episodes_ | std::views::filter([&](const Episode& one) {
                   return one.breach() == breach.pattern;
                 });
    auto found = std::ranges::find_if(
        alike, [&](const Episode& one) { return one.HasBreach(breach.channel); });
    if (found == alike.end())
      found = std::ranges::find_if(
          alike, [&](const Episode& one) { return row() - one.grown_row() <= kSpreadingRows; });
    const bool is_new = found == alike.end();
    Episode& episode =
        is_new ? episodes_.emplace_back(channels(), ++episodes_begun_, row()) : *found;
    if (is_new) episode.AddBreaches({&breach, 1}, threshold_, row());
    by_episode[episode.key()].push_back(breach);
    if (breach.pattern == v1::PATTERN_LIMIT || breach.pattern == v1::PATTERN_KNOWN_FAULT)
      limited_until_[breach.channel] = row() + 1;
  }
  std::set<uint64_t> grown;
  for (const auto& [key, own] : by_episode) {
    Episode& episode = *std::ranges::find(episodes_, key, &Episode::key);
    episode.AddBreaches(own, threshold_, row());
    if (episode.grown_row() == row()) grown.insert(key);
  }
  return grown;
}

}  // namespace lockstep
