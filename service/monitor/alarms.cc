#include "service/monitor/alarms.h"

#include <algorithm>
#include <set>

namespace lockstep {
namespace {

// Each track costs a pass over every row. Past this many, new findings join the newest alarm.
constexpr size_t kMostTracks = 64;
// Changes that begin this close together are one event.
constexpr uint64_t kSameOnsetRows = 4;

}  // namespace

Alarms::Alarms(const v1::StreamConfig& config, const ScanOrder& order, const Timeline& timeline,
               Baseline& baseline, DetectorBank& detectors)
    : config_(config),
      order_(order),
      timeline_(timeline),
      baseline_(baseline),
      detectors_(detectors),
      owners_(channels()) {}

void Alarms::Step(std::span<const Crossing> crossings, double relearn_rows, Events& events) {
  if (episodes_.empty() && crossings.empty()) return;
  for (Episode& episode : episodes_) {
    for (Track& track : episode.tracks()) track.Step(baseline_);
  }
  // New events claim their channels before older ones look for more.
  std::set<uint64_t> changed;
  for (const Crossing& crossing : crossings) changed.insert(Admit(crossing).id());

  for (Episode& episode : episodes_) {
    for (Track& track : episode.tracks()) {
      if (!track.WantsReview(row())) continue;
      Review(episode, track);
      changed.insert(episode.id());
    }
    if (episode.RetireEndedTracks()) changed.insert(episode.id());

    if (changed.contains(episode.id()) && episode.Refresh(config_, order_, timeline_) &&
        !episode.tracks().empty()) {
      const bool is_new = episode.opened_row() == row();
      Tell(is_new ? v1::AlarmEvent::KIND_OPENED : v1::AlarmEvent::KIND_UPDATED, episode, events);
    }
    if (episode.tracks().empty()) {
      Close(episode, v1::CLOSE_REASON_RECOVERED, events);
    } else if (static_cast<double>(row() - episode.opened_row()) >= relearn_rows) {
      Close(episode, v1::CLOSE_REASON_LASTED, events);
      changed.insert(episode.id());
    }
  }
  if (!changed.empty()) Steer();
}

Episode& Alarms::Admit(const Crossing& crossing) {
  size_t tracks = 0;
  for (const Episode& episode : episodes_) tracks += episode.tracks().size();
  Track track(channels(), crossing, baseline_, row());
  Episode* episode = Related(track);
  if (episode == nullptr) {
    episode = tracks < kMostTracks ? &episodes_.emplace_back(channels(), ++opened_, timeline_)
                                   : &episodes_.back();
  }
  episode->AddEvidence(crossing, row());
  Review(*episode, track);
  if (tracks < kMostTracks) episode->tracks().push_back(std::move(track));
  return *episode;
}

// The alarm that holds half of the track's seed or, failing that, one that began with it or whose
// own evidence already pointed there.
Episode* Alarms::Related(const Track& track) {
  for (Episode& episode : episodes_) {
    const size_t shared = std::ranges::count_if(
        track.seed(), [&](Member member) { return owners_[member.channel] == episode.id(); });
    if (2 * shared >= track.seed().size()) return &episode;
  }
  for (Episode& episode : episodes_) {
    const auto explains = [&](const Track& older) { return older.Explains(track.seed()); };
    if (episode.opened_row() == row() || episode.BeganNear(track.sighting().onset, kSameOnsetRows) ||
        std::ranges::any_of(episode.tracks(), explains)) {
      return &episode;
    }
  }
  return nullptr;
}

void Alarms::Review(Episode& episode, Track& track) {
  track.Review(baseline_, row(), [&](uint32_t channel) {
    return owners_[channel] != 0 && owners_[channel] != episode.id();
  });
  for (const Member member : track.members()) {
    if (owners_[member.channel] == 0) owners_[member.channel] = episode.id();
  }
}

void Alarms::AcceptAll(Events& events) {
  for (Episode& episode : episodes_) Close(episode, v1::CLOSE_REASON_ACCEPTED, events);
  Steer();
}

void Alarms::Close(Episode& episode, v1::CloseReason reason, Events& events) {
  const std::vector<uint32_t> channels = episode.Channels();
  // Slower detectors still hold evidence of this event, and must not raise it again.
  detectors_.Forget(channels);
  if (reason != v1::CLOSE_REASON_RECOVERED) {
    baseline_.Relearn(channels);
    detectors_.Relearn(channels);
  }
  episode.Close(reason, timeline_);
  Tell(v1::AlarmEvent::KIND_CLOSED, episode, events);
}

void Alarms::Tell(v1::AlarmEvent::Kind kind, const Episode& episode, Events& events) {
  v1::AlarmEvent& event = events.emplace_back();
  event.set_revision(++revision_);
  event.set_kind(kind);
  event.set_row(row());
  *event.mutable_alarm() = episode.alarm();
}

void Alarms::Steer() {
  std::erase_if(episodes_, [](const Episode& episode) { return episode.alarm().has_closed_row(); });
  std::ranges::fill(owners_, 0);
  std::vector<std::vector<uint32_t>> muted(detectors_.size());
  std::vector<uint32_t> held;
  for (const Episode& episode : episodes_) {
    for (const uint32_t channel : episode.Channels()) {
      if (owners_[channel] == 0) owners_[channel] = episode.id();
    }
    for (const Track& track : episode.tracks()) {
      for (const Member member : track.members()) {
        muted[track.detector()].push_back(member.channel);
        held.push_back(member.channel);
      }
    }
  }
  for (uint32_t detector = 0; detector < muted.size(); ++detector) {
    detectors_.Mute(detector, muted[detector]);
  }
  baseline_.Hold(held);
}

void Alarms::Describe(v1::StreamStatus& status) const {
  for (const Episode& episode : episodes_) status.add_open_alarm_ids(episode.id());
  status.set_alarms(opened_);
  status.set_revision(revision_);
}

void Alarms::Persist(Archive& archive) {
  archive.Version("alarms", 1);
  archive(owners_, opened_, revision_);
  archive.Resized(episodes_, Episode(channels()));
}

}  // namespace lockstep
