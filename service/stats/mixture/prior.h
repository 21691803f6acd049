// The posterior under a Gaussian scale mixture (Salomond, "Risk quantification for the thresholding
// rule for multiple testing using Gaussian scale mixtures").
//
// x = θ + N(0,1), θ ~ N(0, u), and u has one of the priors of prior.proto. A coordinate's weight is
// E[κ | x] with κ = u / (1 + u). It rises with |x|, and the posterior mean is the weight times x.
#pragma once

#include <array>
#include <vector>

#include "lockstep/v1/prior.pb.h"

namespace lockstep {

// Not thread-safe.
class Mixture {
 public:
  // τ is in (0, 1].
  Mixture(v1::Prior prior, double tau) : prior_(prior), tau_(tau) {}

  // To a relative 1e-7, for any x.
  double Weight(double x);
  // The logarithm of the density of x, for |x| up to kFarthest.
  double LogMarginal(double x) { return Integrate(x).log_marginal; }

  static constexpr double kFarthest = 4096;

 private:
  // One variance u, with its share of the prior divided by √(1 + u).
  struct Atom {
    double log_mass;
    double kappa;
    double precision;  // 1 - κ, without the cancellation
  };
  struct Posterior {
    double weight;
    double log_marginal;
  };

  std::vector<Atom> MakeAtoms(double reach) const;
  Posterior Integrate(double x);

  v1::Prior prior_;
  double tau_;
  // For |x| up to 4, 16, ..., kFarthest; each is made on first use.
  std::array<std::vector<Atom>, 6> atoms_;
};

// Carries a weight far out in the tail on to an x that is `factor` times as large.
double ExtendWeight(v1::Prior prior, double weight, double factor);

}  // namespace lockstep
