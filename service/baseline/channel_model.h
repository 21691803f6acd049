// What is known about one channel, and the kernel that turns its values into residuals.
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

#include "service/stats/lanes.h"

namespace lockstep {

// Rates of the two moving averages of the value, and of the one of the error's size.
inline constexpr float kFastRate = 1.0F / 3;
inline constexpr float kSlowRate = 1.0F / 24;
inline constexpr float kSwingRate = 1.0F / 16;

// An error counts for at most this many standard deviations in what is learned.
inline constexpr float kOutlier = 4;

// The rank map is linear between these sizes of the standardised error, on each side of 0.
inline constexpr std::array<float, 8> kKnots = {0, 0.7F, 1.5F, 2.5F, 4, 8, 32, 1000};
inline constexpr size_t kSegments = kKnots.size() - 1;

// The regression's terms: 1, lag - fast, fast - slow, slow, and its target, value - lag. They are
// differences so that floats keep their digits on a channel that wanders.
inline constexpr size_t kTerms = 5;

template <typename T>
struct Memory {
  T previous;   // the last value as it came
  T lag;        // the same, with a lone outlier pulled in
  T fast;       // moving averages of the lag
  T slow;
  T swing;      // moving average of the error's size
  T reach;      // how far the next value may move the lag
  T staleness;  // variance that missing rows have added to the next error, as a multiple
};

template <typename T>
struct Forecast {
  std::array<T, kTerms - 1> slopes;
  T spread_base;  // the error's standard deviation is base + gain × swing
  T spread_gain;
  T carry;   // the share of an unseen error's variance that reaches the next row
  T dither;  // the width of the noise that breaks ties
};

template <typename T>
struct RankMap {
  T centre;
  std::array<T, kSegments> slopes_above;
  std::array<T, kSegments> slopes_below;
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
};

struct ModelBlock {
  Memory<Lanes> memory;
  Forecast<Lanes> forecast;
  RankMap<Lanes> ranks;
  Lanes learning;  // 1, or 0 while the sums are left alone
  Lanes hidden;    // 0, or NaN while the model is too young to give residuals
  Sums<Lanes> sums;
};

template <template <typename> class Fields>
Fields<float> GetLane(const Fields<Lanes>& block, size_t lane) {
  Fields<float> one;
  const auto* from = reinterpret_cast<const char*>(&block) + lane * sizeof(float);
  for (size_t at = 0; at < sizeof(one); at += sizeof(float)) {
    std::memcpy(reinterpret_cast<char*>(&one) + at, from + at * kLanes, sizeof(float));
  }
  return one;
}

template <template <typename> class Fields>
void SetLane(Fields<Lanes>& block, size_t lane, const Fields<float>& one) {
  auto* to = reinterpret_cast<char*>(&block) + lane * sizeof(float);
  for (size_t at = 0; at < sizeof(one); at += sizeof(float)) {
    std::memcpy(to + at * kLanes, reinterpret_cast<const char*>(&one) + at, sizeof(float));
  }
}

// Steps every channel by one row of `values`. The dither depends on `row` and the position alone.
void StepModels(std::span<ModelBlock> blocks, uint32_t row, const float* values, float* forecasts,
                float* residuals);

}  // namespace lockstep
