#include "service/stats/simulation.h"

#include <boost/random/normal_distribution.hpp>
#include <cmath>

namespace lockstep {
namespace {

// A ziggurat, and so several times as fast as the standard library's.
using Normal = boost::random::normal_distribution<double>;

}  // namespace

Random SeededRandom(uint64_t seed) {
  std::seed_seq words = {seed, seed >> 32};
  return Random(words);
}

uint32_t DrawBelow(size_t count, Random& random) {
  return std::uniform_int_distribution<uint32_t>(0, count - 1)(random);
}

void DrawNoise(std::span<double> x, Random& random) {
  Normal normal;
  for (double& value : x) value = normal(random);
}

void Correlate(std::span<double> x, std::span<const uint32_t> set, double rho, Random& random) {
  const double common = std::sqrt(rho) * Normal()(random);
  const double own = std::sqrt(1 - rho);
  for (const uint32_t i : set) x[i] = common + own * x[i];
}

}  // namespace lockstep
