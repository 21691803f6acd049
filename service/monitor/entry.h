// The input of a Monitor: an ordered sequence of rows and commands.
#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "lockstep/v1/config.pb.h"

namespace lockstep {

// A view of whole rows, oldest first, each with one value per channel in the order of the stream's
// config. NaN is a missing value.
struct Rows {
  std::variant<std::span<const double>, std::span<const float>> values;
  // Nanoseconds since 1970: one per row and rising, or none in a stream without times.
  std::span<const int64_t> times;
};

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

using Entry = std::variant<Rows, Relearn, Reconfigure>;

}  // namespace lockstep
