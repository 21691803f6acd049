// How far apart a rising series of times usually are, and so how long a gap is too long.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "service/base/archive.h"

namespace lockstep {

// Times and lengths are in nanoseconds.
class GapEstimator {
 public:
  void Add(int64_t time);

  std::optional<int64_t> last() const { return last_; }
  // The longest gap that is no surprise: at least a minute, or 0 before the first gap.
  int64_t patience() const { return patience_; }
  // The time to add to that if the series has paused before at the time of day of its last entry,
  // as a market does at its close.
  int64_t RegularPause() const;

  void Persist(Archive& archive);

 private:
  static constexpr size_t kRecentGaps = 64;

  struct Pause {
    int64_t start = 0;
    int64_t length = 0;

    LOCKSTEP_FIELDS(Pause, start, length)
  };

  void UpdatePatience();

  std::optional<int64_t> last_;
  uint64_t gaps_seen_ = 0;
  std::array<int64_t, kRecentGaps> recent_gaps_{};
  int64_t patience_ = 0;
  // The latest gaps that outlasted the patience.
  std::vector<Pause> pauses_;
};

// From `earlier` to `later`, or kLongestDuration if that is less.
int64_t Elapsed(int64_t earlier, int64_t later);

}  // namespace lockstep
