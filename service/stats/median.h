// The median, and the spread that it gives.
#pragma once

#include <algorithm>
#include <ranges>

namespace lockstep {

// The median of |Z|.
inline constexpr double kMedianAbsNormal = 0.6745;

// The upper one, of one value or more. It reorders them.
auto Median(std::ranges::random_access_range auto& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace lockstep
