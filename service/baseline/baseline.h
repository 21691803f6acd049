// Turns a stream's rows into residuals that are N(0,1) when nothing is happening.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "lockstep/v1/config.pb.h"
#include "service/baseline/archive.h"
#include "service/baseline/learned_channels.h"
#include "service/baseline/row_ring.h"

namespace lockstep {

class Baseline {
 public:
  // The rows of residuals that are kept, to date an event and name its channels.
  static constexpr size_t kHistoryRows = 128;

  Baseline(size_t channels, const v1::Settings& settings);

  // Where the caller writes the next row.
  std::span<double> next_row() { return {row_.data(), channels_}; }
  void Step();

  // NaN stands for a value that is missing, or whose channel is not ready.
  const RowRing& residuals() const { return residuals_; }
  uint64_t unusable_values() const { return unusable_values_; }
  Comparison Compare(uint32_t channel, size_t rows) const;

  // Learns nothing from these channels, and again from all others.
  void Hold(std::span<const uint32_t> channels);
  void Relearn(std::span<const uint32_t> channels);

  void Persist(Archive& archive);

 private:
  size_t channels_;
  v1::Transform transform_;
  Aligned<double> row_;
  Aligned<double> previous_row_;
  std::optional<LearnedChannels> learned_;
  Aligned<double> zeros_;  // the standard baseline's origins and gains
  Aligned<double> ones_;
  RowRing residuals_;
  uint64_t unusable_values_ = 0;
};

}  // namespace lockstep
