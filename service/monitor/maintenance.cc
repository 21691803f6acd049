#include "service/monitor/maintenance.h"

#include <algorithm>
#include <utility>

#include "service/monitor/config.h"

namespace lockstep {
namespace {

// Saturates outside the years that a Time can hold.
Time NearestTime(const google::protobuf::Timestamp& time) {
  return ToTime(time).value_or(time.seconds() > 0 ? Time::max() : Time::min());
}

}  // namespace

void DropEndedMaintenance(uint64_t next_row, std::optional<Time> last_time,
                          v1::StreamConfig& config) {
  int excess = config.maintenance_size() - kMaxMaintenancePeriods;
  const auto goes = [&](const v1::Maintenance& period) {
    const bool ended = period.has_end_row()
                           ? period.end_row() <= next_row
                           : period.has_end_time() && NearestTime(period.end_time()) <= last_time;
    return ended && excess-- > 0;
  };
  auto& periods = *config.mutable_maintenance();
  periods.erase(std::remove_if(periods.begin(), periods.end(), goes), periods.end());
}

Maintenance::Maintenance(const v1::StreamConfig& config, const ScanOrder& order)
    : config_(config), order_(order), calendar_(config.settings()) {
  for (const v1::Maintenance& period : config.maintenance()) {
    if (period.has_start_row()) rows_.edges.push_back({period.start_row(), 1, &period});
    if (period.has_end_row()) rows_.edges.push_back({period.end_row(), -1, &period});
    if (period.has_start_time())
      times_.edges.push_back({NearestTime(period.start_time()), 1, &period});
    if (period.has_end_time())
      times_.edges.push_back({NearestTime(period.end_time()), -1, &period});
  }
  std::ranges::sort(rows_.edges, {}, &Edge<uint64_t>::at);
  std::ranges::sort(times_.edges, {}, &Edge<Time>::at);
}

template <typename Moment>
bool Maintenance::Schedule<Moment>::MoveTo(Moment now, Coverage& coverage) {
  const size_t before = passed;
  for (; passed < edges.size() && edges[passed].at <= now; ++passed)
    coverage.Count(*edges[passed].period, edges[passed].change);
  for (; passed > 0 && edges[passed - 1].at > now; --passed)
    coverage.Count(*edges[passed - 1].period, -edges[passed - 1].change);
  return passed != before;
}

std::span<const uint32_t> Maintenance::Excluded(uint64_t row, std::optional<Time> time) {
  bool changed = rows_.MoveTo(row, coverage_);
  if (time) changed |= times_.MoveTo(*time, coverage_);
  if (changed) {
    excluded_.clear();
    for (uint32_t position = 0; position < order_.columns().size(); ++position) {
      const v1::Channel& channel = order_.ChannelAt(config_, position);
      if (coverage_.HasChannel(channel.name()) || coverage_.HasGroup(channel.group()))
        excluded_.push_back(position);
    }
  }
  // In any order, these are all the positions.
  if (coverage_.whole_stream() || (time && calendar_.IsSkipped(*time))) return order_.columns();
  return excluded_;
}

}  // namespace lockstep
