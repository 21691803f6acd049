// The matrix products behind the search for scattered sets, four rows at a time. Rows of channels
// are 16-bit, which doubles the speed and loses nothing that a search could use.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "service/stats/lanes.h"

namespace lockstep {

// A multiple of 1 / kFixedOne, of at most kLargestFixed in size.
using Fixed = int16_t;
inline constexpr float kFixedOne = 1024;
inline constexpr float kLargestFixed = 3.5F;
inline constexpr size_t kMostFixedRows = 64;

// Rows of Fixed are padded with 0 to this size, and so are the rows of floats that go with them.
constexpr size_t PaddedFixed(size_t count) { return 2 * Padded((count + 1) / 2); }

inline constexpr size_t kFour = 4;
using FourRows = std::array<float*, kFour>;
using FourFixedRows = std::array<const Fixed*, kFour>;

// Writes the row, with 0 for what is missing. Shifts each channel's word of `signs` left, and makes
// its lowest bit whether the value is negative. Returns the sum of what it wrote.
float FixRow(const float* row, size_t size, Fixed* fixed, uint32_t* signs);

// products[i][j] = left[i] · right[j]. The number of right rows is a multiple of four.
void MultiplyRows(const FourFixedRows& left, std::span<const Fixed* const> right, size_t size,
                  const FourRows& products);

// sums[i] = scale × Σ weights[i][j] × rows[j] + keep × kept[i].
void CombineRows(const FourRows& weights, std::span<const Fixed* const> rows, size_t size,
                 float scale, const FourFixedRows& kept, float keep, const FourRows& sums);

// Each of four rows of `results` becomes scale × matrix × that row of `vectors` + keep × itself.
// The matrix is symmetric, and its size a multiple of 32.
void MultiplySquare(const float* matrix, size_t size, const float* vectors, float scale, float keep,
                    float* results);

struct Extent {
  float squares;
  float largest;  // in size
};
Extent ExtentOf(const float* values, size_t size);

// Writes `scale` times what lies outside [low, high] of each value. Returns the sum of the squares
// of those parts.
float Shrink(const float* values, size_t size, float low, float high, float scale, Fixed* shrunk);

// Writes the positions whose values have squares above `least`, and returns how many.
size_t FindLarge(const float* values, size_t size, float least, uint32_t* positions);

// Adds sign × each value to `sums`, and its square to `squares`.
void AddColumn(const Fixed* values, size_t size, float sign, float* sums, float* squares);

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
