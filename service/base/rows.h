// Rows as the engine, the readers and the client pass them.
#pragma once

#include <algorithm>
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

// Up to `count` of the rows, from `first` on.
inline Rows Slice(Rows rows, size_t channels, size_t first, size_t count = SIZE_MAX) {
  const size_t all = CountRows(rows, channels);
  first = std::min(first, all);
  count = std::min(count, all - first);
  std::visit([&](auto& values) { values = values.subspan(first * channels, count * channels); },
             rows.values);
  if (!rows.times.empty()) rows.times = rows.times.subspan(first, count);
  return rows;
}

}  // namespace lockstep
