// The models of all of a stream's channels, through their lives: starting, learning and held.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "service/baseline/archive.h"
#include "service/baseline/channel_fit.h"
#include "service/baseline/channel_model.h"
#include "service/baseline/channel_start.h"
#include "service/baseline/row_ring.h"

namespace lockstep {

// A channel's mean over its latest rows, and what was forecast for the first of them.
struct Comparison {
  double observed = 0;
  double expected = 0;
};

class LearnedChannels {
 public:
  // The most rows that Compare looks back.
  static constexpr size_t kRecentRows = 32;

  // A channel gives residuals once it has seen `ready_after` values.
  LearnedChannels(size_t channels, uint64_t ready_after);

  // Takes a row of transformed values. Returns how many were too large to use.
  size_t Step(const double* values, float* residuals);

  // Learns nothing from these channels, and again from all others.
  void Hold(std::span<const uint32_t> channels);
  // Forgets all about a channel.
  void Restart(uint32_t channel);

  Comparison Compare(uint32_t channel, size_t rows) const;

  void Persist(Archive& archive);

 private:
  void StartChannels(const double* values);
  void Begin(size_t channel, const FirstModel& model);
  void RefitDueBlocks();
  void Refit(size_t channel);
  void MoveOrigin(size_t channel, float offset);

  size_t channels_;
  uint64_t ready_after_;
  uint64_t rows_ = 0;
  std::vector<ChannelStart> starting_;
  Aligned<double> origins_;
  Aligned<double> gains_;  // 1 / unit; NaN while a channel is starting
  std::vector<ModelBlock> blocks_;
  std::vector<Experience> experience_;
  std::vector<uint64_t> refit_rows_;  // per block
  RowRing values_;                    // in each channel's own units
  RowRing forecasts_;
};

}  // namespace lockstep
