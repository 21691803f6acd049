// What an episode's alarm says.
#include <algorithm>
#include <cmath>
#include <map>

#include "service/monitor/alarms/episode.h"
#include "service/monitor/grid.h"
#include "service/stats/median.h"

namespace lockstep {
namespace {

// An estimate adds its channels to the alarm if it has this share of the strongest one's strength.
constexpr float kTellingShare = 0.25F;
// Times as far as an event that was judged normal.
constexpr double kClearlyLarger = 1.5;

// Each channel as the strongest estimate that names it has it, in the scan order.
std::vector<Named> TellingChannels(std::span<const ChangeEstimate* const> estimates,
                                   const ChangeEstimate& departed) {
  std::vector<Named> channels;
  for (const ChangeEstimate* estimate : estimates) {
    if (estimate == &departed || estimate->strength < kTellingShare * estimates.front()->strength)
      continue;
    channels.insert(channels.end(), estimate->channels.begin(), estimate->channels.end());
  }
  // Each of these stands by itself, but its score is that of a single row.
  channels.append_range(departed.channels);
  std::ranges::stable_sort(channels, {}, &Named::channel);
  const auto same = [](const auto& a, const auto& b) { return a.channel == b.channel; };
  channels.erase(std::unique(channels.begin(), channels.end(), same), channels.end());
  return channels;
}

const Companions::Link* LinkOf(uint32_t channel, const Context& context) {
  const Companions* companions = context.baseline.companions();
  return companions != nullptr ? companions->LinkOf(channel) : nullptr;
}

// A step up and the step back are each a move together, and a large error.
v1::Pattern ToldPattern(v1::Pattern found, bool widened, bool shifted) {
  if (widened) return v1::PATTERN_SPREAD;
  const bool may_be_a_step = found == v1::PATTERN_TOGETHER || found == v1::PATTERN_SPREAD;
  return may_be_a_step && shifted ? v1::PATTERN_SHIFT : found;
}

bool IsExcused(const v1::Channel& rules, double shift) {
  return std::abs(shift) < rules.min_shift() ||
         rules.direction() == (shift > 0 ? v1::DIRECTION_DOWN : v1::DIRECTION_UP);
}

bool IsWayBack(const ChannelChange& change, const Context& context) {
  const auto former =
      std::ranges::lower_bound(context.former, change.channel, {}, &FormerLevel::channel);
  if (former == context.former.end() || former->channel != change.channel ||
      context.timeline.rows() > former->until)
    return false;
  const double way_back = former->expectation.level - change.expectation().level;
  return change.shift() * way_back > 0 &&
         std::abs(change.shift()) <
             std::abs(way_back) + 2 * kUsualSpreads * former->expectation.spread;
}

// Whether it is no clearly larger than an event that was judged normal before this one began.
bool IsLikeNormal(const ChannelChange& change, v1::Pattern pattern, uint64_t row,
                  const Context& context) {
  const auto is_like = [&](const JudgedChannel& judged) {
    const double times = change.largest_shift() / judged.named->largest_shift();
    const bool is_far = change.went_far() && times > 0;
    return IsInForce(*judged.verdict, row) &&
           (is_far ||
            (pattern == judged.verdict->alarm().pattern() && pattern != v1::PATTERN_SHIFT)) &&
           (std::abs(times) < kClearlyLarger || !change.went_far());
  };
  return std::ranges::any_of(
      std::ranges::equal_range(context.normal, change.channel, {}, &JudgedChannel::channel),
      is_like);
}

}  // namespace

bool Episode::IsRepair(const Context& context) const {
  return !opened() && !changes_.empty() &&
         std::ranges::all_of(
             changes_, [&](const ChannelChange& change) { return IsWayBack(change, context); });
}

const ChannelChange& Episode::ChangeOf(uint32_t channel) const {
  return *std::ranges::lower_bound(changes_, channel, {}, &ChannelChange::channel);
}

void Episode::Follow(std::span<const Named> channels, uint64_t onset, const Context& context) {
  const uint64_t row = context.timeline.rows() - 1;
  std::vector<ChannelChange> changes;
  changes.reserve(channels.size());
  for (const Named& one : channels) {
    const auto known = std::ranges::lower_bound(changes_, one.channel, {}, &ChannelChange::channel);
    const bool is_new = known == changes_.end() || known->channel != one.channel;
    const bool departed = DepartedSign(one.channel) != 0;
    changes.push_back(is_new ? ChannelChange(context.baseline, one.channel, departed ? row : onset,
                                             context.timeline)
                             : *known);
    if (is_new && departed) grown_row_ = row;
  }
  changes_ = std::move(changes);
}

// A shift trips other detectors too, so a channel whose shift is excused is left out altogether.
void Episode::DropExcused(std::vector<Named>& channels, v1::Pattern pattern,
                          const Context& context) const {
  const auto clearest = [&] {
    float most = 0;
    for (const Named& one : channels) most = std::max(most, std::abs(one.score));
    return most;
  };
  std::vector<uint32_t> shifted;
  for (const ChangeEstimate* estimate : Estimates()) {
    if (estimate->pattern == v1::PATTERN_SHIFT)
      shifted.append_range(ChannelsOf(estimate->channels));
  }
  std::ranges::sort(shifted);
  const float needed = std::min(clearest(), kClearScore);
  std::erase_if(channels, [&](const Named& one) {
    const ChannelChange& change = ChangeOf(one.channel);
    // One that is past a limit has that alarm.
    return IsWayBack(change, context) || IsLikeNormal(change, pattern, first_row_, context) ||
           (!opened() && context.limited_until[one.channel] > first_row_) ||
           (IsExcused(context.order.ChannelAt(context.config, one.channel), change.shift()) &&
            std::ranges::binary_search(shifted, one.channel));
  });
  // What is left may only have been named by chance beside the excused channels.
  if (clearest() < needed) channels.clear();
}

// Gives each score the sign that the pattern calls for.
void Episode::DescribePattern(const ChangeEstimate& lead, std::vector<Named>& channels,
                              const Context& context) {
  const uint64_t row = context.timeline.rows() - 1;
  const auto most_are = [&](bool (ChannelChange::*is)() const) {
    const auto count = std::ranges::count_if(
        channels, [&](const Named& one) { return (ChangeOf(one.channel).*is)(); });
    return 2 * count > std::ssize(channels);
  };
  const bool widened = lead.pattern == v1::PATTERN_SHIFT && most_are(&ChannelChange::IsSpread);
  alarm_.set_pattern(ToldPattern(lead.pattern, widened, most_are(&ChannelChange::IsShifted)));
  alarm_.set_scope(lead.scope);
  std::vector<Member> members;
  for (Named& one : channels) {
    const bool leads = std::ranges::binary_search(lead.channels, one.channel, {}, &Named::channel);
    members.push_back({one.channel, std::copysign(1.F, one.score)});
    if (alarm_.pattern() == v1::PATTERN_SHIFT)
      one.score = std::copysign(one.score, static_cast<float>(ChangeOf(one.channel).shift()));
    if (alarm_.pattern() == v1::PATTERN_SPREAD && (widened || !leads))
      one.score = std::abs(one.score);
  }
  // The alarm began no later than its first sign, even if a stronger one followed.
  uint64_t onset = lead.onset;
  if (lead.pattern == v1::PATTERN_SHIFT && !departed_.channels.empty()) {
    onset = row;
    for (const Named& one : departed_.channels)
      onset = std::min(onset, ChangeOf(one.channel).onset());
  }
  if (onset <= first_row_ || !opened()) {
    alarm_.set_onset_row(onset);
    if (const auto time = context.timeline.TimeOf(onset))
      *alarm_.mutable_onset_time() = ToTimestamp(*time);
  }
  const size_t lasted = row + 1 - lead.onset;
  const bool correlated =
      alarm_.pattern() == v1::PATTERN_TOGETHER || alarm_.pattern() == v1::PATTERN_PILE;
  if (correlated) members = AlignSigns(context.baseline, std::move(members), lasted);
  const float since = correlated ? MeanCorrelation(context.baseline, members, 0, lasted) : kMissing;
  if (std::isnan(since)) {
    alarm_.clear_correlation();
    alarm_.clear_usual_correlation();
    return;
  }
  alarm_.set_correlation(since);
  // Once the rows before the onset are mostly gone, the last figure stands.
  if (alarm_.has_usual_correlation() && lasted > context.baseline.known_rows() / 3) return;
  const float before =
      MeanCorrelation(context.baseline, members, lasted, context.baseline.known_rows());
  if (!std::isnan(before)) alarm_.set_usual_correlation(before);
}

void Episode::DescribeChannels(std::vector<Named> channels, const Context& context) {
  const ScanOrder& order = context.order;
  std::vector<uint32_t> positions = ChannelsOf(channels);
  const std::vector<std::string> groups = order.GroupsCovering(positions);
  alarm_.mutable_groups()->Assign(groups.begin(), groups.end());
  if (!order.arrangement().grid.shape.empty()) {
    for (uint32_t& cell : positions) cell = order.columns()[cell];
    *alarm_.mutable_box() = BoxAround(order.arrangement().grid.shape, positions);
  }
  std::ranges::stable_sort(channels, std::greater(), [](auto& one) { return std::abs(one.score); });
  // How a routine was broken is clear at the time, and no longer once its next time is due.
  std::map<std::string, v1::NamedChannel> told;
  for (const v1::NamedChannel& named : alarm_.channels()) {
    if (named.has_routine()) told[named.name()] = named;
  }
  alarm_.clear_channels();
  for (const Named& one : channels) {
    const ChannelChange& change = ChangeOf(one.channel);
    v1::NamedChannel& named = AddChannel(one.channel, change.onset(), context);
    named.set_weight(one.weight);
    named.set_score(one.score);
    named.set_observed(change.observed());
    named.set_expected(change.expected());
    named.set_largest_shift(change.largest_shift());
    if (const std::optional<double> level = change.FaultLevel()) named.set_fault_level(*level);
    if (const std::optional<Time> time = change.onset_time())
      *named.mutable_onset_time() = ToTimestamp(*time);
    if (const Companions::Link* link = LinkOf(one.channel, context)) {
      for (const uint32_t source : link->companions())
        named.add_companions(order.ChannelAt(context.config, source).name());
    }
    AddRoutine(one.channel, change.largest_shift(), v1::ROUTINE_BREAK_OFF_SCHEDULE, context, named);
    if (const auto before = told.find(named.name()); before != told.end()) {
      *named.mutable_routine() = before->second.routine();
      named.set_routine_break(before->second.routine_break());
    }
  }
  if (alarm_.pattern() == v1::PATTERN_SHIFT) BlameCompanions(context);
}

// When several followers leave a companion in step, it is the companion that has moved.
void Episode::BlameCompanions(const Context& context) {
  std::map<uint32_t, std::vector<double>> shifts;
  for (const ChannelChange& change : changes_) {
    const Companions::Link* link = LinkOf(change.channel, context);
    for (size_t k = 0; link != nullptr && k < link->count; ++k)
      shifts[link->sources[k]].push_back(-change.shift() / link->slopes[k]);
  }
  for (auto& [source, own] : shifts) {
    const v1::Channel& rules = context.order.ChannelAt(context.config, source);
    const double shift = Median(own);
    const double value = context.baseline.values()[source];
    const auto agree = std::ranges::count_if(own, [&](double one) { return one * shift > 0; });
    const auto all = std::ranges::count_if(
        context.baseline.companions()->links(), [&](const Companions::Link& link) {
          return std::ranges::contains(link.companions(), source);
        });
    if (agree < 2 || 3 * agree < all || rules.input() || std::isnan(value)) continue;
    auto& channels = *alarm_.mutable_channels();
    if (const auto own = std::ranges::find(channels, rules.name(), &v1::NamedChannel::name);
        own != channels.end())
      channels.erase(own);
    v1::NamedChannel& named = AddChannel(source, alarm_.onset_row(), context);
    named.set_weight(1);
    named.set_score(std::copysign(alarm_.channels(0).score(), shift));
    named.set_observed(value);
    named.set_expected(value - shift);
    named.set_largest_shift(shift);
    std::rotate(channels.pointer_begin(), channels.pointer_end() - 1, channels.pointer_end());
  }
}

v1::NamedChannel& Episode::AddChannel(uint32_t channel, uint64_t onset, const Context& context) {
  v1::NamedChannel& named = *alarm_.add_channels();
  named.set_name(context.order.ChannelAt(context.config, channel).name());
  named.set_onset_row(onset);
  if (const std::optional<Time> time = context.timeline.TimeOf(onset))
    *named.mutable_onset_time() = ToTimestamp(*time);
  return named;
}

void Episode::AddRoutine(uint32_t channel, double shift, v1::RoutineBreak otherwise,
                         const Context& context, v1::NamedChannel& named) {
  const Habits* habits = context.baseline.habits();
  const Habit* habit = habits != nullptr ? habits->Like(channel, shift) : nullptr;
  if (habit == nullptr) return;
  *named.mutable_routine() = RoutineOf(*habit, named.name());
  const bool at_last_time =
      habit->fault != v1::ROUTINE_BREAK_UNSPECIFIED && otherwise != v1::ROUTINE_BREAK_MISSED;
  named.set_routine_break(at_last_time ? habit->fault : otherwise);
}

std::vector<uint32_t> Episode::DescribeEstimates(const Context& context) {
  const std::vector<const ChangeEstimate*> estimates = Estimates();
  if (estimates.empty()) return {};
  // Departures say only that channels are far off. A track of like strength says how.
  const ChangeEstimate* lead = estimates.front();
  if (lead == &departed_ && estimates.size() > 1 && estimates[1]->pattern == v1::PATTERN_TOGETHER &&
      estimates[1]->strength > kTellingShare * lead->strength)
    lead = estimates[1];
  std::vector<Named> channels = TellingChannels(estimates, departed_);
  Follow(channels, lead->onset, context);
  DropExcused(channels, lead->pattern, context);
  // It takes two to move together. The track may yet find the second.
  const bool needs_two =
      lead->pattern == v1::PATTERN_TOGETHER && estimates.size() == 1 && !opened();
  if (channels.size() < (needs_two ? 2 : 1)) return {};
  DescribePattern(*lead, channels, context);

  std::vector<uint32_t> positions = ChannelsOf(channels);
  DescribeChannels(std::move(channels), context);
  return positions;
}

bool Episode::Refresh(const Context& context) {
  const v1::Pattern before = alarm_.pattern();
  std::vector<uint32_t> positions =
      breaches_.empty() ? DescribeEstimates(context) : DescribeBreaches(context);
  if (positions.empty()) return false;
  alarm_.set_rarity(ToRarity(surprise_));

  const uint64_t row = context.timeline.rows() - 1;
  const auto detectors = static_cast<uint64_t>(alarm_.evidence_size());
  if (alarm_.pattern() == before && positions == told_channels_ && detectors == told_detectors_ &&
      row - told_row_ <= told_row_ - alarm_.onset_row()) {
    return false;
  }
  told_channels_ = std::move(positions);
  told_detectors_ = detectors;
  told_row_ = row;
  return true;
}

}  // namespace lockstep
