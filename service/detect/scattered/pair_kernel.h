// The vector kernels of the test on pairs. Matrices are square, and `width` is their padded side.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "service/base/fields.h"
#include "service/base/lanes.h"

namespace lockstep {

inline constexpr size_t kPairBlockRows = 4;

// Of one channel with kLanes others.
struct PairBlock {
  Lanes product;   // the recent mean
  Lanes usual;     // the mean of the recent correlation
  Lanes variance;  // and its variance

  LOCKSTEP_FIELDS(PairBlock, product, usual, variance)
};

struct PairStep {
  size_t channels;
  size_t width;
  std::array<const float*, kPairBlockRows> rows;
  float keep;            // of the products
  float least_variance;  // that of independent channels
  // Per channel:
  const float* norms;  // 1 / its recent spread
  const float* rates;  // of learning; 0 if it is missing
  const float* gains;  // 1, or 0 if it is not to be judged
};

// Writes each pair's recent correlation as a standard score, and then learns from it. Returns the
// channel whose scores stand out most.
size_t StepPairs(const PairStep& step, PairBlock* blocks, float* scores);

// What a channel that takes a seat is known to have done with those in the others.
struct Newcomer {
  size_t width;
  // The seats' latest rows, each with the channel's own value times that row's weight.
  std::span<const float* const> rows;
  const float* weighted;
  // The seats' earlier signs, 32 rows to a word, and its own.
  std::span<const uint32_t* const> signs;
  const uint32_t* own_signs;
  float forgotten;       // the weight of the rows before the latest
  float least_variance;  // that of independent channels
};

// Writes its row of the matrix.
void SeatNewcomer(const Newcomer& newcomer, PairBlock* blocks);

// Adds `weight` × `row` to `sums`. Returns where the product of that and `free` is largest in size.
size_t AddAndFindLargest(const float* row, float weight, const float* free, size_t width,
                         float* sums);

// Writes the row within ±limit and with 0 for what is missing, moves each of `squares` towards its
// square, or 1 if it has none, and shifts its sign into `signs`.
void KeepRow(const float* row, size_t size, float limit, float rate, float* kept, float* squares,
             uint32_t* signs);

}  // namespace lockstep
