// Finds factors that only a few channels share, by truncated power iteration on a window of rows.
#pragma once

#include <vector>

#include "service/base/archive.h"
#include "service/base/lanes.h"
#include "service/detect/scattered/columns.h"
#include "service/detect/scattered/matrix_kernel.h"

namespace lockstep {

// Three starts are the leading eigenvectors of the rows' Gram matrix, which has a row and a column
// per row of the window, so nothing here grows faster than the number of channels. The fourth looks
// for members that all move the same way. Those also show faintly in the sum of all channels, so it
// can find them before any eigenvector does. Each search starts afresh, because a sparse start
// would stay on whatever noise it had found.
class SparseFactors {
 public:
  static constexpr size_t kLongestWindow = kMostFixedRows;
  using Window = std::span<const Fixed* const>;

  SparseFactors(size_t channels, size_t window);

  // `rows` is the window. Each row keeps its place for as long as it is in it, and those in
  // [first, first + count) are new. Both are multiples of four. `sums` has each row's.
  void Update(Window rows, std::span<const float> sums, size_t first, size_t count);

  // Whether the leading eigenvalue is past where noise usually leaves it.
  bool stands_out() const { return stands_out_; }

  // Each channel's loading on two of the four candidate factors, which may be the same one.
  struct Loadings {
    const float* sparsest;
    const float* one_sign;
  };
  // Takes the window as Update did, and again newest first, by rows and by columns. The result is
  // valid until the next call.
  Loadings Refine(Window rows, Window newest_first, const Columns& columns);

  void Persist(Archive& archive);

 private:
  // Leaves the channels that remain in `members_`.
  Shrunk Threshold(size_t start, float deviations);

  size_t channels_;
  size_t width_;
  size_t window_;
  float largest_cut_;
  Floats gram_;  // with 0 on the diagonal
  Floats row_squares_;
  Floats starts_;  // four rows each
  Floats factors_;
  Floats loadings_;
  Aligned<Fixed> shrunk_;
  std::vector<uint32_t> members_;
  bool stands_out_ = false;
};

}  // namespace lockstep
