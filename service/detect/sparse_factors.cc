#include "service/detect/sparse_factors.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace lockstep {
namespace {

// Each round keeps the loadings beyond this many standard deviations.
constexpr std::array<float, 3> kCuts = {1.5F, 2, 2};
// One step for each new row, from the last window's eigenvectors, up to this many.
constexpr size_t kMostSteps = 12;
// The steps damp the eigenvalues within this share of the noise's reach.
constexpr float kDampedShare = 0.98F;
// The start for members of one sign, and how much less each higher power of the Gram matrix counts
// in it.
constexpr size_t kOneSign = kFour - 1;
constexpr float kOneSignDecay = 0.6F;
// The leading eigenvalue of noise is seldom more than this many windows past its reach.
constexpr float kOrdinaryEdge = 0.7F;

FourRows RowsOf(Floats& values, size_t width, size_t first = 0) {
  float* row = &values[first * width];
  return {row, row + width, row + 2 * width, row + 3 * width};
}

}  // namespace

SparseFactors::SparseFactors(size_t channels, size_t window)
    : channels_(channels),
      window_(window),
      gram_(window * window),
      row_sums_(window),
      row_squares_(window),
      starts_(kFour * window),
      factors_(starts_),
      loadings_(kFour * Padded(channels)),
      scratch_(Padded(channels)) {}

void SparseFactors::Update(std::span<float* const> rows, size_t first, size_t count) {
  const size_t width = Padded(channels_);
  for (size_t row = first; row < first + count; row += kFour) {
    MultiplyRows({rows[row], rows[row + 1], rows[row + 2], rows[row + 3]}, rows, width,
                 RowsOf(gram_, window_, row));
  }
  for (size_t row = first; row < first + count; ++row) {
    row_sums_[row] = Sum(rows[row], width);
    row_squares_[row] = std::exchange(gram_[row * window_ + row], 0);
    for (size_t other = 0; other < window_; ++other)
      gram_[other * window_ + row] = gram_[row * window_ + other];
    // A nudge, so that a start which has died away comes back.
    for (size_t k = 0; k < kOneSign; ++k) starts_[k * window_ + row] = row % kFour == k ? 0.01F : 0;
  }
  const float squares = SumOfSquares(gram_.data(), gram_.size());
  reach_ = std::max(2 * std::sqrt(squares / static_cast<float>(window_)), 1.F);
  FindStarts(std::min(count, kMostSteps));
}

// Chebyshev's recurrence, which parts close eigenvalues far sooner than plain powers do.
void SparseFactors::FindStarts(size_t steps) {
  const auto window = static_cast<Eigen::Index>(window_);
  const auto columns = [&](Floats& values) {
    return Eigen::MatrixXf::Map(values.data(), window, std::ssize(values) / window);
  };
  std::array<float*, kLongestWindow> gram_rows{};
  for (size_t row = 0; row < window_; ++row) gram_rows[row] = &gram_[row * window_];
  const auto multiply = [&](float scale, float keep) {
    CombineRows(RowsOf(starts_, window_), std::span(gram_rows).first(window_), window_, scale, keep,
                RowsOf(factors_, window_));
  };

  float weight = std::pow(kOneSignDecay, static_cast<float>(steps));
  columns(starts_).col(kOneSign) = weight * columns(row_sums_);
  for (size_t step = 0; step < steps; ++step) {
    multiply(2 / (kDampedShare * reach_), step == 0 ? 0 : -1);
    std::swap(starts_, factors_);
    weight /= kOneSignDecay;
    columns(starts_).col(kOneSign) += weight * columns(row_sums_);
  }
  auto starts = columns(starts_);
  for (size_t k = 0; k < kFour; ++k) {
    auto start = starts.col(static_cast<Eigen::Index>(k));
    for (Eigen::Index j = 0; k != kOneSign && j < static_cast<Eigen::Index>(k); ++j)
      start -= starts.col(j).dot(start) * starts.col(j);
    start.normalize();
  }
  multiply(1, 0);
  stands_out_ = starts.col(0).dot(columns(factors_).col(0)) >
                2 * std::sqrt(static_cast<float>(channels_ * window_)) +
                    static_cast<float>(window_) * kOrdinaryEdge;
}

void SparseFactors::Threshold(size_t start, float deviations, float* loadings) const {
  const size_t width = Padded(channels_);
  const auto channels = static_cast<float>(channels_);
  // Among few channels, the members themselves make up much of the spread.
  const float cut = std::sqrt(SumOfSquares(loadings, width) / channels) *
                    std::min(deviations, std::max(std::log10(channels) - 1, 0.5F));
  Shrink(loadings, width, start == kOneSign ? std::numeric_limits<float>::lowest() : -cut, cut);
}

const float* SparseFactors::Loadings(std::span<float* const> rows) {
  const size_t width = Padded(channels_);
  const FourRows loadings = RowsOf(loadings_, width);
  const FourRows factors = RowsOf(factors_, window_);
  // A channel's own part in the factor is taken out of its loading, or it would vouch for itself.
  const float own = Sum(row_squares_.data(), window_) / static_cast<float>(channels_);
  CombineRows(RowsOf(starts_, window_), rows, width, 1, 0, loadings);
  for (const float cut : kCuts) {
    for (size_t k = 0; k < kFour; ++k) Threshold(k, cut, loadings[k]);
    MultiplyRows(loadings, rows, width, factors);
    CombineRows(factors, rows, width, 1 / reach_, -own / reach_, loadings);
  }
  // The sparsest has the most of its weight past the last cut.
  std::array<float, kFour> shares{};
  for (size_t k = 0; k < kFour; ++k) {
    std::copy_n(loadings[k], width, scratch_.begin());
    Threshold(k, kCuts.back(), scratch_.data());
    shares[k] = SumOfSquares(scratch_.data(), width) / SumOfSquares(factors[k], window_);
  }
  return loadings[std::ranges::max_element(shares) - shares.begin()];
}

void SparseFactors::Persist(Archive& archive) {
  archive.Version("sparse factors", 1);
  if (archive.map() == nullptr) archive(gram_, row_sums_, row_squares_, starts_);
}

}  // namespace lockstep
