// The median, and the spread that it gives.
#pragma once

#include <algorithm>
#include <span>

namespace lockstep {

// The median of |Z|.
inline constexpr double kMedianAbsNormal = 0.6745;

// The upper one, of one value or more. It reorders them.
inline double Median(std::span<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace lockstep
