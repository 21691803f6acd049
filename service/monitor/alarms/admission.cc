// Which episode new evidence belongs to, and which channels it may name.
#include <algorithm>
#include <ranges>

#include "service/monitor/alarms/alarms.h"
#include "service/stats/median.h"

namespace lockstep {
namespace {

// Each track costs a pass over every row. Past this many, new findings join the newest alarm.
constexpr size_t kMostTracks = 64;
// A group stands out from an event if it has this many channels, and the event this many times
// more.
constexpr size_t kStandOut = 6;
// A detector that passes the threshold by this factor on one row has seen something sudden.
constexpr float kGross = 1.5F;

}  // namespace

std::set<uint64_t> Alarms::AdmitCrossings(const Crossings& crossings) {
  std::set<uint64_t> keys;
  for (const Crossing& crossing : crossings.detectors) {
    if (!crossing.finding.seed.empty()) keys.insert(Admit(crossing).key());
  }
  if (const Episode* episode = AdmitDeparted(kSurgeName, crossings.surged))
    keys.insert(episode->key());
  if (const Episode* episode = AdmitDeparted(kDepartureName, crossings.departed))
    keys.insert(episode->key());
  return keys;
}

Episode& Alarms::Admit(const Crossing& crossing) {
  size_t tracks = 0;
  for (const Episode& episode : episodes_) tracks += episode.tracks().size();
  std::vector<uint64_t> free_rows;
  free_rows.reserve(crossing.finding.seed.size());
  for (const Member member : crossing.finding.seed)
    free_rows.push_back(free_since_[member.channel]);

  Track track(channels(), crossing, context_.baseline, row(), std::min(Median(free_rows), row()));
  Episode& episode = tracks < kMostTracks
                         ? EpisodeFor(track.seed(), crossing.surprise, &track)
                         : *std::ranges::find_if(
                               episodes_ | std::views::reverse,
                               [](const Episode& one) { return !one.tracks().empty(); });
  episode.AddEvidence(crossing.spec->name, crossing.surprise, threshold_, row());
  Review(episode, track);
  if (tracks < kMostTracks) episode.tracks().push_back(std::move(track));
  return episode;
}

Episode* Alarms::AdmitDeparted(std::string_view source, std::span<const Departed> departed) {
  // A channel's further departures belong to its episode, unless they dwarf it.
  std::vector<Member> seed;
  float surprise = 0;
  for (const Departed& one : departed) {
    const auto owner = std::ranges::find(episodes_, owners_[one.channel], &Episode::key);
    const Member member = {one.channel, one.sign};
    if (owner != episodes_.end() && owner->DepartedSign(one.channel) != 0 &&
        !Overshadows({&member, 1}, one.surprise, nullptr, *owner)) {
      owner->AddEvidence(source, one.surprise, threshold_, row());
      // The way back is a departure too.
      if (one.sign == owner->DepartedSign(one.channel)) owner->Prolong(row());
      continue;
    }
    seed.push_back(member);
    surprise = std::max(surprise, one.surprise);
  }
  if (seed.empty()) return nullptr;
  std::ranges::sort(seed, {}, &Member::channel);
  seed.erase(std::ranges::unique(seed, {}, &Member::channel).begin(), seed.end());
  Episode& episode = EpisodeFor(seed, surprise, nullptr);
  std::vector<float> scores(Padded(channels()));
  for (uint32_t i = 0; i < channels(); ++i) {
    if (owners_[i] == 0 || owners_[i] == episode.key() ||
        std::ranges::binary_search(seed, i, {}, &Member::channel))
      scores[i] = source == kSurgeName ? context_.baseline.learned()->plain_errors()[i]
                                       : calibration_.DepartureScore(i);
  }
  std::vector<Named> named =
      NameChannels(context_.config.settings().prior(), std::span(scores).first(channels()), seed);
  // Each of these would have raised an alarm by itself.
  for (const Member member : seed) {
    if (source != kSurgeName && !std::ranges::contains(named, member.channel, &Named::channel))
      named.push_back({member.channel, scores[member.channel], 1});
  }
  for (const Named& one : named) owners_[one.channel] = episode.key();
  episode.AddDeparted(named, ScopeOf(context_.baseline, scores, named.size()), seed.size(), row());
  episode.AddEvidence(source, surprise, threshold_, row());
  return &episode;
}

// A major event that begins later must not be filed under a minor one.
bool Alarms::Overshadows(std::span<const Member> seed, float surprise, const Track* track,
                         const Episode& episode) const {
  const uint64_t onset = track != nullptr ? track->estimate().onset : row();
  if (onset <= episode.first_row() + kSameOnsetRows || row() - onset > kSameOnsetRows) return false;
  const auto explains = [&](const Track& older) { return older.Explains(seed); };
  if (track != nullptr &&
      (surprise < kGross * threshold_ || std::ranges::any_of(episode.tracks(), explains)))
    return false;
  const auto others = std::ranges::count_if(
      seed, [&](Member member) { return owners_[member.channel] != episode.key(); });
  const size_t before = track != nullptr ? episode.changes().size() : episode.most_departed();
  return static_cast<size_t>(others) >= kFarWider * (before + 1) ||
         (track == nullptr && ToRarity(surprise) > kFarRarer * ToRarity(episode.surprise()));
}

// The alarm that holds half of the seed or, failing that, one that is still spreading, began with
// it, or whose own evidence already pointed there.
Episode& Alarms::EpisodeFor(std::span<const Member> seed, float surprise, const Track* track) {
  const auto is_apart = [&](const Episode& episode) {
    return episode.breach() != v1::PATTERN_UNSPECIFIED ||
           Overshadows(seed, surprise, track, episode) ||
           (track != nullptr && StandsOut(*track, episode));
  };
  for (Episode& episode : episodes_ | std::views::reverse) {
    const size_t shared = std::ranges::count_if(
        seed, [&](Member member) { return owners_[member.channel] == episode.key(); });
    const bool beyond_chance =
        shared > 1 && shared * channels() > 4 * seed.size() * episode.changes().size();
    // What is excused must not open an alarm on the channels that chance put beside it.
    const bool excused = shared > 0 && !episode.opened();
    if ((2 * shared >= seed.size() || beyond_chance || excused) && !is_apart(episode))
      return episode;
  }
  for (Episode& episode : episodes_ | std::views::reverse) {
    if (episode.first_row() == row() && episode.breach() == v1::PATTERN_UNSPECIFIED) return episode;
    if (is_apart(episode) || !episode.opened()) continue;
    const auto explains = [&](const Track& older) {
      return older.Explains(seed) || (track != nullptr && older.Causes(*track));
    };
    if (row() - episode.grown_row() <= kSpreadingRows ||
        (track != nullptr &&
         track->MayHaveBegunAt(episode.alarm().onset_row(), context_.baseline)) ||
        std::ranges::any_of(episode.tracks(), explains)) {
      return episode;
    }
  }
  return episodes_.emplace_back(channels(), ++episodes_begun_, row());
}

// A small group that moves together by itself is news even amid a stream-wide event.
bool Alarms::StandsOut(const Track& track, const Episode& episode) const {
  return track.estimate().pattern == v1::PATTERN_TOGETHER &&
         track.estimate().scope == v1::SCOPE_SPECIFIC && track.seed().size() >= kStandOut &&
         static_cast<size_t>(episode.alarm().channels_size()) > kStandOut * track.seed().size();
}

void Alarms::Review(Episode& episode, Track& track) {
  std::vector<uint64_t> rivals;
  for (const Episode& other : episodes_) {
    if (&other != &episode && !StandsOut(track, other)) rivals.push_back(other.key());
  }
  // Another event, open or over, accounts for what a channel did, unless the detector chose it.
  std::vector<uint32_t> chosen = ChannelsOf(track.seed());
  std::ranges::sort(chosen);
  const uint64_t onset = track.estimate().onset;
  std::vector<uint32_t> taken;
  for (uint32_t i = 0, count = channels(); i < count; ++i) {
    const uint64_t owner = owners_[i];
    if (owner == 0 ? free_since_[i] > onset && !std::ranges::binary_search(chosen, i)
                   : owner != episode.key() &&
                         (free_since_[i] > onset || std::ranges::binary_search(rivals, owner)))
      taken.push_back(i);
  }
  track.Review(context_.baseline, row(), context_.config.settings().prior(), taken);
  for (const Member member : track.members()) {
    if (!std::ranges::binary_search(taken, member.channel)) owners_[member.channel] = episode.key();
  }
  episode.Raise(SurpriseOf(track));
}

}  // namespace lockstep
