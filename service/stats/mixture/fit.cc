#include "service/stats/mixture/fit.h"

#include <algorithm>
#include <boost/math/interpolators/cardinal_cubic_b_spline.hpp>
#include <boost/math/tools/minima.hpp>
#include <boost/math/tools/roots.hpp>
#include <cmath>

namespace lockstep {
namespace {

// Grids are even in a position from 0 to 1, which puts half of their points below this score.
constexpr double kMiddleScore = 8;

double PositionOf(double score) { return score / (score + kMiddleScore); }
double ScoreAt(double position) { return kMiddleScore * position / (1 - position); }

// Shares each score among its three nearest grid points as quadratic interpolation would, so that
// a sum of any smooth function over the scores becomes a weighted sum over the grid.
std::vector<double> Tally(std::span<const double> scores, size_t points) {
  // Farther out, a score has the same say about τ.
  constexpr double kLargestScore = 500;
  std::vector<double> tally(points);
  for (const double score : scores) {
    const double place = PositionOf(std::min(score, kLargestScore)) * static_cast<double>(points);
    const size_t nearest = std::max<size_t>(1, (static_cast<size_t>(2 * place) + 1) / 2);
    const double offset = place - static_cast<double>(nearest);
    tally[nearest - 1] += offset * (offset - 1) / 2;
    tally[nearest] += 1 - offset * offset;
    tally[nearest + 1] += offset * (offset + 1) / 2;
  }
  return tally;
}

}  // namespace

double LikeliestTau(v1::Prior prior, std::span<const double> scores, double largest) {
  constexpr size_t kPoints = 256;
  constexpr int kTries = 12;
  constexpr int kBits = 18;
  const double smallest = 1 / static_cast<double>(scores.size());
  if (smallest >= largest) return largest;
  const std::vector<double> tally = Tally(scores, kPoints);
  // From `smallest` at 0 to `largest` at kTries.
  const auto tau_at = [&](double step) {
    return std::min(largest, smallest * std::pow(largest / smallest, step / kTries));
  };
  const auto misfit = [&](double step) {
    Mixture mixture(prior, tau_at(step));
    double sum = 0;
    for (size_t i = 0; i < kPoints; ++i) {
      if (tally[i] == 0) continue;
      sum -= tally[i] * mixture.LogMarginal(ScoreAt(static_cast<double>(i) / kPoints));
    }
    return sum;
  };
  // The likelihood may have two peaks, or its maximum at an end.
  std::vector<double> tried(kTries + 1);
  for (int step = 0; step <= kTries; ++step) tried[step] = misfit(step);
  const auto best = std::ranges::min_element(tried);
  const auto start = static_cast<double>(best - tried.begin());
  const auto [step, least] = boost::math::tools::brent_find_minima(
      misfit, std::max(start - 1, 0.0), std::min<double>(start + 1, kTries), kBits);
  return tau_at(least < *best ? step : start);
}

std::vector<double> Weights(Mixture& mixture, std::span<const double> scores) {
  constexpr size_t kSteps = 4096;
  std::vector<double> weights(scores.size());
  if (scores.size() <= kSteps) {
    std::ranges::transform(scores, weights.begin(), [&](double x) { return mixture.Weight(x); });
    return weights;
  }
  std::vector<double> table(kSteps + 1, 1);
  for (size_t i = 0; i < kSteps; ++i) {
    table[i] = mixture.Weight(ScoreAt(static_cast<double>(i) / kSteps));
  }
  const boost::math::interpolators::cardinal_cubic_b_spline<double> spline(
      table.data(), table.size(), 0, 1.0 / kSteps, /*left_endpoint_derivative=*/0,
      /*right_endpoint_derivative=*/(1 - table[kSteps - 1]) * kSteps);
  std::ranges::transform(scores, weights.begin(),
                         [&](double x) { return std::min(spline(PositionOf(x)), 1.0); });
  return weights;
}

double FindCut(Mixture& mixture, double alpha) {
  constexpr int kBits = 36;
  const auto excess = [&](double score) { return mixture.Weight(score) - alpha; };
  if (excess(0) >= 0) return 0;
  double high = kMiddleScore;
  while (excess(high) <= 0) high *= 2;
  uintmax_t most_steps = 100;
  return boost::math::tools::bisect(excess, 0.0, high,
                                    boost::math::tools::eps_tolerance<double>(kBits), most_steps)
      .second;
}

}  // namespace lockstep
