// Judges whether a stream's rows are live or history, and when its feed counts as stopped.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <optional>
#include <span>

#include "lockstep/v1/feed.pb.h"
#include "service/base/fields.h"
#include "service/ingest/gap_estimator.h"

namespace lockstep {

absl::Status CheckFeedSettings(const v1::FeedSettings& settings, const v1::StreamConfig& config);

// It has no clock: `now` is the wall clock, in nanoseconds since 1970.
class Feed {
 public:
  explicit Feed(int64_t now) : created_(now) {}

  // New rows came, with these times or with none.
  void AddRows(std::span<const int64_t> times, int64_t now);
  // Rows or ticks came.
  void MarkArrival(int64_t now) { last_arrival_ = now; }

  // Rows are live if they are recent, or if they come no faster than their times pass, as those of
  // a delayed feed or a wrong clock do. Rows without times are always live.
  bool live() const { return live_; }
  bool IsRecent(int64_t time, int64_t now) const;
  std::optional<int64_t> last_arrival() const { return last_arrival_; }
  // When the feed counts as stopped, unless more comes first.
  int64_t StaleTime(const v1::FeedSettings& settings) const;
  // The server has started again, and senders need a moment to find it.
  void Restart(int64_t now) { restarted_ = now; }

  void Persist(Archive& archive);

 private:
  // A row's time and when it came, against which the pace of later rows is measured.
  struct Anchor {
    int64_t time = 0;
    int64_t arrival = 0;
    int64_t arrivals_since = 0;

    LOCKSTEP_FIELDS(Anchor, time, arrival, arrivals_since)
  };

  int64_t Patience() const;
  void JudgePace(int64_t time, int64_t now);

  int64_t created_;
  int64_t restarted_ = 0;
  std::optional<int64_t> last_arrival_;
  // Both matter, since rows a second apart may be delivered once an hour.
  GapEstimator row_times_;
  GapEstimator deliveries_;
  std::optional<Anchor> anchor_;
  bool live_ = true;
};

}  // namespace lockstep
