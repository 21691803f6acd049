#include "service/stats/selection.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "service/stats/checks.h"
#include "service/stats/mixture/fit.h"
#include "service/stats/mixture/rule.h"
#include "service/stats/normal.h"

namespace lockstep {
namespace {

constexpr double kSmallestTau = 1e-12;

absl::Status CheckOptions(const v1::SelectOptions& options, size_t size) {
  if (!v1::Prior_IsValid(options.prior()) || !v1::TauEstimator_IsValid(options.tau_estimator())) {
    return Invalid("the prior or the estimator of tau is unknown");
  }
  if (options.has_tau() && !(options.tau() >= kSmallestTau && options.tau() <= 1)) {
    return Invalid("tau must be from {} to 1, not {}", kSmallestTau, options.tau());
  }
  if (options.has_signals() && (options.signals() == 0 || options.signals() > size)) {
    return Invalid("signals must be from 1 to the vector's {} values, not {}", size,
                   options.signals());
  }
  if (options.has_noise() && !(options.noise() > 0 && std::isfinite(options.noise()))) {
    return Invalid("noise must be above 0, not {}", options.noise());
  }
  absl::Status status;
  if (options.has_alpha()) status.Update(CheckFraction("alpha", options.alpha()));
  if (options.has_fdr()) status.Update(CheckFraction("fdr", options.fdr()));
  return status;
}

double EstimateNoise(std::vector<double> sizes) {
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  const double below = sizes.size() % 2 == 0 ? *std::max_element(sizes.begin(), middle) : *middle;
  return (below + *middle) / 2 / NormalScore(0.25);
}

double ChooseTau(std::span<const double> scores, const v1::SelectOptions& options) {
  if (options.has_tau()) return options.tau();
  if (options.has_signals()) {
    return static_cast<double>(options.signals()) / static_cast<double>(scores.size());
  }
  if (options.tau_estimator() == v1::TAU_ESTIMATOR_COUNT) return CountTau(scores);
  // At τ = 1 this prior gives every coordinate a weight of at least 1/2.
  const bool capped = options.prior() == v1::PRIOR_STRAWDERMAN_BERGER;
  return LikeliestTau(options.prior(), scores, capped ? kLargestCountedTau : 1);
}

}  // namespace

// A score whose p-value is above fdr × (scores left) / n cannot be selected, so a few passes leave
// little to sort.
double BenjaminiHochbergCut(std::vector<double> scores, double fdr) {
  const auto size = static_cast<double>(scores.size());
  const auto cut_at = [&](size_t rank) {
    const double tail = fdr * static_cast<double>(rank) / size / 2;
    return NormalScore(std::max(tail, std::numeric_limits<double>::min()));
  };
  for (size_t before = SIZE_MAX; !scores.empty() && scores.size() < before - before / 8;) {
    before = scores.size();
    std::erase_if(scores, [cut = cut_at(before)](double score) { return score < cut; });
  }
  if (!scores.empty() && std::ranges::min(scores) >= cut_at(scores.size())) {
    return cut_at(scores.size());
  }
  std::ranges::sort(scores, std::greater());
  while (!scores.empty() && scores.back() < cut_at(scores.size())) scores.pop_back();
  return scores.empty() ? std::numeric_limits<double>::infinity() : scores.back();
}

absl::StatusOr<v1::Selection> SelectSignals(std::span<const double> values,
                                            const v1::SelectOptions& options) {
  absl::Status status = CheckVector(values);
  status.Update(CheckOptions(options, values.size()));
  if (!status.ok()) return status;

  std::vector<double> scores(values.size());
  std::ranges::transform(values, scores.begin(), [](double x) { return std::abs(x); });
  double noise = options.has_noise() ? options.noise() : 1;
  if (options.estimate_noise()) noise = EstimateNoise(scores);
  if (noise == 0) return Invalid("the noise cannot be estimated, because most values are 0");
  for (double& score : scores) score = std::min(score / noise, kLargestCoordinate);

  v1::Selection selection;
  selection.set_noise(noise);
  selection.set_tau(ChooseTau(scores, options));
  Mixture mixture(options.prior(), selection.tau());
  const double alpha = options.has_alpha() ? options.alpha() : 0.5;
  selection.set_cut(noise * FindCut(mixture, alpha));
  const double bh_cut = BenjaminiHochbergCut(scores, options.has_fdr() ? options.fdr() : 0.1);
  const std::vector<double> weights = Weights(mixture, scores);

  selection.mutable_coordinates()->Reserve(static_cast<int>(values.size()));
  for (size_t i = 0; i < values.size(); ++i) {
    v1::Coordinate& coordinate = *selection.add_coordinates();
    coordinate.set_index(i);
    coordinate.set_weight(weights[i]);
    coordinate.set_posterior_mean(weights[i] * values[i]);
    coordinate.set_selected(weights[i] > alpha);
    coordinate.set_bh_selected(scores[i] >= bh_cut);
    if (coordinate.selected()) selection.set_selected_count(selection.selected_count() + 1);
    if (coordinate.bh_selected()) {
      selection.set_bh_selected_count(selection.bh_selected_count() + 1);
    }
  }
  return selection;
}

}  // namespace lockstep
