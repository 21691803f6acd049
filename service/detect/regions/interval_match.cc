#include "service/detect/regions/interval_match.h"

#include <algorithm>
#include <map>

namespace lockstep {
namespace {

constexpr double kLeastInCommon = 0.75;

// The old intervals that are next to `wanted` in length and then in position.
std::vector<uint32_t> Candidates(const std::map<uint32_t, std::map<uint32_t, uint32_t>>& by_length,
                                 Interval wanted) {
  std::vector<uint32_t> candidates;
  const auto around = [](const auto& sorted, uint32_t key, auto visit) {
    const auto next = sorted.lower_bound(key);
    if (next != sorted.end()) visit(next->second);
    if (next != sorted.begin()) visit(std::prev(next)->second);
  };
  around(by_length, wanted.size(), [&](const auto& by_begin) {
    around(by_begin, wanted.begin, [&](uint32_t index) { candidates.push_back(index); });
  });
  return candidates;
}

}  // namespace

std::vector<IntervalMatch> MatchIntervals(std::span<const Interval> old_intervals,
                                          std::span<const Interval> new_intervals,
                                          const ChannelMap& map) {
  std::map<uint32_t, std::map<uint32_t, uint32_t>> by_length;
  for (uint32_t i = 0; i < old_intervals.size(); ++i) {
    by_length[old_intervals[i].size()][old_intervals[i].begin] = i;
  }
  std::vector<IntervalMatch> matches;
  for (uint32_t to = 0; to < new_intervals.size(); ++to) {
    const auto sources =
        std::span(map.sources).subspan(new_intervals[to].begin, new_intervals[to].size());
    const uint32_t first = std::ranges::min(sources);
    if (first == ChannelMap::kNone) continue;
    IntervalMatch best{};
    double most = 0;
    for (const uint32_t from : Candidates(by_length, {first, first + new_intervals[to].size()})) {
      const Interval old = old_intervals[from];
      const auto shared = std::ranges::count_if(
          sources, [&](uint32_t source) { return source >= old.begin && source < old.end; });
      const double share =
          static_cast<double>(shared) / std::max(old.size(), new_intervals[to].size());
      if (share <= most) continue;
      most = share;
      best = {from, to, share == 1};
    }
    if (most >= kLeastInCommon) matches.push_back(best);
  }
  return matches;
}

}  // namespace lockstep
