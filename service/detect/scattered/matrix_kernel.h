// The work on whole rows behind the search for scattered sets.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "service/detect/scattered/fixed.h"

namespace lockstep {

// Writes the row, with 0 for what is missing. Shifts each channel's word of `signs` left, and makes
// its lowest bit whether the value is negative. Returns the sum of what it wrote.
float FixRow(const float* row, size_t size, Fixed* fixed, uint32_t* signs);

// products[i][j] = left[i] · right[j]. The number of right rows is a multiple of four.
void MultiplyRows(const FourFixedRows& left, std::span<const Fixed* const> right, size_t size,
                  const FourRows& products);

// sums[i] = scale × Σ weights[i][j] × rows[j] + keep × kept[i].
void CombineRows(const FourRows& weights, std::span<const Fixed* const> rows, size_t size,
                 float scale, const FourFixedRows& kept, float keep, const FourRows& sums);

struct Extent {
  float squares;
  float largest;  // in size
};
Extent ExtentOf(const float* values, size_t size);

struct Shrunk {
  float squares;  // of the parts, before scaling
  size_t count;   // of the values that have one
};
// Writes `scale` times the part of each value that lies outside [low, high], and the positions of
// those that have one.
Shrunk Shrink(const float* values, size_t size, float low, float high, float scale, Fixed* shrunk,
              uint32_t* positions);

// Of the values whose squares are above `least`, writes the positions of the `most` largest,
// largest first, and returns how many. `most` is at most 128, and `positions` has room for `size`.
size_t FindLeaders(const float* values, size_t size, float least, size_t most, uint32_t* positions);

struct SetTotals {
  float together;  // Σ sums²
  float apart;     // Σ squares
  float rows;      // with any value
};
// Over the first eighth of 64 or 128 rows, over the first two eighths, and so on.
std::array<SetTotals, 8> TotalsByEighth(const float* sums, const float* squares, size_t size);

struct SignPair {
  uint32_t first = 0;
  uint32_t second = 0;  // 0 if there is no pair
};
// Of the channels whose latest signs are the same or the opposite, the two with the fewest other
// signs that differ. `buckets` is scratch space, and a power of two in size.
SignPair FindClosestSigns(std::span<const uint32_t> signs, int most_different,
                          std::span<uint32_t> buckets);

}  // namespace lockstep
