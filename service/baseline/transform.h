// From the user's numbers to the floats that the kernels work on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lockstep/v1/config.pb.h"
#include "service/base/archive.h"
#include "service/base/lanes.h"
#include "service/base/time.h"

namespace lockstep {

// A value is a fault of the feed if it is beyond the first, or beyond the second and also beyond
// the third in its channel's own units. Any other is only clipped to the third.
inline constexpr double kLargestValue = 1e100;
inline constexpr double kLargestLikelyValue = 1e30;
inline constexpr float kLargestScaledValue = 1e12F;

// Copies a row that is already in the scan order.
void Widen(std::span<const float> values, double* row);

class Transforms {
 public:
  explicit Transforms(std::span<const v1::Transform> transforms);

  // Replaces a padded row by its transforms. A step over missing rows is scaled to one row, and a
  // counter's to one second if there are times. A counter's reset is missing, as is the log-return
  // of a price that is not positive. Returns how many values were infinite or too large; they count
  // as missing.
  size_t Apply(double* values, std::optional<Time> time);

  // Makes the channel's next step missing.
  void Interrupt(size_t channel) { previous_[channel] = kMissing; }

  void Persist(Archive& archive);

 private:
  Aligned<double> kinds_;  // each channel's v1::Transform, in a form that vectors can compare
  Aligned<double> previous_;
  Aligned<double> previous_clocks_;  // in rows or, for a counter, seconds
  uint64_t rows_ = 0;
  Time first_time_;
  bool has_steps_;
};

// Writes (value - origin) × gain, subtracting in double so that a large offset costs no digits.
// Returns how many values were faults; they are written as missing. `size` is padded.
size_t Narrow(const double* values, const double* origins, const double* gains, size_t size,
              float* scaled);

}  // namespace lockstep
