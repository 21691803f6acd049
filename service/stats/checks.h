// What the calls on one vector accept.
#pragma once

#include <absl/status/status.h>

#include <cmath>
#include <cstddef>
#include <format>
#include <span>
#include <string_view>

#include "service/base/invalid.h"

namespace lockstep {

inline constexpr size_t kMaxVectorSize = 1 << 22;
// Sums of such values still fit a float.
inline constexpr double kLargestCoordinate = 1e30;

inline absl::Status CheckLimit(std::string_view what, size_t count, size_t limit) {
  if (count <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      std::format("{} may be at most {}, not {}", what, limit, count));
}

inline absl::Status CheckFraction(std::string_view name, double value) {
  if (value > 0 && value < 1) return absl::OkStatus();
  return Invalid("{} must be above 0 and below 1, not {}", name, value);
}

inline absl::Status CheckVectorSize(size_t size) {
  if (size == 0) return Invalid("the vector has no values");
  return CheckLimit("the number of values", size, kMaxVectorSize);
}

inline absl::Status CheckIndexCount(size_t count) {
  return CheckLimit("the number of indices in the sets", count, kMaxVectorSize);
}

inline absl::Status CheckVector(std::span<const double> x) {
  if (absl::Status status = CheckVectorSize(x.size()); !status.ok()) return status;
  for (size_t i = 0; i < x.size(); ++i) {
    if (std::abs(x[i]) <= kLargestCoordinate) continue;
    if (std::isnan(x[i])) return Invalid("coordinate {} (counted from 0) has no value", i);
    return Invalid("coordinate {} (counted from 0) is {}, past the limit of 1e30", i, x[i]);
  }
  return absl::OkStatus();
}

}  // namespace lockstep
