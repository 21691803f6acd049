#include "service/monitor/maintenance.h"

#include <absl/time/time.h>

#include <algorithm>
#include <limits>
#include <string_view>
#include <unordered_set>

#include "service/monitor/config.h"

namespace lockstep {
namespace {

constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

// Saturates outside the years that nanoseconds can count.
int64_t Nanoseconds(const google::protobuf::Timestamp& time) {
  return absl::ToUnixNanos(absl::FromUnixSeconds(time.seconds()) + absl::Nanoseconds(time.nanos()));
}

int64_t Row(uint64_t row) { return static_cast<int64_t>(std::min<uint64_t>(row, kNever)); }

// Whether `now` is in [start, end). Brings `next` forward to the next of those.
bool Within(int64_t now, int64_t start, int64_t end, int64_t& next) {
  if (now < end) next = std::min(next, now < start ? start : end);
  return start <= now && now < end;
}

}  // namespace

std::span<const uint32_t> Maintenance::Excluded(uint64_t row, std::optional<int64_t> time) {
  if (Row(row) < next_row_ && (!time || *time < next_time_)) return excluded_;
  next_row_ = next_time_ = kNever;
  std::vector<bool> excluded(order_.columns().size());
  for (const v1::Maintenance& period : config_.maintenance()) {
    const bool active =
        period.has_start_row()
            ? Within(Row(row), Row(period.start_row()),
                     period.has_end_row() ? Row(period.end_row()) : kNever, next_row_)
            : time && Within(*time, Nanoseconds(period.start_time()),
                             period.has_end_time() ? Nanoseconds(period.end_time()) : kNever,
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
