// How well a correlated set can be detected in one vector. A test's risk is its chance of a false
// alarm plus its chance of a miss, when the set is drawn from the class.
#pragma once

#include <cstddef>

#include "service/stats/statistic.h"

namespace lockstep {

// No test has less risk: Theorem 2.1 of "Detection of correlations", at its best a.
double RiskLowerBound(const SetClass& sets, double rho);

struct SimulatedRisk {
  // At the best threshold.
  double risk;
  // At level 0.05.
  double power;
};

// From `runs` vectors of size n with a correlated set, and as many without.
SimulatedRisk SimulateRisk(Statistic& statistic, const SetClass& sets, size_t n, double rho,
                           size_t runs, Random random);

}  // namespace lockstep
