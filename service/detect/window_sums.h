// Every channel's standardised sum over the latest rows, for several window lengths at once.
#pragma once

#include <array>
#include <cstdint>

#include "service/baseline/row_ring.h"

namespace lockstep {

// Running totals are kept for each recent row, so that any window is one subtraction.
class WindowSums {
 public:
  // The fourth is not used. It lets a vector hold them.
  using Cuts = std::array<float, 4>;

  WindowSums(size_t channels, size_t longest);

  void Add(const float* row);
  // Treats a channel as missing from every row so far.
  void Forget(uint32_t channel);

  // Writes x = sum / √count over the last `length` rows; NaN where none is there.
  void Standardise(size_t length, float* scores) const;

  // Writes Σ max(0, precision × x² - cut) / 2 for each length and each cut.
  void SumExcesses(std::span<const uint32_t> lengths, const float* const* precisions,
                   const Cuts& cuts, Cuts* excesses) const;

  void Persist(Archive& archive);

  // For the kernels.
  struct Window {
    size_t size;
    float length;
    const float* sums;
    const float* earlier_sums;
    const float* absences;
    const float* earlier_absences;
  };

  Window Latest(size_t length) const {
    return {sums_.width(), static_cast<float>(length), sums_[0], sums_[length],
            absences_[0],  absences_[length]};
  }
  bool IsSteady(size_t length) const { return steady_rows_ >= length; }

 private:
  void Rebase();

  size_t channels_;
  uint64_t rows_ = 0;
  uint64_t steady_rows_ = 0;  // since a channel last came or went
  RowRing sums_;
  RowRing absences_;
};

}  // namespace lockstep
