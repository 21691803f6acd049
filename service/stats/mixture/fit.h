// A scale mixture applied to a whole vector, with a number of integrals that does not grow with it.
// A score is |x| in units of the noise.
#pragma once

#include <span>
#include <vector>

#include "service/stats/mixture/prior.h"

namespace lockstep {

// The τ in [1/n, largest] with the highest marginal likelihood.
double LikeliestTau(v1::Prior prior, std::span<const double> scores, double largest);

// Each score's weight, to a relative 1e-6.
std::vector<double> Weights(Mixture& mixture, std::span<const double> scores);

// The score above which the weight is above alpha, for alpha below 1.
double FindCut(Mixture& mixture, double alpha);

}  // namespace lockstep
