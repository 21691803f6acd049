// The matrix products behind the search for scattered sets, four rows at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace lockstep {

inline constexpr size_t kFour = 4;
using FourRows = std::array<float*, kFour>;

// Rows are padded, and hold no NaN.

// products[i][j] = left[i] · right[j]. The number of right rows is a multiple of four.
void MultiplyRows(const FourRows& left, std::span<float* const> right, size_t size,
                  const FourRows& products);

// sums[i] = scale × Σ weights[i][j] × rows[j] + keep × sums[i].
void CombineRows(const FourRows& weights, std::span<float* const> rows, size_t size, float scale,
                 float keep, const FourRows& sums);

float Sum(const float* values, size_t size);
float SumOfSquares(const float* values, size_t size);

// Leaves of each value what lies outside [low, high].
void Shrink(float* values, size_t size, float low, float high);

// Shifts each channel's word left, and makes its lowest bit whether the value is negative.
void PushSigns(const float* values, size_t size, uint32_t* words);

}  // namespace lockstep
