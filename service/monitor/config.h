// Checks a stream's config and fills in its defaults.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <string_view>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/base/names.h"

namespace lockstep {

inline constexpr size_t kMaxChannels = 100'000;
inline constexpr size_t kMaxGroupDepth = 16;
inline constexpr int kMaxSetsPerChannel = 64;
inline constexpr int kMaxMaintenancePeriods = 1000;
inline constexpr uint64_t kMinFalseAlarmRows = 20;
inline constexpr uint64_t kMinLearnedWarmup = 50;

// "a/b/c" gives "a", "a/b" and "a/b/c".
std::vector<std::string_view> GroupAndParents(std::string_view group);

// Spans stay unset, because their defaults depend on the rows' times.
absl::StatusOr<v1::StreamConfig> CompleteConfig(v1::StreamConfig config);

// The same, for a config that is to replace `current`. The kind of baseline cannot change.
absl::StatusOr<v1::StreamConfig> CompleteChange(const v1::StreamConfig& current,
                                                v1::StreamConfig next);

}  // namespace lockstep
