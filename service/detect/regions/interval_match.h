// Which old interval each new one takes after, when a stream's channels change.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "service/base/channel_map.h"
#include "service/stats/dyadic_sums.h"

namespace lockstep {

struct IntervalMatch {
  uint32_t from;  // indices into the two lists
  uint32_t to;
  bool exact;  // whether they hold the same channels
};

// A new interval is matched if an old one has at least three quarters in common with it.
std::vector<IntervalMatch> MatchIntervals(std::span<const Interval> old_intervals,
                                          std::span<const Interval> new_intervals,
                                          const ChannelMap& map);

}  // namespace lockstep
