#include "service/stats/mixture/prior.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace lockstep {
namespace {

using std::numbers::pi;

// The logarithm of the prior density of log u, which is u π(u).
double LogDensity(v1::Prior prior, double tau, double u) {
  const double ratio = u / (tau * tau);
  switch (prior) {
    case v1::PRIOR_HORSESHOE_PLUS:
      return std::log(std::sqrt(ratio) * (ratio == 1 ? 1 : std::log(ratio) / (ratio - 1)) /
                      (pi * pi));
    case v1::PRIOR_STRAWDERMAN_BERGER:
      return std::log(ratio / 2) - 1.5 * std::log1p(ratio);
    case v1::PRIOR_NORMAL_GAMMA:
      return tau * std::log(u / 2) - u / 2 - std::log(std::tgamma(tau));
    case v1::PRIOR_INVERSE_GAUSSIAN:
      return std::numbers::sqrt2 * tau - std::log(pi * ratio) / 2 - 1 / ratio - u / 2;
    case v1::PRIOR_SPIKE_SLAB_LASSO:
      return std::log(u * (tau / 2 + (1 - tau) / tau * std::exp(u / 2 - u / tau))) - u / 2;
    default:
      return std::log(std::sqrt(ratio) / (pi * (1 + ratio)));
  }
}

}  // namespace

// Evenly spaced in log u, where the integrands are smooth and die away at both ends, so that the
// error falls exponentially with the spacing. An adaptive rule would work out the prior again for
// every x.
std::vector<Mixture::Atom> Mixture::MakeAtoms(double reach) const {
  // Under the priors with exponential tails, the posterior of log u has width 1 / √x.
  const double step = 0.8 / std::sqrt(reach);
  const double low = 2 * std::log(tau_) - 44;
  const double high = 2 * std::log(reach) + 20;
  std::vector<Atom> atoms(static_cast<size_t>((high - low) / step));
  for (size_t i = 0; i < atoms.size(); ++i) {
    const double u = std::exp(low + step * static_cast<double>(i));
    atoms[i] = {LogDensity(prior_, tau_, u) + std::log(step / std::sqrt(1 + u)), u / (1 + u),
                1 / (1 + u)};
  }
  // Nearly all of this prior lies lower still, where its atoms form a geometric series.
  if (prior_ == v1::PRIOR_NORMAL_GAMMA) atoms[0].log_mass -= std::log(-std::expm1(-tau_ * step));
  return atoms;
}

Mixture::Posterior Mixture::Integrate(double x) {
  constexpr double kNegligible = -60;
  const auto reach = [](size_t tier) { return static_cast<double>(4 << (2 * tier)); };
  size_t tier = 0;
  while (reach(tier) < std::min(std::abs(x), kFarthest)) ++tier;
  std::vector<Atom>& atoms = atoms_[tier];
  if (atoms.empty()) atoms = MakeAtoms(reach(tier));

  const auto log_term = [x](const Atom& atom) {
    return atom.log_mass - x * x / 2 * atom.precision;
  };
  double peak = -std::numeric_limits<double>::infinity();
  for (const Atom& atom : atoms) peak = std::max(peak, log_term(atom));
  double total = 0;
  double weighted = 0;
  for (const Atom& atom : atoms) {
    if (log_term(atom) - peak < kNegligible) continue;
    const double term = std::exp(log_term(atom) - peak);
    total += term;
    weighted += term * atom.kappa;
  }
  return {weighted / total, peak + std::log(total / std::sqrt(2 * pi))};
}

double Mixture::Weight(double x) {
  if (std::abs(x) <= kFarthest) return Integrate(x).weight;
  return ExtendWeight(prior_, Integrate(kFarthest).weight, std::abs(x) / kFarthest);
}

// 1 - weight falls as 1 / x under a prior with an exponential tail, and otherwise as 1 / x².
double ExtendWeight(v1::Prior prior, double weight, double factor) {
  const bool exponential = prior == v1::PRIOR_NORMAL_GAMMA || prior == v1::PRIOR_INVERSE_GAUSSIAN ||
                           prior == v1::PRIOR_SPIKE_SLAB_LASSO;
  return 1 - (1 - weight) / (exponential ? factor : factor * factor);
}

}  // namespace lockstep
