#include "service/detect/scattered/sparse_factors.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "service/detect/scattered/search_starts.h"

namespace lockstep {
namespace {

// Each round keeps the loadings beyond this many standard deviations. Only a long window, which
// goes with many channels, gets the last.
constexpr std::array<float, 4> kCuts = {1.5F, 2, 2, 2.2F};
// One step for each new row, from the last window's eigenvectors, up to this many.
constexpr size_t kMostSteps = 12;
// The leading eigenvalue of noise is seldom more than this many windows past its reach.
constexpr float kOrdinaryEdge = 0.7F;

FourRows RowsOf(Floats& values, size_t width, size_t first = 0) {
  float* row = &values[first * width];
  return {row, row + width, row + 2 * width, row + 3 * width};
}

}  // namespace

SparseFactors::SparseFactors(size_t channels, size_t window)
    : channels_(channels),
      width_(PaddedFixed(channels)),
      window_(window),
      // Among few channels, the members themselves make up much of the spread.
      largest_cut_(std::max(std::log10(static_cast<float>(channels)) - 1, 0.5F)),
      gram_(window * window),
      row_squares_(window),
      starts_(kFour * window),
      factors_(starts_),
      loadings_(kFour * width_),
      shrunk_(kFour * width_),
      members_(width_) {}

void SparseFactors::Update(Window rows, std::span<const float> sums, size_t first, size_t count) {
  for (size_t row = first; row < first + count; row += kFour) {
    MultiplyRows({rows[row], rows[row + 1], rows[row + 2], rows[row + 3]}, rows, width_,
                 RowsOf(gram_, window_, row));
  }
  for (size_t row = first; row < first + count; ++row) {
    row_squares_[row] = std::exchange(gram_[row * window_ + row], 0);
    for (size_t other = 0; other < window_; ++other)
      gram_[other * window_ + row] = gram_[row * window_ + other];
    // A nudge, so that a start which has died away comes back.
    for (size_t k = 0; k < kOneSign; ++k) starts_[k * window_ + row] = row % kFour == k ? 0.01F : 0;
  }
  const float squares = ExtentOf(gram_.data(), gram_.size()).squares;
  const float reach = std::max(2 * std::sqrt(squares / static_cast<float>(window_)), 1.F);
  stands_out_ = FindStarts(gram_.data(), reach, sums, std::min(count, kMostSteps), starts_.data()) >
                2 * std::sqrt(static_cast<float>(channels_ * window_)) +
                    static_cast<float>(window_) * kOrdinaryEdge;
}

// Only the direction of loadings matters, so they are scaled to fill their 16 bits.
Shrunk SparseFactors::Threshold(size_t start, float deviations) {
  const float* loadings = &loadings_[start * width_];
  const Extent extent = ExtentOf(loadings, width_);
  const float cut = std::sqrt(extent.squares / static_cast<float>(channels_)) *
                    std::min(deviations, largest_cut_);
  const float scale = kLargestFixed / std::max(extent.largest, 1e-9F);
  const float low = start == kOneSign ? std::numeric_limits<float>::lowest() : -cut;
  return Shrink(loadings, width_, low, cut, scale, &shrunk_[start * width_], members_.data());
}

SparseFactors::Loadings SparseFactors::Refine(Window rows, Window newest_first,
                                              const Columns& columns) {
  const FourRows loadings = RowsOf(loadings_, width_);
  const FourRows factors = RowsOf(factors_, window_);
  const FourFixedRows shrunk = {shrunk_.data(), &shrunk_[width_], &shrunk_[2 * width_],
                                &shrunk_[3 * width_]};
  // A channel's own part in the factor is taken out of its loading, or it would vouch for itself.
  const float own =
      std::reduce(row_squares_.begin(), row_squares_.end()) / static_cast<float>(channels_);
  CombineRows(RowsOf(starts_, window_), rows, width_, 1, shrunk, 0, loadings);
  for (const float cut :
       std::span(kCuts).first(kCuts.size() - (window_ < kLongestWindow ? 1 : 0))) {
    for (size_t k = 0; k < kFour; ++k) {
      const size_t members = Threshold(k, cut).count;
      columns.Combine({members_.data(), members}, shrunk[k], {factors[k], window_});
    }
    CombineRows(factors, newest_first, width_, 1, shrunk, -own, loadings);
  }
  // The sparsest has the most of its weight past the last cut.
  std::array<float, kFour> shares{};
  for (size_t k = 0; k < kFour; ++k)
    shares[k] = Threshold(k, kCuts.back()).squares / ExtentOf(factors[k], window_).squares;
  return {loadings[std::ranges::max_element(shares) - shares.begin()], loadings[kOneSign]};
}

void SparseFactors::Persist(Archive& archive) {
  archive.Version("sparse factors", 1);
  if (archive.map() == nullptr)
    archive("gram", gram_)("row_squares", row_squares_)("starts", starts_);
}

}  // namespace lockstep
