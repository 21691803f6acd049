// Small vector operations on rows. `size` is a multiple of kLanes, and NaN is a missing value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lockstep {

// Writes the row within ±limit with 0 for what is missing, and 1 or 0 for whether a value is there.
void SplitMissing(const float* row, size_t size, float limit, float* values, float* present);

// Writes left + right, which is missing where either is.
void Add(const float* left, const float* right, size_t size, float* sums);

// Adds each value that is there to `sums`, and 1 to its `counts`.
void AddPresent(const float* row, size_t size, float* sums, float* counts);

// Writes sums / √counts, missing where the count is 0, and zeroes both.
void TakeStandardSums(float* sums, float* counts, size_t size, float* row);

// Writes sum / √weight, but at least `least`, and 0 where the weight is too small to tell.
inline constexpr float kLeastWeight = 1e-6F;
void StandardiseSums(const float* sums, const float* weights, size_t size, float least,
                     float* scores);

// For each value that is there, adds weight × value to `sums` and weight² to `squares`.
void AddWeighted(const float* row, size_t size, float weight, float* sums, float* squares);

// Moves `smoothed` towards each value that is there, keeping a variance of 1 on N(0,1) rows, and
// replaces each peak that it passes in size. A peak that is missing is always replaced.
void SmoothAndPeak(const float* row, size_t size, float* smoothed, float* peaks);

void Square(float* values, size_t size);

// The sum of the values that are there.
float SumPresent(const float* row, size_t size);

// These take any number of values.
size_t CountMissing(std::span<const float> values);
size_t CountMissing(std::span<const double> values);
// Adds their places.
void FindMissing(std::span<const double> values, std::vector<uint32_t>& places);

// The largest of `count` non-negative values. May read, but ignores, kLanes values past them.
float MaxOf(const float* values, size_t count);

}  // namespace lockstep
