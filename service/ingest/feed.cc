#include "service/ingest/feed.h"

#include <algorithm>

#include "service/base/invalid.h"
#include "service/base/time.h"
#include "service/ingest/gatherer.h"

namespace lockstep {
namespace {

// Until a stream has shown its pace, it may be a daily one.
constexpr Duration kFirstPatience = 48h;
// Batches closer together than this are one delivery.
constexpr Duration kOneDelivery = 1s;
// Old rows are live once they have kept pace with the clock for this long and this many arrivals.
constexpr Duration kSteadyTime = 10s;
constexpr int kSteadyArrivals = 2;

}  // namespace

absl::Status CheckFeedSettings(const v1::FeedSettings& settings, const v1::StreamConfig& config) {
  absl::Status status = Gatherer::CheckSettings(settings, config.channels_size());
  if (!v1::Log_IsValid(settings.log())) status.Update(Invalid("log must be on or off"));
  if (const v1::Span& span = settings.retire_after(); span.has_time()) {
    status.Update(CheckDuration("retire_after", span.time()));
  } else if (span.has_rows() && span.rows() == 0) {
    status.Update(Invalid("retire_after must be at least 1 row"));
  }
  if (settings.has_stale_after()) {
    status.Update(CheckDuration("stale_after", settings.stale_after()));
  }
  return status;
}

void Feed::AddRows(std::span<const int64_t> times, Time now) {
  for (const auto time : times) {
    WatchForLeap(FromNanos(time), now);
    row_times_.Add(FromNanos(time));
  }
  const std::optional<Time> delivery = deliveries_.last();
  if (!loading_ && (!delivery || now - *delivery >= kOneDelivery)) deliveries_.Add(now);
  if (row_times_.runs_on_weekends()) deliveries_.MarkAsRunningOnWeekends();
  if (!times.empty()) JudgePace(FromNanos(times.back()), now);
}

void Feed::WatchForLeap(Time time, Time now) {
  if (leap_ && leap_->Holds(time)) leap_.reset();
  if (time <= now + kClockTolerance) return;
  const Time before = row_times_.last().value_or(Time::min());
  const Duration widest = leap_ ? Elapsed(leap_->from, leap_->to) : row_times_.patience() / 2;
  if (Elapsed(before, time) > widest) leap_ = Leap{before, time};
}

void Feed::Advance(Time now) {
  if (leap_ && now >= leap_->to) leap_.reset();
}

void Feed::Configure(const v1::StreamConfig& config) {
  prices_ =
      config.settings().transform() == v1::TRANSFORM_LOG_RETURN ||
      std::ranges::contains(config.channels(), v1::TRANSFORM_LOG_RETURN, &v1::Channel::transform);
}

void Feed::JudgePace(Time time, Time now) {
  const bool recent = IsRecent(time, now);
  if (recent || !anchor_ || Elapsed(anchor_->time, time) > 2 * Elapsed(anchor_->arrival, now)) {
    live_ = recent;
    anchor_ = Anchor{time, now};
  } else if (!live_) {
    live_ = ++anchor_->arrivals_since >= kSteadyArrivals && now - anchor_->arrival >= kSteadyTime;
  }
}

bool Feed::IsRecent(Time time, Time now) const {
  return time >= now - std::max(row_times_.patience(), Duration(1min));
}

Duration Feed::Patience() const {
  const Duration patience = std::max(row_times_.Allowance(prices_), deliveries_.Allowance(prices_));
  return patience > 0s ? patience : kFirstPatience;
}

Time Feed::StaleTime(const v1::FeedSettings& settings) const {
  const Duration patience =
      settings.has_stale_after() ? ToDuration(settings.stale_after()) : Patience();
  return std::max(last_arrival_.value_or(created_) + patience,
                  restarted_ + std::min(patience, Duration(1min)));
}

void Feed::Persist(Archive& archive) {
  archive.Version("feed", 1);
  archive("created", created_)("restarted", restarted_)("last_arrival", last_arrival_)(
      "row_times", row_times_)("deliveries", deliveries_)("anchor", anchor_)("live", live_);
  if (archive.Has("leap")) archive("leap", leap_)("loading", loading_);
}

}  // namespace lockstep
