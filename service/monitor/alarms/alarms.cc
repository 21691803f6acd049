#include "service/monitor/alarms/alarms.h"

#include <algorithm>
#include <map>
#include <set>

namespace lockstep {
namespace {

// Each track costs a pass over every row. Past this many, new findings join the newest alarm.
constexpr size_t kMostTracks = 64;
// A group stands out from an event if it has this many channels, and the event this many times
// more.
constexpr size_t kStandOut = 6;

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
  for (Episode& episode : episodes_) episode.Step(baseline_);
  // New events claim their channels before older ones look for more.
  std::set<uint64_t> changed;
  for (const Crossing& crossing : crossings) changed.insert(Admit(crossing).key());

  for (Episode& episode : episodes_) {
    for (Track& track : episode.tracks()) {
      if (!track.WantsReview(row())) continue;
      Review(episode, track);
      changed.insert(episode.key());
    }
    if (episode.RetireEndedTracks()) changed.insert(episode.key());
    if (changed.contains(episode.key())) Report(episode, events);

    if (episode.tracks().empty()) {
      Close(episode, v1::CLOSE_REASON_RECOVERED, events);
    } else if (static_cast<double>(episode.observed_rows()) >= relearn_rows) {
      Close(episode, v1::CLOSE_REASON_LASTED, events);
      changed.insert(episode.key());
    }
  }
  if (!changed.empty()) Steer();
}

void Alarms::Report(Episode& episode, Events& events) {
  if (!episode.Refresh(config_, order_, timeline_) || episode.tracks().empty()) return;
  if (episode.opened()) return Tell(v1::AlarmEvent::KIND_UPDATED, episode, events);
  episode.Open(++opened_, timeline_);
  Tell(v1::AlarmEvent::KIND_OPENED, episode, events);
}

Episode& Alarms::Admit(const Crossing& crossing) {
  size_t tracks = 0;
  for (const Episode& episode : episodes_) tracks += episode.tracks().size();
  Track track(channels(), crossing, baseline_, row());
  Episode* episode = Related(track);
  if (episode == nullptr) {
    episode = tracks < kMostTracks ? &episodes_.emplace_back(channels(), ++episodes_begun_, row())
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
        track.seed(), [&](Member member) { return owners_[member.channel] == episode.key(); });
    if (2 * shared >= track.seed().size() && !StandsOut(track, episode)) return &episode;
  }
  for (Episode& episode : episodes_) {
    if (episode.first_row() == row()) return &episode;
    if (StandsOut(track, episode)) continue;
    const auto explains = [&](const Track& older) { return older.Explains(track.seed()); };
    if (track.MayHaveBegunAt(episode.alarm().onset_row(), baseline_) ||
        std::ranges::any_of(episode.tracks(), explains)) {
      return &episode;
    }
  }
  return nullptr;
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
  const auto is_taken = [&](uint32_t channel) {
    return std::ranges::binary_search(rivals, owners_[channel]);
  };
  std::vector<uint32_t> taken;
  for (uint32_t channel = 0; !rivals.empty() && channel < owners_.size(); ++channel) {
    if (owners_[channel] != 0 && is_taken(channel)) taken.push_back(channel);
  }
  track.Review(baseline_, row(), config_.settings().prior(), taken);
  for (const Member member : track.members()) {
    if (!is_taken(member.channel)) owners_[member.channel] = episode.key();
  }
}

void Alarms::Accept(uint64_t id, Events& events) {
  for (Episode& episode : episodes_) {
    if (id == 0 || id == episode.alarm().id()) Close(episode, v1::CLOSE_REASON_ACCEPTED, events);
  }
  Steer();
}

void Alarms::FollowConfig(Events& events) {
  for (Episode& episode : episodes_) {
    episode.RetireEndedTracks();
    if (episode.orphaned() || episode.tracks().empty()) {
      Close(episode, v1::CLOSE_REASON_RETIRED, events);
    } else {
      Report(episode, events);
    }
  }
  Steer();
}

void Alarms::Follow(const FollowRecord& record, Events& events) {
  opened_ = record.last_id;
  for (Episode& episode : episodes_) {
    if (!episode.opened() || std::ranges::count(record.open_ids, episode.alarm().id()) > 0)
      continue;
    episode.Open(++opened_, timeline_);
    Tell(v1::AlarmEvent::KIND_OPENED, episode, events);
  }
}

void Alarms::Close(Episode& episode, v1::CloseReason reason, Events& events) {
  const std::vector<uint32_t> channels = episode.Channels();
  // Slower detectors and other alarms still hold evidence of this event, and must not take it up.
  // A wide event has touched more channels than it names.
  if (channels.size() > std::max<size_t>(this->channels() / 10, 2)) {
    detectors_.ForgetAll();
  } else {
    detectors_.Forget(channels);
  }
  baseline_.Erase(channels, row() + 1 - episode.alarm().onset_row());
  for (Episode& other : episodes_) {
    if (&other == &episode) continue;
    for (Track& track : other.tracks()) track.Disregard(channels);
  }
  if (reason == v1::CLOSE_REASON_LASTED || reason == v1::CLOSE_REASON_ACCEPTED) {
    baseline_.Relearn(channels);
    detectors_.Relearn(channels);
    for (const Track& track : episode.tracks())
      detectors_.Accustom(track.detector(), track.members());
  }
  episode.Close(reason, timeline_);
  if (episode.opened()) Tell(v1::AlarmEvent::KIND_CLOSED, episode, events);
}

void Alarms::Tell(v1::AlarmEvent::Kind kind, const Episode& episode, Events& events) {
  v1::AlarmEvent& event = events.emplace_back();
  event.set_revision(++revision_);
  event.set_kind(kind);
  event.set_row(row());
  *event.mutable_alarm() = episode.alarm();
}

void Alarms::Steer() {
  std::erase_if(episodes_, std::mem_fn(&Episode::closed));
  std::vector<uint64_t> owners(channels());
  std::map<std::string_view, std::vector<uint32_t>> muted;
  std::vector<uint32_t> held;
  for (const Episode& episode : episodes_) {
    for (const uint32_t channel : episode.Channels()) {
      if (owners[channel] == 0 || owners_[channel] == episode.key())
        owners[channel] = episode.key();
    }
    for (const Track& track : episode.tracks()) {
      for (const Member member : track.members()) {
        muted[track.detector()].push_back(member.channel);
        // The common factors come and go by themselves, and the baseline has to keep up with them.
        if (track.estimate().scope != v1::SCOPE_COMMON) held.push_back(member.channel);
      }
    }
  }
  owners_ = std::move(owners);
  for (uint32_t detector = 0; detector < detectors_.size(); ++detector) {
    detectors_.Mute(detector, muted[detectors_.name(detector)]);
  }
  baseline_.Hold(std::move(held));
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
  archive.Resized("episodes", episodes_, Episode(channels()));
}

}  // namespace lockstep
