// Finds factors that only a few channels share, by truncated power iteration on a window of rows.
#pragma once

#include <vector>

#include "service/baseline/archive.h"
#include "service/detect/matrix_kernel.h"
#include "service/stats/lanes.h"

namespace lockstep {

// Three starts are the leading eigenvectors of the rows' Gram matrix, which has a row and a column
// per row of the window, so nothing here grows faster than the number of channels. The fourth looks
// for members that all move the same way. Those also show faintly in the sum of all channels, so it
// can find them before any eigenvector does. Each search starts afresh, because a sparse start
// would stay on whatever noise it had found.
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
  void FindStarts(size_t steps);
  void Threshold(size_t start, float deviations, float* loadings) const;

  size_t channels_;
  size_t window_;
  Floats gram_;  // with 0 on the diagonal
  Floats row_sums_;
  Floats row_squares_;
  float reach_ = 1;  // of the eigenvalues of noise as large as these rows
  Floats starts_;    // four rows each
  Floats factors_;
  Floats loadings_;
  Floats scratch_;
  bool stands_out_ = false;
};

}  // namespace lockstep
