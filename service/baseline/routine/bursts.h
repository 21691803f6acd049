// Each channel's past bursts, and the clock that they keep if they keep one.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lockstep/v1/alarm.pb.h"
#include "service/base/archive.h"

namespace lockstep {

// A spell far from a channel's level. Moments are those of calendar.h.
struct Burst {
  uint32_t channel = 0;
  double start = 0;
  double seconds = 0;  // from its first row to its last
  double level = 0;
  double size = 0;  // its furthest from that, with its sign

  // Whether a value this far from the level is part of it.
  bool Holds(double offset) const { return offset / size > 0.25; }

  LOCKSTEP_FIELDS(Burst, channel, start, seconds, level, size)
};

// A clock's shortest period, in seconds.
double PeriodOf(v1::Routine::Clock clock);
// How far a burst may start from its time by a clock, with rows `step` seconds apart.
double JitterOf(v1::Routine::Clock clock, double step);

class Bursts {
 public:
  explicit Bursts(size_t channels) : past_(channels) {}

  // Ignored while the channel's last one is going on.
  void Begin(const Burst& burst);
  // Follows the open bursts through a row. Returns those that it has ended.
  std::vector<Burst> Step(double now, const double* values);

  // The shortest clock by which the like of this burst came twice or more in a row, if chance would
  // not do that. Those bursts are then forgotten. Otherwise this one is remembered.
  std::optional<v1::Routine::Clock> FindClock(const Burst& burst, double step);

  void Persist(Archive& archive);

 private:
  std::vector<Burst> open_;  // in the scan order
  std::vector<std::vector<Burst>> past_;
};

}  // namespace lockstep
