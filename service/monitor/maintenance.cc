#include "service/monitor/maintenance.h"

#include <algorithm>
#include <limits>
#include <string_view>
#include <unordered_set>

#include "service/monitor/config.h"

namespace lockstep {
namespace {

constexpr uint64_t kNoRow = std::numeric_limits<uint64_t>::max();

// Saturates outside the years that a Time can hold.
Time NearestTime(const google::protobuf::Timestamp& time) {
  constexpr int64_t kLimit = std::chrono::floor<std::chrono::seconds>(Duration::max()).count() - 3;
  if (time.seconds() > kLimit) return Time::max();
  if (time.seconds() < -kLimit) return Time::min();
  return Time(std::chrono::seconds(time.seconds()) + Duration(time.nanos()));
}

// Whether `now` is in [start, end). Brings `next` forward to the next of those.
template <typename T>
bool Within(T now, T start, T end, T& next) {
  if (now < end) next = std::min(next, now < start ? start : end);
  return start <= now && now < end;
}

}  // namespace

std::span<const uint32_t> Maintenance::Excluded(uint64_t row, std::optional<Time> time) {
  // In any order, these are all the positions.
  if (time && calendar_.IsSkipped(*time)) return order_.columns();
  if (row < next_row_ && (!time || *time < next_time_)) return excluded_;
  next_row_ = kNoRow;
  next_time_ = Time::max();
  std::vector<bool> excluded(order_.columns().size());
  for (const v1::Maintenance& period : config_.maintenance()) {
    const bool active =
        period.has_start_row()
            ? Within(row, period.start_row(), period.has_end_row() ? period.end_row() : kNoRow,
                     next_row_)
            : time && Within(*time, NearestTime(period.start_time()),
                             period.has_end_time() ? NearestTime(period.end_time()) : Time::max(),
                             next_time_);
    if (active) Exclude(period, excluded);
  }
  excluded_.clear();
  for (uint32_t position = 0; position < excluded.size(); ++position) {
    if (excluded[position]) excluded_.push_back(position);
  }
  return excluded_;
}

void Maintenance::Exclude(const v1::Maintenance& period, std::vector<bool>& excluded) const {
  const std::unordered_set<std::string_view> names(period.channels().begin(),
                                                   period.channels().end());
  const std::unordered_set<std::string_view> groups(period.groups().begin(), period.groups().end());
  for (size_t position = 0; position < excluded.size(); ++position) {
    const v1::Channel& channel = order_.ChannelAt(config_, position);
    const auto listed = [&](std::string_view group) { return groups.contains(group); };
    if ((names.empty() && groups.empty()) || names.contains(channel.name()) ||
        std::ranges::any_of(GroupAndParents(channel.group()), listed)) {
      excluded[position] = true;
    }
  }
}

}  // namespace lockstep
