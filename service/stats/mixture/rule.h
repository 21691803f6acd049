// The thresholding rule as streams use it: a coordinate is a signal when its weight under a scale
// mixture (mixture.h) is above 1/2.
#pragma once

#include <span>
#include <vector>

#include "lockstep/v1/prior.pb.h"

namespace lockstep {

// At τ = 1 a prior no longer says that signals are the exception.
inline constexpr double kLargestCountedTau = 0.9;

// τ as the share of the coordinates with |x| ≥ √(2 log n), kept within [1/n, 0.9].
double CountTau(std::span<const float> x);
double CountTau(std::span<const double> x);

// The rule for one prior and τ, tabulated to about 0.005 so that a coordinate costs no integral.
class Rule {
 public:
  // The rule for the nearest τ of a fine grid from 1e-6 to 1. The prior must be a known one.
  // Thread-safe.
  static const Rule& Near(v1::Prior prior, double tau);

  double tau() const { return tau_; }
  // No smaller |x| is a signal.
  float surely_noise() const { return surely_noise_; }
  float Weight(float x) const;
  bool IsSignal(float x) const { return Weight(x) > 0.5F; }

 private:
  Rule(v1::Prior prior, double tau);

  v1::Prior prior_;
  double tau_;
  std::vector<float> weights_;
  float surely_noise_ = 0;
};

}  // namespace lockstep
