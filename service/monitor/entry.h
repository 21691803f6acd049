// The input of a Monitor: an ordered sequence of rows and commands.
#pragma once

#include <cstdint>
#include <span>
#include <variant>

namespace lockstep {

// A view of whole rows, oldest first, each with one value per channel in the order of the stream's
// config. NaN is a missing value.
struct Rows {
  std::variant<std::span<const double>, std::span<const float>> values;
  // Nanoseconds since 1970: one per row and rising, or none in a stream without times.
  std::span<const int64_t> times;
};

// Accepts the present as the new normal: open alarms close and their channels are learned afresh.
struct Relearn {};

using Entry = std::variant<Rows, Relearn>;

}  // namespace lockstep
