#include "service/ingest/gap_estimator.h"

#include <algorithm>

#include "service/base/time.h"

namespace lockstep {
namespace {

// Five usual gaps cover a daily feed's long weekend before it has shown one.
constexpr int64_t kUsualGaps = 5;
// For uneven feeds: this many of the gap that one in 32 exceeds.
constexpr int64_t kLongGaps = 2;
constexpr size_t kMostPauses = 64;
constexpr Duration kPauseMemory = std::chrono::days(35);
// Wide enough for a clock change.
constexpr Duration kSameTimeOfDay = 65min;
constexpr Duration kNight = 8h;
constexpr Duration kLongWeekend = std::chrono::days(4);
// From Friday 00:00 UTC: when the Americas have closed, and before New Zealand opens.
constexpr Duration kWeekendStart = 30h;
constexpr Duration kWeekendEnd = 66h;

Duration SinceFriday(Time time) {
  constexpr Duration kWeek = std::chrono::weeks(1);
  return (time.time_since_epoch() % kWeek - 24h + 2 * kWeek) % kWeek;  // 1970 began on a Thursday
}

}  // namespace

void GapEstimator::Add(Time time) {
  if (last_) {
    const Duration gap = Elapsed(*last_, time);
    if (patience_ > 0s && gap > patience_) {
      pauses_.push_back({*last_, gap});
      if (pauses_.size() > kMostPauses) pauses_.erase(pauses_.begin());
    }
    recent_gaps_[gaps_seen_++ % kRecentGaps] = gap;
    if (gaps_seen_ < kRecentGaps || gaps_seen_ % kRecentGaps == 0) UpdatePatience();
  }
  last_ = time;
  runs_on_weekends_ =
      runs_on_weekends_ || (SinceFriday(time) >= kWeekendStart && SinceFriday(time) < kWeekendEnd);
}

void GapEstimator::UpdatePatience() {
  std::array<Duration, kRecentGaps> gaps = recent_gaps_;
  const size_t count = std::min<uint64_t>(gaps_seen_, kRecentGaps);
  const auto of_rank = [&](size_t rank) {
    std::nth_element(gaps.begin(), gaps.begin() + rank, gaps.begin() + count);
    return gaps[rank];
  };
  patience_ = std::max({Duration(1min), kUsualGaps * of_rank((count - 1) / 2),
                        kLongGaps * of_rank((count - 1) * 31 / 32)});
}

Duration GapEstimator::Allowance(bool prices) const {
  int seen = 0;
  Duration longest{};
  for (const Pause& pause : pauses_) {
    const Duration age = Elapsed(pause.start, last_.value_or(Time()));
    const Duration offset = age % 24h;
    if (age > kPauseMemory || std::min(offset, 24h - offset) > kSameTimeOfDay) continue;
    ++seen;
    longest = std::max(longest, pause.length);
  }
  // One pause is an outage. Half as long again allows for a holiday beside a weekend.
  const Duration allowance = patience_ + (seen < 2 ? 0s : longest + longest / 2);
  return ClosesForWeekend(prices, longest) ? std::max(allowance, kLongWeekend) : allowance;
}

bool GapEstimator::ClosesForWeekend(bool prices, Duration longest_pause) const {
  if (!last_ || runs_on_weekends_ || SinceFriday(*last_) >= kWeekendStart) return false;
  if (std::max(patience_, longest_pause) >= kNight) return true;
  // Markets close on the hour or the half hour, which an outage seldom does.
  const Duration past = SinceFriday(*last_) % 30min;
  return prices && std::min(past, 30min - past) <= patience_ / kUsualGaps;
}

void GapEstimator::Persist(Archive& archive) {
  archive.Version("gaps", 1);
  archive("last", last_)("gaps_seen", gaps_seen_)("recent_gaps", recent_gaps_)("patience",
                                                                               patience_);
  archive.Resized("pauses", pauses_);
  if (archive.Has("runs_on_weekends")) {
    archive("runs_on_weekends", runs_on_weekends_);
  } else {
    runs_on_weekends_ = true;  // the guess that misses no page
  }
}

}  // namespace lockstep
