#include "service/ingest/feed.h"

#include <algorithm>

#include "service/base/invalid.h"
#include "service/ingest/gatherer.h"
#include "service/ingest/time_rules.h"

namespace lockstep {
namespace {

// Until a stream has shown its pace, it may be a daily one.
constexpr int64_t kFirstPatience = 2 * kNanosPerDay;
// Batches closer together than this are one delivery.
constexpr int64_t kOneDelivery = kNanosPerSecond;
// Old rows are live once they have kept pace with the clock for this long and this many arrivals.
constexpr int64_t kSteadyTime = 10 * kNanosPerSecond;
constexpr int kSteadyArrivals = 2;

}  // namespace

absl::Status CheckFeedSettings(const v1::FeedSettings& settings, const v1::StreamConfig& config) {
  absl::Status status = Gatherer::CheckSettings(settings, config.channels_size());
  if (!v1::Log_IsValid(settings.log())) status.Update(Invalid("log must be on or off"));
  if (settings.has_stale_after()) {
    status.Update(CheckDuration("stale_after", settings.stale_after()));
  }
  return status;
}

void Feed::AddRows(std::span<const int64_t> times, int64_t now) {
  for (const int64_t time : times) row_times_.Add(time);
  const std::optional<int64_t> delivery = deliveries_.last();
  if (!delivery || now - *delivery >= kOneDelivery) deliveries_.Add(now);
  if (!times.empty()) JudgePace(times.back(), now);
}

void Feed::JudgePace(int64_t time, int64_t now) {
  const bool recent = IsRecent(time, now);
  if (recent || !anchor_ || Elapsed(anchor_->time, time) > 2 * Elapsed(anchor_->arrival, now)) {
    live_ = recent;
    anchor_ = Anchor{time, now};
  } else if (!live_) {
    live_ = ++anchor_->arrivals_since >= kSteadyArrivals && now - anchor_->arrival >= kSteadyTime;
  }
}

bool Feed::IsRecent(int64_t time, int64_t now) const {
  return time >= now - std::max(row_times_.patience(), kNanosPerMinute);
}

int64_t Feed::Patience() const {
  const int64_t patience = std::max(row_times_.patience() + row_times_.RegularPause(),
                                    deliveries_.patience() + deliveries_.RegularPause());
  return patience > 0 ? patience : kFirstPatience;
}

int64_t Feed::StaleTime(const v1::FeedSettings& settings) const {
  const int64_t patience =
      settings.has_stale_after() ? ToNanos(settings.stale_after()) : Patience();
  return std::max(last_arrival_.value_or(created_) + patience,
                  restarted_ + std::min(patience, kNanosPerMinute));
}

void Feed::Persist(Archive& archive) {
  archive.Version("feed", 1);
  archive("created", created_)("restarted", restarted_)("last_arrival", last_arrival_)(
      "row_times", row_times_)("deliveries", deliveries_)("anchor", anchor_)("live", live_);
}

}  // namespace lockstep
