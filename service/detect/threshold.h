// A detector's threshold: the Gaussian one, raised to the tail that its score really shows.
#pragma once

#include <cstdint>
#include <vector>

#include "service/baseline/archive.h"

namespace lockstep {

// How long a detector's evidence lasts, which decides how far its past peaks can be trusted.
enum class Evidence {
  // A few rows. Its peaks are many and nearly independent, so the highest are set aside as events
  // and the tail is fitted to the rest.
  kBrief,
  // As long as a regime. Its peaks are few, so the tail is fitted to all of them, with a margin.
  kLasting,
};

// Peaks over threshold: the highest score of each stretch of rows is kept, and an exponential tail
// is fitted to the top of those peaks. A tail that is heavier than a Gaussian score's is taken to
// go on as a power law beyond what has been seen.
class Threshold {
 public:
  // Without `fitted`, the threshold stays the Gaussian one.
  Threshold(uint32_t block_rows, Evidence evidence, bool fitted);

  // Infinite while a detector with long blocks has too few peaks to be judged.
  float value() const { return value_; }
  // How many times the Gaussian threshold that is.
  float inflation() const;

  // Sets the mean number of rows between this detector's false alarms, for each kind of tail.
  void SetEvery(double gaussian_rows, double fitted_rows);
  void Observe(float score);

  void Persist(Archive& archive);

 private:
  void Refit();
  std::vector<float> SeparatePeaks() const;

  uint32_t block_rows_;
  uint32_t scores_per_peak_;
  Evidence evidence_;
  bool fitted_;
  double gaussian_every_ = 1;
  double fitted_every_ = 1;
  float value_ = 0;
  float peak_ = 0;
  uint64_t scores_ = 0;
  std::vector<float> peaks_;  // a ring, once it is full
};

}  // namespace lockstep
