// The input of a Monitor: an ordered sequence of rows and commands.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <variant>

#include "lockstep/v1/config.pb.h"
#include "service/base/rows.h"
#include "service/monitor/config.h"

namespace lockstep {

// Accepts the present as the new normal: one open alarm closes and its channels are learned afresh.
// Without an id, every alarm closes and every channel is.
struct Relearn {
  uint64_t alarm_id = 0;
};

// Replaces the config with one that CompleteChange has passed. Channels are matched by name, and
// those that stay keep their baselines and alarms. Later rows follow the new config's order.
struct Reconfigure {
  v1::StreamConfig config;
};

// Says which alarms users have been told of, where a replay by another build may have found others.
// An open alarm that is not among them opens anew, and new alarms are numbered after `last_id`.
struct FollowRecord {
  uint64_t last_id = 0;
  std::span<const uint64_t> open_ids;
};

using RowHook = std::function_ref<void(std::span<const v1::AlarmEvent>)>;

using Entry = std::variant<Rows, Relearn, Reconfigure, FollowRecord>;

}  // namespace lockstep
