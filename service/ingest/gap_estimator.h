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

  // The longest gap that is no surprise after the last entry, for all that is known of its pauses.
  // A series of `prices` is expected to keep a market's hours before it has shown any.
  Duration Allowance(bool prices) const;

  bool runs_on_weekends() const { return runs_on_weekends_; }
  void MarkAsRunningOnWeekends() { runs_on_weekends_ = true; }

  void Persist(Archive& archive);

 private:
  static constexpr size_t kRecentGaps = 64;

  struct Pause {
    Time start;
    Duration length{};

    LOCKSTEP_FIELDS(Pause, start, length)
  };

  void UpdatePatience();
  // Whether it is Friday, and the series looks like one that rests until Monday.
  bool ClosesForWeekend(bool prices, Duration longest_pause) const;

  std::optional<Time> last_;
  uint64_t gaps_seen_ = 0;
  std::array<Duration, kRecentGaps> recent_gaps_{};
  Duration patience_{};
  // The latest gaps that outlasted the patience.
  std::vector<Pause> pauses_;
  bool runs_on_weekends_ = false;
};

}  // namespace lockstep
