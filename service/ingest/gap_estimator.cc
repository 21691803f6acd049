#include "service/ingest/gap_estimator.h"

#include <algorithm>

#include "service/ingest/time_rules.h"

namespace lockstep {
namespace {

// Five usual gaps cover a daily feed's long weekend before it has shown one.
constexpr int64_t kUsualGaps = 5;
// For uneven feeds: this many of the gap that one in 32 exceeds.
constexpr int64_t kLongGaps = 2;
constexpr size_t kMostPauses = 64;
constexpr int64_t kPauseMemory = 35 * kNanosPerDay;
// Wide enough for a clock change.
constexpr int64_t kSameTimeOfDay = 65 * kNanosPerMinute;

}  // namespace

int64_t Elapsed(int64_t earlier, int64_t later) {
  if (later <= earlier) return 0;
  // Unsigned, because two times can be further apart than a signed count holds.
  const uint64_t length = static_cast<uint64_t>(later) - static_cast<uint64_t>(earlier);
  return static_cast<int64_t>(std::min<uint64_t>(length, kLongestDuration));
}

void GapEstimator::Add(int64_t time) {
  if (last_) {
    const int64_t gap = Elapsed(*last_, time);
    if (patience_ > 0 && gap > patience_) {
      pauses_.push_back({*last_, gap});
      if (pauses_.size() > kMostPauses) pauses_.erase(pauses_.begin());
    }
    recent_gaps_[gaps_seen_++ % kRecentGaps] = gap;
    if (gaps_seen_ < kRecentGaps || gaps_seen_ % kRecentGaps == 0) UpdatePatience();
  }
  last_ = time;
}

void GapEstimator::UpdatePatience() {
  std::array<int64_t, kRecentGaps> gaps = recent_gaps_;
  const size_t count = std::min<uint64_t>(gaps_seen_, kRecentGaps);
  const auto of_rank = [&](size_t rank) {
    std::nth_element(gaps.begin(), gaps.begin() + rank, gaps.begin() + count);
    return gaps[rank];
  };
  patience_ = std::max({kNanosPerMinute, kUsualGaps * of_rank((count - 1) / 2),
                        kLongGaps * of_rank((count - 1) * 31 / 32)});
}

int64_t GapEstimator::RegularPause() const {
  int seen = 0;
  int64_t longest = 0;
  for (const Pause& pause : pauses_) {
    const int64_t age = Elapsed(pause.start, last_.value_or(0));
    const int64_t offset = age % kNanosPerDay;
    if (age > kPauseMemory || std::min(offset, kNanosPerDay - offset) > kSameTimeOfDay) continue;
    ++seen;
    longest = std::max(longest, pause.length);
  }
  // One pause is an outage. Half as long again allows for a holiday beside a weekend.
  return seen < 2 ? 0 : longest + longest / 2;
}

void GapEstimator::Persist(Archive& archive) {
  archive.Version("gaps", 1);
  archive("last", last_)("gaps_seen", gaps_seen_)("recent_gaps", recent_gaps_)("patience",
                                                                               patience_);
  archive.Resized("pauses", pauses_);
}

}  // namespace lockstep
