// From the user's numbers to the floats that the kernels work on. `size` is a multiple of kLanes.
#pragma once

#include <cstddef>

#include "lockstep/v1/config.pb.h"

namespace lockstep {

// Beyond these, in the user's units and in a channel's own, a value is a fault of the feed.
inline constexpr double kLargestValue = 1e100;
inline constexpr float kLargestScaledValue = 1e12F;

// Replaces `values` by their transform, and `previous` by `values`. A step to or from a missing
// value is missing, as is a counter's reset and the log-return of a price that is not positive.
// Returns how many values were infinite or too large; they count as missing.
size_t ApplyTransform(v1::Transform transform, size_t size, double* values, double* previous);

// Writes (value - origin) × gain, subtracting in double so that a large offset costs no digits.
// Returns how many results were too large; they are written as missing.
size_t Narrow(const double* values, const double* origins, const double* gains, size_t size,
              float* scaled);

}  // namespace lockstep
