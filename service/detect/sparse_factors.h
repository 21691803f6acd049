// Finds factors that only a few channels share, by truncated power iteration on a window of rows.
#pragma once

#include <vector>

#include "service/baseline/archive.h"
#include "service/detect/matrix_kernel.h"
#include "service/stats/lanes.h"

namespace lockstep {

// The iteration starts from the leading eigenvectors of the rows' Gram matrix, which has a row and
// a column per row of the window, so nothing here grows faster than the number of channels. It
// starts afresh each time, because a sparse start would stay on whatever noise it had found.
class SparseFactors {
 public:
  static constexpr size_t kLongestWindow = 64;

  SparseFactors(size_t channels, size_t window);

  // `rows` is the window. Each row keeps its place for as long as it is in it, and those in
  // [first, first + count) are new. Both are multiples of four.
  void Update(std::span<float* const> rows, size_t first, size_t count);

  // Whether the leading eigenvalue is past where noise usually leaves it.
  bool stands_out() const { return stands_out_; }

  // Each channel's loading on the sparsest of four candidate factors, valid until the next call.
  const float* Loadings(std::span<float* const> rows);

  void Persist(Archive& archive);

 private:
  void Orthonormalise();
  float Cut(float deviations, float squares) const;

  size_t channels_;
  size_t window_;
  Floats gram_;
  Floats eigenvectors_;  // four rows each
  Floats factors_;
  Floats loadings_;
  Floats scratch_;
  bool stands_out_ = false;
};

}  // namespace lockstep
