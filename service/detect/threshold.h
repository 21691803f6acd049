// A detector's threshold: the Gaussian one, raised to the tail that its score really shows.
#pragma once

#include <cstdint>
#include <vector>

#include "service/baseline/archive.h"

namespace lockstep {

// Peaks over threshold: the highest score of each stretch of rows is kept, and an exponential tail
// is fitted to the top of those peaks. A peak past the threshold counts only as having passed it,
// so that a fault, however large, is not learned as normal.
class Threshold {
 public:
  // Without `adaptive`, the threshold stays the Gaussian one.
  Threshold(uint32_t block_rows, bool adaptive);

  float value() const { return value_; }

  // Sets the mean number of rows between this detector's false alarms.
  void SetEvery(double rows);
  void Observe(float score);

  void Persist(Archive& archive);

 private:
  void Refit();

  uint32_t scores_per_peak_;
  double rows_per_peak_;
  bool adaptive_;
  double every_ = 1;
  float value_ = 0;
  float peak_ = 0;
  uint64_t scores_ = 0;
  std::vector<float> peaks_;  // a ring, once it is full
};

}  // namespace lockstep
