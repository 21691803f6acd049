// The latest rows, stored channel by channel, so that work on a few channels touches only theirs.
#pragma once

#include <cstdint>
#include <span>

#include "service/base/archive.h"
#include "service/detect/scattered/fixed.h"

namespace lockstep {

class Columns {
 public:
  // `rows` is a power of two.
  Columns(size_t channels, size_t rows)
      : channels_(channels), rows_(rows), values_(channels * stride()) {}

  size_t rows() const { return rows_; }

  // The channel's values from this age back. kLanes of them lie side by side.
  const Fixed* At(size_t channel, size_t age) const {
    return &values_[channel * stride() + ((newest_ + age) & (rows_ - 1))];
  }

  // Takes padded rows, newest first. Their number is a multiple of four that divides kLanes, and is
  // the same each time.
  void Push(std::span<const Fixed* const> rows);
  void Clear(size_t channel, size_t latest_rows);

  // Adds sign × each of the channel's values to `sums`, and its square to `squares`, newest first.
  void AddUp(size_t channel, float sign, size_t first_age, size_t count, float* sums,
             float* squares) const;

  // sums[age] = Σ weights[c] × the value of channel c, over the listed channels, for the latest 32
  // or 64 rows.
  void Combine(std::span<const uint32_t> channels, const Fixed* weights,
               std::span<float> sums) const;

  void Persist(Archive& archive);

 private:
  // A column ends with a copy of its first kLanes values.
  size_t stride() const { return rows_ + kLanes; }

  size_t channels_;
  size_t rows_;
  size_t newest_ = 0;
  Aligned<Fixed> values_;
};

}  // namespace lockstep
