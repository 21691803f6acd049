#include "service/monitor/config.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "service/base/names.h"
#include "service/base/time_zone.h"
#include "service/baseline/routine/calendar.h"
#include "service/monitor/grid.h"
#include "service/monitor/verdicts.h"

namespace lockstep {
namespace {

constexpr uint64_t kDefaultWarmup = 250;

absl::Status CheckGroup(const v1::Channel& channel) {
  if (channel.group().empty()) return absl::OkStatus();
  if (channel.group().size() > kMaxNameBytes) {
    return Invalid("the group of channel {} is longer than {} bytes", Quoted(channel.name()),
                   kMaxNameBytes);
  }
  const std::vector<std::string> parts = absl::StrSplit(channel.group(), '/');
  if (parts.size() > kMaxGroupDepth || std::ranges::count(parts, std::string_view()) > 0) {
    return Invalid("group {} must be a path of 1 to {} non-empty names", Quoted(channel.group()),
                   kMaxGroupDepth);
  }
  return absl::OkStatus();
}

absl::Status CheckChannels(const v1::StreamConfig& config) {
  const size_t count = config.channels_size();
  if (count == 0 || count > kMaxChannels) {
    return Invalid("a stream has 1 to {} channels, not {}", kMaxChannels, count);
  }
  std::unordered_set<std::string_view> names;
  for (const v1::Channel& channel : config.channels()) {
    if (channel.name().empty() || channel.name().size() > kMaxNameBytes) {
      return Invalid("the name of channel {} must have 1 to {} bytes", names.size(), kMaxNameBytes);
    }
    if (!names.insert(channel.name()).second) {
      return Invalid("channel {} is listed twice", Quoted(channel.name()));
    }
    if (!v1::Transform_IsValid(channel.transform()) ||
        !v1::Direction_IsValid(channel.direction())) {
      return Invalid("channel {} has an unknown transform or direction", Quoted(channel.name()));
    }
    if (!std::isfinite(channel.min_shift()) || channel.min_shift() < 0) {
      return Invalid("the min_shift of channel {} must be a number, 0 or more",
                     Quoted(channel.name()));
    }
    if (!(std::isfinite(channel.lowest()) && std::isfinite(channel.highest())) ||
        (channel.has_lowest() && channel.has_highest() && channel.lowest() > channel.highest())) {
      return Invalid("the limits of channel {} must be numbers, with lowest no more than highest",
                     Quoted(channel.name()));
    }
    if (channel.peers().size() > kMaxNameBytes) {
      return Invalid("the peers of channel {} must have a name of at most {} bytes",
                     Quoted(channel.name()), kMaxNameBytes);
    }
    if (absl::Status status = CheckGroup(channel); !status.ok()) return status;
  }
  return absl::OkStatus();
}

absl::Status CheckArrangement(const v1::StreamConfig& config) {
  for (const v1::Channel& channel : config.channels()) {
    const auto is_bad = [](const std::string& set) {
      return set.empty() || set.size() > kMaxNameBytes;
    };
    if (channel.sets_size() > kMaxSetsPerChannel ||
        std::any_of(channel.sets().begin(), channel.sets().end(), is_bad)) {
      return Invalid("channel {} may be in at most {} sets, with names of 1 to {} bytes",
                     Quoted(channel.name()), kMaxSetsPerChannel, kMaxNameBytes);
    }
  }
  const auto shape = ParseGrid(config.settings().grid());
  if (!shape)
    return Invalid("a grid is written as 32x48 or 8x8x8, not {}", Quoted(config.settings().grid()));
  int64_t cells = 1;
  for (const uint32_t length : *shape) cells *= length;
  if (!shape->empty() && cells != config.channels_size()) {
    return Invalid("the grid has {} cells, but the stream has {} channels", cells,
                   config.channels_size());
  }
  return absl::OkStatus();
}

absl::Status CheckPeriod(const v1::Maintenance& period) {
  const bool by_rows = period.has_start_row() && !period.has_end_time();
  if (!by_rows && (!period.has_start_time() || period.has_end_row())) {
    return Invalid(
        "a maintenance period needs a start, and an end of the same kind: rows or times");
  }
  const auto instant = [](const auto& time) { return std::pair(time.seconds(), time.nanos()); };
  if ((period.has_end_row() && period.end_row() <= period.start_row()) ||
      (period.has_end_time() && instant(period.end_time()) <= instant(period.start_time()))) {
    return Invalid("a maintenance period must end after it starts");
  }
  return absl::OkStatus();
}

absl::Status CheckMaintenance(const v1::StreamConfig& config) {
  if (config.maintenance_size() > kMaxMaintenancePeriods) {
    return Invalid("a stream has at most {} maintenance periods", kMaxMaintenancePeriods);
  }
  absl::Status status;
  for (const v1::Maintenance& period : config.maintenance()) status.Update(CheckPeriod(period));
  return status;
}

absl::Status CheckSpan(std::string_view setting, const v1::Span& span, uint64_t min_rows) {
  if (span.has_rows() && span.rows() < min_rows) {
    return Invalid("{} must be at least {} rows", setting, min_rows);
  }
  const auto& time = span.time();
  if (span.has_time() && (std::min<int64_t>(time.seconds(), time.nanos()) < 0 ||
                          (time.seconds() == 0 && time.nanos() == 0))) {
    return Invalid("{} must be a positive duration", setting);
  }
  return absl::OkStatus();
}

absl::Status CheckSettings(const v1::Settings& settings) {
  if (!v1::Baseline_IsValid(settings.baseline())) return Invalid("unknown baseline");
  if (!v1::Prior_IsValid(settings.prior())) return Invalid("unknown prior");
  if (!v1::Search_IsValid(settings.search())) return Invalid("unknown search");
  if (!v1::Transform_IsValid(settings.transform())) return Invalid("unknown transform");
  if (settings.baseline() == v1::BASELINE_LEARN && settings.warmup() < kMinLearnedWarmup) {
    return Invalid("warmup must be at least {} rows to learn a baseline", kMinLearnedWarmup);
  }
  if (!TimeZone::Find(settings.timezone())) {
    return Invalid("unknown timezone {}; use a name such as Europe/Paris",
                   Quoted(settings.timezone()));
  }
  for (const std::string& days : {settings.holidays(), settings.skip_days()}) {
    if (!ParseDays(days))
      return Invalid("days are written as 2025-12-25,2026-01-01, not {}", Excerpt(days));
  }
  absl::Status status =
      CheckSpan("false_alarm_every", settings.false_alarm_every(), kMinFalseAlarmRows);
  status.Update(CheckSpan("relearn_after", settings.relearn_after(), 1));
  status.Update(CheckSpan("cycle", settings.cycle(), 2));
  return status;
}

}  // namespace

std::vector<std::string_view> GroupAndParents(std::string_view group) {
  std::vector<std::string_view> paths;
  for (size_t end = 1; end <= group.size(); ++end) {
    if (end == group.size() || group[end] == '/') paths.push_back(group.substr(0, end));
  }
  return paths;
}

absl::StatusOr<v1::StreamConfig> CompleteConfig(v1::StreamConfig config) {
  v1::Settings& settings = *config.mutable_settings();
  if (settings.baseline() == v1::BASELINE_UNSPECIFIED) settings.set_baseline(v1::BASELINE_LEARN);
  if (settings.transform() == v1::TRANSFORM_UNSPECIFIED) settings.set_transform(v1::TRANSFORM_NONE);
  if (settings.search() == v1::SEARCH_UNSPECIFIED) settings.set_search(v1::SEARCH_EVERYWHERE);
  if (settings.prior() == v1::PRIOR_UNSPECIFIED) settings.set_prior(v1::PRIOR_HORSESHOE);
  if (settings.timezone().empty()) settings.set_timezone("UTC");
  if (!settings.has_warmup()) {
    settings.set_warmup(settings.baseline() == v1::BASELINE_LEARN ? kDefaultWarmup : 0);
  }
  absl::Status status = CheckChannels(config);
  status.Update(CheckSettings(settings));
  status.Update(CheckArrangement(config));
  status.Update(CheckMaintenance(config));
  status.Update(CheckVerdicts(config));
  if (!status.ok()) return status;
  return config;
}

absl::StatusOr<v1::StreamConfig> CompleteChange(const v1::StreamConfig& current,
                                                v1::StreamConfig next) {
  absl::StatusOr<v1::StreamConfig> complete = CompleteConfig(std::move(next));
  if (complete.ok() && complete->settings().baseline() != current.settings().baseline()) {
    return Invalid("the baseline of a stream cannot change; create another stream");
  }
  return complete;
}

}  // namespace lockstep
