// Puts all of a stream's events into one order, and decides which of them page.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/v1/saved.pb.h"
#include "service/base/time.h"

#include "service/streams/alarm_history.h"
#include "service/streams/silences.h"

namespace lockstep {

// Where a stream is when something happens to it.
struct Moment {
  // The wall clock.
  Time now;
  uint64_t row = 0;
  // Whether that row belongs to the present.
  bool live = true;
};

// It has no clock, and only its events change it, so the stored ones bring it back as it was. Only
// its history is thread-safe.
class Pager {
 public:
  // Takes an event from the Monitor, and gives it the stream's next revision.
  void Report(v1::AlarmEvent event, const Moment& moment);
  absl::StatusOr<v1::Alarm> Acknowledge(const v1::AcknowledgeAlarmRequest& request,
                                        const Moment& moment);

  absl::StatusOr<v1::Silence> StartSilence(const v1::CreateSilenceRequest& request,
                                           const v1::StreamConfig& config, const Moment& moment);
  absl::StatusOr<v1::Silence> EndSilence(uint64_t id, const v1::StreamConfig& config,
                                         const Moment& moment);
  void ExpireSilences(const v1::StreamConfig& config, const Moment& moment);
  // Pages for whatever was held back and no longer is. Call it when the config has changed, and
  // when the stream reaches the present.
  void Review(const v1::StreamConfig& config, const Moment& moment);

  void FeedStopped(const Moment& moment);
  void FeedResumed(const Moment& moment);

  // Closes an alarm that is open here and not in the Monitor.
  void Interrupt(uint64_t id, const Moment& moment);

  v1::SavedPager Save() const;
  // For a new pager. `events` are all that were kept, encoded, from before `saved` and after.
  absl::Status Restore(const v1::SavedPager& saved, const std::vector<std::string>& events,
                       const v1::StreamConfig& config);

  std::vector<uint64_t> OpenAlarmIds() const;
  // Of the open alarms.
  size_t CountAcknowledged() const;
  // An event for each page that is not resolved yet.
  std::vector<v1::AlarmEvent> Unresolved() const;
  bool stale() const { return stop_ != v1::PAGING_UNSPECIFIED; }
  const Silences& silences() const { return silences_; }
  const AlarmHistory& history() const { return history_; }
  AlarmHistory& history() { return history_; }

 private:
  struct OpenAlarm {
    bool paged = false;
    uint32_t repeated_pages = 0;
    // It has escalated since its page or acknowledgement, and nobody has been paged for that.
    bool held_escalation = false;
    std::optional<v1::Acknowledgement> acknowledgement;

    bool known() const { return paged || acknowledgement; }
  };

  // What an event of an open alarm asks for.
  v1::Paging Decide(const OpenAlarm& open, v1::AlarmEvent::Kind kind, const v1::Alarm& alarm,
                    const Moment& moment) const;
  void AppendSilence(v1::AlarmEvent::Kind kind, const v1::Silence& silence, const Moment& moment);
  void Append(v1::AlarmEvent::Kind kind, v1::Paging paging, const Moment& moment,
              v1::AlarmEvent event = {});
  void Release(const Moment& moment);
  void Follow(const v1::AlarmEvent& event);

  AlarmHistory history_;
  Silences silences_;
  std::map<uint64_t, OpenAlarm> open_;
  // While the feed is stopped: what its STALE event asked for.
  v1::Paging stop_ = v1::PAGING_UNSPECIFIED;
};

}  // namespace lockstep
