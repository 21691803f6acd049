#include "service/detect/sparse_factors.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace lockstep {
namespace {

// Each round keeps the loadings beyond this many standard deviations.
constexpr std::array<float, 3> kCuts = {1.5F, 2, 2};
// One power step for each new row, from the last window's eigenvectors, up to this many.
constexpr size_t kMostSteps = 12;
// The diagonal, as a share of the noise's reach. It keeps a negative eigenvalue from winning.
constexpr float kLift = 0.05F;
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
      eigenvectors_(kFour * window),
      factors_(eigenvectors_),
      loadings_(kFour * Padded(channels)),
      scratch_(Padded(channels)) {}

void SparseFactors::Update(std::span<float* const> rows, size_t first, size_t count) {
  // On noise, the eigenvalues without the diagonal lie within `reach` of the window's length, so
  // the largest is also the farthest from 0.
  const float reach = 2 * std::sqrt(static_cast<float>(channels_ * window_));
  for (size_t row = first; row < first + count; row += kFour) {
    MultiplyRows({rows[row], rows[row + 1], rows[row + 2], rows[row + 3]}, rows, Padded(channels_),
                 RowsOf(gram_, window_, row));
  }
  for (size_t row = first; row < first + count; ++row) {
    gram_[row * window_ + row] = kLift * reach;
    for (size_t other = 0; other < window_; ++other)
      gram_[other * window_ + row] = gram_[row * window_ + other];
    // A nudge, so that a start which has died away comes back.
    for (size_t k = 0; k < kFour; ++k)
      eigenvectors_[k * window_ + row] = row % kFour == k ? 0.01F : 0;
  }

  std::array<float*, kLongestWindow> gram_rows{};
  for (size_t row = 0; row < window_; ++row) gram_rows[row] = &gram_[row * window_];
  float eigenvalue = 0;
  for (size_t step = 0; step < std::min(count, kMostSteps); ++step) {
    CombineRows(RowsOf(eigenvectors_, window_), std::span(gram_rows).first(window_), window_,
                RowsOf(factors_, window_));
    std::swap(eigenvectors_, factors_);
    if (step % 2 == 0) continue;
    eigenvalue = std::sqrt(SumOfSquares(eigenvectors_.data(), window_) /
                           SumOfSquares(factors_.data(), window_));
    Orthonormalise();
  }
  stands_out_ = eigenvalue > (1 + kLift) * reach + static_cast<float>(window_) * kOrdinaryEdge;
}

void SparseFactors::Orthonormalise() {
  auto vectors =
      Eigen::MatrixXf::Map(eigenvectors_.data(), static_cast<Eigen::Index>(window_), kFour);
  for (Eigen::Index k = 0; k < vectors.cols(); ++k) {
    for (Eigen::Index j = 0; j < k; ++j)
      vectors.col(k) -= vectors.col(j).dot(vectors.col(k)) * vectors.col(j);
    vectors.col(k).normalize();
  }
}

float SparseFactors::Cut(float deviations, float squares) const {
  // Among few channels, the members themselves make up much of the spread.
  const auto channels = static_cast<float>(channels_);
  return std::sqrt(squares / channels) *
         std::min(deviations, std::max(std::log10(channels) - 1, 0.5F));
}

const float* SparseFactors::Loadings(std::span<float* const> rows) {
  const size_t width = Padded(channels_);
  const FourRows loadings = RowsOf(loadings_, width);
  const FourRows factors = RowsOf(factors_, window_);
  CombineRows(RowsOf(eigenvectors_, window_), rows, width, loadings);
  for (const float cut : kCuts) {
    for (float* one : loadings) Shrink(one, width, Cut(cut, SumOfSquares(one, width)));
    MultiplyRows(loadings, rows, width, factors);
    CombineRows(factors, rows, width, loadings);
  }
  // The sparsest has the most of its weight past the last cut.
  std::array<float, kFour> shares{};
  for (size_t k = 0; k < kFour; ++k) {
    const float squares = SumOfSquares(loadings[k], width);
    std::copy_n(loadings[k], width, scratch_.begin());
    Shrink(scratch_.data(), width, Cut(kCuts.back(), squares));
    shares[k] = SumOfSquares(scratch_.data(), width);
    shares[k] /= SumOfSquares(factors[k], window_);
  }
  return loadings[std::ranges::max_element(shares) - shares.begin()];
}

void SparseFactors::Persist(Archive& archive) {
  archive.Version("sparse factors", 1);
  if (archive.map() == nullptr) archive(gram_, eigenvectors_);
}

}  // namespace lockstep
