#include "service/stats/normal.h"

#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

namespace lockstep {

double NormalTail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

double NormalScore(double p) {
  namespace policies = boost::math::policies;
  using InDouble = policies::policy<policies::promote_double<false>>;
  return std::numbers::sqrt2 * boost::math::erfc_inv(2 * p, InDouble());
}

}  // namespace lockstep
