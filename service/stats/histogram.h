// Histograms of Φ(z), which is uniform when z is N(0,1), and the goodness-of-fit test on them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "service/base/lanes.h"
#include "service/stats/dyadic_sums.h"

namespace lockstep {

// Writes floor(bins × Φ(z)) for each value, and `bins` for a missing one. Returns how many
// values are there. `size` is a multiple of kLanes.
size_t FindBins(const float* row, size_t size, uint32_t bins, int32_t* indices);

// The log-likelihood ratio of a Poisson count against its expectation; 0 unless it is higher.
double ExcessCountEvidence(double count, double expected);

// Finds the run of neighbouring bins, over dyadic lengths, that is least likely to be so full.
class FullestBins {
 public:
  // Runs are at most a sixteenth of the bins: anything wider is not a pile.
  explicit FullestBins(uint32_t bins);

  // Zeroed counts with the padding that Surprise needs.
  Floats MakeCounts() const { return runs_.MakeValues(); }

  // -log of a p-value for `total` uniform draws that allows for every run tried; 0 if ordinary.
  double Surprise(const Floats& counts, double total);

  // The run behind the last surprise.
  Interval Fullest() const;

 private:
  uint32_t bins_;
  DyadicSums runs_;
  Floats run_counts_;
  std::vector<double> log_tries_;  // per scale
  size_t fullest_scale_ = 0;
};

}  // namespace lockstep
