#include "service/monitor/alarms/episode.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "service/monitor/grid.h"

namespace lockstep {
namespace {

constexpr size_t kPastEstimates = 4;
// A estimate adds its channels to the alarm if it has this share of the strongest one's strength.
constexpr float kTellingShare = 0.25F;
// A channel with this score would raise an alarm by itself.
constexpr float kClearScore = 5;

// Each channel as the strongest estimate that names it has it, in the scan order.
std::vector<ChannelChange> TellingChannels(std::span<const ChangeEstimate* const> estimates) {
  std::vector<ChannelChange> channels;
  for (const ChangeEstimate* estimate : estimates) {
    if (estimate->strength < kTellingShare * estimates.front()->strength) break;
    channels.insert(channels.end(), estimate->channels.begin(), estimate->channels.end());
  }
  std::ranges::stable_sort(channels, {}, &ChannelChange::channel);
  const auto same = [](const auto& a, const auto& b) { return a.channel == b.channel; };
  channels.erase(std::unique(channels.begin(), channels.end(), same), channels.end());
  return channels;
}

bool IsExcused(const v1::Channel& rules, const Comparison& values) {
  const double shift = values.observed - values.expected;
  return std::abs(shift) < rules.min_shift() ||
         rules.direction() == (shift > 0 ? v1::DIRECTION_DOWN : v1::DIRECTION_UP);
}

// A shift trips other detectors too, so a channel whose shift is excused is left out altogether.
void DropExcused(std::vector<ChannelChange>& channels,
                 std::span<const ChangeEstimate* const> estimates, const v1::StreamConfig& config,
                 const ScanOrder& order) {
  std::unordered_map<uint32_t, bool> excused;  // as the strongest estimate has it
  for (const ChangeEstimate* estimate : estimates) {
    if (estimate->pattern != v1::PATTERN_SHIFT) continue;
    for (const ChannelChange& one : estimate->channels) {
      const v1::Channel& rules = order.ChannelAt(config, one.channel);
      if (rules.min_shift() == 0 && rules.direction() == v1::DIRECTION_UNSPECIFIED) continue;
      excused.try_emplace(one.channel, IsExcused(rules, one.values));
    }
  }
  if (excused.empty()) return;
  const auto clearest = [&] {
    float most = 0;
    for (const ChannelChange& one : channels) most = std::max(most, std::abs(one.score));
    return most;
  };
  const float needed = std::min(clearest(), kClearScore);
  std::erase_if(channels, [&](const ChannelChange& one) { return excused[one.channel]; });
  // What is left may only have been named by chance beside the excused channels.
  if (clearest() < needed) channels.clear();
}

}  // namespace

void Episode::Open(uint64_t id, const Timeline& timeline) {
  alarm_.set_id(id);
  alarm_.set_opened_row(timeline.rows() - 1);
  if (const auto time = timeline.last_time()) *alarm_.mutable_opened_time() = ToTimestamp(*time);
}

void Episode::Step(const Baseline& baseline) {
  bool observed = false;
  for (Track& track : tracks_) observed |= track.Step(baseline);
  observed_rows_ += observed ? 1 : 0;
}

void Episode::AddEvidence(const Crossing& crossing, uint64_t row) {
  auto& all = *alarm_.mutable_evidence();
  const auto known = std::find_if(all.begin(), all.end(), [&](const v1::Evidence& evidence) {
    return evidence.detector() == crossing.name;
  });
  v1::Evidence& evidence = known != all.end() ? *known : *all.Add();
  if (evidence.detector().empty()) {
    evidence.set_detector(std::string(crossing.name));
    evidence.set_row(row);
  }
  if (crossing.score - crossing.threshold > evidence.score() - evidence.threshold()) {
    evidence.set_score(crossing.score);
    evidence.set_threshold(crossing.threshold);
  }
}

bool Episode::RetireEndedTracks() {
  for (const Track& track : tracks_) {
    if (track.ended() && !track.estimate().channels.empty()) past_.push_back(track.estimate());
  }
  if (std::erase_if(tracks_, std::mem_fn(&Track::ended)) == 0) return false;
  std::ranges::stable_sort(past_, std::greater(), &ChangeEstimate::strength);
  if (past_.size() > kPastEstimates) past_.resize(kPastEstimates);
  return true;
}

std::vector<uint32_t> Episode::Channels() const {
  std::vector<uint32_t> channels;
  for (const Track& track : tracks_) {
    for (const Member member : track.members()) channels.push_back(member.channel);
  }
  for (const ChangeEstimate& estimate : past_) {
    for (const ChannelChange& one : estimate.channels) channels.push_back(one.channel);
  }
  std::ranges::sort(channels);
  channels.erase(std::unique(channels.begin(), channels.end()), channels.end());
  return channels;
}

std::vector<const ChangeEstimate*> Episode::Estimates() const {
  std::vector<const ChangeEstimate*> estimates;
  estimates.reserve(past_.size() + tracks_.size());
  for (const ChangeEstimate& estimate : past_) estimates.push_back(&estimate);
  for (const Track& track : tracks_) estimates.push_back(&track.estimate());
  std::ranges::stable_sort(estimates, std::greater(), &ChangeEstimate::strength);
  return estimates;
}

void Episode::DescribeLead(const ChangeEstimate& lead, const Timeline& timeline) {
  alarm_.set_pattern(lead.pattern);
  alarm_.set_scope(lead.scope);
  // The alarm began no later than its first estimate, even if a stronger one followed.
  if (lead.onset <= first_row_ || !opened()) {
    alarm_.set_onset_row(lead.onset);
    if (const auto time = timeline.TimeOf(lead.onset)) {
      *alarm_.mutable_onset_time() = ToTimestamp(*time);
    }
  }
  alarm_.clear_correlation();
  alarm_.clear_usual_correlation();
  if (!std::isnan(lead.correlation)) {
    alarm_.set_correlation(lead.correlation);
    alarm_.set_usual_correlation(lead.usual_correlation);
  }
}

bool Episode::Refresh(const v1::StreamConfig& config, const ScanOrder& order,
                      const Timeline& timeline) {
  const std::vector<const ChangeEstimate*> estimates = Estimates();
  if (estimates.empty()) return false;
  std::vector<ChannelChange> channels = TellingChannels(estimates);
  DropExcused(channels, estimates, config, order);
  if (channels.empty()) return false;
  const ChangeEstimate& lead = *estimates.front();
  const bool same_pattern = alarm_.pattern() == lead.pattern;
  DescribeLead(lead, timeline);

  std::vector<uint32_t> positions = ChannelsOf(channels);
  const std::vector<std::string> groups = order.GroupsCovering(positions);
  alarm_.mutable_groups()->Assign(groups.begin(), groups.end());
  if (!order.arrangement().grid.shape.empty()) {
    std::vector<uint32_t> cells = positions;
    for (uint32_t& cell : cells) cell = order.columns()[cell];
    *alarm_.mutable_box() = BoxAround(order.arrangement().grid.shape, cells);
  }
  std::ranges::stable_sort(channels, std::greater(), [](auto& one) { return std::abs(one.score); });
  alarm_.clear_channels();
  for (const ChannelChange& one : channels) {
    v1::NamedChannel& named = *alarm_.add_channels();
    named.set_name(order.ChannelAt(config, one.channel).name());
    named.set_weight(one.weight);
    named.set_score(one.score);
    named.set_observed(one.values.observed + one.values.cycles);
    named.set_expected(one.values.expected + one.values.cycles);
  }

  const uint64_t row = timeline.rows() - 1;
  const auto detectors = static_cast<uint64_t>(alarm_.evidence_size());
  if (same_pattern && positions == told_channels_ && detectors == told_detectors_ &&
      row - told_row_ <= told_row_ - alarm_.onset_row()) {
    return false;
  }
  told_channels_ = std::move(positions);
  told_detectors_ = detectors;
  told_row_ = row;
  return true;
}

void Episode::Close(v1::CloseReason reason, const Timeline& timeline) {
  alarm_.set_close_reason(reason);
  alarm_.set_closed_row(timeline.rows() - 1);
  if (const auto time = timeline.last_time()) *alarm_.mutable_closed_time() = ToTimestamp(*time);
}

void Episode::Persist(Archive& archive) {
  archive.Version("alarm", 1);
  archive("key", key_)("first_row", first_row_)("observed_rows", observed_rows_)("alarm", alarm_)(
      "told_detectors", told_detectors_)("told_row", told_row_);
  archive.Resized("tracks", tracks_, Track(channels_));
  archive.Resized("past", past_);
  archive.Channels("told_channels", told_channels_, channels_);
  std::erase_if(past_, [](const ChangeEstimate& estimate) { return estimate.channels.empty(); });
}

}  // namespace lockstep
