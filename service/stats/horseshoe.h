// Thresholding by a Gaussian scale mixture with the horseshoe prior.
//
// x = θ + N(0,1), θ ~ N(0, u), and u has density τ / (π √u (u + τ²)). A coordinate's weight is
// E[κ | x] with κ = u / (1 + u), and the coordinate is a signal when its weight is above 1/2.
#pragma once

#include <span>
#include <vector>

namespace lockstep {

// E[κ | x] by quadrature, for τ in (0, 1].
double HorseshoeWeight(double x, double tau);

// τ as the share of the coordinates with |x| ≥ √(2 log n), kept within [1/n, 0.9].
double CountTau(std::span<const float> x);

// The rule for one τ, tabulated so that a coordinate costs no integral.
class HorseshoeRule {
 public:
  // The rule for the nearest τ of a fine grid from 1e-6 to 1. Thread-safe.
  static const HorseshoeRule& Near(double tau);

  double tau() const { return tau_; }
  float Weight(float x) const;
  bool IsSignal(float x) const { return Weight(x) > 0.5F; }

 private:
  explicit HorseshoeRule(double tau);

  double tau_;
  std::vector<float> weights_;
};

}  // namespace lockstep
