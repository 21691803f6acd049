#include "service/monitor/alarms/alarms.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

namespace lockstep {

Alarms::Alarms(const v1::StreamConfig& config, const ScanOrder& order, const Timeline& timeline,
               const Baseline& baseline, const Calibration& calibration)
    : normal_(JudgedChannels(config, order, v1::Verdict::KIND_NORMAL)),
      limited_until_(order.columns().size()),
      context_{config, order, timeline, baseline, former_, normal_, limited_until_},
      calibration_(calibration),
      owners_(channels()),
      free_since_(channels()) {}

Outcome Alarms::Step(const Crossings& crossings, std::span<const Breach> breaches, float threshold,
                     double relearn_rows) {
  threshold_ = threshold;
  Outcome outcome;
  for (Episode& episode : episodes_) episode.Step(context_.baseline);
  // New events claim their channels before older ones look for more.
  std::set<uint64_t> changed = AdmitBreaches(breaches);
  changed.merge(AdmitCrossings(crossings));
  for (Episode& episode : episodes_) {
    for (Track& track : episode.tracks()) {
      if (!track.WantsReview(row())) continue;
      Review(episode, track);
      changed.insert(episode.key());
    }
    if (episode.RetireEndedTracks()) changed.insert(episode.key());
    // The figures of an alarm that has no track are brought up to date each time that it doubles in
    // age.
    if (changed.contains(episode.key()) ||
        (episode.changes().empty() && episode.breach() == v1::PATTERN_UNSPECIFIED) ||
        std::has_single_bit(row() - episode.first_row()))
      Report(episode, outcome);
    const bool over = episode.IsOver(row());
    const bool lasted = static_cast<double>(episode.observed_rows()) >=
                        (episode.IsRepair(context_) ? 2 * kQuietRows : relearn_rows);
    if (!over && !(lasted && MayBecomeNormal(episode))) continue;
    episode.Refresh(context_);
    Close(episode, over ? v1::CLOSE_REASON_RECOVERED : v1::CLOSE_REASON_LASTED, outcome);
    changed.insert(episode.key());
  }
  if (!changed.empty()) outcome.claims = Tidy();
  return outcome;
}

bool Alarms::IsJudgedReal(const Episode& episode) const {
  return std::ranges::any_of(context_.config.verdicts(), [&](const v1::Verdict& verdict) {
    return verdict.kind() == v1::Verdict::KIND_REAL &&
           verdict.alarm().id() == episode.alarm().id() &&
           verdict.alarm().opened_row() == episode.alarm().opened_row() &&
           IsInForce(verdict, row());
  });
}

bool Alarms::MayBecomeNormal(const Episode& episode) const {
  const v1::Pattern breach = episode.breach();
  // A stream with no values at all is never in order.
  return breach != v1::PATTERN_LIMIT && breach != v1::PATTERN_KNOWN_FAULT &&
         (breach == v1::PATTERN_UNSPECIFIED || breach == v1::PATTERN_APART ||
          context_.baseline.HasScores()) &&
         !IsJudgedReal(episode);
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
  if (episode.breach() != v1::PATTERN_UNSPECIFIED && reason == v1::CLOSE_REASON_RECOVERED)
    channels.clear();
  for (const uint32_t channel : channels) free_since_[channel] = row() + 1;
  outcome.ended.append_range(channels);
  if (reason == v1::CLOSE_REASON_LASTED || reason == v1::CLOSE_REASON_ACCEPTED) {
    outcome.new_normal.append_range(channels);
    // An excused change is repaired too, but the way back from a repair is the fault again.
    const bool may_be_repaired = reason == v1::CLOSE_REASON_LASTED && !episode.IsRepair(context_);
    for (const ChannelChange& change : episode.changes()) {
      if (!change.displaced() || !std::ranges::binary_search(channels, change.channel)) continue;
      std::erase_if(former_, [&](const FormerLevel& one) { return one.channel == change.channel; });
      if (may_be_repaired)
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
    if (episode.breach() != v1::PATTERN_UNSPECIFIED) continue;
    for (const uint32_t channel : episode.Channels()) {
      if (owners[channel] == 0 || owners_[channel] == episode.key())
        owners[channel] = episode.key();
    }
    for (const Track& track : episode.tracks())
      claims.reported[track.detector()].append_range(ChannelsOf(track.members()));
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
  if (archive.Has("limited_until")) archive.PerChannel("limited_until", limited_until_);
  archive.Channels("former", former_, channels());
  std::ranges::sort(former_, {}, &FormerLevel::channel);
  archive.Resized("episodes", episodes_, Episode(channels()));
}

}  // namespace lockstep
