// How far apart a rising series of times usually are, and so how long a gap is too long.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "service/base/archive.h"
#include "service/base/time.h"

namespace lockstep {

class GapEstimator {
 public:
  void Add(Time time);

  std::optional<Time> last() const { return last_; }
  // The longest gap that is no surprise: at least a minute, or 0 before the first gap.
  Duration patience() const { return patience_; }
  // The time to add to that if the series has paused before at the time of day of its last entry,
  // as a market does at its close.
  Duration RegularPause() const;

  void Persist(Archive& archive);

 private:
  static constexpr size_t kRecentGaps = 64;

  struct Pause {
    Time start;
    Duration length{};

    LOCKSTEP_FIELDS(Pause, start, length)
  };

  void UpdatePatience();

  std::optional<Time> last_;
  uint64_t gaps_seen_ = 0;
  std::array<Duration, kRecentGaps> recent_gaps_{};
  Duration patience_{};
  // The latest gaps that outlasted the patience.
  std::vector<Pause> pauses_;
};

}  // namespace lockstep
