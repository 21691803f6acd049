#include "service/baseline/channel_fit.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <bit>
#include <cmath>

#include "service/stats/normal.h"

namespace lockstep {
namespace {

constexpr double kShortestMemoryRows = 16;
constexpr double kMemoryRows = 4096;

// The fall in deviance that earns a term its place.
constexpr double kTermCost = 9;
constexpr double kLargestSwingShare = 0.9;
// Keeps the spread of a channel that has stopped moving, in its own units, above 0.
constexpr double kSmallestSpread = 1e-6;

constexpr double kRarestRepeat = 0.01;

constexpr size_t kSumCount = sizeof(Sums<float>) / sizeof(float);
constexpr size_t kSlowTerm = 3;

constexpr size_t Product(size_t i, size_t j) {
  return std::max(i, j) * (std::max(i, j) + 1) / 2 + std::min(i, j);
}

// The weights of lag, fast and slow in the forecast: least squares on as many as earn a place.
Eigen::Vector3d FitWeights(const Eigen::Matrix4d& term_covariance, double rows) {
  const Eigen::Matrix4d to_levels{{1, 1, 1, 0}, {0, 1, 1, 0}, {0, 0, 1, 0}, {1, 1, 1, 1}};
  Eigen::Matrix4d covariance = to_levels * term_covariance * to_levels.transpose();
  covariance.diagonal() *= 1 + 1e-10;
  const Eigen::LLT<Eigen::Matrix4d> cholesky(covariance);
  if (cholesky.info() != Eigen::Success) return {1, 0, 0};

  // The factor's last row holds what each level explains beyond the ones before it.
  const Eigen::Matrix4d& factor = cholesky.matrixLLT();
  Eigen::Vector3d explained = factor.row(3).head<3>();
  double unexplained = factor(3, 3) * factor(3, 3);
  double cost = 1;
  double least = unexplained;
  int kept = 3;
  const double cost_per_term = std::exp(kTermCost / rows);
  for (int count = 2; count >= 0; --count) {
    unexplained += explained[count] * explained[count];
    cost /= cost_per_term;
    if (unexplained * cost < least) {
      least = unexplained * cost;
      kept = count;
    }
  }
  explained.tail(3 - kept).setZero();
  Eigen::Vector3d weights =
      factor.topLeftCorner<3, 3>().transpose().triangularView<Eigen::Upper>().solve(explained);
  if (weights.sum() > 1) weights[2] -= weights.sum() - 1;  // nothing grows by itself
  return weights;
}

void FitMean(const Sums<double>& sums, Forecast<float>& forecast) {
  const double weight = sums.products[0];
  Eigen::Vector4d mean;
  Eigen::Matrix4d covariance;
  for (int i = 0; i < 4; ++i) {
    mean[i] = sums.products[Product(i + 1, 0)] / weight;
    for (int j = 0; j <= i; ++j) {
      covariance(i, j) = sums.products[Product(i + 1, j + 1)] / weight - mean[i] * mean[j];
      covariance(j, i) = covariance(i, j);
    }
  }
  const Eigen::Vector3d weights = FitWeights(covariance, sums.rows);
  const Eigen::Vector3f slopes =
      Eigen::Vector3d(weights[0] - 1, weights[0] + weights[1] - 1, weights.sum() - 1).cast<float>();
  const auto intercept = static_cast<float>(mean[3] - slopes.cast<double>().dot(mean.head<3>()));
  forecast.slopes = {intercept, slopes[0], slopes[1], slopes[2]};
  const double response = weights.dot(Eigen::Vector3d(1, kFastRate, kSlowRate));
  forecast.carry = static_cast<float>(std::min(response * response, 1.0));
  // The pull toward the mean acts on an error only as fast as the averages take it in.
  const double total = weights.sum();
  const double pull = total > 0 ? (1 - total) * std::clamp(response / total, 0.0, 1.0) : 1;
  forecast.persistence = static_cast<float>(std::clamp(1 - 2 * pull, 0.0, 1.0));
}

// Regresses the error's size on its own moving average.
void FitSpread(const Sums<double>& sums, Forecast<float>& forecast) {
  const double weight = sums.products[0];
  const double size = std::max(sums.size / weight, kSmallestSpread);
  const double swing = std::max(sums.swing / weight, kSmallestSpread);
  const double variance = std::max(sums.swing_squared / weight - swing * swing, 1e-6 * size * size);
  const double slope = (sums.size_swing / weight - size * swing) / variance;
  const double size_variance = size * size * (1 / (kMeanAbsNormal * kMeanAbsNormal) - 1);
  const double noise = kTermCost / 2 * size_variance / (variance * sums.rows);
  const double gain = std::clamp(Garrote(slope, noise), 0.0, kLargestSwingShare * size / swing);
  // A young model is itself uncertain, which widens its errors as Student's t does.
  const double to_spread = (1 + 3 / sums.rows) / kMeanAbsNormal;
  forecast.spread_base = static_cast<float>((size - gain * swing) * to_spread);
  forecast.spread_gain = static_cast<float>(gain * to_spread);
}

void FitRepeats(const Sums<double>& sums, Forecast<float>& forecast) {
  const double repeats = std::max(sums.rows - sums.moves, 0.0);
  // The more a channel repeats itself, the more of its usual step is rounding.
  if (sums.moves > 0) {
    forecast.dither = static_cast<float>(repeats / sums.rows * sums.move_size / sums.moves);
  }
  // Judged by the run that a typical repeat is in, which is long for a channel that rests at times.
  const double goes_on =
      std::max({repeats / sums.rows, 1 - (repeats + 1) / (sums.runs + 1), kRarestRepeat});
  forecast.repeat_surprise = static_cast<float>(-std::log(goes_on) / 2);
}

// The normal score of a knot that `count` of `rows` errors passed, where `prior` was expected.
double KnotScore(double prior, double prior_tail, double count, double rows) {
  // The root of a count has standard deviation 1/2.
  const double expected = std::sqrt(prior_tail * rows);
  const double change = Garrote(std::sqrt(count) - expected, 0.8);
  if (change == 0) return prior;
  return NormalScore(std::clamp((expected + change) * (expected + change) / rows, 1e-12, 0.999));
}

// The score expected at knot k + 1 from those at the two knots before it. The line goes on for as
// long as Gaussian errors can be seen; beyond that, the tail is taken to be a power law.
double Extrapolate(size_t k, double before, double last) {
  if (k == 0) return last + kKnots[1];
  if (kKnots[k + 1] <= kOutlier) {
    const double slope = std::min((last - before) / (kKnots[k] - kKnots[k - 1]), 1.0);
    return last + slope * (kKnots[k + 1] - kKnots[k]);
  }
  const double stretch = std::log(kKnots[k + 1] / kKnots[k]) / std::log(kKnots[k] / kKnots[k - 1]);
  return std::sqrt(last * last + stretch * std::abs(last * last - before * before));
}

// One side of the rank map: its score at each knot, and the share of errors past the knot.
struct Side {
  std::array<double, kKnots.size()> scores{};
  std::array<double, kKnots.size()> tails{};
};

const Side& GaussianSide() {
  static const Side gaussian = [] {
    Side side;
    for (size_t k = 0; k < kSegments; ++k) {
      side.scores[k + 1] = Extrapolate(k, k > 0 ? side.scores[k - 1] : 0, side.scores[k]);
      side.tails[k + 1] = NormalTail(side.scores[k + 1]);
    }
    return side;
  }();
  return gaussian;
}

std::array<float, kSegments> FitSide(const std::array<double, kSegments>& past, double rows,
                                     double centre) {
  constexpr double kSmallestRise = 0.1;
  const Side& gaussian = GaussianSide();
  std::array<float, kSegments> slopes{};
  double before = 0;
  double last = centre;
  bool still_gaussian = centre == 0;  // which saves most channels every special function
  for (size_t k = 0; k < kSegments; ++k) {
    double score = still_gaussian ? gaussian.scores[k + 1] : Extrapolate(k, before, last);
    if (k + 1 < kSegments) {
      const double tail = still_gaussian ? gaussian.tails[k + 1] : NormalTail(score);
      score = KnotScore(score, tail, past[k + 1], rows);
    }
    score = std::max(score, last + kSmallestRise);
    still_gaussian = still_gaussian && score == gaussian.scores[k + 1];
    slopes[k] = static_cast<float>((score - last) / (kKnots[k + 1] - kKnots[k]));
    before = last;
    last = score;
  }
  return slopes;
}

}  // namespace

void SufficientStats::Add(const Sums<float>& fresh) {
  // A young channel forgets faster, because its first rows met a poor model.
  age += fresh.rows;
  Fade(std::exp(-fresh.rows / std::clamp(2 * age, kShortestMemoryRows, kMemoryRows)));
  auto totals = std::bit_cast<std::array<double, kSumCount>>(sums);
  const auto added = std::bit_cast<std::array<float, kSumCount>>(fresh);
  for (size_t i = 0; i < kSumCount; ++i) totals[i] += added[i];
  sums = std::bit_cast<Sums<double>>(totals);
}

void SufficientStats::MoveOrigin(double offset) {
  auto& products = sums.products;
  const double slow = products[Product(kSlowTerm, 0)];
  products[Product(kSlowTerm, kSlowTerm)] += offset * (offset * products[0] - 2 * slow);
  for (size_t term = 0; term < kTerms; ++term) {
    if (term == kSlowTerm) continue;
    products[Product(kSlowTerm, term)] -= offset * products[Product(term, 0)];
  }
}

void SufficientStats::Adopt(double level, double growth) {
  const double weight = sums.products[0];
  MoveOrigin(sums.products[Product(kSlowTerm, 0)] / weight - level);
  sums.size *= growth;
  sums.swing *= growth;
  sums.swing_squared *= growth * growth;
  sums.size_swing *= growth * growth;
  // The weights are 1 / variance, and must match those of the rows to come.
  const double reweight = 1 / (growth * growth);
  for (double& product : sums.products) product *= reweight;
  for (double* sum : {&sums.size, &sums.swing, &sums.swing_squared, &sums.size_swing})
    *sum *= reweight;
}

double SufficientStats::MeanStep() const {
  return sums.products[Product(kTerms - 1, 0)] / sums.products[0];
}

void SufficientStats::FadeTo(double rows) {
  Fade(std::min(rows / sums.rows, 1.0));
  age = std::min(age, sums.rows);
}

void SufficientStats::Fade(double kept) {
  auto totals = std::bit_cast<std::array<double, kSumCount>>(sums);
  for (double& total : totals) total *= kept;
  sums = std::bit_cast<Sums<double>>(totals);
}

Forecast<float> FitForecast(const SufficientStats& stats) {
  const Sums<double>& sums = stats.sums;
  Forecast<float> forecast{};
  FitMean(sums, forecast);
  FitSpread(sums, forecast);
  FitRepeats(sums, forecast);
  return forecast;
}

RankMap<float> FitRanks(const Sums<double>& sums) {
  const double centre = KnotScore(0, 0.5, sums.above[0], sums.rows);
  return {static_cast<float>(centre), FitSide(sums.above, sums.rows, centre),
          FitSide(sums.below, sums.rows, -centre)};
}

}  // namespace lockstep
