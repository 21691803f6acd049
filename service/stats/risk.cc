#include "service/stats/risk.h"

#include <algorithm>
#include <cmath>

#include "service/stats/normal.h"

namespace lockstep {
namespace {

// The statistic without and with a correlated set.
struct Sample {
  std::span<double> null;
  std::span<double> correlated;
};

double ShareAbove(std::span<const double> sorted, double threshold) {
  return static_cast<double>(sorted.end() - std::ranges::upper_bound(sorted, threshold)) /
         static_cast<double>(sorted.size());
}

double RiskAt(const Sample& sorted, double threshold) {
  return ShareAbove(sorted.null, threshold) + 1 - ShareAbove(sorted.correlated, threshold);
}

// Halfway from the best null value to the next correlated one.
double BestThreshold(const Sample& sorted) {
  const double best =
      std::ranges::min(sorted.null, {}, [&](double value) { return RiskAt(sorted, value); });
  const auto next = std::ranges::upper_bound(sorted.correlated, best);
  return next == sorted.correlated.end() ? best : (best + *next) / 2;
}

Sample Sorted(Sample sample) {
  std::ranges::sort(sample.null);
  std::ranges::sort(sample.correlated);
  return sample;
}

}  // namespace

double RiskLowerBound(const SetClass& sets, double rho) {
  const std::vector<double> log_chances = sets.LogOverlapChances();
  double best = 0;
  // Every a gives a bound, so a grid loses only a little of its strength.
  for (int step = 1; step <= 250; ++step) {
    const double a = 0.02 * step;
    const double nu = rho * a * a / (1 + rho) - std::log1p(-rho * rho) / 2;
    double excess = 0;  // E exp(νZ) − 1
    for (size_t overlap = 1; overlap < log_chances.size(); ++overlap) {
      const double exponent = nu * static_cast<double>(overlap);
      excess -= std::exp(log_chances[overlap] + exponent) * std::expm1(-exponent);
    }
    if (excess >= 4) break;
    best = std::max(best, (1 - 2 * NormalTail(a)) * (1 - std::sqrt(excess) / 2));
  }
  return best;
}

SimulatedRisk SimulateRisk(Statistic& statistic, const SetClass& sets, size_t n, double rho,
                           size_t runs, Random random) {
  std::vector<double> x(n);
  std::vector<double> null(runs);
  std::vector<double> correlated(runs);
  for (size_t run = 0; run < runs; ++run) {
    DrawNoise(x, random);
    null[run] = statistic.Measure(x);
    Correlate(x, sets.Draw(random), rho, random);
    correlated[run] = statistic.Measure(x);
  }
  // Each half is judged at the other's best threshold, because its own would flatter it.
  const size_t half = runs / 2;
  const Sample first = Sorted({std::span(null).first(half), std::span(correlated).first(half)});
  const Sample second =
      Sorted({std::span(null).subspan(half), std::span(correlated).subspan(half)});
  const double risk =
      (RiskAt(first, BestThreshold(second)) + RiskAt(second, BestThreshold(first))) / 2;
  Sorted({null, correlated});
  return {std::min(risk, 1.0), ShareAbove(correlated, null[runs - 1 - runs / 20])};
}

}  // namespace lockstep
