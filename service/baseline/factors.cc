#include "service/baseline/factors.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "service/baseline/sampling.h"

namespace lockstep {
namespace {

constexpr float kFactorMemoryRows = 1000;
constexpr uint64_t kShortestFit = 8;
constexpr uint64_t kLongestFit = 128;
// A stream that has shown no factor for this long is only sampled for one.
constexpr uint64_t kSettledRows = 256;
constexpr uint32_t kSampleEvery = 8;

// A factor is real when its scores have this variance, beyond their noise.
constexpr float kRealVariance = 1.4F;
constexpr float kRelearnedRows = 50;
constexpr float kLargestLearnedSquare = 12;

}  // namespace

Factors::Factors(size_t channels, size_t history_rows)
    : most_(std::min(kMostFactors, (channels + 1) / 3)),
      blocks_(Padded(channels) / kLanes),
      channels_(channels),
      history_rows_(history_rows),
      own_(1, channels) {
  // The first guess is that everything moves together; the other axes start anywhere.
  std::minstd_rand signs(1);
  for (Channel& channel : channels_) {
    for (float& covariance : channel.covariances) covariance = signs() % 2 == 0 ? 1 : -1;
    channel.covariances[0] = 1;
  }
  for (FactorBlock& block : blocks_) {
    block.recent_variance.fill(1);
    block.usual_variance.fill(1);
  }
  variances_.fill(1);
  FitAxes();
}

void Factors::Step(const float* residuals, const float* learning) {
  const bool sampled = count_ == 0 && scored_ > kSettledRows;
  if (most_ == 0 || (sampled && !IsSampled(++rows_, kSampleEvery))) return;
  const FactorScores scores = ScoreFactors(blocks_, residuals);
  const FactorScores squares =
      RemoveFactors(blocks_, residuals, learning, scores, count_, own_.Advance());
  if (count_ > 0) DampWildRow(own_[0], own_.width());
  if (std::isnan(squares[0])) return;  // no channel is ready, or all are held
  const float rate = 1 / std::min(static_cast<float>(++scored_) / 2 + 1, kFactorMemoryRows);
  for (size_t k = 0; k < most_; ++k) {
    if (std::isnan(squares[k])) continue;
    const float square = std::min(squares[k], kLargestLearnedSquare * variances_[k]);
    variances_[k] += rate * (square - variances_[k]);
  }
  if (scored_ >= next_fit_ + kShortestFit) Fit();
}

float Factors::CommonShare(const float* row) const {
  const FactorScores scores = ScoreFactors(blocks_, row);
  const float along =
      std::inner_product(scores.begin(), scores.begin() + count_, scores.begin(), 0.F);
  return along > 0 ? along / std::inner_product(row, row + channels_.size(), row, 0.F) : 0;
}

void Factors::RemoveCommon(const float* sample, float* row) const {
  const FactorScores scores = ScoreFactors(blocks_, sample);
  for (size_t i = 0; i < channels_.size(); ++i) {
    for (size_t k = 0; k < count_; ++k)
      row[i] -= scores[k] * blocks_[i / kLanes].axes[k][i % kLanes];
  }
}

void Factors::Fit() {
  for (size_t channel = 0; channel < channels_.size(); ++channel) FitChannel(channel);
  FitAxes();
  CountRealFactors();
  next_fit_ = scored_ + std::min(scored_ / 8, kLongestFit);
}

void Factors::FitChannel(size_t index) {
  FactorBlock& block = blocks_[index / kLanes];
  const size_t lane = index % kLanes;
  const float rows = std::exchange(block.rows[lane], 0);
  if (rows == 0) return;
  // Early rows met poor axes, so a young channel's memory is half its age.
  Channel& channel = channels_[index];
  channel.rows = std::min(channel.rows + rows / 2, kFactorMemoryRows);
  const float share = rows / (channel.rows + rows / 2);
  for (size_t k = 0; k < kMostFactors; ++k) {
    const float fresh = std::exchange(block.products[k][lane], 0) / rows;
    channel.covariances[k] += share * (fresh - channel.covariances[k]);
  }
}

// Gram-Schmidt, which unlike Householder's method never flips an axis against its past sums.
void Factors::FitAxes() {
  const auto size = static_cast<Eigen::Index>(channels_.size());
  Eigen::MatrixXf axes(size, most_);
  for (Eigen::Index k = 0; k < axes.cols(); ++k) {
    for (Eigen::Index i = 0; i < size; ++i) axes(i, k) = channels_[i].covariances[k];
    // An axis that has lost all its channels starts anywhere.
    if (axes.col(k).isZero()) axes(k, k) = 1;
    for (Eigen::Index j = 0; j < k; ++j) axes.col(k) -= axes.col(j).dot(axes.col(k)) * axes.col(j);
    axes.col(k).normalize();
    for (Eigen::Index i = 0; i < size; ++i) blocks_[i / kLanes].axes[k][i % kLanes] = axes(i, k);
  }
}

void Factors::CountRealFactors() {
  const float noise = std::sqrt(2 / std::min(static_cast<float>(scored_) / 2, kFactorMemoryRows));
  size_t count = 0;
  // A factor that is in stays in for longer, so that the view does not flicker.
  while (count < most_ &&
         variances_[count] > kRealVariance + (count < count_ ? 0 : 0.1F + 3 * noise)) {
    ++count;
  }
  if ((count_ == 0) != (count == 0)) SizeOwn(count > 0);
  count_ = count;
}

// Without factors nothing reads the history, and one row serves as scratch space.
void Factors::SizeOwn(bool keep_history) {
  own_ = RowRing(keep_history ? history_rows_ : 1, channels_.size());
}

void Factors::Relearn(uint32_t channel) {
  channels_[channel].rows = std::min(channels_[channel].rows, kRelearnedRows);
  blocks_[channel / kLanes].usual_variance[channel % kLanes] = 1;
  next_fit_ = std::min(next_fit_, scored_);
}

void Factors::Persist(Archive& archive) {
  archive.Version("factors", 1);
  archive("count", count_)("rows", rows_)("scored", scored_)("next_fit", next_fit_)("variances",
                                                                                    variances_);
  if (archive.restoring()) SizeOwn(count_ > 0);
  if (count_ > 0) archive("own", own_);
  if (archive.map() != nullptr) std::ranges::fill(channels_, Channel{});
  archive.PerChannel("channels", channels_);
  archive.PerLane("blocks", blocks_);
  if (archive.map() != nullptr) {
    count_ = std::min(count_, most_);
    FitAxes();
  }
  if (archive.restoring() && count_ == 0 && own_.rows() > 1) SizeOwn(false);
  archive.Require(count_ <= most_);
}

}  // namespace lockstep
