// Rows as the engine, the readers and the client pass them.
#pragma once

#include <cstddef>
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

inline size_t CountRows(const Rows& rows, size_t channels) {
  return std::visit([](auto values) { return values.size(); }, rows.values) / channels;
}

}  // namespace lockstep
