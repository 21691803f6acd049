// Where the search for sparse factors starts: directions among the rows of a window.
#pragma once

#include <cstddef>
#include <span>

#include "service/detect/scattered/fixed.h"

namespace lockstep {

// The start for members of one sign. Those before it are the leading eigenvectors.
inline constexpr size_t kOneSign = kFour - 1;

// Improves four `starts`, which lie end to end, by so many steps, and returns the leading
// eigenvalue. `gram` is the Gram matrix of 32 or 64 rows, and `reach` how far the eigenvalues of
// noise go.
float FindStarts(const float* gram, float reach, std::span<const float> row_sums, size_t steps,
                 float* starts);

}  // namespace lockstep
