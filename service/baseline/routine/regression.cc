#include "service/baseline/routine/regression.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "service/stats/median.h"
#include "service/stats/normal.h"

namespace lockstep {
namespace {

// Of the samples, the share that must have every channel.
constexpr double kLeastPresent = 0.75;
// Shares of a channel's steps' variance: the most that its sources may leave, and the most that
// one more may leave of that, to earn its place.
constexpr float kMostLeft = 0.4F;
constexpr float kMostLeftByAnother = 0.6F;
// A source that the others explain this well would only make the slopes unsteady.
constexpr float kLeastNovelty = 0.05F;
// The square of about three standard errors of a size, as a share of its mean.
constexpr double kGrowthNoise = 6;

}  // namespace

std::optional<Regression> Regress(const RowRing& samples, uint32_t channel,
                                  std::span<const uint32_t> sources) {
  const auto count = std::ssize(sources);
  Eigen::MatrixXd table(samples.rows(), count + 1);
  Eigen::Index rows = 0;
  for (size_t age = 0; age < samples.rows(); ++age) {
    for (Eigen::Index k = 0; k < count; ++k) table(rows, k) = samples[age][sources[k]];
    table(rows, count) = samples[age][channel];
    rows += table.row(rows).allFinite() ? 1 : 0;
  }
  if (static_cast<double>(rows) < kLeastPresent * static_cast<double>(samples.rows()))
    return std::nullopt;
  table.conservativeResize(rows, Eigen::NoChange);
  const Eigen::RowVectorXd means = table.colwise().mean();
  table.rowwise() -= means;
  const Eigen::MatrixXd x = table.leftCols(count);
  const Eigen::VectorXd y = table.col(count);
  const Eigen::LLT<Eigen::MatrixXd> squares(x.transpose().lazyProduct(x));
  if (squares.info() != Eigen::Success || y.isZero(0)) return std::nullopt;
  const Eigen::VectorXd slopes = squares.solve(x.transpose().lazyProduct(y));
  // Sizes, not squares, or a few shared spikes would pass for a lasting tie.
  std::vector<double> sizes(rows);
  Eigen::VectorXd::Map(sizes.data(), rows) = y.cwiseAbs();
  const Eigen::VectorXd implied = x.lazyProduct(slopes);
  const Eigen::VectorXd errors = y - implied;
  const Eigen::VectorXd left = errors.cwiseAbs();
  const double step = (errors.head(rows - 1) - errors.tail(rows - 1)).cwiseAbs().mean();
  const double growth = Garrote(left.dot(implied) / implied.squaredNorm() / left.mean(),
                                kGrowthNoise / implied.squaredNorm());
  return Regression{{slopes.begin(), slopes.end()},
                    {means.begin(), means.begin() + count},
                    Median(sizes),
                    left.mean(),
                    left.mean() / step,
                    growth};
}

StepCorrelations::StepCorrelations(const RowRing& samples, std::span<const uint32_t> channels)
    : size_(channels.size()), matrix_(size_ * size_) {
  const auto size = std::ssize(channels);
  Eigen::MatrixXf steps(samples.rows() - 1, size);
  for (Eigen::Index age = 0; age < steps.rows(); ++age) {
    for (Eigen::Index k = 0; k < size; ++k)
      steps(age, k) = samples[age][channels[k]] - samples[age + 1][channels[k]];
  }
  steps = steps.array().isFinite().select(steps, 0);
  for (auto column : steps.colwise()) {
    column.array() -= column.mean();
    column.stableNormalize();
  }
  Eigen::MatrixXf::Map(matrix_.data(), size, size).noalias() = steps.transpose() * steps;
}

float StepCorrelations::Centrality(size_t one) const {
  return Eigen::VectorXf::Map(&matrix_[one * size_], static_cast<Eigen::Index>(size_))
      .squaredNorm();
}

std::vector<size_t> StepCorrelations::ChooseSources(size_t one, std::span<const size_t> candidates,
                                                    size_t most) const {
  // A Cholesky factor, a column for each source chosen so far.
  std::vector<std::vector<float>> factor;
  const auto partial = [&](size_t a, size_t b) {
    float covariance = matrix_[a * size_ + b];
    for (const std::vector<float>& column : factor) covariance -= column[a] * column[b];
    return covariance;
  };
  const auto gain = [&](size_t source) {
    const float novelty = partial(source, source);
    return novelty < kLeastNovelty ? 0 : std::pow(partial(one, source), 2.F) / novelty;
  };
  std::vector<size_t> chosen;
  while (!candidates.empty() && chosen.size() < most) {
    const size_t best = std::ranges::max(candidates, {}, gain);
    // The first of several may explain little by itself.
    if (!(gain(best) >
          (chosen.empty() ? kMostLeft / 2 : 1 - kMostLeftByAnother) * partial(one, one)))
      break;
    std::vector<float> column(size_);
    for (size_t k = 0; k < size_; ++k)
      column[k] = partial(k, best) / std::sqrt(partial(best, best));
    factor.push_back(std::move(column));
    chosen.push_back(best);
  }
  return partial(one, one) < kMostLeft ? chosen : std::vector<size_t>();
}

}  // namespace lockstep
