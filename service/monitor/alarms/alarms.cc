#include "service/monitor/alarms/alarms.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

namespace lockstep {
namespace {

// Each track costs a pass over every row. Past this many, new findings join the newest alarm.
constexpr size_t kMostTracks = 64;
// A group stands out from an event if it has this many channels, and the event this many times
// more.
constexpr size_t kStandOut = 6;
// Channels that leave their ranges within so many rows of each other are one event.
constexpr uint64_t kSpreadingRows = 32;

}  // namespace

Alarms::Alarms(const v1::StreamConfig& config, const ScanOrder& order, const Timeline& timeline,
               const Baseline& baseline, const Calibration& calibration)
    : context_{config, order, timeline, baseline, former_},
      calibration_(calibration),
      owners_(channels()),
      free_since_(channels()) {}

Outcome Alarms::Step(const Crossings& crossings, float threshold, double relearn_rows) {
  Outcome outcome;
  for (Episode& episode : episodes_) episode.Step(context_.baseline);
  // New events claim their channels before older ones look for more.
  std::set<uint64_t> changed;
  for (const Crossing& crossing : crossings.detectors) {
    if (!crossing.finding.seed.empty()) changed.insert(Admit(crossing, threshold).key());
  }
  if (const Episode* episode = AdmitDeparted(kSurgeName, crossings.surged, threshold))
    changed.insert(episode->key());
  if (const Episode* episode = AdmitDeparted(kDepartureName, crossings.departed, threshold))
    changed.insert(episode->key());
  for (Episode& episode : episodes_) {
    for (Track& track : episode.tracks()) {
      if (!track.WantsReview(row())) continue;
      Review(episode, track);
      changed.insert(episode.key());
    }
    const bool over = (episode.RetireEndedTracks() ? changed.insert(episode.key()), true : true) &&
                      episode.IsOver(row());
    const bool lasted =
        static_cast<double>(episode.observed_rows()) >= relearn_rows ||
        (!episode.opened() && static_cast<float>(episode.observed_rows()) >= 2 * kQuietRows &&
         !former_.empty());
    if (changed.contains(episode.key()) || std::has_single_bit(row() - episode.first_row()))
      Report(episode, outcome);
    if (!over && !lasted) continue;
    episode.Refresh(context_);
    Close(episode, over ? v1::CLOSE_REASON_RECOVERED : v1::CLOSE_REASON_LASTED, outcome);
    changed.insert(episode.key());
  }
  if (!changed.empty()) outcome.claims = Tidy();
  return outcome;
}

float Alarms::SurpriseOf(const Track& track) const {
  return track.seed().empty() ? 0
                              : calibration_.SurpriseAt(
                                    track.detector(), track.seed().front().channel, track.score());
}

float Alarms::ongoing_surprise() const {
  float highest = 0;
  for (const Episode& episode : episodes_) {
    for (const Track& track : episode.tracks()) {
      if (episode.opened() && track.clearly_on())
        highest = std::max(highest, std::min(SurpriseOf(track), episode.surprise()));
    }
  }
  return highest;
}

void Alarms::Report(Episode& episode, Outcome& outcome) {
  const bool news = episode.Refresh(context_);
  if (!episode.opened()) {
    if (!news) return;
    episode.Open(++opened_, context_.timeline);
    episode.Escalates(row());
    Tell(v1::AlarmEvent::KIND_OPENED, episode, outcome);
  } else if (episode.Escalates(row())) {
    Tell(v1::AlarmEvent::KIND_ESCALATED, episode, outcome);
  } else if (news) {
    Tell(v1::AlarmEvent::KIND_UPDATED, episode, outcome);
  }
}

Episode& Alarms::Admit(const Crossing& crossing, float threshold) {
  size_t tracks = 0;
  for (const Episode& episode : episodes_) tracks += episode.tracks().size();
  std::vector<uint64_t> free_rows;
  for (const Member member : crossing.finding.seed)
    free_rows.push_back(free_since_[member.channel]);
  const auto median = free_rows.begin() + std::ssize(free_rows) / 2;
  std::ranges::nth_element(free_rows, median);
  Track track(channels(), crossing, context_.baseline, row(), std::min(*median, row()));
  Episode& episode =
      tracks < kMostTracks ? EpisodeFor(track.seed(), crossing.surprise, &track) : episodes_.back();
  episode.AddEvidence(crossing.spec->name, crossing.surprise, threshold, row());
  Review(episode, track);
  if (tracks < kMostTracks) episode.tracks().push_back(std::move(track));
  return episode;
}

Episode* Alarms::AdmitDeparted(std::string_view source, std::span<const Departed> departed,
                               float threshold) {
  // A channel's further departures belong to its episode, unless they dwarf it.
  std::vector<Member> seed;
  float surprise = 0;
  for (const Departed& one : departed) {
    const auto owner = std::ranges::find(episodes_, owners_[one.channel], &Episode::key);
    const Member member = {one.channel, one.sign};
    if (owner != episodes_.end() && owner->DepartedSign(one.channel) != 0 &&
        !Overshadows({&member, 1}, one.surprise, nullptr, *owner)) {
      owner->AddEvidence(source, one.surprise, threshold, row());
      // The way back is a departure too.
      if (one.sign == owner->DepartedSign(one.channel) && true) owner->Prolong(row());
      continue;
    }
    seed.push_back(member);
    surprise = std::max(surprise, one.surprise);
  }
  if (seed.empty()) return nullptr;
  std::ranges::sort(seed, {}, &Member::channel);
  seed.erase(std::ranges::unique(seed, {}, &Member::channel).begin(), seed.end());
  Episode& episode = EpisodeFor(seed, surprise, nullptr);
  std::vector<float> scores(channels());
  for (uint32_t i = 0; i < channels(); ++i) {
    if (owners_[i] == 0 || owners_[i] == episode.key() ||
        std::ranges::binary_search(seed, i, {}, &Member::channel))
      scores[i] = source == kSurgeName ? context_.baseline.learned()->plain_errors()[i]
                                       : calibration_.DepartureScore(i);
  }
  std::vector<Named> named = NameChannels(context_.config.settings().prior(), scores, seed);
  // Each of these would have raised an alarm by itself.
  for (const Member member : seed) {
    if (source != kSurgeName && !std::ranges::contains(named, member.channel, &Named::channel))
      named.push_back({member.channel, scores[member.channel], 1});
  }
  for (const Named& one : named) owners_[one.channel] = episode.key();
  episode.AddDeparted(named, seed.size(), row());
  episode.AddEvidence(source, surprise, threshold, row());
  return &episode;
}

// A major event that begins later must not be filed under a minor one.
bool Alarms::Overshadows(std::span<const Member> seed, float surprise, const Track* track,
                         const Episode& episode) const {
  const uint64_t onset = track != nullptr ? track->estimate().onset : row();
  if (onset <= episode.first_row() + kSameOnsetRows || row() - onset > kSameOnsetRows) return false;
  const auto explains = [&](const Track& older) { return older.Explains(seed); };
  if (track != nullptr && (surprise < 1.5F * episode.opening_surprise() ||
                           std::ranges::any_of(episode.tracks(), explains)))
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
    return Overshadows(seed, surprise, track, episode) ||
           (track != nullptr && StandsOut(*track, episode));
  };
  for (Episode& episode : episodes_ | std::views::reverse) {
    const size_t shared = std::ranges::count_if(
        seed, [&](Member member) { return owners_[member.channel] == episode.key(); });
    const bool beyond_chance =
        shared > 1 && shared * channels() > 4 * seed.size() * episode.changes().size();
    if ((2 * shared >= seed.size() || beyond_chance) && !is_apart(episode)) return episode;
  }
  for (Episode& episode : episodes_ | std::views::reverse) {
    if (episode.first_row() == row()) return episode;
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
  std::vector<bool> is_taken(channels());
  for (uint32_t i = 0; i < channels(); ++i) {
    is_taken[i] = (owners_[i] != 0 && std::ranges::binary_search(rivals, owners_[i])) ||
                  (free_since_[i] > track.estimate().onset && owners_[i] != episode.key());
  }
  for (const Member member : track.seed()) {
    if (owners_[member.channel] == 0) is_taken[member.channel] = false;
  }
  std::vector<uint32_t> taken;
  for (uint32_t i = 0; i < channels(); ++i) {
    if (is_taken[i]) taken.push_back(i);
  }
  track.Review(context_.baseline, row(), context_.config.settings().prior(), taken);
  for (const Member member : track.members()) {
    if (!is_taken[member.channel]) owners_[member.channel] = episode.key();
  }
  episode.Raise(SurpriseOf(track));
}

Outcome Alarms::Accept(uint64_t id) {
  Outcome outcome;
  for (Episode& episode : episodes_) {
    if (id == 0 || id == episode.alarm().id()) Close(episode, v1::CLOSE_REASON_ACCEPTED, outcome);
  }
  if (id == 0) {
    outcome.ended.resize(channels());
    std::ranges::iota(outcome.ended, 0);
    outcome.new_normal = outcome.ended;
    former_.clear();
  }
  outcome.claims = Tidy();
  return outcome;
}

Outcome Alarms::FollowConfig() {
  Outcome outcome;
  for (Episode& episode : episodes_) {
    episode.RetireEndedTracks();
    if (episode.orphaned() || episode.Channels().empty()) {
      Close(episode, v1::CLOSE_REASON_RETIRED, outcome);
    } else {
      Report(episode, outcome);
    }
  }
  outcome.claims = Tidy();
  return outcome;
}

Outcome Alarms::Follow(const FollowRecord& record) {
  Outcome outcome;
  opened_ = record.last_id;
  for (Episode& episode : episodes_) {
    if (!episode.opened() || std::ranges::contains(record.open_ids, episode.alarm().id())) continue;
    episode.Open(++opened_, context_.timeline);
    Tell(v1::AlarmEvent::KIND_OPENED, episode, outcome);
  }
  return outcome;
}

void Alarms::Close(Episode& episode, v1::CloseReason reason, Outcome& outcome) {
  std::vector<uint32_t> channels = episode.Channels();
  // A later event has taken some over.
  std::erase_if(channels, [&](uint32_t channel) { return owners_[channel] > episode.key(); });
  for (const uint32_t channel : channels) free_since_[channel] = row() + 1;
  outcome.ended.append_range(channels);
  if (reason == v1::CLOSE_REASON_LASTED || reason == v1::CLOSE_REASON_ACCEPTED) {
    outcome.new_normal.append_range(channels);
    for (const ChannelChange& change : episode.changes()) {
      if (!change.displaced() || !std::ranges::binary_search(channels, change.channel)) continue;
      std::erase_if(former_, [&](const FormerLevel& one) { return one.channel == change.channel; });
      if (reason == v1::CLOSE_REASON_LASTED && episode.opened())
        former_.push_back(
            {change.channel,
             change.onset() + std::min<uint64_t>(change.onset(), kReferenceRows[kFar]),
             change.expectation()});
    }
    std::ranges::sort(former_, {}, &FormerLevel::channel);
  }
  episode.Close(reason, context_.timeline);
  if (episode.opened()) Tell(v1::AlarmEvent::KIND_CLOSED, episode, outcome);
}

void Alarms::Tell(v1::AlarmEvent::Kind kind, const Episode& episode, Outcome& outcome) {
  v1::AlarmEvent& event = outcome.events.emplace_back();
  event.set_revision(++revision_);
  event.set_kind(kind);
  event.set_row(row());
  *event.mutable_alarm() = episode.alarm();
}

Claims Alarms::Tidy() {
  std::erase_if(episodes_, std::mem_fn(&Episode::closed));
  std::vector<uint64_t> owners(channels());
  Claims claims;
  for (const Episode& episode : episodes_) {
    for (const uint32_t channel : episode.Channels()) {
      if (owners[channel] == 0 || owners_[channel] == episode.key())
        owners[channel] = episode.key();
    }
    for (const Track& track : episode.tracks())
      claims.reported[track.detector()].append_range(ChannelsOf(track.members()));
    // The common factors come and go by themselves, and the baseline has to keep up with them.
    if (episode.alarm().scope() != v1::SCOPE_COMMON)
      claims.held.append_range(ChannelsOf(episode.changes()));
  }
  owners_ = std::move(owners);
  return claims;
}

void Alarms::Describe(v1::StreamStatus& status) const {
  for (const Episode& episode : episodes_) {
    if (episode.opened()) status.add_open_alarm_ids(episode.alarm().id());
  }
  status.set_alarms(opened_);
  status.set_revision(revision_);
}

void Alarms::Persist(Archive& archive) {
  archive.Version("alarms", 1);
  archive("episodes_begun", episodes_begun_)("opened", opened_)("revision", revision_);
  archive.PerChannel("owners", owners_);
  archive.PerChannel("free_since", free_since_);
  archive.Channels("former", former_, channels());
  std::ranges::sort(former_, {}, &FormerLevel::channel);
  archive.Resized("episodes", episodes_, Episode(channels()));
}

}  // namespace lockstep
