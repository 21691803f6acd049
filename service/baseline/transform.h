// From the user's numbers to the floats that the kernels work on.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/baseline/archive.h"
#include "service/stats/lanes.h"

namespace lockstep {

// Beyond these, in the user's units and in a channel's own, a value is a fault of the feed.
inline constexpr double kLargestValue = 1e100;
inline constexpr float kLargestScaledValue = 1e12F;

// Copies a row that is already in the scan order.
void Widen(std::span<const float> values, double* row);

class Transforms {
 public:
  explicit Transforms(std::span<const v1::Transform> transforms);

  // Replaces a padded row by its transforms. A step to or from a missing value is missing, as is a
  // counter's reset and the log-return of a price that is not positive. Returns how many values
  // were infinite or too large; they count as missing.
  size_t Apply(double* values);

  // Makes the next step of every channel, or of every counter, missing.
  void Interrupt(bool counters_only);

  void Persist(Archive& archive);

 private:
  Aligned<double> kinds_;  // each channel's v1::Transform, in a form that vectors can compare
  Aligned<double> previous_;
  bool has_steps_;
};

// Writes (value - origin) × gain, subtracting in double so that a large offset costs no digits.
// Returns how many results were too large; they are written as missing. `size` is padded.
size_t Narrow(const double* values, const double* origins, const double* gains, size_t size,
              float* scaled);

}  // namespace lockstep
