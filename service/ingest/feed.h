// Judges whether a stream's rows are live or history, and when its feed counts as stopped.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <optional>
#include <span>

#include "lockstep/v1/feed.pb.h"
#include "service/base/fields.h"
#include "service/base/time.h"
#include "service/ingest/gap_estimator.h"
#include "service/ingest/time_rules.h"

namespace lockstep {

absl::Status CheckFeedSettings(const v1::FeedSettings& settings, const v1::StreamConfig& config);

// It has no clock: `now` is the wall clock.
class Feed {
 public:
  explicit Feed(Time now) : created_(now) {}

  // New rows came, with these times or with none.
  void AddRows(std::span<const int64_t> times, Time now);
  // Rows or ticks came.
  void MarkArrival(Time now) { last_arrival_ = now; }

  // Rows are live if they are recent, or if they come no faster than their times pass, as those of
  // a delayed feed or a wrong clock do. Rows without times are live unless their sender
  // says that they are history.
  bool live() const { return live_ && !loading_; }
  bool loading() const { return loading_; }
  void SetLoading(bool loading) { loading_ = loading; }
  // Whether live rows have come, so that a stop is news.
  bool is_expected() const { return live() && deliveries_.last(); }

  // A jump ahead of the clock is in doubt until the clock gets there.
  std::optional<Leap> leap() const { return leap_; }
  void Advance(Time now);
  void SetClockBack(Time time) { leap_ = Leap{time, Time::max()}; }

  // Takes from the config whether the rows are prices.
  void Configure(const v1::StreamConfig& config);
  bool IsRecent(Time time, Time now) const;
  std::optional<Time> last_arrival() const { return last_arrival_; }
  // When the feed counts as stopped, unless more comes first.
  Time StaleTime(const v1::FeedSettings& settings) const;
  // The server has started again, and senders need a moment to find it.
  void Restart(Time now) { restarted_ = now; }

  void Persist(Archive& archive);

 private:
  // A row's time and when it came, against which the pace of later rows is measured.
  struct Anchor {
    Time time;
    Time arrival;
    int64_t arrivals_since = 0;

    LOCKSTEP_FIELDS(Anchor, time, arrival, arrivals_since)
  };

  Duration Patience() const;
  void JudgePace(Time time, Time now);
  void WatchForLeap(Time time, Time now);

  Time created_;
  Time restarted_;
  std::optional<Time> last_arrival_;
  // Both matter, since rows a second apart may be delivered once an hour.
  GapEstimator row_times_;
  GapEstimator deliveries_;
  std::optional<Anchor> anchor_;
  bool live_ = true;
  bool loading_ = false;
  bool prices_ = false;
  std::optional<Leap> leap_;
};

}  // namespace lockstep
