// What is known about one channel, and the kernel that turns its values into standard scores.
//
// A value is forecast from the channel's past. The error is divided by its forecast size and then
// mapped to the normal score of its rank. The kernel only applies that model and adds to running
// sums; channel_fit.h turns the sums into a new model now and then.
//
// Each struct is a template over float, for one channel, or Lanes, for kLanes of them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "service/base/fields.h"
#include "service/base/lanes.h"

namespace lockstep {

// Rates of the two moving averages of the value, and of the one of the error's size.
inline constexpr float kFastRate = 1.0F / 3;
inline constexpr float kSlowRate = 1.0F / 24;
inline constexpr float kSwingRate = 1.0F / 16;

// An error counts for at most this many standard deviations in what the model learns.
inline constexpr float kOutlier = 4;
// Past this many, its row also weighs less in the forecast's regression.
inline constexpr float kGrossOutlier = 8;

// The rank map is linear between these sizes of the standardised error, on each side of 0.
inline constexpr std::array<float, 8> kKnots = {0, 0.7F, 1.5F, 2.5F, 4, 8, 32, 1000};
inline constexpr size_t kSegments = kKnots.size() - 1;

// The regression's terms: 1, lag - fast, fast - slow, slow, and its target, value - lag. They are
// differences so that floats keep their digits on a channel that wanders.
inline constexpr size_t kTerms = 5;

// The staleness of a channel that may be anywhere. Its next value is taken in, but not judged.
inline constexpr float kAfterGap = 1e8F;
// A channel with this persistence has no level of its own to return to.
inline constexpr float kWanderingPersistence = 0.9F;

template <typename T>
struct Memory {
  T previous;  // the last value as it came
  T run;       // how many times in a row it has repeated
  T lag;       // the last value, less its cycles, with a lone outlier pulled in
  T fast;      // moving averages of the lag
  T slow;
  T swing;      // moving average of the error's size
  T reach;      // how far the next value may move the lag
  T staleness;  // variance that missing rows have added to the next error, as a multiple

  LOCKSTEP_FIELDS(Memory, previous, run, lag, fast, slow, swing, reach, staleness)
};

template <typename T>
struct Forecast {
  std::array<T, kTerms - 1> slopes;
  T spread_base;  // the error's standard deviation is base + gain × swing
  T spread_gain;
  T carry;            // the share of an unseen error's variance that reaches the next row
  T persistence;      // the share of that which reaches each row after
  T dither;           // the width of the noise that breaks ties
  T repeat_surprise;  // the evidence of being stuck in one more repeat

  LOCKSTEP_FIELDS(Forecast, slopes, spread_base, spread_gain, carry, persistence, dither,
                  repeat_surprise)
};

template <typename T>
struct RankMap {
  T centre;
  std::array<T, kSegments> slopes_above;
  std::array<T, kSegments> slopes_below;

  LOCKSTEP_FIELDS(RankMap, centre, slopes_above, slopes_below)
};

// The products and the sizes are weighted by 1 / the error's forecast variance.
template <typename T>
struct Sums {
  std::array<T, kTerms*(kTerms + 1) / 2> products;  // of the terms, lower triangle by rows
  T size;                                           // of the error
  T swing;
  T swing_squared;
  T size_swing;
  std::array<T, kSegments> above;  // errors past each knot
  std::array<T, kSegments> below;
  T rows;
  T moves;  // rows whose value differs from the last
  T move_size;
  T runs;

  LOCKSTEP_FIELDS(Sums, products, size, swing, swing_squared, size_swing, above, below, rows, moves,
                  move_size, runs)
};

struct ModelBlock {
  Memory<Lanes> memory;

  Forecast<Lanes> forecast;
  Lanes hidden;  // 0, or NaN while the model is too young to give scores
  RankMap<Lanes> ranks;
  Sums<Lanes> sums;

  // Leaves a lane with no model. It gives no scores, and does not slow its neighbours down.
  void Vacate(size_t lane);

  LOCKSTEP_FIELDS(ModelBlock, memory, forecast, hidden, ranks, sums)
};

// What the models make of one row.
struct Scores {
  float* residuals;  // the normal score of the error's rank
  float* errors;     // of the forecast, as if no row had been missed
  float* repeats;    // the surprise of a value that repeats the last one, and 0 for any other
};

struct ModelRow {
  uint32_t number;  // the dither depends on this and the position alone
  const float* values;
  const float* cycles;    // the part of each value that its cycles explain
  const float* learning;  // 1, or 0 for a channel that is not learned from
  const uint8_t* summed;  // per block: 0 unless this row is added to the sums

  Scores scores;
};

// The blocks may be a part of the row, which begins at the channel `first`.
void StepModels(std::span<ModelBlock> blocks, const ModelRow& row, size_t first = 0);

}  // namespace lockstep
