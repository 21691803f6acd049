// One channel's model in plain arithmetic, for the vector kernel to be checked against.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "service/baseline/channel_model.h"

namespace lockstep {

inline float PlainNoise(uint32_t row, uint32_t channel) {
  uint32_t hash = channel + row * 0x9E3779B1U;
  hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
  return static_cast<float>(static_cast<int32_t>(hash)) * 0x1p-32F;
}

struct PlainModel {
  Memory<float> memory;

  Forecast<float> forecast;
  RankMap<float> ranks;
  Sums<float> sums;

  // Returns the residual, the error and the repeat surprise.
  std::array<float, 3> Step(float value, float cycles, float learning, float noise) {
    std::array<float, kTerms> terms = {1, memory.lag - memory.fast, memory.fast - memory.slow,
                                       memory.slow};
    float step = 0;
    for (size_t k = 0; k + 1 < kTerms; ++k) step += forecast.slopes[k] * terms[k];
    const float expected = memory.lag + step + cycles;
    const bool after_gap = memory.staleness >= kAfterGap;
    if (std::isnan(value)) {
      if (!after_gap) memory.staleness = forecast.persistence * memory.staleness + forecast.carry;

      return {kMissing, kMissing, kMissing};
    }

    const float error = value - expected;
    const float stale = 1 + memory.staleness;
    const float usual = forecast.spread_base + forecast.spread_gain * memory.swing;
    const float variance = usual * usual * stale + forecast.dither * forecast.dither / 12;
    const float limit = kOutlier * std::sqrt(variance);
    const float standard = (error + forecast.dither * noise) / std::sqrt(variance);
    const float learned = after_gap ? 0 : learning;
    const float move = std::abs(value - memory.previous);
    memory.run = move > 0 ? 0 : memory.run + 1;

    terms.back() = step;
    for (float& term : terms)
      term *= std::min(kGrossOutlier * std::sqrt(variance) / std::abs(error), 1.F);
    terms.back() += std::clamp(error, -limit, limit);
    AddProducts(terms, learned / variance, std::min(std::abs(error), limit) / std::sqrt(stale));
    if (learned > 0) Count(standard, std::min(move, 2 * limit));
    Remember(value, step, error, limit);
    if (!after_gap) {
      return {Rank(standard), error / std::sqrt(stale), move > 0 ? 0 : forecast.repeat_surprise};
    }
    const float moved = forecast.persistence > kWanderingPersistence ? error : 0;

    forecast.slopes[0] -= moved * forecast.slopes[3];
    return {kMissing, kMissing, kMissing};
  }

  float Rank(float standard) const {
    const auto& slopes = standard > 0 ? ranks.slopes_above : ranks.slopes_below;
    float score = 0;
    for (size_t k = 0; k < kSegments; ++k) {
      score += slopes[k] * (std::clamp(std::abs(standard), kKnots[k], kKnots[k + 1]) - kKnots[k]);
    }
    return ranks.centre + std::copysign(score, standard);
  }

  void AddProducts(const std::array<float, kTerms>& terms, float weight, float size) {
    size_t product = 0;
    for (size_t i = 0; i < kTerms; ++i) {
      for (size_t j = 0; j <= i; ++j) sums.products[product++] += weight * terms[i] * terms[j];
    }
    sums.size += weight * size;
    sums.swing += weight * memory.swing;
    sums.swing_squared += weight * memory.swing * memory.swing;
    sums.size_swing += weight * memory.swing * size;
  }

  void Count(float standard, float move) {
    for (size_t k = 0; k < kSegments; ++k) {
      sums.above[k] += standard > kKnots[k] ? 1 : 0;
      sums.below[k] += standard < -kKnots[k] ? 1 : 0;
    }
    ++sums.rows;
    sums.moves += move > 0 ? 1 : 0;
    sums.move_size += move;
    sums.runs += memory.run;
  }

  void Remember(float value, float step, float error, float limit) {
    const float fresh = 1 / (1 + memory.staleness);
    const float reach = std::max(limit, memory.reach);
    const float surprise = std::clamp(error, -reach, reach);
    memory.lag += step + surprise;
    memory.fast = std::lerp(memory.fast + (1 - fresh) * surprise, memory.lag, kFastRate);
    memory.slow = std::lerp(memory.slow + (1 - fresh) * surprise, memory.lag, kSlowRate);
    const float size = std::min(std::abs(error), std::max(limit, kOutlier * memory.swing));
    memory.swing = std::lerp(memory.swing, size, fresh * kSwingRate);
    memory.reach = 2 * std::abs(error);
    memory.previous = value;
    memory.staleness = 0;
  }
};

}  // namespace lockstep
