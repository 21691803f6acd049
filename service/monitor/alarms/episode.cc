#include "service/monitor/alarms/episode.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace lockstep {
namespace {

// An episode remembers only the strongest of its ended tracks.
constexpr size_t kPastEstimates = 4;
constexpr int kOpeningChannels = 5;

}  // namespace

void Episode::Open(uint64_t id, const Timeline& timeline) {
  alarm_.set_id(id);
  alarm_.set_opened_row(timeline.rows() - 1);
  if (const auto time = timeline.last_time()) *alarm_.mutable_opened_time() = ToTimestamp(*time);
  v1::Opening& opening = *alarm_.mutable_opening();
  opening.set_pattern(alarm_.pattern());
  opening.set_rarity(alarm_.rarity());
  opening.set_channels(alarm_.channels_size());
  if (!alarm_.groups().empty()) opening.set_group(alarm_.groups(0));
  opening.mutable_clearest()->Assign(
      alarm_.channels().begin(),
      alarm_.channels().begin() + std::min(alarm_.channels_size(), kOpeningChannels));
  paged_row_ = alarm_.opened_row();
}

void Episode::Step(const Baseline& baseline) {
  bool observed = !breaches_.empty();
  std::optional<Raises> on;
  for (Track& track : tracks_) {
    observed |= track.Step(baseline);
    if (track.clearly_on() && on != Raises::kVariance) on = track.raises();
  }
  for (ChannelChange& change : changes_) observed |= change.Step(baseline, on);
  observed_rows_ += observed ? 1 : 0;
}

bool Episode::IsOver(uint64_t row) const {
  return tracks_.empty() &&
         static_cast<float>(row - std::max(grown_row_, evident_row_)) >= kQuietRows &&
         std::ranges::none_of(changes_, &ChannelChange::displaced);
}

float Episode::DepartedSign(uint32_t channel) const {
  const auto found = std::ranges::lower_bound(departed_.channels, channel, {}, &Named::channel);
  return found != departed_.channels.end() && found->channel == channel
             ? std::copysign(1.F, found->score)
             : 0;
}

bool Episode::Escalates(uint64_t row) {
  const auto channels = static_cast<uint64_t>(alarm_.channels_size());
  // What shows in an event's first rows is part of what the page was for.
  const bool settled = static_cast<float>(row - paged_row_) > kQuietRows && paged_channels_ > 0;
  if (settled && alarm_.rarity() < kFarRarer * paged_rarity_ &&
      channels < kFarWider * paged_channels_)
    return false;
  paged_rarity_ = alarm_.rarity();
  paged_channels_ = channels;
  if (settled) paged_row_ = row;
  return settled;
}

void Episode::AddDeparted(std::span<const Named> named, v1::Scope scope, size_t at_once,
                          uint64_t row) {
  if (at_once > most_departed_) departed_.scope = scope;
  most_departed_ = std::max<uint64_t>(most_departed_, at_once);
  if (departed_.channels.empty()) departed_.onset = row;
  std::vector<Named>& all = departed_.channels;
  all.insert(all.end(), named.begin(), named.end());
  std::ranges::sort(all, {},
                    [](const Named& one) { return std::pair(one.channel, -std::abs(one.score)); });
  all.erase(std::ranges::unique(all, {}, &Named::channel).begin(), all.end());
  departed_.strength = 0;
  for (const Named& one : all) departed_.strength += one.score * one.score / 2;
}

void Episode::AddEvidence(std::string_view detector, float surprise, float threshold,
                          uint64_t row) {
  Raise(surprise);
  auto& all = *alarm_.mutable_evidence();
  const auto known = std::find_if(all.begin(), all.end(), [&](const v1::Evidence& evidence) {
    return evidence.detector() == detector;
  });
  v1::Evidence& evidence = known != all.end() ? *known : *all.Add();
  if (evidence.detector().empty()) {
    evidence.set_detector(std::string(detector));
    evidence.set_row(row);
  }
  if (surprise - threshold > evidence.score() - evidence.threshold()) {
    evidence.set_score(surprise);
    evidence.set_threshold(threshold);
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
  std::vector<uint32_t> channels = ChannelsOf(breaches_);
  for (const Track& track : tracks_) {
    for (const Member member : track.members()) channels.push_back(member.channel);
  }
  for (const ChangeEstimate& estimate : past_) {
    for (const Named& one : estimate.channels) channels.push_back(one.channel);
  }
  for (const Named& one : departed_.channels) channels.push_back(one.channel);
  std::ranges::sort(channels);
  channels.erase(std::unique(channels.begin(), channels.end()), channels.end());
  return channels;
}

std::vector<const ChangeEstimate*> Episode::Estimates() const {
  std::vector<const ChangeEstimate*> estimates;
  estimates.reserve(past_.size() + tracks_.size());
  for (const ChangeEstimate& estimate : past_) estimates.push_back(&estimate);
  for (const Track& track : tracks_) estimates.push_back(&track.estimate());
  if (!departed_.channels.empty()) estimates.push_back(&departed_);
  std::ranges::stable_sort(estimates, std::greater(), &ChangeEstimate::strength);
  return estimates;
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
  archive("departed", departed_)("most_departed", most_departed_)("surprise", surprise_)(
      "grown_row", grown_row_)("evident_row", evident_row_);
  archive("paged_row", paged_row_)("paged_rarity", paged_rarity_)("paged_channels",
                                                                  paged_channels_);
  archive.Channels("changes", changes_, channels_);
  std::ranges::sort(changes_, {}, &ChannelChange::channel);
  if (archive.Has("breaches")) archive.Channels("breaches", breaches_, channels_);
  std::ranges::sort(breaches_, {}, &Breach::channel);
  archive.Resized("tracks", tracks_, Track(channels_));
  archive.Resized("past", past_);
  archive.Channels("told_channels", told_channels_, channels_);
  std::erase_if(past_, [](const ChangeEstimate& estimate) { return estimate.channels.empty(); });
}

}  // namespace lockstep
